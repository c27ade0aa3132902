"""Lines up a case's contenders, and checks that they do the same work to the promised accuracy."""

import ctypes as C
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import buffers, preprocess_peers, quern, resize_peers, unfold_peers
from .buffers import Array, Contender
from .cases import Case, Preprocess, Resize, Unfold


class Field(NamedTuple):
    quern: Contender
    peers: dict[str, Contender]
    floor: Callable[[], object]
    source: object  # kept alive for the contenders that hold only its address


def memory_floor(read_bytes: int, dst: Array) -> Callable[[], object]:
    """What libc does, on one thread, merely to read so much and to fill the output."""
    libc, ones, out = C.CDLL(None), np.ones(read_bytes, np.uint8), np.empty_like(dst)
    scan = ones.ctypes, 0, C.c_size_t(read_bytes)
    fill = out.ctypes, 1, C.c_size_t(out.nbytes)
    return lambda: (libc.memchr(*scan), libc.memset(*fill))


def exact_resize(case: Resize, x: Array) -> Array:
    """Nearest or bilinear in float64, by the definition in docs/api.md."""
    for axis, m in zip(map(case.layout.index, "hw"), case.out, strict=True):
        n, i = x.shape[axis], np.arange(m)
        above, below = {
            "half_pixel": ((2 * i + 1) * n - m, 2 * m),
            "asymmetric": (i * n, m),
            "align_corners": (i * (n - 1), max(m - 1, 1)),
        }[case.coords]
        if case.filter == "nearest":
            index = (2 * above + (0 if case.coords == "asymmetric" else below)) // (2 * below)
            x = x.take(index, axis, mode="clip")
        else:
            position = np.clip(above / below, 0, n - 1)
            low = position.astype(int)
            weight = (position - low).reshape([-1 if each == axis else 1 for each in range(4)])
            x = x.take(low, axis) * (1 - weight) + x.take(low + 1, axis, mode="clip") * weight
    return x


def expect_near(name: str, contender: Contender, expected: Array, allowed: float) -> None:
    contender.run()
    error = np.abs(contender.result.astype(np.float32) - expected).max()
    if not error <= allowed:
        raise quern.RaceError(f"{name} is off by {error}; {allowed} is allowed")


def agreeing(
    entrants: dict[str, Contender | None], allowed: float
) -> tuple[dict[str, Contender], Array]:
    """The peers that can run the case, and the first one's result, which all must be near."""
    peers = {name: peer for name, peer in entrants.items() if peer}
    first = next(iter(peers.values()))
    first.run()
    for name, peer in peers.items():
        expect_near(name, peer, first.result, allowed)
    return peers, first.result


def resize_field(case: Resize, threads: int) -> Field:
    src, floats = buffers.noise(case), case.dtype == "f32"
    entrants = {name: make(case, src, threads) for name, make in resize_peers.PEERS.items()}
    peers, _ = agreeing(entrants, 0.05 if floats else 2)
    ours = quern.planned(case, src, threads)
    if case.compat == "none":
        expect_near("Quern", ours, exact_resize(case, src), 255e-6 if floats else 0.53)
    else:  # the tests hold the scalar tier to vectors recorded from the framework
        expect_near("Quern", ours, quern.planned(case, src, 1, "scalar").result, 0)
    needed_rows = min(1, (1 if case.filter == "nearest" else 2) * case.out[0] / case.src[2])
    return Field(ours, peers, memory_floor(int(src.nbytes * needed_rows), ours.result), src)


def unfold_field(case: Unfold, threads: int) -> Field:
    src = buffers.noise(case)
    entrants = {name: make(case, src) for name, make in unfold_peers.PEERS.items()}
    peers, expected = agreeing(entrants, 0)
    ours = quern.planned(case, src, threads)
    expect_near("Quern", ours, expected, 0)
    return Field(ours, peers, memory_floor(src.nbytes, expected), src)


def preprocess_field(case: Preprocess, threads: int) -> Field:
    photos = buffers.photos(case)
    entrants = {name: make(case, photos) for name, make in preprocess_peers.PEERS.items()}
    peers, expected = agreeing(entrants, 0.1)
    ours = quern.preprocess(case, photos, threads)
    expect_near("Quern", ours, expected, 1e-5)
    return Field(ours, peers, memory_floor(sum(photo.nbytes for photo in photos), expected), photos)


def line_up(case: Case, threads: int) -> Field:
    if isinstance(case, Resize):
        return resize_field(case, threads)
    if isinstance(case, Unfold):
        return unfold_field(case, threads)
    return preprocess_field(case, threads)
