"""Every kind of input as a numpy view, and numpy views as the library's tensors.

torch and Pillow are looked up in sys.modules: nobody can pass their objects without importing them.
"""

import math
import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quern import _core
from quern._errors import reworded
from quern._options import ENUMS, NCHW, NHWC, Array
from quern._pillow import pixels_of

View = NDArray[Any]
Dtype = np.dtype[Any]

# numpy has no bfloat16, so a torch tensor's is carried as this.
BFLOAT16 = np.dtype([("bfloat16", np.int16)])
DTYPES: dict[str, Dtype] = {
    name: BFLOAT16 if name == "bfloat16" else np.dtype(name) for name in ENUMS["dtype"]
}
_DLPACK_KINDS = {"i": 0, "u": 1, "f": 2, "V": 4}
_DLPACK_CODES = {dtype: _DLPACK_KINDS[dtype.kind] for dtype in DTYPES.values()}

CHANNELS_FIRST = {2: "hw", 3: "chw", 4: "nchw"}
CHANNELS_LAST = {2: "hw", 3: "hwc", 4: "nhwc"}
_MEMORY_ORDER = {NCHW: "nchw", NHWC: "nhwc"}
_CACHE_LINE = 64


def as_array(x: Array) -> View:
    """The numpy array that Quern reads for `x`: its own memory, where that can be had.

    A PIL image gives (h, w) or (h, w, c). Modes RGB, RGBA, L, LA, I;16, I and F keep their values;
    "1" becomes L, and the others RGB, or RGBA if they have transparency. Treat it as read-only.
    """
    return view_of(x, "x")[0]


