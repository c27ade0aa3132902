"""Turns quern_scaling's JSON into tables and a plot: python -m scaling RAW.json OUT.json OUT.png"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from . import measured, predicted, tables
from .plot import plot
from .results import read_cases


def main() -> None:
    raw, summary, picture = map(Path, sys.argv[1:])
    results = json.loads(raw.read_text() or "{}")
    if not (cases := read_cases(results.get("benchmarks", []))):
        sys.exit(f"{raw} holds no timings")
    points, overheads = measured.points(cases), measured.overheads(cases)
    waking = predicted.waking_costs(cases)
    predictions = predicted.predictions(cases, waking) if waking else []

    if points:
        print("\n" + tables.of_points(points))
    if overheads:
        print("\n" + tables.of_overheads(overheads))
    if waking and predictions:
        print("\n" + tables.of_predictions(predictions, waking))
    elif predicted.replays(cases):
        print("\nNothing is predicted without the case predict/waking, which needs two cores.")

    report = {
        "context": results["context"],
        "scaling": points,
        "overhead": overheads,
        "waking": waking,
        "predicted": predictions,
    }
    summary.write_text(json.dumps(report, indent=2, default=asdict) + "\n")
    print(f"\nwrote {summary}")
    if points or predictions:
        plot(points, predictions, picture)
        print(f"wrote {picture}")


main()
