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
    "LA": ("uint8", 2),
    "RGBA": ("uint8", 4),
    "I": ("int32", 1),
    "F": ("float32", 1),
}


def draw_image(rng: Generator, mode: str, size: draw.Size) -> tuple[Array, Image.Image]:
    dtype, channels = MODES[mode]
    pixels = draw.pixels(rng, (*size, channels), dtype)
    if mode.endswith("A"):  # as in real pictures, much is clear and much opaque
        pixels[..., -1] = rng.integers(-128, 384, size).clip(0, 255)
    return pixels, Image.frombytes(mode, size[::-1], pixels.tobytes())


def pixels_of(image: Image.Image) -> Array:
    return np.asarray(image).reshape(image.height, image.width, -1)


def resize(rng: Generator, filters: list[str], modes: list[str], boxed: bool) -> Case:
    (source, size), mode = draw.sizes(rng), pick(rng, *modes)
    box = draw.box(rng, source, size) if boxed else None
    ours = Resize(COMPAT, pick(rng, *filters), size, box=box, premultiply=mode.endswith("A"))
    pixels, image = draw_image(rng, mode, source)
    return ours.against(rng, pixels, pixels_of(image.resize(size[::-1], FILTERS[ours.filter], box)))


def composite(rng: Generator) -> Case:
    source, size = draw.sizes(rng)
    box = pick(rng, None, draw.box(rng, source, size))
    ours = Resize(COMPAT, pick(rng, *FILTERS), size, box=box)
    pixels, image = draw_image(rng, pick(rng, "RGBA", "RGBA", "LA"), source)
    background = tuple(draw.between(rng, 0, 255) for _ in range(3))
    if image.mode == "LA":  # a background is a pixel of the image's own kind
        background = background[:1] * 3
    flat = Image.alpha_composite(Image.new("RGBA", image.size, background), image.convert("RGBA"))
    theirs = pixels_of(flat.convert("RGB").resize(size[::-1], FILTERS[ours.filter], box))
    description = f"{ours.describe(pixels)}, over {background}"
    return Case(description, lambda: [ours.run_over(pixels, background)], [theirs])


def checks() -> list[Check]:
    kinds = {filter: ([filter], ["L", "RGB", "CMYK"]) for filter in FILTERS}
    kinds["nearest in modes I and F"] = ["nearest"], ["I", "F"]
    kinds["premultiplied, in modes RGBA and LA"] = list(FILTERS), ["RGBA", "RGBA", "LA"]
    pillow = f"Pillow {PIL.__version__}"
    found = [
        Check(f"{pillow} {name}{how}", partial(resize, filters=filters, modes=modes, boxed=boxed))
        for boxed, how in ((False, ""), (True, ", with a box"))
        for name, (filters, modes) in kinds.items()
    ]
    return [*found, Check(f"{pillow} alpha_composite, then resize", composite)]
