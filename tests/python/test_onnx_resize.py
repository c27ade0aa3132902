"""compat="onnx" against ONNX's own reference, and area against PyTorch."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose, assert_array_equal
from onnx import helper
from onnx.reference import ReferenceEvaluator

import quern

MODES = {"nearest": "nearest", "bilinear": "linear", "bicubic": "cubic"}
CROP = "tf_crop_and_resize"
COORDS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
NEAREST_MODES = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


def reference(x, roi, scales, **attributes):
    node = helper.make_node("Resize", ["x", "roi", "scales"], ["y"], **attributes)
    return ReferenceEvaluator(node).run(None, {"x": x, "roi": roi, "scales": scales})[0]


def without_the_middle(y):
    """It lies exactly on a pixel or a tie, where the reference's rounding may take a neighbour."""
    return y[np.ix_(*(2 * np.arange(side) + 1 != side for side in y.shape))]


@pytest.mark.parametrize("filter", MODES)
@pytest.mark.parametrize("coords", [*COORDS, CROP])
def test_equals_the_reference(filter, coords):
    rng = np.random.default_rng(5)
    for _ in range(40):
        x = rng.uniform(-1, 1, rng.integers(4, 30, 2)).astype(np.float32)
        scales = np.exp(rng.uniform(-1.3, 1, 2))
        top, left, bottom, right = roi = rng.uniform(-0.3, 1.3, 4)
        options = {
            "nearest_mode": str(rng.choice(NEAREST_MODES)),
            "cubic_coeff_a": float(rng.choice([-0.75, -0.5, 0])),
            "exclude_outside": int(filter != "nearest" and rng.integers(2)),
            "antialias": int(filter != "nearest" and rng.integers(2)),
        }
        theirs = reference(
            x,
            roi,
            scales,
            mode=MODES[filter],
            coordinate_transformation_mode=coords,
            extrapolation_value=7.0,
            **options,
        )
        if coords == CROP:
            options |= {"roi": (left, top, right, bottom), "border_value": 7}
        ours = quern.resize(x, scale=scales, filter=filter, coords=coords, compat="onnx", **options)
        if coords == "half_pixel_symmetric":
            ours, theirs = without_the_middle(ours), without_the_middle(theirs)
        assert_allclose(ours, theirs, atol=1e-5, strict=True, err_msg=f"{scales} {roi} {options}")


def test_a_region_of_zeros_is_the_first_pixel(noise):
    x = noise(5, 6)
    ours = quern.resize(x, 3, compat="onnx", coords=CROP, roi=(0, 0, 0, 0))
    assert_array_equal(ours, np.full((3, 3), x[0, 0]))


def test_preprocess_takes_the_same_options(noise):
    x = noise(9, 14, 3)
    for options in (
        {"filter": "nearest", "nearest_mode": "ceil"},
        {"filter": "bicubic", "cubic_coeff_a": 0, "exclude_outside": True},
    ):
        ours = quern.preprocess([x], 20, compat="onnx", layout="nhwc", **options)[0]
        assert_array_equal(ours, quern.resize(x, 20, compat="onnx", **options))
        assert (ours != quern.resize(x, 20, compat="onnx", filter=options["filter"])).any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"roi": (0, 0, 1, 1)}, "need each other"),
        ({"coords": CROP}, "need each other"),
        ({"coords": CROP, "roi": (0, 0, 1, 1), "box": (0, 0, 1, 1)}, "cannot go with box"),
        ({"coords": CROP, "roi": (0, 0, np.inf, 1)}, "roi runs from 0 to inf"),
    ],
)
def test_a_bad_region_is_named(noise, options, words):
    with pytest.raises(ValueError, match=words):
        quern.resize(noise(4, 4), 3, compat="onnx", **options)


@pytest.mark.parametrize("size", [(1, 1), (7, 20), (25, 30), (64, 11)])
def test_area_equals_torch(noise, size):
    x = torch.from_numpy(noise(2, 3, 50, 60)) / 255
    ours = quern.resize(x, size, filter="area", compat="pytorch")
    assert_allclose(ours, F.interpolate(x, size, mode="area"), atol=1e-6)
