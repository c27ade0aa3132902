"""preprocess: its signature and its manual. _batch.py does the work."""

import functools
from collections.abc import Sequence
from typing import Any

from quern._arrays import as_torch
from quern._batch import Batch
from quern._context import Context
from quern._options import Array, Box, Placement, Quantization, Size
from quern._plan_cache import PlanCache
from quern._settings import is_torch_dtype

# On larger images the checks are a small part of a call, and a plan's tables are large.
_plans = PlanCache("preprocess", most_pixels=512 * 512)
_IMMUTABLE = frozenset((int, float, bool, str))


def _frozen(value: Any) -> object:
    """A key for an option. It holds types because 4.0 equals 4, and yet is refused as a size."""
    kind = type(value)
    if kind in _IMMUTABLE:
        return kind, value
    if kind is tuple or kind is list:
        return tuple(map(_frozen, value))
    if kind is type or is_torch_dtype(value):  # a dtype, as np.uint8 is
        return value
    raise TypeError("it may change between calls, as an array may")


def _run(images: Any, out: Any, given: dict[str, Any], context: Context | None) -> Any:
    batch = Batch(images, given.get("size"), given.get("preset"), out, given)
    result, placed = batch.run(context)
    if out is not None:
        result = out
    elif batch.is_torch:
        result = list(map(as_torch, result)) if isinstance(result, list) else as_torch(result)
    if given.get("return_placements"):
        return result, [Placement(*place) for place in placed]
    return result


def preprocess(
    images: Array | bytes | Sequence[Array | bytes],
    size: Size | Sequence[Sequence[int]] | None = None,
    *,
    preset: str | None = None,
    boxes: Sequence[Box | None] | None = None,
    fit: str | None = None,
    short_side: int | None = None,
    placements: Sequence[Sequence[int] | None] | None = None,
    rule: str | None = None,
    long_side: int | None = None,
    min_pixels: int | None = None,
    max_pixels: int | None = None,
    multiple: int | None = None,
    rounding: str | None = None,
    filter: str | None = None,
    antialias: bool | None = None,
    coords: str | None = None,
    compat: str | None = None,
    nearest_mode: str | None = None,
    cubic_coeff_a: float | None = None,
    exclude_outside: bool | None = None,
    resize_in_floats: bool | None = None,
    premultiply: bool | None = None,
    background: float | Sequence[float] | None = None,
    channels: int | None = None,
    swap_red_blue: bool | None = None,
    pixel_scale: float | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    pad_value: float | Sequence[float] | None = None,
    pad_is_real: bool | None = None,
    patch: Size | None = None,
    merge: int | None = None,
    frames: int | None = None,
    dtype: Any = None,
    quantization: Quantization | None = None,
    layout: str | None = None,
    image_layout: str | None = None,
    decode_mode: str | None = None,
    max_file_pixels: int | None = None,
    scaled_decoding: bool | None = None,
    out: Array | Sequence[Array] | None = None,
    return_placements: bool = False,
    context: Context | None = None,
) -> Any:
    """Resizes, crops or pads, and normalizes images of any sizes to a model's input, in one pass.

    Each value is (pixel * pixel_scale - mean) / std. An option of None takes the preset's value,
    or else the default in brackets. A call that fails writes nothing.

    Args:
        images: one image, a 4-D batch, or a list, in which a 4-D item is a video. They are uint8,
            uint16 or float32. Bytes, in a 1-D array too, are a JPEG, PNG or WebP file.
        size: of the output; or a list with an (h, w) for each image.
        preset: one of quern.presets().
        boxes: the part of each image that is resized: (left, top, right, bottom).
        fit: ["stretch"], "letterbox", "center_crop" or "center_crop_floor".
        short_side: what a crop scales the shorter side to [the least that covers the output].
        placements: in place of `fit`, (top, left, h, w) of each resized image in the output, which
            it may overhang.
        rule: how sizes are chosen: ["fixed"], "short_side", "long_side", "pixel_budget" or
            "smallest_rectangle". Rules read `short_side`, `long_side`, `min_pixels`, `max_pixels`,
            `multiple` and `rounding`, as the size_by_* functions do.
        filter: with `antialias`, `coords`, `compat`, `premultiply` and ONNX's options, as for
            resize.
        resize_in_floats: integers are resized as float32, and never rounded.
        background: an image that has alpha goes over this pixel, before it is resized.
        channels: of the output [as many as `mean`, `std`, `pad_value` or `out` has, or the images
            if that is over 4, or else 3]. For 3, gray is repeated and a fourth channel dropped.
        swap_red_blue: for BGR images. `mean` and the like are in the output's order.
        pixel_scale: [1], with `mean` [0] and `std` [1], which may have a value for each channel.
        pad_value: a pixel [0], normalized like any other unless `pad_is_real`.
        patch: cuts the output into rows of patches of this size. They come in blocks of `merge` x
            `merge`, both in reading order. A row runs (c, frame, y, x) for nchw, and
            (frame, y, x, c) for nhwc.
        frames: a video's are taken this many at a time, and its last is repeated to fill up. So a
            picture is repeated this many times.
        dtype: ["float32"], "float16", "bfloat16", "uint8" or "int8", or numpy's or torch's dtype.
            torch's gives a torch result, as a torch image does.
        quantization: (scale, zero_point) of a uint8 or int8 output.
        layout: of the output: ["nchw"] or "nhwc".
        image_layout: "chw" or "hwc", for arrays that are not in their library's usual order.
        decode_mode: as decode's `mode` ["rgb", or "keep_alpha" with a background].
        max_file_pixels: as decode's `max_pixels`.
        scaled_decoding: lets a JPEG be reduced while it is decoded, as far as the output allows.
            That is faster, and changes the result.
        out: receives the result, and is returned: any view, or a list with one for each image. It
            gives the size and the dtype, unless something else does.
        return_placements: gives (result, placements), with a Placement for each image.

    Returns:
        One 4-D batch; or, with a size for each image, a list of 3-D arrays (4-D for a video). With
        `patch`, one 2-D array with a row for each patch of each image in turn.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    for name in ("images", "out", "context"):
        given.pop(name, None)
    run = functools.partial(_run, images, out, given)
    if context is not None or type(images) is list:  # a plan would keep a context's threads alive
        return run(context)
    try:
        options = (*given, *map(_frozen, given.values()))
    except TypeError:
        options = None
    return run(None) if options is None else _plans.run(run, images, out, None, options)
