"""Reads Google Benchmark's runs, whose cases are named FIRST/SECOND/NUMBER."""

import statistics
from collections import defaultdict
from typing import Any, NamedTuple


class Name(NamedTuple):
    first: str
    second: str
    number: int


Cases = dict[Name, dict[str, float]]


def read_cases(runs: list[dict[str, Any]]) -> Cases:
    """Each case's columns, as medians over its repetitions."""
    groups = defaultdict(list)
    for run in runs:
        if run["run_type"] == "iteration":
            first, second, number = run["name"].split("/")[:3]
            groups[Name(first, second, int(number))].append(run)
    return {
        name: {
            column: statistics.median(run[column] for run in group)
            for column, value in group[0].items()
            if isinstance(value, int | float)
        }
        for name, group in groups.items()
    }
