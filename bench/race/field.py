"""Lines up a case's contenders, and checks that they do the same work to the promised accuracy."""

import ctypes as C
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import buffers, exact, preprocess_peers, quern, resize_peers, unfold_peers
from .buffers import Array, Contender, RaceError
from .cases import STD, Case, Preprocess, Resize, Unfold

# The mean difference, in levels, up to which a peer makes the same picture as Quern. Peers round,
# clip and treat edges in their own ways.
SAME_PICTURE = 1.5

Entrants = dict[str, Contender | None]


class Field(NamedTuple):
    quern: Contender
    peers: dict[str, Contender]
    other_pictures: list[str]  # peers that are left out for that
    floor: Callable[[], object]
    source: object  # kept alive for the contenders that hold only its address


def memory_floor(read_bytes: int, dst: Array) -> Callable[[], object]:
    """What libc does, on one thread, merely to read so much and to fill the output."""
    libc, ones, out = C.CDLL(None), np.ones(read_bytes, np.uint8), np.empty_like(dst)
    scan = ones.ctypes, 0, C.c_size_t(read_bytes)
    fill = out.ctypes, 1, C.c_size_t(out.nbytes)
    return lambda: (libc.memchr(*scan), libc.memset(*fill))


def errors(contender: Contender, expected: Array) -> Array:
    contender.run()
    return np.asarray(np.abs(contender.result.astype(np.float32) - expected))


def check(ours: Contender, expected: Array, allowed: float) -> None:
    """A guard against cheaper arithmetic than was asked for."""
    if not (error := errors(ours, expected).max()) <= allowed:
        raise RaceError(f"Quern is off by {error}; {allowed} is allowed")


def first_result(entrants: Entrants) -> Array:
    first = next(filter(None, entrants.values()))
    first.run()
    return first.result


def admit(
    entrants: Entrants, ours: Contender, allowed: float
) -> tuple[dict[str, Contender], list[str]]:
    """A guard against timing different work: the peers with Quern's picture, and the others."""
    able = {name: peer for name, peer in entrants.items() if peer}
    same = {
        name: peer for name, peer in able.items() if errors(peer, ours.result).mean() <= allowed
    }
    if not same:
        raise RaceError(f"none of {', '.join(able)} makes Quern's picture")
    return same, [name for name in able if name not in same]


def needed_bytes(case: Resize, src: Array) -> int:
    """Of the source rows that have a weight."""
    taps = case.src[2] if case.widens else {"nearest": 1, "bilinear": 2, "bicubic": 4}[case.filter]
    return int(src.nbytes * min(1, taps * case.out[0] / case.src[2]))


def resize_field(case: Resize, threads: int) -> Field:
    src = buffers.noise(case)
    ours = quern.transform(case, src, threads)
    if case.compat == "none":
        check(ours, *exact.resize(case, src))
    else:  # the tests hold the scalar tier to vectors recorded from the framework
        check(ours, quern.transform(case, src, 1, "scalar").result, 0)
    entrants = {
        name: make(case, src, threads)
        for name, make in resize_peers.PEERS.items()
        if case.planned or name not in resize_peers.PLAN_AHEAD
    }
    floor = memory_floor(needed_bytes(case, src), ours.result)
    return Field(ours, *admit(entrants, ours, SAME_PICTURE), floor, src)


def unfold_field(case: Unfold, threads: int) -> Field:
    src = buffers.noise(case)
    ours = quern.transform(case, src, threads)
    entrants = {name: make(case, src) for name, make in unfold_peers.PEERS.items()}
    check(ours, first_result(entrants), 0)
    return Field(ours, *admit(entrants, ours, 0), memory_floor(src.nbytes, ours.result), src)


def preprocess_field(case: Preprocess, threads: int) -> Field:
    photos = buffers.photos(case)
    ours = quern.preprocess(case, photos, threads)
    entrants = {name: make(case, photos) for name, make in preprocess_peers.PEERS.items()}
    check(ours, first_result(entrants), 1e-5)
    level = 1 / (255 * max(STD))
    floor = memory_floor(sum(photo.nbytes for photo in photos), ours.result)
    return Field(ours, *admit(entrants, ours, SAME_PICTURE * level), floor, photos)


def line_up(case: Case, threads: int) -> Field:
    if isinstance(case, Resize):
        return resize_field(case, threads)
    if isinstance(case, Unfold):
        return unfold_field(case, threads)
    return preprocess_field(case, threads)
