"""A model of a call on more cores than were timed. Times are in microseconds."""

from dataclasses import dataclass

from .results import Cases, Name

WAKING = Name("predict", "waking", 2)
WAKES_PER_THREAD = 2  # as WAKES_PER_RANGE in lib/parallel/parallel_for.c


@dataclass(frozen=True)
class Waking:
    """From waking.c."""

    asleep_us: float  # until a sleeping worker starts on a job
    spinning_us: float  # the same for one that is awake
    transfer_us: float  # for a cache line to change cores


@dataclass(frozen=True)
class Prediction:
    series: str
    cores: int
    threads: int
    serial_us: float
    inflation: float  # the threads' work over one thread's: what each of them repeats
    balance: float  # their mean time over the longest
    efficiency: float  # against linear scaling, when calls follow each other
    efficiency_from_sleep: float
    needed_rate: float  # in GB/s, for `efficiency`


def time_from_sleep(work: float, threads: int, asleep_us: float) -> float:
    """The team wakes as a tree, and those that are awake take the work of those that are not."""
    elapsed, awake = 0.0, 1
    while awake < threads and work > awake * asleep_us:
        elapsed += asleep_us
        work -= awake * asleep_us
        awake = min(threads, 1 + WAKES_PER_THREAD * awake)
    return elapsed + work / awake


def predict(series: str, cores: int, replay: dict[str, float], waking: Waking) -> Prediction:
    """`replay` is from replay.c."""
    threads, longest = int(replay["threads_used"]), replay["longest_us"]
    # Threads join a job one after another, by a counter that they share.
    fixed = replay["serial_us"] + threads * waking.transfer_us
    busy = fixed + waking.spinning_us + longest
    idle = fixed + time_from_sleep(threads * longest, threads, waking.asleep_us)
    ideal = replay["one_thread_us"] / cores
    return Prediction(
        series,
        cores,
        threads,
        serial_us=replay["serial_us"],
        inflation=replay["work_us"] / replay["one_thread_us"],
        balance=replay["work_us"] / threads / longest,
        efficiency=ideal / busy,
        efficiency_from_sleep=ideal / idle,
        needed_rate=replay["bytes"] / busy / 1e3,
    )


def waking_costs(cases: Cases) -> Waking | None:
    if not (columns := cases.get(WAKING)):
        return None
    return Waking(columns["asleep_us"], columns["spinning_us"], columns["transfer_us"])


def replays(cases: Cases) -> Cases:
    return {
        name: each for name, each in cases.items() if name.first == "predict" and name != WAKING
    }


def predictions(cases: Cases, waking: Waking) -> list[Prediction]:
    return [
        predict(name.second, name.number, each, waking) for name, each in replays(cases).items()
    ]
