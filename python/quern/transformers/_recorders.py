"""The PyTorch operations that a deferred tensor records.

Each recorder takes the function and its arguments. It declines whatever it is not sure of, with
NotImplemented, and PyTorch then computes the result or raises its own error.
"""

import operator
from collections.abc import Callable, Sequence
from math import isfinite, prod
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ._content import SMALLEST_TILE, Content, empty
from ._deferred import CPU, Deferred, record, record_method
from ._form import meta_tensor, rearranged
from ._picture import Channels, Picture
from ._self_check import pytorch_kernel

Function = Callable[..., Any]
Recorder = TypeVar("Recorder", bound=Function)


def records(names: str, *functions: Function) -> Callable[[Recorder], Recorder]:
    """For the methods and the `torch` functions of these names, and for `functions`."""

    def register(recorder: Recorder) -> Recorder:
        for name in names.split():
            if hasattr(Tensor, name):
                record_method(name, recorder)
            if callable(getattr(torch, name, None)):
                record(getattr(torch, name), recorder)
        for function in functions:
            record(function, recorder)
        return recorder

    return register


def _content(x: Any) -> Content | None:
    return x.content() if isinstance(x, Deferred) else None


def _holding(content: Content | None, shape: Sequence[int]) -> Any:
    return Deferred.holding(content, shape) if content else NotImplemented


def _are_plain(values: Any) -> bool:
    """Whether these arguments are only numbers and basic indices, with no tensor, mask or dtype."""
    for each in values:
        if type(each) is int or each is None or each is ... or isinstance(each, np.integer):
            continue
        parts = (each.start, each.stop, each.step) if type(each) is slice else each
        if not (isinstance(parts, tuple | list) and _are_plain(parts)):
            return False
    return True


def _is_basic(index: Any) -> bool:
    parts = index if type(index) is tuple else (index,)
    return _are_plain(parts) and not any(isinstance(each, tuple | list) for each in parts)


@records("size dim numel stride is_contiguous __len__")
def ask(func: Function, x: Deferred, *args: Any, **kwargs: Any) -> Any:
    return func(meta_tensor(x.form) if x.ordinary is None else x.ordinary, *args, **kwargs)


@records("is_floating_point")
def is_floating_point(func: Function, x: Deferred) -> Any:
    return x.dtype.is_floating_point


# Views and copies


@records("""unsqueeze squeeze permute transpose swapaxes movedim moveaxis expand narrow select
    unfold unbind split chunk view reshape flatten unflatten contiguous""")
def rearrange(func: Function, x: Any = None, *args: Any, **kwargs: Any) -> Any:
    if not (isinstance(x, Deferred) and _are_plain(args) and _are_plain(kwargs.values())):
        return NotImplemented
    if x.memory.values is not None:
        return func(x.computed(), *args, **kwargs)
    forms, is_tuple, is_view = rearranged(func, x.form, args, kwargs)
    if is_tuple:
        return tuple(Deferred(x.memory, each) for each in forms)
    if is_view:
        return x if forms[0] == x.form else Deferred(x.memory, forms[0])
    return _holding(x.content(), forms[0].shape)


def _is_one_of_many(part: Any, whole: Any) -> bool:
    """A loop that slices out patches would spend longer recording them than computing them."""
    if not isinstance(part, Deferred) or part.ndim != whole.ndim:
        return False
    return prod(part.shape[-2:]) < min(SMALLEST_TILE, prod(whole.shape[-2:]) / 8)


@records("__getitem__")
def index(func: Function, x: Any, index: Any) -> Any:
    if isinstance(x, Deferred) and x.ordinary is not None:
        return x.ordinary[index]
    if type(index) is int:
        return rearrange(func, x, index)
    if _is_basic(index):
        part = rearrange(func, x, index)
        return NotImplemented if _is_one_of_many(part, x) else part
    # A video's frames are sampled with a list of their numbers.
    if type(index) not in (list, np.ndarray, Tensor) or not isinstance(x, Deferred) or x.ndim != 4:
        return NotImplemented
    frames = x.pictures()
    if (
        not frames
        or np.ndim(index) != 1
        or (type(index) is list and set(map(type, index)) != {int})
    ):
        return NotImplemented
    numbers = torch.arange(len(frames), device=CPU)[index]
    if numbers.ndim != 1 or len(numbers) == 0:
        return NotImplemented
    chosen = [frames[each] for each in numbers.tolist()]
    return Deferred.holding(Content(chosen), (len(chosen), *x.shape[1:]))


@records("clone")
def clone(func: Function, x: Any = None, **options: Any) -> Any:
    content = None if options else _content(x)
    return _holding(content, x.shape) if content else NotImplemented


