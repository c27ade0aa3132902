"""resize and unfold: each option reaches the library, and gives the framework's result."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from numpy.testing import assert_array_equal
from PIL import Image

import quern

FILTERS = {"nearest": 0, "lanczos3": 1, "bilinear": 2, "bicubic": 3, "box": 4}


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("box", [None, (3.5, 2, 60.25, 40)])
@pytest.mark.parametrize("size", [(23, 91), (50, 70)])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_pil_images_equal_pillow(noise, filter, box, size, channels):
    image = Image.fromarray(noise(50, 70, *channels))
    ours = quern.resize(image, size, filter=filter, box=box, compat="pillow")
    assert_array_equal(
        ours, np.asarray(image.resize(size[::-1], FILTERS[filter], box)), strict=True
    )


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_tensors_equal_torch_and_keep_their_memory_format(noise, memory_format):
    x = torch.from_numpy(noise(2, 3, 40, 50)).contiguous(memory_format=memory_format)
    ours = quern.resize(x, (17, 64), filter="bicubic", antialias=True, compat="pytorch")
    assert torch.equal(ours, F.interpolate(x, (17, 64), mode="bicubic", antialias=True))
    assert ours.is_contiguous(memory_format=memory_format)


def test_scale_and_coords(noise):
    x = torch.from_numpy(noise(1, 2, 21, 33)) / 255
    torch.testing.assert_close(
        quern.resize(x, scale=(0.7, 1.5), compat="pytorch"),
        F.interpolate(x, scale_factor=(0.7, 1.5), mode="bilinear"),
    )
    torch.testing.assert_close(
        quern.resize(x, 40, coords="align_corners"),
        F.interpolate(x, 40, mode="bilinear", align_corners=True),
    )


def test_bfloat16(noise):
    x = torch.from_numpy(noise(3, 20, 20)).bfloat16()
    expected = quern.resize(x.float(), 9).bfloat16()
    torch.testing.assert_close(quern.resize(x, 9), expected)
    out = torch.zeros_like(expected)
    assert quern.resize(x, out=out) is out
    torch.testing.assert_close(out, expected)


@pytest.mark.parametrize("layout", ["hwc", "chw", "nhw"])
def test_layout_names_the_axes(noise, layout):
    x = noise(20, 30, 3)
    order = (0, 1, 2) if layout == "hwc" else (2, 0, 1)
    expected = quern.resize(x, (9, 11), filter="nearest").transpose(order)
    for kind in (np.asarray, torch.from_numpy):
        given = kind(x.transpose(order).copy())
        assert_array_equal(quern.resize(given, (9, 11), filter="nearest", layout=layout), expected)


def test_border_value():
    assert quern.resize(np.float32([[8]]), (1, 2), border_value=0).tolist() == [[6, 6]]


def test_requantization():
    x = np.full((4, 4), 30, np.uint8)
    assert (quern.resize(x, 2, quantization=(0.5, 10), out_quantization=(2, 100)) == 105).all()


def test_quantization_ranges():
    assert quern.quantization_from_range("uint8", -32, 95.5) == (0.5, 64)
    assert quern.quantization_to_range(np.int8, (0.5, -64)) == (-32, 95.5)


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_unfold_equals_torch(noise, memory_format):
    x = torch.from_numpy(noise(2, 3, 15, 19)).float().contiguous(memory_format=memory_format)
    geometry = {"stride": (2, 1), "padding": (1, 2), "dilation": (1, 2)}
    ours = quern.unfold(x, (3, 2), **geometry)
    assert ours.shape == (2, 18, 8, 21)
    assert torch.equal(ours.flatten(2), F.unfold(x, (3, 2), **geometry))


@pytest.mark.parametrize("planar", [False, True])
def test_unfold_channels_last(noise, planar):
    x = noise(3, 6, 7).transpose(1, 2, 0) if planar else noise(6, 7, 3)
    padded = np.pad(x, ((1, 0), (2, 3), (0, 0)), constant_values=9)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2, 3, 3))
    ours = quern.unfold(x, (2, 3), padding=(1, 2, 0, 3), quantization=(1, 9))
    assert_array_equal(ours, windows.reshape(6, 10, 18))


def test_unfold_adds_a_channel_axis():
    x = np.arange(6, dtype=np.int64).reshape(2, 3)
    assert quern.unfold(x, 2).tolist() == [[[0, 1, 3, 4], [1, 2, 4, 5]]]
    assert quern.unfold(torch.from_numpy(x), 2).tolist() == [[[0, 1]], [[1, 2]], [[3, 4]], [[4, 5]]]
