"""cv2.resize."""

from functools import partial

import cv2
from numpy.random import Generator

from . import draw
from .calls import Resize
from .check import Case, Check
from .draw import pick

INTERPOLATIONS = {"bilinear": cv2.INTER_LINEAR, "nearest": cv2.INTER_NEAREST}
DTYPES = {"bilinear": ["uint8"], "nearest": ["uint8", "uint16", "int16", "float32"]}


def resize(rng: Generator, filter: str, by_factor: bool) -> Case:
    source, size = draw.sizes(rng)
    channels = pick(rng, 1, 2, 3, 3, 4, 5)
    image = draw.pixels(rng, (*source, channels), pick(rng, *DTYPES[filter]))
    ours = Resize("opencv", filter)
    if by_factor:
        ours.scale = draw.factor(rng, source[0]), draw.factor(rng, source[1])
    else:
        ours.size = size
    theirs = cv2.resize(
        image,
        ours.size and ours.size[::-1],
        fy=ours.scale[0],
        fx=ours.scale[1],
        interpolation=INTERPOLATIONS[filter],
    )
    return ours.against(rng, image, theirs.reshape(*theirs.shape[:2], channels))


def checks() -> list[Check]:
    return [
        Check(f"OpenCV {filter}{how}", partial(resize, filter=filter, by_factor=by_factor))
        for filter in INTERPOLATIONS
        for by_factor, how in ((False, ""), (True, ", by scale factors"))
    ]
