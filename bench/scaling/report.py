"""Turns quern_scaling's JSON into tables and a plot: report.py RAW.json OUT.json OUT.png"""

import json
import statistics
import sys
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import matplotlib.figure

Run = dict[str, Any]
Key = tuple[str, str, int]


@dataclass
class Point:
    series: str
    pinning: str
    threads: int
    gigabytes_per_second: float
    speedup: float | None  # throughput over that of one thread, unless that was filtered out
    efficiency: float | None
    memory_gigabytes_per_second: float | None


@dataclass
class Overhead:
    case: str
    side: int
    one_thread_microseconds: float
    ratio: float


def group(runs: list[Run]) -> dict[Key, list[Run]]:
    """The repetitions of each case, which is named FIRST/SECOND/NUMBER."""
    groups = defaultdict(list)
    for run in runs:
        if run["run_type"] == "iteration":
            first, second, number = run["name"].split("/")[:3]
            groups[first, second, int(number)].append(run)
    return groups


def median(runs: list[Run], column: str) -> float:
    return float(statistics.median(run[column] for run in runs))


def scaling_points(groups: dict[Key, list[Run]]) -> list[Point]:
    rates = {
        key: median(runs, "bytes_per_second") / 1e9
        for key, runs in groups.items()
        if key[0] != "overhead"
    }
    points = []
    for (series, pinning, threads), rate in rates.items():
        alone = rates.get((series, pinning, 1))
        speedup = rate / alone if alone else None
        efficiency = speedup / threads if speedup else None
        memory = rates.get(("bandwidth", pinning, threads))
        points.append(Point(series, pinning, threads, rate, speedup, efficiency, memory))
    return points


def overheads(groups: dict[Key, list[Run]]) -> list[Overhead]:
    return [
        Overhead(case, side, median(runs, "one_thread_us"), median(runs, "ratio"))
        for (kind, case, side), runs in groups.items()
        if kind == "overhead"
    ]


def cell(value: float | None, style: str) -> str:
    return f"{'-' if value is None else format(value, style):>12}"


def print_tables(points: list[Point], costs: list[Overhead]) -> None:
    if points:
        titles = ("threads", "speed-up", "efficiency", "GB/s", "memory GB/s")
        print(f"\n{'series':20}{'pinning':8}" + "".join(f"{title:>12}" for title in titles))
    for point in points:
        print(
            f"{point.series:20}{point.pinning:8}{point.threads:12}{cell(point.speedup, '.2f')}"
            f"{cell(point.efficiency, '.0%')}{cell(point.gigabytes_per_second, '.1f')}"
            f"{cell(point.memory_gigabytes_per_second, '.1f')}"
        )
    if costs:
        print(f"\n{'overhead':30}{'side':>6}{'one thread, us':>16}{'throughput ratio':>18}")
    for cost in costs:
        print(f"{cost.case:30}{cost.side:6}{cost.one_thread_microseconds:16.2f}{cost.ratio:18.2f}")


def plot(points: list[Point], path: Path) -> None:
    names = list(dict.fromkeys(point.series for point in points))
    counts = sorted({point.threads for point in points})
    figure = matplotlib.figure.Figure(figsize=(3.6 * len(names), 4), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        is_memory = name == "bandwidth"
        for pinning in dict.fromkeys(point.pinning for point in points):
            line = [p for p in points if (p.series, p.pinning) == (name, pinning)]
            heights = [p.gigabytes_per_second if is_memory else p.speedup for p in line]
            axes.plot([p.threads for p in line], heights, marker="o", label=pinning)
        if not is_memory:
            axes.plot(counts, counts, color="gray", linestyle=":", label="ideal")
            axes.set_yscale("log", base=2)
            axes.set_yticks(counts, map(str, counts))
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, map(str, counts))
        axes.set(title=name, xlabel="threads", ylabel="GB/s" if is_memory else "speed-up")
        axes.legend()
    figure.savefig(path)


def main() -> None:
    raw, summary, picture = map(Path, sys.argv[1:])
    results = json.loads(raw.read_text() or "{}")
    groups = group(results.get("benchmarks", []))
    if not groups:
        sys.exit(f"{raw} holds no timings")
    points, costs = scaling_points(groups), overheads(groups)
    print_tables(points, costs)
    tables = {"scaling": list(map(asdict, points)), "overhead": list(map(asdict, costs))}
    summary.write_text(json.dumps({"context": results["context"], **tables}, indent=2) + "\n")
    print(f"\nwrote {summary}")
    if points:
        plot(points, picture)
        print(f"wrote {picture}")


if __name__ == "__main__":
    main()
