"""Where preprocess writes: the caller's arrays or new ones, cut into one tensor for each image."""

import bisect
import itertools
from collections.abc import Sequence

import numpy as np

from quern import _arrays, _core
from quern._arrays import View
from quern._options import NCHW, enum_name

Extent = tuple[int, int, int]
"""The frames, h and w of one image's output."""


def _span(view: View) -> tuple[int, int]:
    """The first address of its memory, and the one after the last."""
    steps = [(n - 1) * stride for n, stride in zip(view.shape, view.strides, strict=True)]
    start = view.ctypes.data + sum(step for step in steps if step < 0)
    return start, start + sum(map(abs, steps)) + view.itemsize


def _overlapping(targets: Sequence[View], sources: Sequence[View]) -> list[bool]:
    """For each target, whether its range of addresses meets a source's."""
    spans = sorted(_span(source) for source in sources)
    starts = [start for start, _ in spans]
    furthest = [0, *itertools.accumulate((end for _, end in spans), max)]
    bounds = map(_span, targets)
    return [furthest[bisect.bisect_left(starts, end)] > start for start, end in bounds]


class Outputs:
    """The arrays of a call, and in `tensors` each image's part of them.

    Where the library cannot write to the caller's view, it writes to a new array, which `finish`
    copies there.
    """

    def __init__(self, settings: _core.Settings, extents: Sequence[Extent]) -> None:
        self._settings = settings
        self._extents = extents
        self._dtype = _arrays.DTYPES[enum_name("dtype", settings.dtype)]
        self._axes = "nchw" if settings.layout == NCHW else "nhwc"
        self._copies: list[tuple[View, View]] = []
        self.tensors: list[_core.Tensor] = []

    def _dense_shape(self, extent: Extent) -> tuple[int, ...]:
        n, h, w = extent
        c = self._settings.c
        return (n, c, h, w) if self._axes == "nchw" else (n, h, w, c)

    def _shape(self, extent: Extent) -> tuple[int, ...]:
        """Of one image's own array, in which the first axis is the one that a batch joins."""
        settings = self._settings
        if not settings.patch_h:
            return self._dense_shape(extent)
        n, h, w = extent
        patch = max(settings.frames, 1) * settings.patch_h * settings.patch_w
        return n * h * w // patch, settings.c * patch

    def _add(self, part: View, extent: Extent, overlaps: bool) -> None:
        shape = self._dense_shape(extent)
        layout = self._settings.layout
        if overlaps:
            tensor = None
        elif not self._settings.patch_h:
            tensor = _arrays.describe(part, self._axes)
        elif part.flags.c_contiguous:
            tensor = _arrays.describe(part.reshape(shape), self._axes, layout)
        else:
            tensor = None
        if tensor is None:
            copy = _arrays.empty(shape, self._dtype)
            tensor = _arrays.dense_tensor(copy, self._axes, layout)
            self._copies.append((part, copy.reshape(part.shape)))
        self.tensors.append(tensor)

    def joined(self, shape: tuple[int, ...], out: View | None, sources: Sequence[View]) -> View:
        """One array for all the images. `shape` is that of a batch of none."""
        lengths = [self._shape(extent)[0] for extent in self._extents]
        shape = (sum(lengths), *shape[1:])
        overlaps = False
        if out is None:
            out = _arrays.empty(shape, self._dtype)
        else:
            _arrays.check_out(out, shape, self._dtype, "out")
            overlaps = any(np.may_share_memory(out, source) for source in sources)
        start = 0
        for extent, length in zip(self._extents, lengths, strict=True):
            self._add(out[start : start + length], extent, overlaps)
            start += length
        return out

    def separate(self, outs: Sequence[View] | None, sources: Sequence[View]) -> list[View]:
        """An array for each image, which has no axis of frames if it is of one picture."""
        overlaps = _overlapping(outs, sources) if outs else [False] * len(self._extents)
        arrays = []
        for i, extent in enumerate(self._extents):
            full = shape = self._shape(extent)
            if len(shape) == 4 and shape[0] == 1 and (outs or sources)[i].ndim < 4:
                shape = shape[1:]
            if outs:
                _arrays.check_out(outs[i], shape, self._dtype, f"out[{i}]")
            arrays.append(outs[i] if outs else _arrays.empty(shape, self._dtype))
            self._add(arrays[i] if shape is full else arrays[i][None], extent, overlaps[i])
        return arrays

    def finish(self) -> None:
        for part, copy in self._copies:
            part[...] = copy
