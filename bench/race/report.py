"""A race's results as Markdown and as a plot, for docs/performance.md."""

import ctypes as C
import os
import platform
import re
import subprocess
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import PIL
import torch

from . import quern
from .cases import Case, Preprocess, Resize
from .resize_peers import dnnl
from .timing import Result, mean_speedup


def output_of(*command: str) -> str:
    english = os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=english).stdout


def setting(threads: int) -> str:
    """The machine, and every contender's version."""
    model = re.search(r"Model name:\s*(.*)", output_of("lscpu"))
    dnnl().dnnl_version.restype = C.POINTER(C.c_int * 3)
    versions = {
        "Quern": quern.version(threads),
        "PyTorch": torch.__version__,
        "OpenCV": cv2.__version__,
        "ONNX Runtime": onnxruntime.__version__,
        "XNNPACK": output_of("dpkg-query", "-Wf", "${Version}", "libxnnpack0"),
        "oneDNN": ".".join(map(str, dnnl().dnnl_version().contents)),
        "Pillow": PIL.__version__,
        "numpy": np.__version__,
    }
    return (
        f"{model[1] if model else platform.machine()}, {threads} thread{'s' * (threads > 1)}.\n"
        + ", ".join(f"{name} {version}" for name, version in versions.items())
        + "."
    )


def work_of(case: Case) -> str:
    if isinstance(case, Preprocess):
        return f"{len(case.sizes)} RGB to {case.side}x{case.side}, {case.filter}, {case.fit}"
    source = f"{case.dtype} {case.layout.upper()} {'x'.join(map(str, case.src))}"
    if isinstance(case, Resize):
        return f"{source} to {case.out[0]}x{case.out[1]}"
    return f"{source}, kernel {case.kernel}, stride {case.stride}"


def markdown(suites: dict[str, list[Result]], threads: int) -> str:
    lines = [setting(threads), "Times are in microseconds, and shapes are n, c, h, w."]
    for suite, results in suites.items():
        lines += [
            "",
            f"**{suite}:** {mean_speedup(results):.2f} times the fastest peer, geometric mean.",
            "",
            "| Case | Work | Quern | Fastest peer | Its time | Speed-up | Memory floor |",
            "|---|---|--:|---|--:|--:|--:|",
            *(
                f"| {r.case.name} | {work_of(r.case)} | {r.quern:.0f} | {r.fastest_peer} "
                f"| {r.peers[r.fastest_peer]:.0f} | {r.speedup:.2f} | {r.floor:.0f} |"
                for r in results
            ),
        ]
    return "\n".join(lines) + "\n"


def plot(suites: dict[str, list[Result]], threads: int, path: Path) -> None:
    from matplotlib.figure import Figure  # only a plot needs it

    results = [result for suite in suites.values() for result in suite]
    figure = Figure(figsize=(8, 1.4 + 0.22 * len(results)), layout="constrained")
    axes = figure.subplots()
    for suite, members in suites.items():
        # Bars start at 1, so that a loss points to the left.
        axes.barh(
            [member.case.name for member in members],
            [member.speedup - 1 for member in members],
            left=1,
            label=f"{suite}: {mean_speedup(members):.2f}x",
        )
    for row, result in enumerate(results):
        label = f" {result.speedup:.2f}x {result.fastest_peer}"
        axes.text(max(1, result.speedup), row, label, va="center", fontsize=8)
    speedups = [result.speedup for result in results]
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(1, 0.9 * min(speedups)), 2 * max(1, *speedups))
    axes.set_ylim(len(results) - 0.3, -0.7)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel(f"Quern's speed over the fastest peer's (threads: {threads})")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(suites), frameon=False)
    figure.savefig(path, dpi=110)