def is_pil_image(x: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return isinstance(x, getattr(module, "Image", ()))


def view_of(x: Array, name: str) -> tuple[View, bool]:
    """The view, and whether `x` is a torch tensor."""
    if type(x) is np.ndarray:
        return x, False
    torch_tensor: Any = getattr(sys.modules.get("torch"), "Tensor", ())
    if isinstance(x, torch_tensor):
        try:
            return x.numpy(), True
        except (TypeError, RuntimeError):
            return _unusual_torch_view(x, name), True
    if is_pil_image(x):
        return pixels_of(x), False
    return _foreign_view(x, name), False


def _unusual_torch_view(x: Any, name: str) -> View:
    torch = sys.modules["torch"]
    if x.device.type != "cpu":
        raise ValueError(f"{name} is on {x.device}; it must be on the CPU")
    if x.requires_grad and torch.is_grad_enabled():
        raise ValueError(f"{name} requires grad, and Quern has no gradients; detach() it")
    if x.is_quantized:
        raise TypeError(f"{name} is a quantized tensor; pass its int_repr(), and quantization=")
    x = x.detach() if name.startswith("out") else x.detach().resolve_neg()
    try:
        view: View = (x.view(torch.int16) if x.dtype == torch.bfloat16 else x).numpy()
    except (TypeError, RuntimeError) as error:
        raise TypeError(f"{name} cannot be read as an array: {error}") from None
    return view.view(BFLOAT16) if x.dtype == torch.bfloat16 else view


def _foreign_view(x: Any, name: str) -> View:
    if isinstance(x, np.ndarray):
        if np.ma.is_masked(x):
            raise TypeError(f"{name} is a masked array; say what its gaps hold with filled()")
        return np.asarray(x)
    if hasattr(x, "__dlpack__"):
        try:
            return np.from_dlpack(x)
        except (BufferError, RuntimeError) as error:
            raise ValueError(f"{name} cannot be read as an array on the CPU: {error}") from None
    if isinstance(x, bytes):
        raise TypeError(f"{name} is bytes; quern.decode() makes an array of a file")
    if isinstance(x, (str, os.PathLike)):
        raise TypeError(f"{name} is a path; Quern opens no files, so pass an image or its bytes")
    try:
        return np.asarray(memoryview(x))
    except TypeError:
        kind = type(x).__name__
        raise TypeError(f"{name} is a {kind}; it must be an array or a PIL image") from None


def as_torch(view: View) -> Array:
    torch = sys.modules["torch"]
    if view.dtype.kind == "V":  # BFLOAT16, with which a comparison is slow
        return torch.from_numpy(view.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(view)


def dtype_name(dtype: Dtype) -> str:
    return "bfloat16" if dtype == BFLOAT16 else dtype.name


def axes_of(view: View, channels_first: bool, name: str) -> str:
    axes = (CHANNELS_FIRST if channels_first else CHANNELS_LAST).get(view.ndim)
    if axes is None:
        raise ValueError(f"{name} has shape {view.shape}; it must have 2, 3 or 4 dimensions")
    return axes


def empty(shape: tuple[int, ...], dtype: Dtype) -> View:
    """Large arrays start on a cache line, where numpy's own would not."""
    size = math.prod(shape) * dtype.itemsize
    if size < 1 << 16:
        return np.empty(shape, dtype)
    if size > sys.maxsize - _CACHE_LINE:
        raise MemoryError(f"an array of shape {shape} has more bytes than memory can")
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


def own_layout(axes: str) -> int:
    """The layout of a contiguous array with these axes."""
    return NHWC if axes[-1] == "c" else NCHW


def empty_in_layout(shape: tuple[int, ...], dtype: Dtype, axes: str, layout: int) -> View:
    """An array with these axes, whose memory is dense in `layout`."""
    if _MEMORY_ORDER[layout].endswith(axes) or "c" not in axes or shape[axes.index("c")] == 1:
        return empty(shape, dtype)
    order = [axis for axis in _MEMORY_ORDER[layout] if axis in axes]
    memory = empty(tuple(shape[axes.index(axis)] for axis in order), dtype)
    return memory.transpose([order.index(axis) for axis in axes])


def describe(view: View, axes: str, layout: int = 0) -> _core.Tensor | None:
    """None if the library can only describe a copy. A layout of 0 is whichever fits."""
    code = _DLPACK_CODES.get(view.dtype)
    try:
        return None if code is None else _core.describe(view, code, axes, layout)
    except ValueError as error:
        raise reworded(error, f"an array of shape {view.shape}") from None


def dense_tensor(view: View, axes: str, layout: int) -> _core.Tensor:
    """For a view that `empty_in_layout` made."""
    tensor = describe(view, axes, layout)
    assert tensor is not None
    return tensor


def native_dtype(view: View, name: str) -> Dtype:
    if (dtype := view.dtype) in _DLPACK_CODES:
        return dtype
    dtype = dtype if dtype.isnative else dtype.newbyteorder("=")
    if dtype not in _DLPACK_CODES:
        raise TypeError(f"{name} has dtype {view.dtype}; it must be one of: {', '.join(DTYPES)}")
    return dtype


def copy_of(view: View, axes: str, name: str, layout: int = 0) -> _core.Tensor:
    layout = layout or own_layout(axes)
    copy = empty_in_layout(view.shape, native_dtype(view, name), axes, layout)
    if axes[-1] == "c" and view.shape[-1] <= 4 and view.strides[-1] != view.itemsize:
        # numpy's inner loop would otherwise run over the few channels of one pixel.
        for channel in range(view.shape[-1]):
            copy[..., channel] = view[..., channel]
    else:
        copy[...] = view
    return dense_tensor(copy, axes, layout)


def source(view: View, axes: str, name: str) -> _core.Tensor:
    if not view.size and not (view.shape[axes.index("h")] and view.shape[axes.index("w")]):
        raise ValueError(f"{name} has shape {view.shape}, as {axes}; h and w must be 1 or more")
    return describe(view, axes) or copy_of(view, axes, name)


def _is_broadcast(view: View) -> bool:
    axes = zip(view.shape, view.strides, strict=True)
    return view.size > 0 and any(size > 1 and not stride for size, stride in axes)


def writable_view(out: Array, name: str) -> View:
    view, is_torch = view_of(out, name)
    if not (view is out or is_torch) and is_pil_image(out):
        raise TypeError(f"{name} is a PIL image; it must be an array")
    if not view.flags.writeable:
        raise ValueError(f"{name} is read-only")
    if 0 in view.strides and _is_broadcast(view):
        raise ValueError(f"{name} is a broadcast view, whose elements overlap")
    if is_torch:  # so that autograd notices if it had saved the old values
        sys.modules["torch"].autograd.graph.increment_version(out)
    return view


def check_out(view: View, shape: tuple[int, ...], dtype: Dtype, name: str) -> None:
    if view.shape != shape:
        raise ValueError(f"{name} has shape {view.shape}; the result has {shape}")
    if view.dtype != dtype and native_dtype(view, name) != dtype:
        given, needed = dtype_name(view.dtype), dtype_name(dtype)
        raise TypeError(f"{name} has dtype {given}; the result has {needed}")
