"""The values of a deferred tensor: pictures, and the order of their elements."""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import NamedTuple

import torch

from . import _call
from ._arrangement import Arrangement, C, N, X, Y
from ._form import REMEMBERED, Form
from ._picture import Picture, render, render_video

SMALLEST_TILE = 64 * 64  # smaller parts are patches: too many to describe one by one


def empty(shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="cpu")


class Content(NamedTuple):
    """Never changes, so a copy of a tensor may share it."""

    pictures: list[Picture]  # all of one shape and dtype
    arrangement: Arrangement | None = None  # None: one after the other, channels first

    @property
    def dtype(self) -> torch.dtype:
        return torch.float32 if self.pictures[0].floats else torch.uint8

    def mapped(self, step: Callable[[Picture], Picture | None]) -> "Content | None":
        pictures = [result for each in self.pictures if (result := step(each)) is not None]
        return Content(pictures, self.arrangement) if len(pictures) == len(self.pictures) else None

    def viewed(self, form: Form) -> "Content | None":
        """What a view of this form holds."""
        pictures = self.pictures
        part = _part_of(self.arrangement, len(pictures), pictures[0].shape, form)
        if part is None:
            return None
        if isinstance(part, slice):
            return Content(pictures[part])
        crops, size, arrangement = part
        return Content([pictures[n].cropped(y, x, *size) for n, y, x in crops], arrangement)

    def write(self, out: torch.Tensor) -> None:
        """Computes the values into a tensor of as many elements."""
        shape = self.pictures[0].shape
        is_batch = out.ndim <= 4 and out.shape[-3:] == shape
        if not self.arrangement and (is_batch or out.is_contiguous()):
            render(self.pictures, out.numpy().reshape(-1, *shape))
        elif not self.arrangement or not out.is_contiguous():
            dense = empty(out.shape, out.dtype)
            self.write(dense)
            out.copy_(dense)
        elif not self._write_patches(self.arrangement, out):
            self._write_rearranged(self.arrangement, out)

    def _write_patches(self, arrangement: Arrangement, out: torch.Tensor) -> bool:
        pictures, patches = self.pictures, _patches_of(arrangement)
        if patches is None or arrangement.extent(C) != pictures[0].source.channels:
            return False
        row = patches.patch**2 * patches.frames * pictures[0].source.channels
        rows = out.numpy().reshape(-1, row)
        if out.numel() < len(pictures) * prod(pictures[0].shape) * patches.frames:
            # A patch spans several pictures, which may yet be one that is repeated.
            firsts = pictures[:: patches.frames]
            if pictures != [each for each in firsts for _ in range(patches.frames)]:
                return render_video(pictures, rows, **patches._asdict())
            pictures = firsts
        render(pictures, rows.reshape(len(pictures), -1, row), **patches._asdict())
        return True

    def _write_rearranged(self, arrangement: Arrangement, out: torch.Tensor) -> None:
        _call.note_left("reordering")
        batch = empty((len(self.pictures), *self.pictures[0].shape), out.dtype)
        render(self.pictures, batch.numpy())
        sizes = [loop.size for loop in arrangement.loops]
        strides = [loop.step * batch.stride(loop.axis) for loop in arrangement.loops]
        offset = arrangement.origin[C] * batch.stride(C)
        out.view(sizes).copy_(batch.as_strided(sizes, strides, offset))


class _Crops(NamedTuple):
    corners: list[tuple[int, int, int]]  # picture, top, left
    size: tuple[int, int]
    arrangement: Arrangement | None


@lru_cache(REMEMBERED)
def _part_of(
    whole: Arrangement | None, count: int, picture: tuple[int, int, int], form: Form
) -> slice | _Crops | None:
    """A view of `count` pictures as a run of them, or else as crops of them."""
    shape = form.shape
    if 0 in shape:
        return None
    if not whole and shape[-3:] == picture and form.is_contiguous:
        first, misaligned = divmod(form.offset, prod(picture))
        if not misaligned:
            return slice(first, first + prod(shape[:-3]))

    part = (whole or Arrangement.of_batch(count, *picture)).viewed(*form[:3])
    if part is None:
        return None
    n, c, y, x = part.origin
    size = part.extent(Y), part.extent(X)
    is_large = len(shape) >= 3 and prod(shape[-2:]) >= min(SMALLEST_TILE, prod(size))
    if is_large and (corners := part.corners(shape[-3:], picture[0])):
        return _Crops([(n, y, x) for n, _, y, x in corners], (shape[-2], shape[-1]), None)
    used = [(each, y, x) for each in range(n, n + part.extent(N))]
    return _Crops(used, size, Arrangement((0, c, 0, 0), part.loops))


_patches_of = lru_cache(REMEMBERED)(Arrangement.patches)
