"""What was timed on this host's own cores."""

from dataclasses import dataclass

from .results import Cases


@dataclass(frozen=True)
class Point:
    """Rates are in GB/s, read and written."""

    series: str
    pinning: str
    threads: int
    rate: float
    ceiling: float
    # The rest are None if the case of one thread was filtered out.
    speedup: float | None = None
    limit: float | None = None  # the lesser of the ceiling and linear scaling
    efficiency: float | None = None  # the rate over the limit


@dataclass(frozen=True)
class Overhead:
    case: str
    side: int
    one_thread_us: float
    ratio: float


def points(cases: Cases) -> list[Point]:
    found = []
    for name, columns in cases.items():
        if name.first in ("overhead", "predict"):
            continue
        rate, ceiling = columns["GB_per_s"], columns["ceiling_GB_per_s"]
        if alone := cases.get(name._replace(number=1)):
            limit = min(ceiling, name.number * alone["GB_per_s"])
            found.append(Point(*name, rate, ceiling, rate / alone["GB_per_s"], limit, rate / limit))
        else:
            found.append(Point(*name, rate, ceiling))
    return found


def overheads(cases: Cases) -> list[Overhead]:
    return [
        Overhead(name.second, name.number, columns["one_thread_us"], columns["ratio"])
        for name, columns in cases.items()
        if name.first == "overhead"
    ]
