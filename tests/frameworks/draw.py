"""Random geometry and pixels, weighted towards the cases on which kernels part ways."""

from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import DTypeLike

from .check import Array

T = TypeVar("T")
Size = tuple[int, int]
Edges = tuple[float, float, float, float]  # of a box: left, top, right, bottom
MAX_SIDE = 600


def pick(rng: Generator, *options: T) -> T:
    return options[int(rng.integers(len(options)))]


def between(rng: Generator, low: int, high: int) -> int:
    return int(rng.integers(low, high + 1))


def side(rng: Generator) -> int:
    return between(rng, 1, pick(rng, 1, 8, 64, MAX_SIDE, MAX_SIDE, MAX_SIDE))


def axis(rng: Generator) -> Size:
    """An input's length and an output's."""
    m = side(rng)
    ratio = pick(rng, 2, 2, 3, 4)
    part = max(m // ratio, 1)
    longer = between(rng, 2, MAX_SIDE)
    special = [(m, m), (longer, longer - 1), (longer - 1, longer)]
    whole = pick(rng, (part * ratio, part), (part, part * ratio))
    return pick(rng, *special, whole, *[(side(rng), m)] * 4)


def sizes(rng: Generator) -> tuple[Size, Size]:
    """An input's (h, w) and an output's. Some kernels have a path for one ratio on both axes."""
    (h, out_h), (w, out_w) = axis(rng), axis(rng)
    if rng.random() < 0.1:
        half = between(rng, 1, MAX_SIDE // 2), between(rng, 1, MAX_SIDE // 2)
        whole = 2 * half[0], 2 * half[1]
        return pick(rng, (half, whole), (whole, half))
    return (h, w), (out_h, out_w)


def factor(rng: Generator, n: int) -> float:
    """A scale factor that leaves a length of n from 1 to MAX_SIDE, whichever way it is rounded."""
    while True:
        usual = pick(rng, 0.1, 0.25, 0.3, 1 / 3, 0.5, 0.7, 1.0, 1.2, 1.5, 2.0, 3.0)
        drawn = pick(rng, usual, usual, rng.uniform(0.05, 4), 1 + rng.uniform(0, 1) / n)
        if 1 <= n * drawn <= MAX_SIDE:
            return float(drawn)


def span(rng: Generator, n: int, m: int) -> tuple[float, float]:
    """Two edges on an axis of n pixels: all of it, whole pixels, fractions, or a shift."""
    first = between(rng, 0, n - 1)
    whole = first, between(rng, first + 1, n)
    fractions = rng.uniform(0, 0.45) * n, rng.uniform(0.55, 1) * n
    shift = pick(rng, between(rng, 0, n - m), rng.uniform(0, n - m)) if m < n else 0
    return pick(rng, (0, n), whole, fractions, fractions, (shift, shift + min(m, n)))


def box(rng: Generator, source: Size, size: Size) -> Edges:
    (top, bottom), (left, right) = span(rng, source[0], size[0]), span(rng, source[1], size[1])
    return left, top, right, bottom


def pixels(rng: Generator, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Noise over an integer's whole range, or from 0 to 1."""
    kind: Any = np.dtype(dtype)
    if kind == np.float32:
        return rng.random(shape, np.float32)
    values: Array = rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, kind, endpoint=True)
    return values
