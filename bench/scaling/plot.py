"""The report as a picture: what was measured, and below it what is predicted."""

import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from .measured import Point
from .predicted import Prediction

PANELS_ACROSS = 4


def count_axis(axes: Any, counts: list[int], label: str) -> None:
    axes.set_xscale("log", base=2)
    axes.set_xticks(counts, map(str, counts))
    axes.set_xlabel(label)


def draw_measured(axes: Any, points: list[Point]) -> None:
    for index, pinning in enumerate(dict.fromkeys(point.pinning for point in points)):
        line = [point for point in points if point.pinning == pinning]
        threads, colour = [point.threads for point in line], f"C{index}"
        axes.plot(threads, [point.rate for point in line], "o-", color=colour, label=pinning)
        axes.plot(threads, [point.ceiling for point in line], "_--", color=colour, linewidth=0.8)
    axes.plot([], [], "--", color="gray", linewidth=0.8, label="ceiling")
    counts = sorted({point.threads for point in points})
    if alone := [point.rate for point in points if point.threads == 1]:
        axes.plot(counts, [count * max(alone) for count in counts], "k:", label="linear")
    count_axis(axes, counts, "threads")
    axes.set_yscale("log", base=2)
    low, high = map(math.log2, axes.get_ylim())
    axes.set_ylim(2 ** math.floor(low), 2 ** math.ceil(high))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_ylabel("GB/s")


def draw_predicted(axes: Any, predictions: list[Prediction]) -> None:
    cores = [each.cores for each in predictions]
    busy = [100 * each.efficiency for each in predictions]
    idle = [100 * each.efficiency_from_sleep for each in predictions]
    axes.plot(cores, busy, "o--", color="C4", fillstyle="none", label="predicted, back to back")
    axes.plot(cores, idle, "s:", color="C5", fillstyle="none", label="predicted, from sleep")
    count_axis(axes, cores, "cores")
    axes.set(ylim=(0, max(105, *busy)), ylabel="predicted efficiency, %")


def plot(points: list[Point], predictions: list[Prediction], path: Path) -> None:
    caveat = "PREDICTED from replays on one core, as if memory were no limit"
    sections: list[tuple[str, Any, list[Any]]] = [
        ("Measured", draw_measured, points),
        (caveat, draw_predicted, predictions),
    ]
    sections = [section for section in sections if section[2]]
    names = [list(dict.fromkeys(row.series for row in rows)) for _, _, rows in sections]
    heights = [math.ceil(len(each) / PANELS_ACROSS) for each in names]
    figure = Figure(figsize=(3.4 * PANELS_ACROSS, 3 * sum(heights)), layout="constrained")
    parts = figure.subfigures(len(sections), squeeze=False, height_ratios=heights)[:, 0]
    for (title, draw, rows), series, height, part in zip(
        sections, names, heights, parts, strict=True
    ):
        part.suptitle(title, fontweight="bold")
        for index, name in enumerate(series):
            axes = part.add_subplot(height, PANELS_ACROSS, index + 1, title=name)
            draw(axes, [row for row in rows if row.series == name])
        part.axes[0].legend(fontsize=8)
    figure.savefig(path)
