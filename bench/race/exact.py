"""A resize in float64, by the definitions in docs/numerics.md, and how far Quern may be from it."""

import numpy as np

from .buffers import Array
from .cases import Resize


def two_taps(case: Resize, x: Array, axis: int, m: int) -> Array:
    n, i = x.shape[axis], np.arange(m)
    above, below = {
        "half_pixel": ((2 * i + 1) * n - m, 2 * m),
        "asymmetric": (i * n, m),
        "align_corners": (i * (n - 1), max(m - 1, 1)),
    }[case.coords]
    if case.filter == "nearest":
        index = (2 * above + (0 if case.coords == "asymmetric" else below)) // (2 * below)
        return np.asarray(x.take(index, axis, mode="clip"))
    position = np.clip(above / below, 0, n - 1)
    low = position.astype(int)
    weight = (position - low).reshape([-1 if each == axis else 1 for each in range(4)])
    blend: Array = x.take(low, axis) * (1 - weight) + x.take(low + 1, axis, mode="clip") * weight
    return blend


def weights(case: Resize, n: int, m: int) -> Array:
    """Row i holds output i's weights, at half-pixel coordinates."""
    taps = np.arange(n) if case.widens else np.arange(-2, n + 2)
    i = np.arange(m)[:, None]
    u = ((2 * taps + 1) * m - (2 * i + 1) * n) / (2 * (max(n, m) if case.widens else m))
    t, a = np.abs(u), case.cubic_a
    inner, outer = (a + 2) * t**3 - (a + 3) * t**2 + 1, a * (t - 1) * (t - 2) ** 2
    w: Array = {
        "box": 1.0 * ((u > -0.5) & (u <= 0.5)),
        "bilinear": np.maximum(1 - t, 0),
        "bicubic": np.where(t < 1, inner, outer) * (t < 2),
        "lanczos3": np.sinc(t) * np.sinc(t / 3) * (t < 3),
    }[case.filter]
    if not case.widens:  # taps beyond the image take the edge's value
        w = np.add.reduceat(w, [0, *range(3, n + 2)], axis=1)
    w /= w.sum(1, keepdims=True)
    return w


def convolve(case: Resize, x: Array, axis: int, m: int) -> Array:
    return np.moveaxis(np.tensordot(weights(case, x.shape[axis], m), x, (1, axis)), 0, axis)


def resize(case: Resize, x: Array) -> tuple[Array, float]:
    """The exact result, and the error that is allowed on sources from 0 to 255."""
    convolves = case.widens or case.filter == "bicubic"
    for axis, m in zip(map(case.layout.index, "hw"), case.out, strict=True):
        x = (convolve if convolves else two_taps)(case, x, axis, m)
    if case.dtype == "f32":
        return x, 1e-3 if convolves else 255e-6
    low = -128 if case.dtype == "i8" else 0
    return x.clip(low, low + 255), 0.75 if convolves else 0.53
