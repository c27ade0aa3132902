"""Quern's side of each comparison."""

import ctypes as C
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from race.binding import COMPATS, COORDS, FILTERS, ResizeParams, call, tensor

from .check import Array, Case
from .draw import Size, pick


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

    def against(self, rng: Generator, image: Array, theirs: Any, within: float = 0) -> Case:
        """`image` and `theirs` are (h, w, c)."""
        layout = pick(rng, "nchw", "nhwc")
        defaults = vars(Resize("", ""))
        given = (f"{name} {value}" for name, value in vars(self).items() if value != defaults[name])
        settings = ", ".join(given)
        description = f"{image.dtype} {image.shape} as {layout}, {settings}"
        return Case(description, lambda: [self.run(image, layout)], [np.asarray(theirs)], within)
