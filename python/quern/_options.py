"""Checks of the caller's numbers and names, and the C enums that the names stand for."""

import functools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

Array = Any
Size = int | Sequence[int]
"""(h, w), or one number for both."""
Box = Sequence[float]
"""(left, top, right, bottom) of the source, in fractional pixels, as Pillow's box=."""
Quantization = tuple[float, int]
"""(scale, zero_point), where real = scale * (stored - zero_point)."""


class Placement(NamedTuple):
    """The resized image's rectangle in the output. A crop gives it a negative corner."""

    top: int
    left: int
    h: int
    w: int


def _numbered(names: str, first: int = 0) -> dict[str, int]:
    return {name: value for value, name in enumerate(names.split(), first)}


ENUMS = {
    "filter": _numbered("bilinear nearest bicubic lanczos3 box area"),
    "coords": _numbered(
        "default half_pixel align_corners asymmetric "
        "half_pixel_symmetric pytorch_half_pixel tf_crop_and_resize"
    ),
    "nearest_mode": _numbered("default round_prefer_floor round_prefer_ceil floor ceil"),
    "border": _numbered("replicate constant"),
    "compat": _numbered(
        "none pytorch pytorch_quantized tensorflow tflite one acl pillow_12 opencv pillow_13 onnx"
    ),
    "fit": _numbered("stretch letterbox center_crop center_crop_floor"),
    "rule": _numbered("fixed short_side long_side pixel_budget smallest_rectangle"),
    "rounding": _numbered("torchvision detr sam"),
    "layout": _numbered("nchw nhwc", 1),
    "dtype": _numbered("float32 uint8 int8 int16 int32 float16 bfloat16 uint16 float64 int64", 1),
    "mode": _numbered("rgb keep_alpha keep_format"),
    "format": _numbered("jpeg png webp", 1),
    "pinning": _numbered("auto none compact spread"),
    "isa": _numbered("auto scalar avx2 avx512 neon portable"),
}
ENUMS["decode_mode"] = ENUMS["mode"]
_NAMES = {option: {value: name for name, value in ENUMS[option].items()} for option in ENUMS}
NCHW, NHWC = ENUMS["layout"].values()
INT32_MAX = 2**31 - 1
LEAST_FLOAT32 = 2.0**-149
INT64_MAX = 2**63 - 1


@functools.cache
def pillow_release() -> int:
    """That of the installed Pillow, or else the newest."""
    try:
        from PIL import __version__
    except ImportError:
        return 13
    return int(__version__.split(".")[0])


def enum(option: str, name: object) -> int:
    """The C value that `name` has for this option."""
    if not isinstance(name, str):
        raise TypeError(f"{option} is {name!r}; it must be one of: {_choices(option)}")
    if option == "compat" and name == "pillow":
        name = "pillow_12" if pillow_release() <= 12 else "pillow_13"
    if name not in ENUMS[option]:
        raise ValueError(f"{option} is {name!r}; it must be one of: {_choices(option)}")
    return ENUMS[option][name]


def _choices(option: str) -> str:
    return ", ".join(ENUMS[option]) + (", pillow" if option == "compat" else "")


def enum_name(option: str, value: int) -> str:
    return _NAMES[option][value]


def whole(name: str, value: Any, low: int = 1, high: int = INT32_MAX) -> int:
    try:
        checked = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; it must be a whole number") from None
    if not low <= checked <= high:
        raise ValueError(f"{name} is {checked}; it must be from {low} to {high}")
    return checked


def number(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if not hasattr(value, "__float__") or is_sequence(value):
        raise TypeError(f"{name} is {value!r}; it must be a number")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None


def positive(name: str, value: Any) -> float:
    """The library reads a factor of 0 as "none", which a caller who passes 0 does not mean."""
    checked = number(name, value)
    if not 0 < checked < float("inf"):
        raise ValueError(f"{name} is {value!r}; it must be finite and above 0")
    return checked


def cubic_coefficient(name: str, value: Any) -> float:
    """The library reads 0 as the default, and takes the least normal float32 in its place."""
    checked = number(name, value)
    return 2.0**-126 if abs(checked) < 2.0**-126 else checked


def is_sequence(value: Any) -> bool:
    """Whether it is a list, a tuple or an array of values, and not one value."""
    return isinstance(value, (tuple, list)) or getattr(value, "ndim", 0) > 0


def entries(name: str, value: Any, count: int, form: str) -> Sequence[Any]:
    if not is_sequence(value):
        raise TypeError(f"{name} is {value!r}; it must be {form}")
    if len(value) != count:
        raise ValueError(f"{name} has {len(value)} entries; it must be {form}")
    return value  # type: ignore[no-any-return]


def pair(name: str, value: Any, low: int = 1) -> tuple[int, int]:
    if type(value) is int and low <= value <= INT32_MAX:
        return value, value
    h, w = value if type(value) is tuple and len(value) == 2 else both(name, value)
    if type(h) is int and type(w) is int and low <= h <= INT32_MAX and low <= w <= INT32_MAX:
        return h, w
    return whole(name, h, low), whole(name, w, low)


def both(name: str, value: Any) -> Sequence[Any]:
    if not is_sequence(value):
        return value, value
    return entries(name, value, 2, "(h, w), or one number for both")


def edges(name: str, value: Any) -> list[float]:
    return [number(name, edge) for edge in entries(name, value, 4, "(left, top, right, bottom)")]


def box_edges(name: str, value: Any) -> tuple[float, ...]:
    left, top, right, bottom = edges(name, value)
    if not (left < right and top < bottom):
        raise ValueError(f"{name} is {(left, top, right, bottom)}; it must have an area")
    return left, top, right, bottom


def rectangle(name: str, value: Any) -> tuple[int, int, int, int]:
    top, left, h, w = entries(name, value, 4, "(top, left, h, w)")
    most = 2**48
    return (
        whole(f"{name}'s top", top, -most, most),
        whole(f"{name}'s left", left, -most, most),
        whole(f"{name}'s h", h, 1, most),
        whole(f"{name}'s w", w, 1, most),
    )


def scale_and_zero_point(name: str, value: Any) -> Quantization:
    scale, zero_point = entries(name, value, 2, "(scale, zero_point)")
    scale = positive(f"{name}'s scale", scale)
    if scale < LEAST_FLOAT32:
        raise ValueError(f"{name}'s scale is {scale}; it must not be 0 in float32")
    return scale, whole(f"{name}'s zero_point", zero_point, -(2**31))
