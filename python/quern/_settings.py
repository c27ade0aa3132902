"""From preprocess's options to the library's settings: a preset, and over it what was given."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from quern import _core, _options
from quern._options import INT64_MAX, LEAST_FLOAT32, enum, number, whole

_OUTPUT_DTYPES = ("float32", "float16", "bfloat16", "uint8", "int8")
_NORMALIZATION = ("mean", "std", "pad_value")
_RULES_THAT_READ = {
    "short_side": ("short_side",),
    "long_side": ("short_side", "long_side"),
    "min_pixels": ("pixel_budget",),
    "max_pixels": ("pixel_budget",),
    "multiple": ("short_side", "long_side", "pixel_budget", "smallest_rectangle"),
    "rounding": ("short_side", "long_side"),
}


def is_torch_dtype(dtype: object) -> bool:
    return (type(dtype).__module__, type(dtype).__name__) == ("torch", "dtype")


def name_of_dtype(dtype: Any) -> str:
    if isinstance(dtype, str):
        return dtype
    if is_torch_dtype(dtype):
        return str(dtype).removeprefix("torch.")
    try:
        return str(np.dtype(dtype).name)
    except TypeError:
        raise TypeError(f"dtype is {dtype!r}; it must be a name, or a dtype") from None


def _dtype(option: str, dtype: Any) -> int:
    name = name_of_dtype(dtype)
    if name not in _OUTPUT_DTYPES:
        raise ValueError(f"dtype is {name}; it must be one of: {', '.join(_OUTPUT_DTYPES)}")
    return enum(option, name)


def _flag(_option: str, value: Any) -> bool:
    return bool(value)


def _side(option: str, value: Any) -> int:
    return whole(option, value, 0)


def _area(option: str, value: Any) -> int:
    return whole(option, value, 0, INT64_MAX)


# The options that each set the field of their name, and what checks them.
_FIELDS: dict[str, Callable[[str, Any], float]] = {
    **dict.fromkeys(("filter", "coords", "compat", "fit", "rule", "rounding", "layout"), enum),
    **dict.fromkeys(("antialias", "premultiply", "resize_in_floats"), _flag),
    **dict.fromkeys(("swap_red_blue", "pad_is_real"), _flag),
    **dict.fromkeys(("short_side", "long_side", "multiple"), _side),
    **dict.fromkeys(("min_pixels", "max_pixels", "max_file_pixels"), _area),
    **dict.fromkeys(("merge", "frames"), whole),
    "nearest_mode": enum,
    "cubic_coeff_a": _options.cubic_coefficient,
    "exclude_outside": _flag,
    "pixel_scale": _options.positive,
    "dtype": _dtype,
}


def _per_channel(name: str, value: Any, count: int) -> list[float]:
    if not _options.is_sequence(value):
        return [number(name, value)] * count
    if len(value) not in (1, count):
        raise ValueError(f"{name} has {len(value)} values; the output has {count} channels")
    return [number(name, entry) for entry in value] * (count // len(value))


def channels_named(given: dict[str, Any]) -> int | None:
    """The number of channels that the options ask for, if any does."""
    if "channels" in given:
        return whole("channels", given["channels"], 1, 1 << 20)
    for name in _NORMALIZATION:
        if _options.is_sequence(value := given.get(name, ())) and len(value) > 1:
            return len(value)
    return None


def set_channels(settings: _core.Settings, given: dict[str, Any], count: int) -> None:
    columns = []
    of_preset = zip(*settings.preset_channels(), strict=True)
    for name, default in zip(_NORMALIZATION, of_preset, strict=True):
        if name in given:
            columns.append(_per_channel(name, given[name], count))
        elif default[0] == default[1] == default[2]:
            columns.append([default[0]] * count)
        else:
            columns.append(_per_channel(f"the preset's {name}", default, count))
    mean, std, pad_value = columns
    if "std" in given and any(abs(value) < LEAST_FLOAT32 for value in std):  # 0 would mean 1
        raise ValueError(f"std is {given['std']!r}; it must not be 0 in float32")
    settings.set_channels(list(zip(mean, std, pad_value, strict=True)))


def _set_background(settings: _core.Settings, background: Any) -> None:
    values: Sequence[Any] = [background] * 3
    if _options.is_sequence(background):
        values = _options.entries("background", background, 3, "3 numbers, or one for all")
    settings.composite = True
    settings.background_0, settings.background_1, settings.background_2 = (
        number("background", value) for value in values
    )


def _refuse_unread(settings: _core.Settings, given: dict[str, Any]) -> None:
    rule = _options.enum_name("rule", settings.rule)
    crops = _options.enum_name("fit", settings.fit).startswith("center_crop")
    for option, rules in _RULES_THAT_READ.items():
        if given.get(option) and rule not in rules and not (option == "short_side" and crops):
            or_crop = ", or a fit that crops" if option == "short_side" else ""
            raise ValueError(f"{option} needs the rule {' or '.join(rules)}{or_crop}")


def settings_of(preset: str | None, given: dict[str, Any]) -> _core.Settings:
    """All but the size and the channels, which may depend on the images."""
    if preset is not None and not isinstance(preset, str):
        raise TypeError(f"preset is {preset!r}; it must be one of quern.presets()")
    settings = _core.Settings(preset)
    settings.dtype = settings.dtype or enum("dtype", "float32")
    settings.layout = settings.layout or _options.NCHW
    for option, value in given.items():
        if check := _FIELDS.get(option):
            setattr(settings, option, check(option, value))
    if "fit" in given and "rule" not in given:  # only this rule asks the fit
        settings.rule = enum("rule", "fixed")
    _refuse_unread(settings, given)
    if "background" in given:
        _set_background(settings, given["background"])
        settings.mode = enum("mode", "keep_alpha")
    if "decode_mode" in given:
        settings.mode = enum("decode_mode", given["decode_mode"])
    settings.reduce_to_output = bool(given.get("scaled_decoding"))
    if "patch" in given:
        settings.patch_h, settings.patch_w = _options.pair("patch", given["patch"])
    if settings.merge > 1 and not settings.patch_h:
        raise ValueError("merge needs a patch")
    if "quantization" in given:
        if _options.enum_name("dtype", settings.dtype) not in ("uint8", "int8"):
            raise ValueError("quantization needs a dtype of uint8 or int8")
        quantization = _options.scale_and_zero_point("quantization", given["quantization"])
        settings.scale, settings.zero_point = quantization
    return settings
