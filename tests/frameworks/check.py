"""What a check is, and how one is run."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from race.binding import QuernError

Array = NDArray[Any]
FAILURES_SHOWN = 3


@dataclass
class Case:
    """Quern's arrays and the framework's, from the same input."""

    description: str
    ours: Callable[[], list[Array]]
    theirs: list[Array]
    within: float = 0  # 0 demands the same bytes


@dataclass
class Check:
    name: str
    draw: Callable[[Generator], Case]
    share: float = 1  # of the cases that are asked for, though at least one is run


def checksum(array: Array) -> str:
    return f"{zlib.crc32(array.tobytes()):08x}"


def distance(ours: Array, theirs: Array) -> float:
    return float(np.abs(ours.astype(np.float64) - theirs).max())


def fault_of(case: Case) -> str | None:
    try:
        arrays = case.ours()
    except QuernError as error:
        return str(error)
    for ours, theirs in zip(arrays, case.theirs, strict=True):
        if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            return f"{ours.dtype} {ours.shape}, not {theirs.dtype} {theirs.shape}"
        if ours.tobytes() == theirs.tobytes():
            continue
        if not case.within or not distance(ours, theirs) <= case.within:
            differing = np.count_nonzero(ours != theirs)
            return f"{differing} of {ours.size} differ, by up to {distance(ours, theirs):.3g}"
    return None


def run(check: Check, seed: int, cases: int) -> bool:
    """Each case has a stream of its own, so that it does not depend on what else is run."""
    count = max(round(cases * check.share), 1)
    faults, exact = [], True
    for index in range(count):
        case = check.draw(np.random.default_rng([seed, zlib.crc32(check.name.encode()), index]))
        exact &= not case.within
        if fault := fault_of(case):
            faults.append(f"{case.description}: {fault}")
    verdict = "DIFFERS" if faults else "equal" if exact else "close"
    print(f"{verdict:8} {count - len(faults):4} of {count:<4} {check.name}", flush=True)
    for fault in faults[:FAILURES_SHOWN]:
        print(f"    {fault}", flush=True)
    return not faults
