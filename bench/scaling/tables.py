"""The report as text."""

from .measured import Overhead, Point
from .predicted import Prediction, Waking

# Each column's title and format, by the field that it shows.
Columns = dict[str, tuple[str, str]]


def table(rows: list[Point] | list[Overhead] | list[Prediction], columns: Columns) -> str:
    cells = []
    for field, (title, style) in columns.items():
        values = (getattr(row, field) for row in rows)
        texts = [title, *("-" if value is None else format(value, style) for value in values)]
        align = str.ljust if style == "s" else str.rjust
        cells.append([align(text, max(map(len, texts))) for text in texts])
    return "\n".join("  ".join(line) for line in zip(*cells, strict=True))


def of_points(points: list[Point]) -> str:
    columns = {
        "series": ("series", "s"),
        "pinning": ("pinning", "s"),
        "threads": ("threads", "d"),
        "speedup": ("speed-up", ".2f"),
        "rate": ("GB/s", ".1f"),
        "ceiling": ("ceiling", ".1f"),
        "limit": ("limit", ".1f"),
        "efficiency": ("efficiency", ".0%"),
    }
    return (
        "MEASURED. Efficiency is against the limit: the lesser of the ceiling and linear scaling.\n"
        + table(points, columns)
    )


def of_overheads(overheads: list[Overhead]) -> str:
    columns = {
        "case": ("overhead", "s"),
        "side": ("side", "d"),
        "one_thread_us": ("one thread, us", ".2f"),
        "ratio": ("throughput ratio", ".2f"),
    }
    return table(overheads, columns)


def of_predictions(predictions: list[Prediction], waking: Waking) -> str:
    columns = {
        "series": ("series", "s"),
        "cores": ("cores", "d"),
        "threads": ("threads", "d"),
        "serial_us": ("serial, us", ".1f"),
        "inflation": ("inflation", ".2f"),
        "balance": ("balance", ".0%"),
        "efficiency": ("predicted", ".0%"),
        "efficiency_from_sleep": ("from sleep", ".0%"),
        "needed_rate": ("needs GB/s", ".0f"),
    }
    return (
        "PREDICTED, not measured: efficiency against linear scaling, from replays on one core.\n"
        "It knows nothing of a larger host's memory, caches, NUMA nodes or clock under load.\n"
        f"Here a worker starts in {waking.spinning_us:.1f} us, or {waking.asleep_us:.0f} us from "
        f"sleep, and a cache line changes cores in {waking.transfer_us * 1e3:.0f} ns.\n"
        + table(predictions, columns)
    )
