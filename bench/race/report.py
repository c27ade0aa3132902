"""A race's results as Markdown and as a plot, for docs/performance.md."""

import ctypes as C
import os
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

from . import quern, targets
from .cases import Case, Preprocess, Unfold
from .runtimes import dnnl
from .scalers import PILLOW_SIMD
from .timing import Result, mean_over_floor, mean_speedup

Suites = dict[str, list[Result]]

PYTHON_PACKAGES = {
    "PyTorch": "torch",
    "ONNX Runtime": "onnxruntime",
    "OpenVINO": "openvino",
    "LiteRT": "ai-edge-litert",
    "OpenCV": "opencv-python-headless",
    "IPP": "ipp",
    "Pillow": "pillow",
    "fast_image_resize in cykooz.resizer": "cykooz-resizer",
    "kornia": "kornia-rs",
    "numpy": "numpy",
}
DEBIAN_PACKAGES = {"XNNPACK": "libxnnpack0", "libyuv": "libyuv0"}


def output_of(*command: str) -> str:
    english = os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=english).stdout


def peer_versions() -> dict[str, str]:
    versions = {
        name: found.version
        for name, package in PYTHON_PACKAGES.items()
        for found in metadata.distributions(name=package)
    }
    for found in metadata.distributions(path=[str(PILLOW_SIMD)]):
        versions["Pillow-SIMD"] = found.version
    dnnl().dnnl_version.restype = C.POINTER(C.c_int * 3)
    versions["oneDNN"] = ".".join(map(str, dnnl().dnnl_version().contents))
    for name, package in DEBIAN_PACKAGES.items():
        versions[name] = output_of("dpkg-query", "-Wf", "${source:Upstream-Version}", package)
    return versions


def setting(threads: int) -> str:
    """The machine, and every contender's version."""
    model = re.search(r"Model name:\s*(.*)", output_of("lscpu"))
    versions = {"Quern": quern.version(threads)} | peer_versions()
    return (
        f"{model[1] if model else platform.machine()}, {threads} thread{'s' * (threads > 1)}.\n"
        + ", ".join(f"{name} {version}" for name, version in versions.items())
        + "."
    )


def work_of(case: Case) -> str:
    if isinstance(case, Preprocess):
        return f"{len(case.sizes)} RGB to {case.side}x{case.side}, {case.filter}, {case.fit}"
    work = f"{case.dtype} {case.layout.upper()} {'x'.join(map(str, case.src))}"
    if isinstance(case, Unfold):
        work += f", kernel {case.kernel}" + f", stride {case.stride}" * (case.stride > 1)
    else:
        work += f" to {case.out[0]}x{case.out[1]}"
        work += f", {case.filter}" * (case.filter != "bilinear") + ", antialias" * case.antialias
    return work + ", no plan" * (not case.planned)


def suite_row(suite: str, results: list[Result], threads: int) -> str:
    worst, target = min(results, key=lambda result: result.speedup), targets.of(suite, threads)
    met = target.met_in_the_mean(results) and all(map(target.met_by_case, results))
    return (
        f"| {suite} | {mean_speedup(results):.2f} | {worst.speedup:.2f}, {worst.case.name} "
        f"| {target.mean}, {target.least}: {'met' if met else 'missed'} "
        f"| {mean_over_floor(results):.1f} |"
    )


def case_row(result: Result) -> str:
    return (
        f"| {result.case.name} | {work_of(result.case)} | {result.quern:.0f} "
        f"| {result.fastest_peer} | {result.speedup:.2f} | {result.over_floor:.1f} |"
    )


def markdown(suites: Suites, threads: int) -> str:
    lines = [
        setting(threads),
        "",
        "| Suite | Speed-up, geometric mean | Worst case | Targets for both | Times the floor |",
        "|---|--:|---|---|--:|",
        *(suite_row(suite, results, threads) for suite, results in suites.items()),
        "",
        f"Within {targets.NEAR_THE_FLOOR} times the floor, a case needs only {targets.LEVEL}; "
        f"within {targets.AT_THE_FLOOR} times, a suite's mean is exempt.",
        "Shapes are n, c, h, w, and a resize is bilinear unless it names a filter.",
        "",
        "| Case | Work | Quern, µs | Fastest peer | Speed-up | Times the floor |",
        "|---|---|--:|---|--:|--:|",
    ]
    for suite, results in suites.items():
        lines += [f"| **{suite}** | | | | | |", *map(case_row, results)]
    return "\n".join(lines) + "\n"


def draw_suite(axes: Any, suite: str, results: list[Result], colour: str) -> None:
    # Bars start at 1, so that a loss points to the left.
    lengths = [result.speedup - 1 for result in results]
    axes.barh([result.case.name for result in results], lengths, left=1, color=colour)
    for row, result in enumerate(results):
        label = f" {result.speedup:.2f}x {result.fastest_peer}"
        axes.text(max(1, result.speedup), row, label, va="center", fontsize=8)
    axes.set_title(f"{suite}: {mean_speedup(results):.2f}x", loc="left", fontsize=10)
    axes.set_xscale("log", base=2)
    axes.set_ylim(len(results) - 0.4, -0.6)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.tick_params(labelsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)


def plot(suites: Suites, threads: int, path: Path) -> None:
    from matplotlib.figure import Figure  # only a plot needs it

    names = list(suites)
    half = (len(names) + 1) // 2
    columns = [names[:half], names[half:]] if len(names) > 1 else [names]
    height = max(sum(0.6 + 0.18 * len(suites[name]) for name in column) for column in columns)
    figure = Figure(figsize=(6 * len(columns), 0.5 + height), layout="constrained")
    speedups = [result.speedup for results in suites.values() for result in results]
    parts = figure.subfigures(1, len(columns), squeeze=False)[0]
    for column, part in zip(columns, parts, strict=True):
        heights = [len(suites[name]) for name in column]
        panels = part.subplots(len(column), squeeze=False, height_ratios=heights)[:, 0]
        for name, axes in zip(column, panels, strict=True):
            draw_suite(axes, name, suites[name], f"C{names.index(name)}")
            axes.set_xlim(min(1, 0.9 * min(speedups)), 4 * max(1, *speedups))
    figure.suptitle(f"Quern's speed over the fastest peer's (threads: {threads})")
    figure.savefig(path, dpi=100)
