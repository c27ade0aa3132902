"""Presets' names, the rules by which models choose an image's size, and quantization's ranges."""

from collections.abc import Callable
from typing import Any, TypeVar

from quern import _core
from quern._errors import reworded
from quern._options import (
    INT64_MAX,
    Placement,
    Quantization,
    Size,
    enum,
    number,
    pair,
    scale_and_zero_point,
    whole,
)
from quern._settings import name_of_dtype

_Result = TypeVar("_Result")


def _call(function: Callable[..., _Result], *arguments: object) -> _Result:
    try:
        return function(*arguments)
    except ValueError as error:
        raise reworded(error) from None


def presets() -> list[str]:
    """The names that preprocess's `preset` takes."""
    return _core.preset_names()


def size_by_short_side(
    size: Size, short_side: int, long_side: int | None = None, *, rounding: str = "torchvision"
) -> tuple[int, int]:
    """The shorter side becomes `short_side`, unless the longer would then pass `long_side`.

    `rounding` is "torchvision" or "detr".
    """
    sides = whole("short_side", short_side), whole("long_side", long_side or 0, 0)
    return _call(_core.size_by_short_side, pair("size", size), *sides, enum("rounding", rounding))


def size_by_long_side(
    size: Size, long_side: int, *, rounding: str = "torchvision"
) -> tuple[int, int]:
    """The longer side becomes `long_side`. `rounding` is "torchvision" or "sam"."""
    side = whole("long_side", long_side)
    return _call(_core.size_by_long_side, pair("size", size), side, enum("rounding", rounding))


def size_by_pixel_budget(
    size: Size, multiple: int, *, min_pixels: int = 0, max_pixels: int = 0
) -> tuple[int, int]:
    """Qwen-VL's rule: multiples of `multiple`, with about that many pixels; 0 is no bound."""
    return _call(
        _core.size_by_pixel_budget,
        pair("size", size),
        whole("multiple", multiple),
        whole("min_pixels", min_pixels, 0, INT64_MAX),
        whole("max_pixels", max_pixels, 0, INT64_MAX),
    )


def size_by_smallest_rectangle(
    size: Size, max_size: Size, multiple: int = 32
) -> tuple[tuple[int, int], Placement]:
    """Ultralytics' rule: a letterbox of `max_size`, less the whole multiples in its padding.

    Returns the output's size, and where the image lies in it.
    """
    sizes = pair("size", size), pair("max_size", max_size)
    output, place = _call(_core.size_by_smallest_rectangle, *sizes, whole("multiple", multiple))
    return output, Placement(*place)


def _integer_dtype(dtype: Any) -> int:
    name = name_of_dtype(dtype)
    if name not in (names := ("uint8", "int8", "uint16", "int16", "int32")):
        raise ValueError(f"dtype is {name}; it must be one of: {', '.join(names)}")
    return enum("dtype", name)


def quantization_from_range(dtype: Any, min: float, max: float) -> Quantization:
    """(scale, zero_point) from the reals of the lowest and highest levels, as TensorFlow gives."""
    ends = number("min", min), number("max", max)
    return _call(_core.quantization_from_range, _integer_dtype(dtype), *ends)


def quantization_to_range(dtype: Any, quantization: Quantization) -> tuple[float, float]:
    """The reals that the dtype's lowest and highest levels stand for."""
    checked = scale_and_zero_point("quantization", quantization)
    return _call(_core.quantization_to_range, _integer_dtype(dtype), *checked)
