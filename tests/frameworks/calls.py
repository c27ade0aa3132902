"""Quern's side of each comparison."""

import ctypes as C
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from race.binding import COMPATS, COORDS, FILTERS, Box, PreprocessParams, ResizeParams, call, tensor

from .check import Array, Case
from .draw import Edges, Size, pick


@dataclass
class Resize:
    """A call of quern_resize. The output has `size`, or else the size that `scale` gives."""

    compat: str
    filter: str
    size: Size | None = None
    scale: tuple[float, float] = (0, 0)
    coords: str = "default"
    antialias: bool = False
    quantization: tuple[float, int] = (0, 0)
    box: Edges | None = None
    premultiply: bool = False

    def scaled_size(self, length: int, factor: float) -> int:
        scaled = C.c_int64()
        compat = COMPATS.index(self.compat)
        call("quern_scaled_size", compat, C.c_int64(length), C.c_double(factor), C.byref(scaled))
        return scaled.value

    def params(self) -> ResizeParams:
        return ResizeParams(
            filter=FILTERS.index(self.filter),
            coords=COORDS.index(self.coords),
            compat=COMPATS.index(self.compat),
            scale_h=self.scale[0],
            scale_w=self.scale[1],
            antialias=self.antialias,
            box=Box(*self.box or ()),
            premultiply=self.premultiply,
        )

    def run(self, image: Array, layout: str) -> Array:
        """From (h, w, c) to (h, w, c), by way of tensors in `layout`."""
        size = self.size or tuple(map(self.scaled_size, image.shape, self.scale))
        there, back = ((2, 0, 1), (1, 2, 0)) if layout == "nchw" else ((0, 1, 2), (0, 1, 2))
        src = np.ascontiguousarray(image.transpose(there))
        dst = np.zeros([(*size, image.shape[2])[axis] for axis in there], image.dtype)
        tensors = (tensor(array[None], layout, *self.quantization) for array in (src, dst))
        call("quern_resize", None, *map(C.byref, tensors), C.byref(self.params()))
        return dst.transpose(back)

    def run_over(self, image: Array, background: tuple[int, ...]) -> Array:
        """Composites and resizes (h, w, 2 or 4) to RGB, which only quern_preprocess does."""
        assert self.size
        dst = np.zeros((*self.size, 3), np.uint8)
        params = PreprocessParams(self.params(), composite=True, background=background)
        tensors = (C.byref(tensor(array[None], "nhwc")) for array in (image, dst))
        call("quern_preprocess", None, C.c_size_t(1), *tensors, C.byref(params), None)
        return dst

    def describe(self, image: Array) -> str:
        defaults = vars(Resize("", ""))
        given = (f"{name} {value}" for name, value in vars(self).items() if value != defaults[name])
        return ", ".join([f"{image.dtype} {image.shape}", *given])

    def against(self, rng: Generator, image: Array, theirs: Any, within: float = 0) -> Case:
        """`image` and `theirs` are (h, w, c)."""
        layout = pick(rng, "nchw", "nhwc")
        description = f"{self.describe(image)}, as {layout}"
        return Case(description, lambda: [self.run(image, layout)], [np.asarray(theirs)], within)
