"""A tensor that records what is done to it, and is computed when its values are needed.

An operation that has no recorder, or whose recorder declines, gets ordinary tensors and runs as it
always did. Views share a `Storage`, as PyTorch's do, so a write through one shows in the others.
"""

from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from . import _call
from ._content import Content, empty
from ._form import Form, contiguous
from ._picture import Picture, Source

CPU = torch.device("cpu")

# By PyTorch's function. _recorders.py fills it.
_RECORDERS: dict[Callable[..., Any], Callable[..., Any]] = {}


@dataclass(slots=True, eq=False)
class Storage:
    content: Content
    form: Form
    values: torch.Tensor | None = None  # once computed, these replace the content


class Deferred(torch.Tensor):
    # Plain attributes in place of Tensor's properties, each of which would be dispatched.
    shape: Any = None
    dtype: Any = None
    ndim = 0
    device = CPU

    memory: Storage
    form: Form
    ordinary: torch.Tensor | None = None

    @staticmethod
    def __new__(cls, memory: Storage, form: Form) -> "Deferred":
        shape, dtype = form.shape, memory.content.dtype
        self: Deferred = torch.Tensor._make_wrapper_subclass(cls, shape, dtype=dtype, device=CPU)
        self.memory, self.form = memory, form
        self.shape, self.dtype, self.ndim = shape, dtype, len(shape)
        return self

    @staticmethod
    def holding(content: Content, shape: Sequence[int]) -> "Deferred":
        form = contiguous(tuple(shape))
        return Deferred(Storage(content, form), form)

    def content(self) -> Content | None:
        """What a copy would hold. None once it is computed, or if that cannot be described."""
        memory = self.memory
        return memory.content.viewed(self.form) if memory.values is None else None

    def pictures(self) -> list[Picture] | None:
        """Its pictures, if the last three dimensions are their channels, rows and columns."""
        content = self.content()
        return content.pictures if content and not content.arrangement else None

    def computed(self) -> torch.Tensor:
        memory, form = self.memory, self.form
        if memory.values is None:
            values = empty(memory.form.shape, self.dtype)
            memory.content.write(values)
            memory.values = values
        if self.ordinary is None:
            self.ordinary = memory.values.as_strided(*form[:3])
        return self.ordinary

    def write(self, out: torch.Tensor) -> None:
        """`out.copy_(self)` for the same shape and dtype, without a tensor between them."""
        if content := self.content():
            content.write(out)
        else:
            out.copy_(self.computed())

    @classmethod
    def __torch_function__(
        cls, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        return _dispatch(func, args, kwargs or {})

    @classmethod
    def __torch_dispatch__(
        cls, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        """Reached by the few functions that bypass __torch_function__."""
        return _run_as_before(func, args, kwargs or {})


def record(func: Callable[..., Any], recorder: Callable[..., Any]) -> None:
    _RECORDERS[func] = recorder


def record_method(name: str, recorder: Callable[..., Any]) -> None:
    """The method is overridden too, which is quicker than the way through __torch_function__."""
    method = getattr(torch.Tensor, name)
    record(method, recorder)
    setattr(Deferred, name, lambda *args, **kwargs: _dispatch(method, args, kwargs))


def _dispatch(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if recorder := _RECORDERS.get(func):
        result = recorder(func, *args, **kwargs)
        if result is not NotImplemented:
            return result
    return _run_as_before(func, args, kwargs)


def _run_as_before(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    _call.note_left(getattr(func, "__name__", repr(func)))
    result = func(*computed(args), **computed(kwargs))
    if args and isinstance(x := args[0], Deferred) and x.computed().shape != x.shape:
        raise NotImplementedError("a change of shape in place")  # so the whole call runs as before
    return result


def computed(value: Any) -> Any:
    """`value` with ordinary tensors. Mappings are changed in place."""
    if isinstance(value, Deferred):
        return value.computed()
    if type(value) in (list, tuple):
        items = [computed(each) for each in value]
        same = all(new is old for new, old in zip(items, value, strict=True))
        return value if same else type(value)(items)
    if isinstance(value, MutableMapping):
        for key, old in list(value.items()):
            if (new := computed(old)) is not old:
                value[key] = new
    return value


def defer(pixels: Any, channels_last: bool = False) -> Deferred | None:
    """A deferred tensor that borrows an array or a tensor, if that holds u8 gray or RGB."""
    if type(pixels) is torch.Tensor:
        if pixels.dtype != torch.uint8 or not pixels.is_cpu or pixels.layout != torch.strided:
            return None
        pixels = pixels.numpy()
    if type(pixels) is not np.ndarray or pixels.dtype != np.uint8 or pixels.ndim < 3:
        return None
    hwc = pixels if channels_last else pixels.swapaxes(-3, -1).swapaxes(-3, -2)
    *batch, height, width, channels = hwc.shape
    if channels not in (1, 3) or hwc.size == 0:
        return None
    images = [hwc[index] for index in np.ndindex(*batch)] if batch else [hwc]
    pictures = [Picture.of(Source(each, channels, height, width)) for each in images]
    result = Deferred.holding(Content(pictures), (*batch, channels, height, width))
    return result.movedim(-3, -1) if channels_last else result
