"""Where each element of a tensor comes from in a batch of pictures.

Any chain of slices, reshapes, permutations and copies is a nest of loops over the batch's axes. So
crops, tiles and patches are recognized by what they do, however a processor spells them.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

N, C, Y, X = range(4)


class Loop(NamedTuple):
    size: int
    axis: int
    step: int  # 0 repeats


class Patches(NamedTuple):
    """quern.preprocess's arguments of these names."""

    patch: int
    merge: int
    frames: int
    layout: str


def simplified(loops: Iterable[Loop]) -> tuple[Loop, ...]:
    """The same order of elements in the fewest loops, so that equal orders compare equal."""
    result: list[Loop] = []
    for size, axis, step in loops:
        if size == 1:
            continue
        if result and result[-1][1:] == (axis, size * step):
            size *= result.pop().size
        result.append(Loop(size, axis, step))
    return tuple(result)


class Arrangement(NamedTuple):
    """A contiguous tensor: its first element's (n, c, y, x), and loops from the outermost."""

    origin: tuple[int, ...]
    loops: tuple[Loop, ...]

    @staticmethod
    def of_batch(*shape: int) -> "Arrangement":
        loops = tuple(Loop(size, axis, 1) for axis, size in enumerate(shape) if size > 1)
        return Arrangement((0, 0, 0, 0), loops)

    def extent(self, axis: int) -> int:
        return 1 + sum((loop.size - 1) * loop.step for loop in self.loops if loop.axis == axis)

    def viewed(
        self, shape: Sequence[int], strides: Sequence[int], offset: int
    ) -> "Arrangement | None":
        """That of a strided view's contiguous copy. None if the view cuts across the loops."""
        origin = list(self.origin)
        places, spare = [], []  # a loop's stride in the tensor, and the turns that it has left
        place = 1
        for loop in reversed(self.loops):
            turn = offset // place % loop.size
            origin[loop.axis] += turn * loop.step
            places.append((place, loop))
            spare.append(loop.size - 1 - turn)
            place *= loop.size

        loops = []  # from the innermost
        for size, stride in zip(reversed(shape), reversed(strides), strict=True):
            if stride == 0:
                loops.append(Loop(size, N, 0))
                continue
            for i, (place, loop) in enumerate(places):
                if size == 1:
                    break
                if stride >= place * loop.size:
                    continue
                step, misaligned = divmod(stride, place)
                turns = min(size, -(-loop.size // step)) if step else 1
                spare[i] -= (turns - 1) * step
                if misaligned or size % turns or spare[i] < 0:
                    return None
                loops.append(Loop(turns, loop.axis, loop.step * step))
                size, stride = size // turns, stride * turns
            if size > 1:
                return None
        return Arrangement(tuple(origin), simplified(reversed(loops)))

    def corners(self, shape: Sequence[int], channels: int) -> list[list[int]] | None:
        """If this is a series of crops of `shape`, each with all channels: the origin of each."""
        if shape[0] != channels or self.origin[C]:
            return None
        outer = list(self.loops)
        for axis, size in zip((X, Y, C), reversed(shape), strict=True):
            if size > 1 and (not outer or outer.pop() != (size, axis, 1)):
                return None
        if any(loop.axis == C for loop in outer):
            return None
        corners = []
        for turns in product(*(range(loop.size) for loop in outer)):
            corners.append(list(self.origin))
            for loop, turn in zip(outer, turns, strict=True):
                corners[-1][loop.axis] += turn * loop.step
        return corners

    def patches(self) -> Patches | None:
        """The patches that this is, if Quern writes such."""
        across = [loop for loop in self.loops if loop.axis == X]
        if not across:
            return None
        first = next(i for i, loop in enumerate(self.loops) if loop.axis in (Y, X))
        in_time = [loop for loop in self.loops[first:] if loop.axis == N]
        frames = prod(loop.size for loop in in_time)
        frame_step = in_time[0].step if in_time else 0
        for merge, layout in product({1, *(loop.size for loop in across[-2:-1])}, ("nchw", "nhwc")):
            patches = Patches(across[-1].size, merge, frames, layout)
            if self.loops == self._loops_of(patches, frame_step):
                return patches
        return None

    def _loops_of(self, patches: Patches, frame_step: int) -> tuple[Loop, ...]:
        patch, merge, frames, layout = patches
        block, group = patch * merge, frames if frame_step else 1
        blocks = [Loop(self.extent(axis) // block, axis, block) for axis in (Y, X)]
        in_block = [Loop(merge, axis, patch) for axis in (Y, X)]
        pixels = [Loop(frames, N, min(frame_step, 1)), Loop(patch, Y, 1), Loop(patch, X, 1)]
        channels = [Loop(self.extent(C), C, 1)]
        row = channels + pixels if layout == "nchw" else pixels + channels
        return simplified([Loop(self.extent(N) // group, N, group), *blocks, *in_block, *row])
