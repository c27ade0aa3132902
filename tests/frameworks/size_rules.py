"""The size rules against the models' own functions, on larger sizes than images are drawn at."""

import ctypes as C
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from race.binding import ROUNDINGS, Placement, Size, call
from torchvision.transforms.functional import _compute_resized_output_size as torchvision_size
from transformers import SamImageProcessor
from transformers.image_transforms import get_size_with_aspect_ratio as detr_size
from transformers.models.qwen2_vl.image_processing_qwen2_vl import smart_resize
from ultralytics.data.augment import LetterBox

from .check import Array, Case, Check
from .draw import between, pick

# From an image's h and w to Quern's function, its next arguments, and the model's answer.
Rule = Callable[[Generator, int, int], tuple[str, list[int], Any]]


def short_side(rng: Generator, h: int, w: int, rounding: str) -> tuple[str, list[int], Any]:
    side = pick(rng, 800, min(h, w), between(rng, 1, 1000))
    cap = pick(rng, None, side + 533, side + between(rng, 1, 1000))
    is_detr = rounding == "detr"
    theirs = detr_size((h, w), side, cap) if is_detr else torchvision_size((h, w), [side], cap)
    return "short_side", [side, cap or 0, ROUNDINGS.index(rounding)], theirs


def long_side(rng: Generator, h: int, w: int, rounding: str) -> tuple[str, list[int], Any]:
    side = pick(rng, 1024, between(rng, 1, 2000))
    if rounding == "sam":
        theirs = SamImageProcessor._get_preprocess_shape(None, (h, w), side)
    else:
        theirs = torchvision_size((h, w), None, side, allow_size_none=True)
    return "long_side", [side, ROUNDINGS.index(rounding)], theirs


def pixel_budget(rng: Generator, h: int, w: int) -> tuple[str, list[int], Any]:
    multiple, least = pick(rng, 28, 32, between(rng, 1, 64)), between(rng, 1, 500) ** 2
    numbers = [multiple, least, least + between(rng, 0, 2000) ** 2]
    return "pixel_budget", numbers, smart_resize(h, w, *numbers)


def smallest_rectangle(rng: Generator, h: int, w: int) -> tuple[str, list[int], Any]:
    limit = pick(rng, (640, 640), (between(rng, 1, 1300), between(rng, 1, 1300)))
    stride = pick(rng, 32, 64, between(rng, 1, 64))
    found = LetterBox(limit, auto=True, stride=stride).get_params({"img": np.empty((h, w, 0))})
    (width, height), top, left = found["new_unpad"], found["top"], found["left"]
    output = top + height + found["bottom"], left + width + found["right"]
    return "smallest_rectangle", [*limit, stride], (*output, top, left, height, width)


def apply(function: str, numbers: list[int]) -> list[Array]:
    size, place = Size(), Placement()
    has_placement = function == "smallest_rectangle"
    results = [C.byref(size), *[C.byref(place)] * has_placement]
    call(f"quern_size_by_{function}", *map(C.c_int64, numbers), *results)
    return [np.array([size.h, size.w, *[place.top, place.left, place.h, place.w] * has_placement])]


def case(rng: Generator, rule: Rule) -> Case:
    shorter = between(rng, 1, pick(rng, 40, 600, 4000))
    longer = between(rng, shorter, shorter * pick(rng, 1, 2, 4, 200))
    h, w = pick(rng, (shorter, longer), (longer, shorter))
    function, numbers, theirs = rule(rng, h, w)
    expected = np.array(theirs)
    expected[:2] = np.maximum(expected[:2], 1)  # where the model would go on to fail
    arguments = [h, w, *numbers]
    return Case(f"{function}{tuple(arguments)}", lambda: apply(function, arguments), [expected])


def checks() -> list[Check]:
    rules: dict[str, Rule] = {
        "short side, as torchvision": partial(short_side, rounding="torchvision"),
        "short side, as DETR": partial(short_side, rounding="detr"),
        "long side, as torchvision": partial(long_side, rounding="torchvision"),
        "long side, as SAM": partial(long_side, rounding="sam"),
        "pixel budget": pixel_budget,
        "smallest rectangle": smallest_rectangle,
    }
    return [Check(f"size by {name}", partial(case, rule=rule), 50) for name, rule in rules.items()]
