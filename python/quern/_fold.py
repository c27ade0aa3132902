"""Fold, the adjoint of unfold."""

from quern import _arrays, _core
from quern._context import Context
from quern._operations import _axes, _pads, _run, _unfold_settings
from quern._options import Array, Size, pair


def fold(
    x: Array,
    size: Size,
    kernel: Size,
    *,
    stride: Size = 1,
    padding: Size = 0,
    dilation: Size = 1,
    layout: str | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """col2im: adds the windows that unfold gives back into an image of `size`. For floats.

    `x` has a pixel for each window, so (n, c * kh * kw, rows, columns) gives (n, c, h, w). Its
    channels run (c, ky, kx) if it is channels first, and (ky, kx, c) if it is channels last,
    whatever its strides.

    Args:
        padding: (h, w), one number for all sides, or (top, left, bottom, right).
        layout: the axes of `x`: "hwc", "chw", "nhwc" or "nchw".
        out: receives the result, and is returned. It may be any view, and may overlap `x`.
    """
    view, is_torch = _arrays.view_of(x, "x")
    axes = _axes(x, view, is_torch, layout)
    if "c" not in axes:
        raise ValueError(f"x has shape {view.shape}, as {axes}; it must have an axis of channels")
    kernel_h, kernel_w = pair("kernel", kernel)
    settings = _unfold_settings(
        kernel_h, kernel_w, *pair("stride", stride), *pair("dilation", dilation), *_pads(padding)
    )
    src = _arrays.source(view, axes, "x")
    c, rest = divmod(src.c, kernel_h * kernel_w)
    if rest:
        raise ValueError(
            f"x has shape {view.shape}, as {axes}; its channels must be a multiple of the kernel's "
            f"{kernel_h} * {kernel_w}, and its windows must have two axes, rows and columns"
        )
    h, w = pair("size", size)
    shape = view.shape[:-3] + ((h, w, c) if axes[-1] == "c" else (c, h, w))
    order = _arrays.own_layout(axes)  # the library orders a window's values by the result's layout
    result = _run(_core.fold, context, settings, view, src, axes, shape, out, None, order)
    return out if out is not None else _arrays.as_torch(result) if is_torch else result
