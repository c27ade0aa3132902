"""Times a field of contenders in turns, so that all of them meet the same noise."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from .cases import Case
from .field import line_up

ROUND_SECONDS = 0.012
OUTCLASSED = 4  # a peer that is this far behind the fastest one is timed in no further round


@dataclass(frozen=True)
class Result:
    """Best times, in microseconds."""

    case: Case
    quern: float
    floor: float
    peers: dict[str, float]  # fastest first
    other_pictures: list[str]  # peers that were not timed

    @property
    def fastest_peer(self) -> str:
        return next(iter(self.peers))

    @property
    def speedup(self) -> float:
        return self.peers[self.fastest_peer] / self.quern

    @property
    def over_floor(self) -> float:
        return self.quern / self.floor


def mean_speedup(results: list[Result]) -> float:
    return statistics.geometric_mean(result.speedup for result in results) if results else 0


def mean_over_floor(results: list[Result]) -> float:
    ratios = [result.over_floor for result in results]
    return statistics.geometric_mean(ratios) if ratios else math.inf


def best_of_round(run: Callable[[], object], threads: int) -> float:
    if threads > 1:
        time.sleep(0.03)  # the last contender's workers stop spinning
    run()
    best, deadline = math.inf, time.perf_counter() + ROUND_SECONDS
    while (start := time.perf_counter()) < deadline:
        run()
        best = min(best, time.perf_counter() - start)
    return best * 1e6


def race(case: Case, threads: int, rounds: int) -> Result:
    field = line_up(case, threads)
    peers = dict.fromkeys(field.peers, math.inf)
    quern = floor = math.inf
    for turn in range(rounds):
        for name, peer in field.peers.items():
            if turn == 0 or peers[name] <= OUTCLASSED * min(peers.values()):
                peers[name] = min(peers[name], best_of_round(peer.run, threads))
        quern = min(quern, best_of_round(field.quern.run, threads))
        floor = min(floor, best_of_round(field.floor, threads))
    ranked = dict(sorted(peers.items(), key=lambda peer: peer[1]))
    return Result(case, quern, floor, ranked, field.other_pictures)
