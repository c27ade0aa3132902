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


def area(rng: Generator, whole: bool) -> Case:
    steps = [draw.between(rng, 1, pick(rng, 3, 4, 12, 48)) for _ in range(2)]
    size = draw.between(rng, 1, 600 // steps[0]), draw.between(rng, 1, 600 // steps[1])
    rest = (0, 0) if whole else (draw.between(rng, 0, 30), draw.between(rng, 1, 30))
    source = size[0] * steps[0] + rest[0], size[1] * steps[1] + rest[1]
    image = draw.pixels(rng, (*source, pick(rng, 1, 2, 3, 4, 5 if whole else 3)), "uint8")
    theirs = cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA).reshape(*size, -1)
    return Resize("opencv", "area", size).against(rng, image, theirs, 0 if whole else 1)


def checks() -> list[Check]:
    return [
        Check("OpenCV area, at whole ratios", partial(area, whole=True)),
        Check("OpenCV area, at others", partial(area, whole=False)),
    ] + [
        Check(f"OpenCV {filter}{how}", partial(resize, filter=filter, by_factor=by_factor))
        for filter in INTERPOLATIONS
        for by_factor, how in ((False, ""), (True, ", by scale factors"))
    ]
