"""Compares Quern with the installed frameworks on random geometry."""

import argparse
import importlib
import os
import subprocess
import sys
from importlib.metadata import version

from . import check

# The modules that hold checks, by the Pillow that they run with.
WITH_NEWEST = ["pillow", "pytorch", "opencv", "litert", "size_rules", "presets"]
WITH_PILLOW_12 = ["pillow", "presets", "recipes"]
GROUPS = list(dict.fromkeys(WITH_NEWEST + WITH_PILLOW_12))
PACKAGES = ["pillow", "torch", "torchvision", "ai-edge-litert", "transformers", "ultralytics"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev check-frameworks", description=__doc__)
    parser.add_argument("--only", action="append", choices=GROUPS, help="may be repeated")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    parser.add_argument("--cases", type=int, default=100, help="for each check; default: 100")
    parser.add_argument("--record", action="store_true", help="rewrite the presets' checksums")
    parser.add_argument("--with-pillow-12", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.seed < 0 or arguments.cases < 1:
        parser.error("--seed must be 0 or more, and --cases 1 or more")
    return arguments


def releases() -> str:
    import cv2  # its distribution has several names

    return ", ".join(
        [*(f"{name} {version(name)}" for name in PACKAGES), f"OpenCV {cv2.__version__}"]
    )


def run_group(group: str, arguments: argparse.Namespace) -> bool:
    module = importlib.import_module(f"{__package__}.{group}")
    passed = [check.run(each, arguments.seed, arguments.cases) for each in module.checks()]
    if arguments.record and hasattr(module, "record"):
        module.record(releases())
    return all(passed)


def run_with_pillow_12() -> bool:
    """A process holds one Pillow, so this is a second one."""
    path = os.pathsep.join([os.environ["QUERN_PILLOW_12"], os.environ["PYTHONPATH"]])
    command = [sys.executable, "-m", "frameworks", "--with-pillow-12", *sys.argv[1:]]
    return subprocess.run(command, env={**os.environ, "PYTHONPATH": path}).returncode == 0


def main() -> int:
    arguments = parse_arguments()
    major = int(version("pillow").split(".")[0])
    if major != 12 if arguments.with_pillow_12 else major < 13:
        wanted = "12" if arguments.with_pillow_12 else "13 or later"
        sys.exit(f"Pillow is {version('pillow')} here; it must be {wanted}")
    print(f"Seed {arguments.seed}: {releases()}", flush=True)
    chosen = arguments.only or GROUPS
    groups = WITH_PILLOW_12 if arguments.with_pillow_12 else WITH_NEWEST
    passed = [run_group(group, arguments) for group in groups if group in chosen]
    if not arguments.with_pillow_12:
        if set(chosen) & set(WITH_PILLOW_12):
            passed.append(run_with_pillow_12())
        print("Every check holds." if all(passed) else "Some checks FAILED.")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
