"""Races Quern against its peers in one process, after checking that all give the same picture.

`floor` is the time that libc takes on one thread merely to read the source rows that are needed
and to fill the output. The exit status is 1 if a case fails or a target is missed.
"""

import argparse
import sys
from pathlib import Path

import cv2
import torch

from . import report
from .binding import QuernError
from .cases import SUITES, Case, Resize
from .quern import RaceError
from .timing import Result, mean_speedup, race

# Per suite: the least speed-up over the fastest peer in any case, and in the geometric mean.
TARGETS = {"resize": (1.3, 4), "compat": (1.0, 2.5), "unfold": (1.3, 3), "preprocess": (1.5, 2.5)}
NEAR_THE_FLOOR = 1.5  # this close to the floor, a case only has to stay level with the peers
LEVEL = 0.95
OVER_PYTORCH_QUANTIZED = 15


def fast_enough(result: Result, least: float, threads: int) -> bool:
    if threads > 1 or result.quern <= NEAR_THE_FLOOR * result.floor:
        return result.speedup >= min(least, LEVEL)
    if least and isinstance(result.case, Resize) and result.case.compat == "pytorch_quantized":
        over_its_own = result.peers["PyTorch-quantized"] / result.quern
        return result.speedup >= least and over_its_own >= OVER_PYTORCH_QUANTIZED
    return result.speedup >= least


def run_cases(cases: list[Case], threads: int) -> list[Result]:
    results = []
    for case in cases:
        try:
            result = race(case, threads)
        except (QuernError, RaceError) as error:
            print(f"{case.name:19} FAILED: {error}", flush=True)
            continue
        peers = "  ".join(f"{name} {time:.0f}" for name, time in result.peers.items())
        ours = f"Quern {result.quern:7.0f}  {result.speedup:5.2f}x  floor {result.floor:6.0f}"
        print(f"{case.name:19} {ours} | {peers}", flush=True)
        results.append(result)
    return results


def judge(suite: str, cases: list[Case], results: list[Result], args: argparse.Namespace) -> bool:
    least, mean = (0, args.mean) if args.mean else TARGETS[suite]
    mean = mean if args.threads == 1 else 1
    enough = [result.case for result in results if fast_enough(result, least, args.threads)]
    short = [case.name for case in cases if case not in enough]
    print(
        f"{suite}: {mean_speedup(results):.2f}x the fastest peer over {len(results)} of "
        f"{len(cases)} cases (target {mean}x); short or failed: {', '.join(short) or 'none'}"
    )
    return mean_speedup(results) >= mean and not short


def read_arguments() -> tuple[argparse.Namespace, dict[str, list[Case]]]:
    parser = argparse.ArgumentParser("./dev race", description=__doc__)
    parser.add_argument("suite", nargs="*", default=list(SUITES), help=", ".join(SUITES))
    parser.add_argument("--threads", type=int, default=1, help="for every contender")
    parser.add_argument("--only", default="", help="cases whose name contains this")
    parser.add_argument("--mean", type=float, help="another target: this mean, and no failure")
    parser.add_argument("--markdown", type=Path, help="writes the versions and tables here")
    parser.add_argument("--plot", type=Path, help="writes a .png or .svg here")
    args = parser.parse_args()
    if unknown := set(args.suite) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}; there are {', '.join(SUITES)}")
    if args.threads < 1:
        parser.error(f"--threads is {args.threads}; it must be 1 or more")
    for path in filter(None, (args.markdown, args.plot)):
        if not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent} for {path.name}")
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
    print(report.setting(args.threads), "Times are in microseconds.", sep="\n")
    results = {suite: run_cases(cases, args.threads) for suite, cases in chosen.items()}
    verdicts = [judge(suite, cases, results[suite], args) for suite, cases in chosen.items()]
    if (args.markdown or args.plot) and any(len(results[s]) < len(chosen[s]) for s in chosen):
        sys.exit("no report is written, because it would leave the failed cases out")
    if args.markdown:
        args.markdown.write_text(report.markdown(results, args.threads))
    if args.plot:
        report.plot(results, args.threads, args.plot)
    return 0 if all(verdicts) else 1


sys.exit(main())
