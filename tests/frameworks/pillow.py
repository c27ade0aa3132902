"""Image.resize, in whichever release of Pillow this process has."""

from functools import partial

import numpy as np
import PIL
from numpy.random import Generator
from PIL import Image

from . import draw
from .calls import Resize
from .check import Array, Case, Check
from .draw import pick

IS_PILLOW_12 = PIL.__version__.startswith("12.")
COMPAT = "pillow" if IS_PILLOW_12 else "pillow_13"
FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "box": Image.Resampling.BOX,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "lanczos3": Image.Resampling.LANCZOS,
}
MODES = {
    "L": ("uint8", 1),
    "RGB": ("uint8", 3),
    "CMYK": ("uint8", 4),
    "I": ("int32", 1),
    "F": ("float32", 1),
}


def draw_image(rng: Generator, mode: str, size: draw.Size) -> tuple[Array, Image.Image]:
    dtype, channels = MODES[mode]
    pixels = draw.pixels(rng, (*size, channels), dtype)
    return pixels, Image.frombytes(mode, size[::-1], pixels.tobytes())


def pixels_of(image: Image.Image) -> Array:
    return np.asarray(image).reshape(image.height, image.width, -1)


def resize(rng: Generator, filter: str, modes: tuple[str, ...]) -> Case:
    source, size = draw.sizes(rng)
    pixels, image = draw_image(rng, pick(rng, *modes), source)
    theirs = image.resize(size[::-1], FILTERS[filter])
    return Resize(COMPAT, filter, size).against(rng, pixels, pixels_of(theirs))


def checks() -> list[Check]:
    name = f"Pillow {PIL.__version__}"
    found = [
        Check(f"{name} {filter}", partial(resize, filter=filter, modes=("L", "RGB", "CMYK")))
        for filter in FILTERS
    ]
    wide = partial(resize, filter="nearest", modes=("I", "F"))
    return [*found, Check(f"{name} nearest, in modes I and F", wide)]
