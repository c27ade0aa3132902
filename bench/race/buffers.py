"""A case's input and output, and the form that every contender takes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray

from .cases import Preprocess, Resize, Unfold

Array = NDArray[Any]
DTYPES = {"f32": np.float32, "u8": np.uint8, "i8": np.int8}


class RaceError(RuntimeError):
    """A case that cannot be timed, as a peer fails or Quern's result is wrong."""


class Contender(NamedTuple):
    """At its best: buffers, plans and sessions are made before the clock starts."""

    run: Callable[[], object]
    result: Array  # in the case's layout, once `run` has been called


def aligned_bytes(size: int) -> Array:
    """Starts on a cache line, with slack behind it for peers that read past the end."""
    raw = np.zeros(size + 128, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size]


def aligned_zeros(layout: str, nchw: tuple[int, ...], dtype: DTypeLike) -> Array:
    shape = [nchw["nchw".index(axis)] for axis in layout]
    return aligned_bytes(math.prod(shape) * np.dtype(dtype).itemsize).view(dtype).reshape(shape)


def noise(case: Resize | Unfold) -> Array:
    src = aligned_zeros(case.layout, case.src, DTYPES[case.dtype])
    low = -128 if case.dtype == "i8" else 0
    src[...] = np.random.default_rng(0).integers(low, low + 256, src.shape)
    return src


def photos(case: Preprocess) -> list[Array]:
    rng = np.random.default_rng(0)
    return [rng.integers(0, 256, (1, h, w, 3), np.uint8) for h, w in case.sizes]


def resized(case: Resize) -> Array:
    return aligned_zeros(case.layout, case.src[:2] + case.out, DTYPES[case.dtype])


def unfolded(case: Unfold) -> Array:
    n, c, *sides = case.src
    span = case.dilation * (case.kernel - 1) + 1
    h, w = ((side + 2 * case.pad - span) // case.stride + 1 for side in sides)
    return aligned_zeros(case.layout, (n, c * case.kernel**2, h, w), DTYPES[case.dtype])


def pictures(case: Resize, array: Array) -> Array:
    """As (picture, h, w, channel): a planar tensor is a stack of grey pictures."""
    return array if case.layout == "nhwc" else array.reshape(-1, *array.shape[2:], 1)


def as_torch(array: Array, layout: str) -> torch.Tensor:
    view = torch.from_numpy(array)
    return view.permute(0, 3, 1, 2) if layout == "nhwc" else view