@records("repeat")
def repeat(func: Function, x: Any, *counts: Any, **options: Any) -> Any:
    counts = tuple(counts[0]) if len(counts) == 1 and isinstance(counts[0], Sequence) else counts
    if options or not _content(x) or len(counts) < x.ndim or not _are_plain(counts):
        return NotImplemented
    pairs = list(zip(counts, (1,) * (len(counts) - x.ndim) + x.shape, strict=True))
    spread = x.reshape([each for _, size in pairs for each in (1, size)])
    repeated = spread.expand([each for pair in pairs for each in pair])
    return _holding(_content(repeated), [count * size for count, size in pairs])


@records("stack")
def stack(func: Function, tensors: Any, dim: Any = 0, **options: Any) -> Any:
    if options or type(dim) is not int or any(each.shape != tensors[0].shape for each in tensors):
        return NotImplemented
    if dim == 0 and (pictures := _pictures_of_each(tensors)):
        content = Content([picture for each in pictures for picture in each])
        return Deferred.holding(content, (len(tensors), *tensors[0].shape))
    return concatenate(torch.cat, [each.unsqueeze(dim) for each in tensors], dim)


@records("cat concat concatenate")
def concatenate(func: Function, tensors: Any, dim: Any = 0, **options: Any) -> Any:
    if options or type(dim) is not int or not -tensors[0].ndim <= dim < tensors[0].ndim:
        return NotImplemented
    dim %= tensors[0].ndim
    kinds = {(x.dtype, x.ndim, x.shape[:dim], x.shape[dim + 1 :]) for x in tensors}
    if len(kinds) > 1 or not all(isinstance(x, Deferred) or _is_ordinary(x) for x in tensors):
        return NotImplemented
    dtype, ndim, before, after = kinds.pop()
    sizes = [x.shape[dim] for x in tensors]
    shape = (*before, sum(sizes), *after)
    if dim < ndim - 3 and (pictures := _pictures_of_each(tensors)):
        rounds = before.numel()
        interleaved = [
            picture
            for i in range(rounds)
            for each in pictures
            for picture in each[i * len(each) // rounds : (i + 1) * len(each) // rounds]
        ]
        return Deferred.holding(Content(interleaved), shape)
    out = empty(shape, dtype)
    for x, part in zip(tensors, out.split(sizes, dim), strict=True):
        x.write(part) if isinstance(x, Deferred) else part.copy_(x)
    return out


def _pictures_of_each(tensors: Sequence[Any]) -> list[list[Picture]] | None:
    alike = [x for x in tensors if isinstance(x, Deferred) and x.dtype == tensors[0].dtype]
    pictures = [each for x in alike if (each := x.pictures())]
    return pictures if len(pictures) == len(tensors) else None


def _is_ordinary(x: Any) -> bool:
    return type(x) is Tensor and x.is_cpu and not x.requires_grad


@records("__setitem__")
def assign(func: Function, batch: Any, index: Any, x: Any) -> Any:
    """A picture that is put into a batch is computed there."""
    if not (_is_ordinary(batch) and isinstance(x, Deferred) and _is_basic(index)):
        return NotImplemented
    part = batch[index]
    if (part.shape, part.dtype) != (x.shape, x.dtype):
        return NotImplemented
    return x.write(part)


@records("zeros_like ones_like full_like empty_like new_zeros new_ones new_full new_empty")
def create(func: Function, x: Any = None, *args: Any, **kwargs: Any) -> Any:
    """These read no values."""
    if not isinstance(x, Deferred):
        return NotImplemented
    return func(empty((), x.dtype).expand(x.shape), *args, **kwargs)


# Geometry


@records("", functional.interpolate)
def interpolate(
    func: Function,
    x: Any,
    size: Any = None,
    mode: str = "nearest",
    antialias: bool = False,
    **options: Any,
) -> Any:
    if any(options.values()) or x.dtype != torch.uint8 or x.ndim != 4:
        return NotImplemented
    if not isinstance(size, Sequence) or len(size) != 2:
        return NotImplemented
    height, width = map(operator.index, size)
    # On pictures one pixel wide, PyTorch's bytes vary with the strides and the release.
    if min(height, width, x.shape[-1]) < 2:
        return NotImplemented
    kernel, pictures = pytorch_kernel(mode, bool(antialias)), x.pictures()
    if not kernel or not pictures:
        return NotImplemented
    resized = {each: each.resized(height, width, kernel) for each in dict.fromkeys(pictures)}
    content = Content([resized[each] for each in pictures])
    return Deferred.holding(content, (*x.shape[:2], height, width))


@records("", functional.unfold)
def unfold(
    func: Function, x: Any, kernel_size: Any, dilation: Any, padding: Any, stride: Any
) -> Any:
    if x.ndim != 4 or (dilation, padding) != (1, 0) or not _are_plain([kernel_size, stride]):
        return NotImplemented
    (height, width), (down, across) = np.broadcast_to(kernel_size, 2), np.broadcast_to(stride, 2)
    if x.dtype != torch.float32 or min(height, width, down, across) < 1:
        return NotImplemented
    windows = x.unfold(2, height, down).unfold(3, width, across).permute(0, 1, 4, 5, 2, 3)
    return _holding(_content(windows), (len(x), prod(windows.shape[1:4]), prod(windows.shape[4:])))


@records("", functional.pad)
def pad(func: Function, x: Any, pad: Any, mode: str = "constant", value: Any = None) -> Any:
    content, value = _content(x), 0 if value is None else value
    if not content or mode != "constant" or not _are_plain(pad) or min(pad, default=-1) < 0:
        return NotImplemented
    if len(pad) % 2 or len(pad) > 2 * x.ndim or not _is_number(value):
        return NotImplemented
    if x.dtype == torch.uint8 and value not in range(256):
        return NotImplemented
    if not any(pad):
        return Deferred.holding(content, x.shape)
    margins = [*map(int, pad), *[0] * (2 * x.ndim - len(pad))]
    sides = list(zip(margins[-2::-2], x.shape, margins[::-2], strict=True))
    shape = tuple(map(sum, sides))
    if not content.arrangement and not any(margins[4:]):
        (left, right, top, bottom), fill = margins[:4], float(np.float32(value))
        if padded := content.mapped(lambda each: each.padded(left, right, top, bottom, fill)):
            return Deferred.holding(padded, shape)
    inside = out = empty(shape, x.dtype)
    for dim, (before, size, after) in enumerate(sides):
        if before or after:
            head, inside, tail = inside.split_with_sizes((before, size, after), dim)
            head.fill_(value)
            tail.fill_(value)
    content.write(inside)
    return out


# Arithmetic


@records("to float")
def convert(func: Function, x: Any, *args: Any, **kwargs: Any) -> Any:
    wishes = [torch.float32] if func is Tensor.float else []
    wishes += [each for each in (*args, *kwargs.values()) if each is not None]
    content = _content(x)
    if not content or not all(
        isinstance(each, torch.dtype | torch.device | str) for each in wishes
    ):
        return NotImplemented
    changes = [each for each in wishes if each not in (x.dtype, CPU, "cpu")]
    if not changes:
        return x
    if changes != [torch.float32]:
        return NotImplemented
    return _holding(content.mapped(Picture.as_floats), x.shape)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and isfinite(value) and abs(value) < 2**24


def _for_each_channel(operand: Any, x: Deferred, content: Content) -> Channels | None:
    """An operand as the float32 values that PyTorch would use, if it varies only by channel."""
    channels = content.pictures[0].source.channels
    if _is_number(operand):
        return (float(np.float32(operand)),) * channels
    if not _is_ordinary(operand) or operand.dtype != torch.float32 or operand.ndim > x.ndim:
        return None
    count = operand.numel()
    by_channel = not content.arrangement and operand.shape[-3:] == (count, 1, 1) == (channels, 1, 1)
    if count != 1 and not by_channel:
        return None
    values = operand.flatten().tolist()
    return tuple(values * (channels // count)) if all(map(isfinite, values)) else None


def _record_arithmetic(names: str, step: Callable[[Picture, Channels], Picture | None]) -> None:
    def apply(x: Any, operand: Any) -> Content | None:
        content = _content(x)
        if not content or torch.get_default_dtype() != torch.float32:
            return None
        if x.dtype == torch.uint8 and type(operand) is int and step is not Picture.over:
            return None  # the result is u8, and wraps
        values = _for_each_channel(operand, x, content)
        return content.mapped(lambda each: step(each, values)) if values else None

    @records(names)
    def to_new(func: Function, x: Any = None, other: Any = None, **options: Any) -> Any:
        content = None if options else apply(x, other)
        return _holding(content, x.shape) if content else NotImplemented

    @records(names.split()[0] + "_")
    def in_place(func: Function, x: Any, other: Any = None, **options: Any) -> Any:
        if options or not isinstance(x, Deferred) or x.dtype != torch.float32:
            return NotImplemented
        is_whole = x.form.is_contiguous and x.shape.numel() == x.memory.form.shape.numel()
        content = apply(x, other) if is_whole else None
        if not content:
            return NotImplemented
        x.memory.content = content
        return x


_record_arithmetic("mul __mul__", Picture.times)
_record_arithmetic("sub __sub__", Picture.minus)
_record_arithmetic("div __truediv__", Picture.over)
