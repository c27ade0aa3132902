"""The report's arithmetic, on figures whose answers can be worked out on paper."""

import unittest
from typing import Any

from . import measured, predicted, tables
from .predicted import Waking
from .results import Cases, Name, read_cases

FREE = Waking(asleep_us=0, spinning_us=0, transfer_us=0)


def sweep(rates: dict[int, tuple[float, float]]) -> Cases:
    return {
        Name("series", "compact", threads): {"GB_per_s": rate, "ceiling_GB_per_s": ceiling}
        for threads, (rate, ceiling) in rates.items()
    }


def replay(**changes: float) -> dict[str, float]:
    """3,200 us of work, which 32 threads share perfectly."""
    times = {"one_thread_us": 3200, "serial_us": 0, "work_us": 3200, "longest_us": 100}
    return {**times, "threads_used": 32, "bytes": 5e6, **changes}


class Measured(unittest.TestCase):
    def test_repetitions_give_their_median_and_aggregates_are_ignored(self) -> None:
        runs: list[dict[str, Any]] = [
            {"name": "a/none/2/real_time", "run_type": "iteration", "x": x} for x in (1, 9, 2)
        ]
        runs.append({"name": "a/none/2/real_time_mean", "run_type": "aggregate", "x": 4})
        self.assertEqual(read_cases(runs), {Name("a", "none", 2): {"x": 2}})

    def test_efficiency_is_against_the_lesser_of_linear_scaling_and_the_ceiling(self) -> None:
        _, two, eight = measured.points(sweep({1: (10, 30), 2: (18, 40), 8: (40, 50)}))
        self.assertEqual((two.speedup, two.limit, two.efficiency), (1.8, 20, 0.9))
        self.assertEqual((eight.speedup, eight.limit, eight.efficiency), (4, 50, 0.8))

    def test_there_is_no_efficiency_without_one_thread_of_the_same_policy(self) -> None:
        other = {Name("series", "none", 1): {"GB_per_s": 10.0, "ceiling_GB_per_s": 30.0}}
        point, _ = measured.points(sweep({2: (18, 40)}) | other)
        self.assertIsNone(point.efficiency)
        self.assertEqual(tables.of_points([point]).split()[-5:], ["-", "18.0", "40.0", "-", "-"])


class Predicted(unittest.TestCase):
    def test_a_serial_part_follows_amdahls_law(self) -> None:
        amdahl = replay(one_thread_us=4000, serial_us=800)
        prediction = predicted.predict("", 32, amdahl, FREE)
        self.assertAlmostEqual(32 * prediction.efficiency, 1 / (0.2 + 0.8 / 32))

    def test_unused_cores_count_as_lost(self) -> None:
        self.assertEqual(predicted.predict("", 32, replay(), FREE).efficiency, 1)
        self.assertEqual(predicted.predict("", 128, replay(), FREE).efficiency, 0.25)

    def test_repeated_work_and_imbalance_multiply(self) -> None:
        prediction = predicted.predict("", 32, replay(work_us=6400, longest_us=250), FREE)
        self.assertEqual((prediction.inflation, prediction.balance), (2, 0.8))
        self.assertAlmostEqual(prediction.efficiency, 0.8 / 2)

    def test_each_thread_costs_a_transfer_and_the_team_one_start(self) -> None:
        waking = Waking(asleep_us=50, spinning_us=9, transfer_us=0.5)
        prediction = predicted.predict("", 32, replay(), waking)
        self.assertEqual((prediction.efficiency, prediction.needed_rate), (100 / 125, 40))
        # 1, 3, 7, 15 and 31 threads do 2,850 us of the work in 250, and 32 do the rest.
        self.assertAlmostEqual(prediction.efficiency_from_sleep, 100 / (16 + 250 + 350 / 32))

    def test_a_short_job_ends_before_the_team_is_awake(self) -> None:
        self.assertEqual(predicted.time_from_sleep(30, 128, 50), 30)
        self.assertEqual(predicted.time_from_sleep(110, 128, 50), 50 + 60 / 3)

    def test_replays_are_reported_only_as_predictions(self) -> None:
        cases = {Name("predict", "series", 32): replay(), predicted.WAKING: vars(FREE)}
        self.assertEqual(measured.points(cases), [])
        self.assertEqual(predicted.waking_costs(cases), FREE)
        predictions = predicted.predictions(cases, FREE)
        self.assertEqual([(each.series, each.cores) for each in predictions], [("series", 32)])
        self.assertIn("PREDICTED, not measured", tables.of_predictions(predictions, FREE))
