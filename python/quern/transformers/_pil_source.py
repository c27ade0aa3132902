"""PIL images as sources, in place of transformers' conversion to an array."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

import quern

from ._call import reporting_to
from ._picture import Picture, Source
from ._self_check import noise

WHITE = (255, 255, 255)


def _source(image: Image.Image, to_rgb: bool) -> Source | None:
    size = image.height, image.width
    if to_rgb:
        has_alpha = "A" in image.getbands() or image.info.get("transparency") is not None
        mode = "RGBA" if has_alpha else "RGB"
        image = image if image.mode == mode else image.convert(mode)
        return Source(quern.as_array(image), 3, *size, background=WHITE if has_alpha else None)
    return Source(quern.as_array(image), 3, *size) if image.mode == "RGB" else None


@cache
@reporting_to(None)
def _agrees(backend: type, mode: str, is_keyed: bool, to_rgb: bool, data_format: Any) -> bool:
    """Whether this release's `process_image` makes the same of such an image."""
    try:
        bands = Image.fromarray(noise(9, 11, 4))
        image = bands if mode == "RGBA" else bands.convert("RGB").convert(mode)
        if is_keyed:
            image.info["transparency"] = image.getpixel((0, 0))
        process_image: Callable[..., Any] = backend().process_image
        chw = process_image(image, do_convert_rgb=to_rgb, input_data_format=data_format)
        theirs = np.asarray(chw).transpose(1, 2, 0)
        source = _source(image, to_rgb)
        return source is not None and np.array_equal(Picture.of(source).to_bytes(), theirs)
    except Exception:  # a rare mode
        return False


def picture_of(
    image: Any, backend: type, to_rgb: bool = False, data_format: Any = None
) -> Picture | None:
    """What `backend.process_image` gives, if `image` is a PIL image and that has three channels."""
    if not isinstance(image, Image.Image) or 0 in image.size:
        return None
    image.load()
    is_keyed = image.info.get("transparency") is not None
    if not _agrees(backend, image.mode, is_keyed, to_rgb, data_format):
        return None
    source = _source(image, to_rgb)
    return Picture.of(source) if source else None


def processed(processor: Any, backend: Any, image: Any, options: dict[str, Any]) -> Picture | None:
    """`picture_of` for a processor's call, unless the processor converts to RGB in its own way."""
    to_rgb = bool(options.get("do_convert_rgb"))
    if to_rgb and getattr(processor.convert_to_rgb, "__func__", None) is not backend.convert_to_rgb:
        return None
    return picture_of(image, backend, to_rgb, options.get("input_data_format"))
