"""fold: PyTorch's bytes, the order of channels, plans and refusals."""

import pickle
from unittest import mock

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from numpy.testing import assert_array_equal

import quern

GEOMETRY = {"stride": (2, 1), "padding": (1, 2), "dilation": (1, 2)}


def windows(seed=0):
    """Those of a (2, 3, 15, 19) batch, with a kernel of (3, 4)."""
    return torch.from_numpy(np.random.default_rng(seed).normal(size=(2, 36, 8, 17)))


def torch_fold(x):
    return F.fold(x.flatten(2), (15, 19), (3, 4), **GEOMETRY)


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
def test_it_equals_torch(memory_format, dtype):
    x = windows().to(dtype).contiguous(memory_format=memory_format)
    expected = torch_fold(x.float() if dtype.itemsize == 2 else x).to(dtype)
    assert torch.equal(quern.fold(x, (15, 19), (3, 4), **GEOMETRY), expected)


@pytest.mark.parametrize("planar", [False, True])
def test_channels_last_undoes_patches(noise, planar):
    image = noise(6, 8, 3).astype(np.float32)
    patches = quern.unfold(image, (3, 2), stride=(3, 2))
    if planar:
        patches = patches.transpose(2, 0, 1).copy().transpose(1, 2, 0)
    assert_array_equal(quern.fold(patches, (6, 8), (3, 2), stride=(3, 2)), image, strict=True)


def test_out_in_another_memory_format_keeps_the_order_of_channels():
    x = windows()
    out = torch.empty(2, 3, 15, 19, dtype=x.dtype, memory_format=torch.channels_last)
    assert quern.fold(x, (15, 19), (3, 4), **GEOMETRY, out=out) is out
    assert torch.equal(out, torch_fold(x))


def test_a_repeated_shape_runs_the_librarys_plan():
    plan = pickle.loads(pickle.dumps(quern.Plan(quern.fold, (15, 19), (3, 4), **GEOMETRY)))
    for turn in range(4):
        with mock.patch.object(plan, "_call", wraps=plan._call) as unplanned:
            assert torch.equal(plan(windows(turn)), torch_fold(windows(turn)))
        assert unplanned.called == (turn < 2)


@pytest.mark.parametrize(
    ("x", "error", "words"),
    [
        (np.zeros((2, 2, 4), np.uint8), TypeError, "x has dtype uint8; fold takes float32"),
        (np.zeros((2, 2), np.float32), ValueError, "an axis of channels"),
        (np.zeros((2, 2, 5), np.float32), ValueError, "a multiple of the kernel's 2 \\* 2"),
        (np.zeros((2, 3, 4), np.float32), ValueError, "x's w is 3; it must be 2"),
        (torch.zeros(1, 4, 4), ValueError, "two axes, rows and columns"),
    ],
)
def test_refusals(x, error, words):
    with pytest.raises(error, match=words):
        quern.fold(x, 3, 2)
