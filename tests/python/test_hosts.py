"""Threads, processes, and other libraries in the same process."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from PIL import Image
from torch.utils.data import DataLoader

import quern


def run_python(code, **environment):
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, check=True, timeout=300
    )


def test_contexts(noise):
    context = pickle.loads(pickle.dumps(quern.Context(3, isa="scalar", grain_size=64)))
    assert (context.threads, context.kernels, context.grain_size) == (3, "scalar", 64)
    x = noise(90, 90, 3)
    assert_array_equal(quern.resize(x, 50, context=context), quern.resize(x, 50))
    before = quern.get_num_threads()
    quern.set_num_threads(before + 1)
    assert quern.get_num_threads() == before + 1
    quern.set_default_context(None)
    assert quern.get_num_threads() == before


def test_many_threads(noise):
    # Rows that run upwards are not lent, so the threads also share the memory for copies.
    images = [
        Image.frombuffer("L", (500, 400), noise(400, 500), "raw", "L", 0, -1) for _ in range(8)
    ]
    plan = quern.Plan(quern.preprocess, preset="clip")
    expected = [quern.preprocess(np.asarray(image), preset="clip") for image in images]
    with ThreadPoolExecutor(8) as pool:
        for ours, theirs in zip(pool.map(plan, images * 20), expected * 20, strict=True):
            assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("function", [quern.resize, quern.preprocess])
def test_the_gil_is_released(function):
    """Another thread sees `out` half written, which it could not while the call held the GIL."""
    x = np.ones((1, 1500, 1500, 3), np.uint8)
    out = np.zeros((1, 1400, 1400, 3), np.uint8)
    options = {"layout": "nhwc", "out": out, "context": quern.Context(1, isa="scalar")}
    for _ in range(50):
        out[...] = 0
        worker = threading.Thread(target=function, args=(x,), kwargs=options)
        worker.start()
        while worker.is_alive():
            if out[0, 0, 0, 0] and not out[0, -1, -1, -1]:
                return worker.join()
    pytest.fail("no call was seen under way")


class Noise:
    def __init__(self):
        self.transform = quern.Plan(quern.preprocess, preset="yolo", context=quern.Context(2))

    def __len__(self):
        return 6

    def __getitem__(self, index):
        pixels = np.random.default_rng(index).integers(0, 256, (480, 700, 3), np.uint8)
        return self.transform(Image.fromarray(pixels))[0]


@pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_data_loader_workers(start):
    dataset = Noise()
    expected = np.stack([dataset[i] for i in range(6)])  # starts the team before the fork
    loader = DataLoader(dataset, 3, num_workers=2, multiprocessing_context=start, timeout=300)
    assert np.array_equal(torch.cat(list(loader)), expected)


@pytest.mark.parametrize("order", [("quern", "torch"), ("torch", "quern")])
def test_two_openmp_runtimes(order):
    work = {
        "quern": "assert (quern.resize(np.ones((2000, 2000), np.uint8), 1500) == 1).all()",
        "torch": "assert torch.ones(2000, 2000).mul(2).sum() == 8e6",
    }
    steps = [f"import {name}; {work[name]}" for name in order * 2]
    run_python("; ".join(["import numpy as np", *steps]), OMP_NUM_THREADS="2")


def test_only_numpy_is_imported():
    run_python(
        "import sys, numpy, quern; quern.preprocess(numpy.ones((4, 4), 'u1'), 2);"
        "assert not {'torch', 'PIL', 'transformers'} & set(sys.modules)"
    )
