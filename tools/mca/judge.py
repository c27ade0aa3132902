"""Gives llvm-mca the instructions that the kernels really executed, and prints the table.

usage: judge.py FOLDER TIER...    where FOLDER holds what tools/dev/mca traced
"""

import argparse
import functools
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Architecture:
    triple: str
    build: Path
    logged: str  # the address of a step, in the emulator's log
    spill: str  # a vector register stored on the stack
    call: str  # left out, because llvm-mca charges 100 cycles for a callee that it cannot see


X86 = Architecture(
    triple="x86_64",
    build=Path("build"),
    logged=r"\] 0033:(\w{16}) ",
    spill=r"\s%[xyz]mm\d+, \S*\(%rsp\)$",
    call=r"call|ret",
)
ARM = Architecture(
    triple="aarch64",
    build=Path("build/aarch64"),
    logged=r" \[\w+/(\w+)/",
    spill=r"^st\w+\s+[q{].*\[sp",
    call=r"blr?\s|ret",
)


@dataclass(frozen=True)
class Column:
    title: str
    architecture: Architecture
    cpu: str
    tier: str
    rival: str | None = None  # a tier that this one must not be slower than


COLUMNS = [
    Column("Sapphire Rapids", X86, "sapphirerapids", "avx512-vbmi", "avx2"),
    Column("Zen 4", X86, "znver4", "avx512-vbmi", "avx2"),
    Column("Cascade Lake", X86, "cascadelake", "avx512", "avx2"),
    Column("Neoverse V1", ARM, "neoverse-v1", "neon"),
]

PROGRAM = "tools/mca/mca_trace"
# An instruction is in a hot loop if it runs this fraction as often as its function's hottest.
HOT = 1 / 8


class Instruction(NamedTuple):
    address: int
    function: str
    text: str


@dataclass(frozen=True)
class Trace:
    outputs: int
    steps: list[Instruction]


def output_of(*command: str | Path, given: str | None = None) -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def disassemble(program: Path) -> dict[int, Instruction]:
    listing = output_of("llvm-objdump-19", "-d", "--no-show-raw-insn", program)
    code = {}
    for function, body in re.findall(r"^\w+ <(\S+)>:\n(.*?)(?:\n\n|\Z)", listing, re.M | re.S):
        for address, line in re.findall(r"^ *(\w+): *\t(.*)", body, re.M):
            text = re.sub(r"0x\w+ <.*>", "target", re.sub(r"\s+(# |//).*", "", line))
            code[int(address, 16)] = Instruction(int(address, 16), function, text)
    return code


def kernel_names(build: Path) -> set[str]:
    """The functions of every tier, but for those that only build tables."""
    objects = build.glob("lib/simd/libquern_*.a.p/*.o")
    symbols = output_of("llvm-nm-19", *(o for o in objects if "gather" not in o.name))
    return set(re.findall(r" [tT] (\S+)", symbols))


def logged_steps(log: Path, architecture: Architecture) -> Iterator[list[Instruction]]:
    """What the kernels executed, case by case."""
    code = disassemble(architecture.build / PROGRAM)
    kernels = kernel_names(architecture.build)
    steps: list[Instruction] | None = None
    for address in re.findall(architecture.logged.encode(), log.read_bytes()):
        if not (step := code.get(int(address, 16))):
            continue
        if step.function == "start_trace":
            steps = []
        elif steps is not None and step.function == "stop_trace":
            yield steps
            steps = None
        elif steps is not None and step.function in kernels:
            steps.append(step)


@functools.cache
def read_traces(folder: Path, architecture: Architecture) -> dict[str, dict[str, Trace]]:
    """By tier, then by case."""
    printed = (folder / f"{architecture.triple}.cases").read_text()
    cases = re.findall(r"^case\t(.*)\t(.*)\t(\d+)$", printed, re.M)
    logged = logged_steps(folder / f"{architecture.triple}.log", architecture)
    traces: dict[str, dict[str, Trace]] = {}
    for (tier, name, outputs), steps in zip(cases, logged, strict=True):
        if not steps:
            sys.exit(f'{tier} ran no vector kernel for "{name}"')
        traces.setdefault(tier, {})[name] = Trace(int(outputs), steps)
    return traces


def cycles_per_output(column: Column, trace: Trace) -> float:
    is_call = re.compile(column.architecture.call).match
    report = output_of(
        "llvm-mca-19",
        f"-mtriple={column.architecture.triple}",
        f"-mcpu={column.cpu}",
        "-iterations=1",
        "-all-views=false",
        "-summary-view",
        given="\n".join(["target:", *(s.text for s in trace.steps if not is_call(s.text)), ""]),
    )
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / trace.outputs


def spills(architecture: Architecture, trace: Trace) -> int:
    counts = Counter(trace.steps)
    hottest = {step.function: count for step, count in reversed(counts.most_common())}
    return sum(
        count > max(1, HOT * hottest[step.function])
        and bool(re.search(architecture.spill, step.text))
        for step, count in counts.items()
    )


def judge(folder: Path, column: Column, case: str) -> tuple[str, bool]:
    """One cell of the table, and whether it passes."""
    trace = read_traces(folder, column.architecture)[column.tier][case]
    cycles = cycles_per_output(column, trace)
    cell, ratio = f"{cycles:.3f}", 0.0
    if column.rival:
        rival = read_traces(folder, column.architecture)[column.rival][case]
        ratio = round(cycles / cycles_per_output(column, rival), 2)
        cell += f" ({ratio:.2f})"
    if spilled := spills(column.architecture, trace):
        cell += f", {spilled} spilled"
    passes = ratio <= 1 and not spilled
    return cell if passes else f"**{cell}**", passes


def write_listing(path: Path, traces: dict[str, Trace]) -> None:
    """The instructions that ran, and how often."""
    with path.open("w") as file:
        for case, trace in traces.items():
            print(f"== {case}", file=file)
            for step, count in sorted(Counter(trace.steps).items(), key=lambda s: s[0].address):
                print(f"{count:6} {step.function} {step.text}", file=file)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tiers", nargs="+")
    arguments = parser.parse_args()
    columns = [column for column in COLUMNS if column.tier in arguments.tiers]
    for column in columns:
        for tier in filter(None, (column.tier, column.rival)):
            traces = read_traces(arguments.folder, column.architecture)[tier]
            write_listing(arguments.folder / f"{tier}.txt", traces)

    print("| Case |", " | ".join(f"{c.title}, `{c.tier}`" for c in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    faults = 0
    with ThreadPoolExecutor() as pool:
        for case in traces:
            cells = list(pool.map(functools.partial(judge, arguments.folder, case=case), columns))
            print(f"| {case} |", " | ".join(cell for cell, _ in cells), "|", flush=True)
            faults += sum(not passes for _, passes in cells)
    if faults:
        print(f"{faults} cells, in bold, spill or are slower than AVX2", file=sys.stderr)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
