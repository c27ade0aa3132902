"""Races Quern against its peers in one process, after checking that all give the same picture.

`floor` is the time that libc takes on one thread merely to read the source rows that are needed
and to fill the output. The exit status is 1 if a case fails or a target is missed.
"""

import argparse
import importlib.util
import os
import sys
from pathlib import Path

import cv2
import torch

from . import report, targets
from .binding import QuernError
from .buffers import RaceError
from .cases import SUITES, Case
from .timing import Result, mean_over_floor, mean_speedup, race


def run_cases(cases: list[Case], threads: int, rounds: int) -> list[Result]:
    results = []
    for case in cases:
        try:
            result = race(case, threads, rounds)
        except (QuernError, RaceError) as error:
            print(f"{case.name:19} FAILED: {error}", flush=True)
            continue
        peers = "  ".join(f"{name} {time:.0f}" for name, time in result.peers.items())
        if result.other_pictures:
            peers += f"  (another picture: {', '.join(result.other_pictures)})"
        ours = f"Quern {result.quern:7.0f}  {result.speedup:5.2f}x  floor {result.floor:6.0f}"
        print(f"{case.name:19} {ours} | {peers}", flush=True)
        results.append(result)
    return results


def judge(suite: str, cases: list[Case], results: list[Result], args: argparse.Namespace) -> bool:
    target = targets.Target(args.mean, 0) if args.mean else targets.of(suite, args.threads)
    enough = [result.case for result in results if target.met_by_case(result)]
    short = [case.name for case in cases if case not in enough]
    print(
        f"{suite}: {mean_speedup(results):.2f}x the fastest peer over {len(results)} of "
        f"{len(cases)} cases (target {target.mean}x), {mean_over_floor(results):.1f}x the floor; "
        f"short or failed: {', '.join(short) or 'none'}"
    )
    return target.met_in_the_mean(results) and not short


def read_arguments() -> tuple[argparse.Namespace, dict[str, list[Case]]]:
    parser = argparse.ArgumentParser("./dev race", description=__doc__)
    parser.add_argument("suite", nargs="*", default=list(SUITES), help=", ".join(SUITES))
    parser.add_argument("--threads", type=int, default=1, help="for every contender")
    parser.add_argument("--rounds", type=int, default=5, help="more for a noisy machine")
    parser.add_argument("--only", default="", help="cases whose name contains this")
    parser.add_argument("--mean", type=float, help="another target: this mean, and no failure")
    parser.add_argument("--markdown", type=Path, help="writes the versions and tables here")
    parser.add_argument("--plot", type=Path, help="writes a .png or .svg here")
    args = parser.parse_args()
    if unknown := set(args.suite) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}; there are {', '.join(SUITES)}")
    for name in ("threads", "rounds"):
        if (value := getattr(args, name)) < 1:
            parser.error(f"--{name} is {value}; it must be 1 or more")
    for path in filter(None, (args.markdown, args.plot)):
        if not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent} for {path.name}")
    if args.plot and not importlib.util.find_spec("matplotlib"):
        parser.error(f"--plot needs matplotlib, which {sys.prefix} lacks")
    chosen = {
        suite: cases
        for suite in args.suite
        if (cases := [case for case in SUITES[suite] if args.only in case.name])
    }
    if not chosen:
        parser.error(f"no case's name contains {args.only}")
    return args, chosen


def main() -> int:
    args, chosen = read_arguments()
    torch.set_num_threads(args.threads)
    cv2.setNumThreads(args.threads)
    os.environ["RAYON_NUM_THREADS"] = str(args.threads)  # for the peers that are written in Rust
    print(report.setting(args.threads), "Times are in microseconds.", sep="\n")
    results = {
        suite: run_cases(cases, args.threads, args.rounds) for suite, cases in chosen.items()
    }
    verdicts = [judge(suite, cases, results[suite], args) for suite, cases in chosen.items()]
    if (args.markdown or args.plot) and any(len(results[s]) < len(chosen[s]) for s in chosen):
        sys.exit("no report is written, because it would leave the failed cases out")
    if args.markdown:
        args.markdown.write_text(report.markdown(results, args.threads))
    if args.plot:
        report.plot(results, args.threads, args.plot)
    return 0 if all(verdicts) else 1


sys.exit(main())
