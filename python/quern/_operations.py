"""Resize and unfold. A tiny call takes microseconds, so the usual path through here is short."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from quern import _arrays, _core, _options
from quern._arrays import View
from quern._context import Call, Context, Recorder, handle_of
from quern._errors import reworded
from quern._options import Array, Box, Quantization, Size, enum, pair

_LAYOUTS = ("hw", "hwc", "chw", "nhw", "nhwc", "nchw")
_CROP = "tf_crop_and_resize"
_PILLOW = (enum("compat", "pillow_12"), enum("compat", "pillow_13"))


def _axes(x: Array, view: View, is_torch: bool, layout: str | None) -> str:
    if layout is None:
        return _arrays.axes_of(view, is_torch, "x")
    if layout not in _LAYOUTS:
        raise ValueError(f"layout is {layout!r}; it must be one of: {', '.join(_LAYOUTS)}")
    if len(layout) != view.ndim:
        raise ValueError(f"x has shape {view.shape}; layout {layout} has {len(layout)} dimensions")
    if layout not in ("hw", "hwc") and _arrays.is_pil_image(x):
        raise ValueError(f"layout is {layout!r}; it names the axes of x, and a PIL image is hwc")
    return layout


def _run(
    call: Callable[[object, _core.Tensor, _core.Tensor, _core.Settings], None],
    context: Context | None,
    settings: _core.Settings,
    view: View,
    src: _core.Tensor,
    axes: str,
    shape: tuple[int, ...],
    out: Array | None,
    quantization: tuple[Quantization, Quantization] | None,
    layout: int = 0,
) -> View:
    """Runs from `src`, which describes `view` or a copy of it, into `out` or a new array.

    The destination has the layout of `src`, unless one is given.
    """
    layout = layout or src.layout
    dtype = _arrays.native_dtype(view, "x")
    dst = target = None
    if out is not None:
        result = target = _arrays.writable_view(out, "out")
        _arrays.check_out(target, shape, dtype, "out")
        if not np.may_share_memory(view, target):
            dst = _arrays.describe(target, axes, layout)
    if dst is None:
        result = _arrays.empty_in_layout(shape, dtype, axes, layout)
        dst = _arrays.dense_tensor(result, axes, layout)
    if quantization:
        (src.scale, src.zero_point), (dst.scale, dst.zero_point) = quantization
    try:
        call(handle_of(context), src, dst, settings)
    except ValueError as error:
        raise reworded(error) from None
    if type(context) is Recorder:
        context.call = Call(src, axes, dst, axes, settings)
    if target is not None and result is not target:
        target[...] = result
    return result


def _quantization(given: Any, of_out: Any) -> tuple[Quantization, Quantization]:
    if given is None:
        raise ValueError("out_quantization needs quantization, which is that of x")
    given = _options.scale_and_zero_point("quantization", given)
    if of_out is None:
        return given, given
    return given, _options.scale_and_zero_point("out_quantization", of_out)


def _new_resize_settings(
    filter: str,
    antialias: bool,
    coords: str,
    compat: str,
    premultiply: bool,
    border_value: float | None,
    nearest_mode: str,
    cubic_coeff_a: float | None,
    exclude_outside: bool,
) -> _core.Settings:
    settings = _core.Settings()
    settings.filter = enum("filter", filter)
    settings.antialias = bool(antialias)
    settings.coords = enum("coords", coords)
    settings.compat = enum("compat", compat)
    settings.premultiply = bool(premultiply)
    settings.nearest_mode = enum("nearest_mode", nearest_mode)
    settings.exclude_outside = bool(exclude_outside)
    if cubic_coeff_a is not None:
        settings.cubic_coeff_a = _options.cubic_coefficient("cubic_coeff_a", cubic_coeff_a)
    if border_value is not None:
        settings.border = enum("border", "constant")
        settings.border_value = _options.number("border_value", border_value)
    return settings


# These are shared, so nothing may change them.
_resize_settings = functools.lru_cache(_new_resize_settings)


def _set_box(settings: _core.Settings, coords: str, box: Any, roi: Any) -> None:
    """The library has one field for both."""
    if (roi is not None) != (coords == _CROP):
        raise ValueError(f"roi and coords={_CROP!r} need each other")
    if roi is not None and box is not None:
        raise ValueError("roi cannot go with box")
    edges = _options.box_edges("box", box) if roi is None else _options.edges("roi", roi)
    settings.left, settings.top, settings.right, settings.bottom = edges


def _scaled_size(settings: _core.Settings, src: _core.Tensor, scale: Any) -> tuple[int, int]:
    factors = (_options.positive("scale", factor) for factor in _options.both("scale", scale))
    settings.scale_h, settings.scale_w = factors
    try:
        return (
            _core.scaled_size(settings.compat, src.h, settings.scale_h),
            _core.scaled_size(settings.compat, src.w, settings.scale_w),
        )
    except ValueError as error:
        raise reworded(error) from None


def _size_of_out(out: Array, axes: str) -> tuple[int, ...]:
    shape = _arrays.view_of(out, "out")[0].shape
    if len(shape) != len(axes):
        raise ValueError(f"out has shape {shape}; it must have the axes of x, {axes}")
    return shape[axes.index("h") :][:2]


def _pillow_premultiplies(x: Array, view: View, filter: str, compat: str) -> bool:
    has_alpha = _arrays.is_pil_image(x) and view.shape[2:] in ((2,), (4,))
    return has_alpha and filter != "nearest" and enum("compat", compat) in _PILLOW


def resize(
    x: Array,
    size: Size | None = None,
    *,
    scale: float | Sequence[float] | None = None,
    filter: str = "bilinear",
    antialias: bool = False,
    coords: str = "default",
    compat: str = "none",
    box: Box | None = None,
    premultiply: bool | None = None,
    border_value: float | None = None,
    nearest_mode: str = "default",
    cubic_coeff_a: float | None = None,
    exclude_outside: bool = False,
    roi: Sequence[float] | None = None,
    quantization: Quantization | None = None,
    out_quantization: Quantization | None = None,
    layout: str | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """Resizes an image or a batch. The result has the dtype, axes and memory order of `x`.

    Args:
        size: of the result. Give this or `scale`, or else `out` decides.
        scale: result / input, as PyTorch's scale_factor: (h, w), or one number for both.
        filter: "bilinear", "nearest", "bicubic", "lanczos3", "box" or "area".
        antialias: widens the filter when shrinking. lanczos3, box, area and Pillow always do.
        coords: "default", "half_pixel", "align_corners" or "asymmetric"; for ONNX also
            "half_pixel_symmetric", "pytorch_half_pixel" or "tf_crop_and_resize".
        compat: whose arithmetic to reproduce: "none" (Quern's own), "pillow" (the installed
            release, or the newest), "pillow_12", "pillow_13", "pytorch", "pytorch_quantized",
            "opencv", "tensorflow", "tflite", "one", "acl" or "onnx".
        box: the part of `x` that is resized: (left, top, right, bottom).
        premultiply: the last of 2 or 4 channels is alpha, and weighs the others. By default only
            where Pillow would: for a PIL image with alpha, under Pillow's arithmetic.
        border_value: what lies beyond the edges, which are otherwise repeated. With `roi`, it is
            ONNX's extrapolation_value.
        nearest_mode: with `cubic_coeff_a` and `exclude_outside`, the attributes of ONNX's Resize.
        roi: the region of "tf_crop_and_resize": (left, top, right, bottom), from 0 to 1 on `x`.
        quantization: (scale, zero_point) of `x`.
        out_quantization: that of the result, if it differs.
        layout: the axes of `x`: "hw", "hwc", "chw", "nhw", "nhwc" or "nchw".
        out: receives the result, and is returned. It may be any view, and may overlap `x`.
    """
    view, is_torch = _arrays.view_of(x, "x")
    axes = _axes(x, view, is_torch, layout)
    src = _arrays.source(view, axes, "x")
    if premultiply is None:
        premultiply = not (view is x or is_torch) and _pillow_premultiplies(x, view, filter, compat)
    options = (
        filter, antialias, coords, compat, premultiply, border_value,
        nearest_mode, cubic_coeff_a, exclude_outside,
    )  # fmt: skip
    has_box = box is not None or roi is not None or coords == _CROP
    if scale is None and not has_box:
        try:
            settings = _resize_settings(*options)
        except TypeError:  # perhaps for want of a hash, which is not the cause to report
            settings = _new_resize_settings(*options)
    else:
        settings = _new_resize_settings(*options)
    if has_box:
        _set_box(settings, coords, box, roi)

    row = axes.index("h")
    if scale is not None:
        if size is not None or box is not None:
            raise ValueError("scale cannot go with size or box")
        size = _scaled_size(settings, src, scale)
    elif size is None:
        if out is None:
            raise TypeError("resize needs a size, a scale or out")
        size = _size_of_out(out, axes)
    shape = view.shape
    shape = shape[:row] + pair("size", size) + shape[row + 2 :]

    quantized = None
    if quantization is not None or out_quantization is not None:
        quantized = _quantization(quantization, out_quantization)
    result = _run(_core.resize, context, settings, view, src, axes, shape, out, quantized)
    return out if out is not None else _arrays.as_torch(result) if is_torch else result


@functools.lru_cache
def _unfold_settings(*sides: int) -> _core.Settings:
    settings = _core.Settings()
    settings.kernel_h, settings.kernel_w, settings.stride_h, settings.stride_w = sides[:4]
    settings.dilation_h, settings.dilation_w = sides[4:6]
    settings.pad_top, settings.pad_left, settings.pad_bottom, settings.pad_right = sides[6:]
    return settings


def _pads(padding: Any) -> tuple[int, ...]:
    if _options.is_sequence(padding) and len(padding) == 4:
        return tuple(_options.whole("padding", side, 0) for side in padding)
    return pair("padding", padding, 0) * 2


def unfold(
    x: Array,
    kernel: Size,
    *,
    stride: Size = 1,
    padding: Size = 0,
    dilation: Size = 1,
    quantization: Quantization | None = None,
    layout: str | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """im2col: one pixel for each window, so (n, c * kh * kw, rows, columns) from nchw.

    The result's channels run (c, ky, kx) if `x` is channels first, and (ky, kx, c) if it is
    channels last, whatever its strides. An input without a channel axis gains one.

    Args:
        padding: (h, w), one number for all sides, or (top, left, bottom, right).
        quantization: (scale, zero_point) of `x`. Padding is the zero_point, or else 0.
        layout: the axes of `x`: "hw", "hwc", "chw", "nhw", "nhwc" or "nchw".
        out: receives the result, and is returned. It may be any view, and may overlap `x`.
    """
    view, is_torch = _arrays.view_of(x, "x")
    axes = _axes(x, view, is_torch, layout)
    if "c" not in axes:
        view = view[..., None, :, :] if is_torch else view[..., None]
        axes = _arrays.axes_of(view, is_torch, "x")
    src = _arrays.source(view, axes, "x")
    order = _arrays.own_layout(axes)
    if src.layout != order:  # the library orders a window's values by the layout in memory
        src = _arrays.describe(view, axes, order) or _arrays.copy_of(view, axes, "x", order)
    settings = _unfold_settings(
        *pair("kernel", kernel),
        *pair("stride", stride),
        *pair("dilation", dilation),
        *_pads(padding),
    )
    try:
        c, h, w = _core.unfold_shape(src, settings)
    except ValueError as error:
        raise reworded(error) from None
    shape = view.shape[:-3] + ((h, w, c) if axes[-1] == "c" else (c, h, w))
    quantized = None if quantization is None else _quantization(quantization, None)
    result = _run(_core.unfold, context, settings, view, src, axes, shape, out, quantized)
    return out if out is not None else _arrays.as_torch(result) if is_torch else result
