"""Compares Quern with the installed kernels, once each, before it stands in for them.

Their bytes may change with the release and the CPU. Where they differ, that step runs as before.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from PIL import Image

import quern

from ._picture import Kernel

PYTORCH_FILTERS = {
    "nearest": "nearest",
    "nearest-exact": "nearest",
    "bilinear": "bilinear",
    "bicubic": "bicubic",
    "lanczos": "lanczos3",
}
PILLOW_FILTERS = {
    Image.Resampling.NEAREST: "nearest",
    Image.Resampling.BOX: "box",
    Image.Resampling.BILINEAR: "bilinear",
    Image.Resampling.BICUBIC: "bicubic",
    Image.Resampling.LANCZOS: "lanczos3",
}
# From 61 x 83: down, up, and each axis by far the more, which decides the order of Pillow's passes.
SIZES = [(23, 31), (97, 131), (11, 79), (59, 13)]


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def _agrees(kernel: Kernel, theirs: Callable[[np.ndarray, tuple[int, int]], np.ndarray]) -> bool:
    try:
        return all(
            np.array_equal(quern.resize(image, size, **kernel._asdict()), theirs(image, size))
            for image in (noise(61, 83, 3), noise(61, 83, 1))
            for size in SIZES
        )
    except Exception:  # either side lacks the kernel
        return False


@cache
def pytorch_kernel(mode: str, antialias: bool) -> Kernel | None:
    """Quern's equal of `interpolate` on u8."""
    import torch  # the Pillow back end runs without it

    def theirs(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        batch = torch.from_numpy(image).permute(2, 0, 1).contiguous()[None]
        resized = torch.nn.functional.interpolate(batch, size, mode=mode, antialias=antialias)
        return np.asarray(resized[0].permute(1, 2, 0))

    if mode not in PYTORCH_FILTERS:
        return None
    coords = "half_pixel" if mode == "nearest-exact" else "default"
    kernel = Kernel(PYTORCH_FILTERS[mode], antialias, "pytorch", coords)
    return kernel if _agrees(kernel, theirs) else None


@cache
def pillow_kernel(resample: Image.Resampling) -> Kernel | None:
    """Quern's equal of `Image.resize` in modes L and RGB."""

    def theirs(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        resized = Image.fromarray(image.squeeze()).resize(size[::-1], resample)
        return np.atleast_3d(np.asarray(resized))

    if resample not in PILLOW_FILTERS:
        return None
    kernel = Kernel(PILLOW_FILTERS[resample], False, "pillow")
    return kernel if _agrees(kernel, theirs) else None
