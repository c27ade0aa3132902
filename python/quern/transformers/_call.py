"""The state of a processor's call, which each thread has for itself."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto


class Mode(Enum):
    STEPS = auto()  # each shared step takes and returns ordinary tensors
    DEFERRED = auto()  # steps are recorded, and run together
    ORIGINAL = auto()  # Quern does nothing


@dataclass
class Report:
    """What happened in one call of a processor."""

    taken: Counter[str] = field(default_factory=Counter)
    """Pictures, by the steps that one Quern call did, such as "resize, crop, normalize"."""
    left: Counter[str] = field(default_factory=Counter)
    """Operations that ran as before, and how often. What follows one is not listed."""

    def __str__(self) -> str:
        lines = [f"Quern: {steps} (x{count})" for steps, count in self.taken.items()]
        lines += [f"as before: {name} (x{count})" for name, count in self.left.items()]
        return "\n".join(lines) or "Quern took over nothing"


mode: ContextVar[Mode] = ContextVar("mode", default=Mode.STEPS)
report: ContextVar[Report | None] = ContextVar("report", default=None)


@contextmanager
def reporting_to(target: Report | None) -> Iterator[None]:
    token = report.set(target)
    try:
        yield
    finally:
        report.reset(token)


def note_taken(steps: str, pictures: int = 1) -> None:
    if (current := report.get()) is not None:
        current.taken[steps] += pictures


def note_left(operation: str) -> None:
    if (current := report.get()) is not None:
        current.left[operation] += 1
