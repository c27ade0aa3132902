"""How fast Quern has to be."""

from typing import NamedTuple

from .timing import Result, mean_over_floor, mean_speedup

# Where memory is slow, no library can lead by much.
NEAR_THE_FLOOR = 1.5  # this close to the floor, a case only has to stay level with the peers
AT_THE_FLOOR = 1.1  # this close in the mean, a suite needs no greater mean speed-up
LEVEL = 0.95


class Target(NamedTuple):
    """Speed-ups over the fastest peer."""

    mean: float  # geometric
    least: float  # in any case

    def met_by_case(self, result: Result) -> bool:
        near = result.over_floor <= NEAR_THE_FLOOR
        return result.speedup >= (min(self.least, LEVEL) if near else self.least)

    def met_in_the_mean(self, results: list[Result]) -> bool:
        return mean_speedup(results) >= self.mean or mean_over_floor(results) <= AT_THE_FLOOR


ON_ONE_THREAD = {
    "resize": Target(4, 1.3),
    "compat": Target(4, 1.2),
    "filters": Target(2.6, 1.5),
    "corners": Target(1.7, 1),
    "unfold": Target(3.3, 1.3),
    "preprocess": Target(3.3, 1.8),
}


def of(suite: str, threads: int) -> Target:
    return ON_ONE_THREAD[suite] if threads == 1 else Target(1, LEVEL)
