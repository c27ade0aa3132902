"""Every view gives the values of its contiguous copy, and is copied only where it must be."""

import array
import tracemalloc

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import quern


def misaligned(x):
    view = np.ndarray(x.shape, x.dtype, np.zeros(x.nbytes + 1, np.uint8), 1)
    view[...] = x
    return view


def in_records(x):
    records = np.zeros(x.shape, [("value", x.dtype), ("flag", "u1")])
    records["value"] = x
    return records["value"]


WRITABLE_VIEWS = {
    "flipped rows": lambda x: x[::-1],
    "flipped columns": lambda x: x[:, ::-1],
    "reversed channels": lambda x: x[..., ::-1],
    "transposed": lambda x: x.swapaxes(0, 1).copy().swapaxes(0, 1),
    "planar": lambda x: x.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "fortran": np.asfortranarray,
    "every other pixel": lambda x: x.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "every other channel": lambda x: x.repeat(2, 2)[..., ::2],
    "some channels": lambda x: x.repeat(2, 2)[..., 1:4],
    "swapped bytes": lambda x: x.astype(x.dtype.newbyteorder()),
    "misaligned": misaligned,
    "in records": in_records,
}
VIEWS = WRITABLE_VIEWS | {
    "broadcast rows": lambda x: np.broadcast_to(x[:1], x.shape),
    "broadcast channels": lambda x: np.broadcast_to(x[..., :1], x.shape),
    "one column": lambda x: x[:, 3::-9],
    "one channel": lambda x: x[..., 1:2],
    "read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
}
CALLS = {
    "resize": lambda x, **more: quern.resize(x, (9, 14), filter="bicubic", **more),
    "unfold": lambda x, **more: quern.unfold(x, 1, stride=2, **more),
    "preprocess": lambda x, out=None: quern.preprocess(
        [x], [(9, 14)], layout="nhwc", out=None if out is None else [out]
    )[0],
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_inputs(noise, call, view, dtype):
    x = view(noise(20, 30, 3).astype(dtype))
    assert_array_equal(call(x), call(np.array(x, dtype, order="C")), strict=True)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("view", WRITABLE_VIEWS.values(), ids=WRITABLE_VIEWS)
def test_outputs(noise, call, view):
    x = noise(20, 30, 3).astype(np.float32)
    expected = call(x)
    out = view(np.zeros_like(expected))
    assert call(x, out=out) is out
    assert_array_equal(out, expected)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_out_may_overlap_the_input(noise, call):
    x = noise(20, 30, 3).astype(np.float32)
    expected = call(x)
    h, w, _ = expected.shape
    assert_array_equal(call(x, out=x[5 : 5 + h, 3 : 3 + w]), expected)


@pytest.mark.parametrize("as_list", [False, True])
def test_out_may_overlap_another_image(noise, as_list):
    x = noise(3, 8, 8, 3)
    expected = x[::-1].copy()
    quern.preprocess(list(x[::-1]), layout="nhwc", out=list(x) if as_list else x)
    assert_array_equal(x, expected)


class OnlyDLPack:
    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


def test_dlpack_and_buffers(noise):
    x = noise(6, 8, 3)
    buffer = memoryview(array.array("B", x.tobytes())).cast("B", x.shape)
    for given in (OnlyDLPack(x), OnlyDLPack(torch.from_numpy(x)), buffer):
        assert_array_equal(quern.resize(given, 4), quern.resize(x, 4), strict=True)
        assert_array_equal(quern.preprocess(given, 4), quern.preprocess(x, 4), strict=True)


def test_a_lazily_negated_tensor():
    x = torch.complex(torch.zeros(4, 4), torch.ones(4, 4)).conj().imag
    assert (quern.resize(x, 2) == -1).all()
    with pytest.raises(TypeError, match="out"):
        quern.resize(torch.ones(8, 8), out=x)


def test_gradients_are_never_lost_silently():
    x = torch.ones(3, 4, 4, requires_grad=True)
    with pytest.raises(ValueError, match="x requires grad"):
        quern.resize(x, 2)
    with torch.no_grad():
        assert (quern.resize(x, 2) == 1).all()
    saved = torch.ones(3, 4, 4)
    loss = (x * saved).sum()
    quern.resize(torch.zeros(3, 2, 2), out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_inference_tensors():
    with torch.inference_mode():
        assert (quern.resize(torch.ones(4, 4), out=torch.zeros(2, 2)) == 1).all()


def test_empty_batches():
    assert quern.resize(np.zeros((0, 5, 5, 3), np.uint8), 2).shape == (0, 2, 2, 3)
    assert quern.resize(torch.zeros(2, 0, 5, 5), 2).shape == (2, 0, 2, 2)
    assert quern.unfold(torch.zeros(0, 3, 5, 5), 2).shape == (0, 12, 4, 4)
    assert quern.preprocess([], 4).shape == (0, 3, 4, 4)
    assert quern.preprocess(torch.zeros(0, 3, 5, 5), 4).shape == (0, 3, 4, 4)
    assert quern.preprocess([], []) == []
    assert quern.preprocess([], [], patch=(2, 3), merge=2).shape == (0, 18)


def test_views_that_the_library_can_describe_are_not_copied():
    x = np.zeros((600, 600, 4), np.uint8)
    out = np.zeros((2, 3, 600, 600), np.float32)
    tracemalloc.start()
    for view in (x, x[::2, 50:, :3], torch.from_numpy(x).permute(2, 0, 1), OnlyDLPack(x)):
        quern.resize(view, 8)
        quern.preprocess([view, view], out=out[..., 100:, :500])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000
