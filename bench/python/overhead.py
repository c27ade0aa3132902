"""What the Python package adds to a call, for docs/python.md. Needs torch and Pillow."""

import functools
import itertools
import timeit
from collections.abc import Callable

import numpy as np
import torch
from PIL import Image

import quern


def microseconds(call: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(call, number=number, repeat=7)) / number * 1e6


def main() -> None:
    array = np.zeros((8, 8, 3), np.uint8)
    inputs = array, torch.zeros(3, 8, 8, dtype=torch.uint8), Image.fromarray(array)
    planned = quern.Plan(quern.preprocess, 4)
    fresh = itertools.count()
    calls: dict[str, Callable[[object], object]] = {
        "resize": lambda x: quern.resize(x, 4),
        "unfold": lambda x: quern.unfold(x, 2),
        "preprocess": lambda x: quern.preprocess(x, 4),
        "preprocess, new options": lambda x: quern.preprocess(x, 4, pad_value=next(fresh)),
        "preprocess, planned": planned,
    }
    print(f"{'microseconds':24}   numpy   torch     PIL")
    for name, call in calls.items():
        times = (microseconds(functools.partial(call, x), 2000) for x in inputs)
        print(f"{name:24}" + "".join(f"{time:8.1f}" for time in times))
    for size in ((1920, 1080), (4000, 3000)):
        image = Image.new("RGB", size, "gray")
        ours, numpys = (
            microseconds(functools.partial(read, image), 3) for read in (quern.as_array, np.asarray)
        )
        print(f"RGB image of {size}: as_array {ours:.0f}, np.asarray {numpys:.0f}")


if __name__ == "__main__":
    main()
