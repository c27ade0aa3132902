"""What the provider computes, against ONNX's reference and ONNX Runtime's CPU provider."""

import itertools
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx.backend.test.case.node import collect_testcases
from onnx_models import (
    CROP,
    FLOOR,
    LINEAR,
    Session,
    assert_close,
    chain,
    declare,
    draw,
    lone_resize,
    reference,
)

DTYPES = ["float32", "float16", "uint8", "int8"]
COORDS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners"]
COORDS += ["asymmetric", "tf_crop_and_resize"]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
FILTERS = [{"nearest_mode": rounding} for rounding in ROUNDINGS] + [
    LINEAR,
    LINEAR | {"antialias": 1},
    LINEAR | {"antialias": 1, "exclude_outside": 1},
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": 0.0},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "antialias": 1, "exclude_outside": 1},
]
QUANTIZERS = [("DequantizeLinear", ["s", "z"]), "Resize", ("QuantizeLinear", ["s2", "z2"])]


def test_onnx_s_own_cases():
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases("Resize")
    assert len(cases) >= 39
    for case in cases:
        (((x, *others), (expected,)),) = case.data_sets
        names = [each.name for each in case.model.graph.input]
        session = Session(case.model)
        assert session.taken == ["Resize"], case.name
        (y,) = session.session.run(None, dict(zip(names, [x, *others], strict=True)))
        np.testing.assert_allclose(y, expected, 1e-5, 1e-5, err_msg=case.name)


@pytest.mark.parametrize("coords", COORDS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_any_axes_at_run_time(dtype, coords):
    """Adjacent axes run on Quern's kernels, and all others on the general path."""
    rng = np.random.default_rng(1)
    x = draw(dtype, 3, 6, 11, 9)
    subsets = [list(s) for count in (1, 2, 3, 4) for s in itertools.combinations(range(4), count)]
    for settings in FILTERS:
        settings = settings | {"coordinate_transformation_mode": coords, "extrapolation_value": 1.0}
        model = lone_resize(dtype, [None] * 4, roi=None, scales=None, **settings)
        session = Session(model)
        assert session.taken == ["Resize"]
        for axes in subsets:
            scales, roi = np.ones(4), np.array([[0.0] * 4, [1.0] * 4])
            scales[axes] = rng.uniform(0.5, 1.9, len(axes))
            if coords == "tf_crop_and_resize":
                roi[:, axes] = rng.uniform([[-0.1], [0.6]], [[0.4], [1.1]], (2, len(axes)))
            lists = {"scales": scales, "roi": roi.ravel()}
            ours, theirs = session(x, **lists), reference(model, x, **lists)
            if coords == "half_pixel_symmetric":
                # A middle output lies exactly on a pixel or a tie. There the reference's rounding
                # errors can take it a whole pixel away, even when it blends.
                for axis in axes:
                    keep = np.arange(ours.shape[axis]) * 2 + 1 != ours.shape[axis]
                    ours, theirs = ours.compress(keep, axis), theirs.compress(keep, axis)
            assert_close(ours, theirs)


@pytest.mark.parametrize(
    ("shape", "sizes"),
    [
        ((50,), (77,)),
        ((20, 30), (31, 17)),
        ((2, 3, 40), (2, 3, 61)),
        ((2, 40, 3), (2, 61, 3)),
        ((2, 40, 70), (2, 61, 70)),
        ((2, 9, 7, 1), (2, 13, 4, 1)),
        ((2, 3, 4, 9, 7), (2, 3, 4, 13, 4)),
        ((2, 3, 9, 7, 2, 2), (2, 3, 13, 4, 2, 2)),
        ((2, 3, 9, 7), (2, 3, 9, 7)),
    ],
)
def test_ranks(shape, sizes):
    x, model = draw("float32", *shape), lone_resize("float32", shape, sizes=sizes, **LINEAR)
    session = Session(model)
    assert session.taken == ["Resize"]
    assert_close(session(x), reference(model, x))


@pytest.mark.parametrize("policy", ["stretch", "not_larger", "not_smaller"])
@pytest.mark.parametrize("axes", [[2, 3], [-1, -2], [1, 2], [2]])
def test_axes_and_aspect_ratio(axes, policy):
    x = draw("float32", 2, 7, 11, 13)
    settings = {"axes": axes, "sizes": [16, 8][: len(axes)], "keep_aspect_ratio_policy": policy}
    model = lone_resize("float32", x.shape, **settings, **LINEAR)
    session = Session(model)
    assert session.taken == ["Resize"]
    assert_close(session(x), reference(model, x))


@pytest.mark.parametrize("opset", [11, 13, 18, 19, 21])
def test_opsets(opset):
    """Opset 11 cannot leave inputs out, so exporters give empty ones."""
    x = draw("float32", 1, 3, 8, 9)
    model = lone_resize("float32", x.shape, opset, roi=[], scales=[], sizes=[1, 3, 13, 5], **LINEAR)
    session = Session(model)
    assert session.taken == ["Resize"]
    assert_close(session(x), Session(model, quern=False)(x))


def test_output_shapes_are_the_cpu_provider_s():
    """The reference makes 6 of 10 * 0.7, and the next node would not fit."""
    by_scales = lone_resize("float32", [None] * 2, scales=None)
    by_policy = lone_resize(
        "float32", [None] * 2, sizes=None, keep_aspect_ratio_policy="not_larger"
    )
    for model, name, values in [
        (by_scales, "scales", [[1, k / 10] for k in range(1, 30)]),
        (by_policy, "sizes", [[k, 1000] for k in range(1, 30)]),
    ]:
        ours, theirs = Session(model), Session(model, quern=False)
        assert ours.taken == ["Resize"]
        for width, value in itertools.product(range(1, 41), values):
            x = np.zeros((12, width), np.float32)
            assert ours(x, **{name: value}).shape == theirs(x, **{name: value}).shape


@pytest.mark.parametrize("rounding", ["floor", "ceil"])
@pytest.mark.parametrize(("top", "bottom"), [(1, 3), (1, 5), (1, 10), (3, 5), (7, 10), (11, 10)])
def test_nearest_takes_a_scale_as_the_fraction_that_was_meant(top, bottom, rounding):
    settings = FLOOR | {"nearest_mode": rounding}
    session = Session(lone_resize("float32", [None], scales=[top / bottom], **settings))
    for size in (300, 301):
        y = session(np.arange(size, dtype=np.float32))
        exact = getattr(np, rounding)(np.arange(len(y)) * bottom / top)
        assert_array_equal(y, np.minimum(exact, size - 1))


@pytest.mark.parametrize(
    ("shape", "lists"),
    [
        ((0, 3, 4, 4), {"scales": [1, 1, 2, 2]}),
        ((1, 0, 4, 4), {"sizes": [1, 0, 7, 7]}),
        ((1, 3, 0, 4), {"sizes": [1, 3, 0, 7]}),
        ((1, 3, 4, 4), {"scales": [1, 1, 0.1, 2]}),
    ],
)
def test_empty_tensors(shape, lists):
    model = lone_resize("float32", [None] * 4, **dict.fromkeys(lists), **LINEAR)
    x, session = np.ones(shape, np.float32), Session(model)
    assert session.taken == ["Resize"]
    assert session(x, **lists).shape == Session(model, quern=False)(x, **lists).shape


@pytest.mark.parametrize("roi", [[0, 0, 0, 0], [1, 0.9, 0, 0.2], [2, 2, 3, 3], [0, 0, 1e9, 1]])
def test_odd_regions(roi):
    model = lone_resize("float32", [5, 6], roi=None, sizes=[4, 7], **CROP, **LINEAR)
    x = draw("float32", 5, 6)
    assert_close(Session(model)(x, roi=roi), Session(model, quern=False)(x, roi=roi))


def test_a_region_that_is_no_number_is_outside():
    model = lone_resize("float32", [5], roi=None, sizes=[4], extrapolation_value=7.0, **CROP)
    assert_array_equal(Session(model)(draw("float32", 5), roi=[np.nan, np.inf]), [7] * 4)


def test_a_side_beyond_quern_s_limit():
    x = draw("uint8", 2**24 + 16)
    y = Session(lone_resize("uint8", [None], scales=[1 / 1024], **FLOOR))(x)
    assert_array_equal(y, x[:-16:1024])


def test_the_general_path_keeps_every_float16():
    x = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(1, -1, 1)
    y = Session(lone_resize("float16", [None] * 3, sizes=None))(x, sizes=[2, 2**16, 2])
    assert_array_equal(y, np.tile(x, (2, 1, 2)))


@pytest.mark.parametrize("settings", [FLOOR, LINEAR, {"mode": "cubic"}, LINEAR | {"antialias": 1}])
@pytest.mark.parametrize("sizes", [(1, 5, 29, 8), (1, 5, 12, 13), (2, 5, 29, 8)])
@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_fused_quantizers(dtype, sizes, settings):
    x = draw(dtype, 1, 5, 12, 13)
    for scale, zero in [(0.05, 3), (0.07, 40)]:
        constants = {"s": np.float32(0.05), "z": np.array(3, dtype)}
        constants |= {"s2": np.float32(scale), "z2": np.array(zero, dtype)}
        model = chain(QUANTIZERS, x, constants, sizes=None, **settings)
        model.graph.input.append(declare("sizes", "int64", [4]))
        session = Session(model)
        assert session.taken == ["DequantizeLinear", "QuantizeLinear", "Resize"]
        assert_close(session(x, sizes=sizes), reference(model, x, sizes=sizes))


@pytest.mark.parametrize(("value", "nodes"), [(0.0, 3), (1.5, 3), (0.3, 1), (-9.0, 1)])
def test_extrapolating_between_quantizers(value, nodes):
    """Only a value that the source can store is fused."""
    x = draw("uint8", 12, 13)
    constants = {"s": np.float32(0.5), "z": np.uint8(3), "s2": np.float32(0.7), "z2": np.uint8(20)}
    lists = {"roi": [-0.3, 0.1, 0.8, 1.3], "sizes": [20, 21], "extrapolation_value": value}
    model = chain(QUANTIZERS, x, constants, **lists, **CROP, **LINEAR)
    session = Session(model)
    assert len(session.taken) == nodes
    assert_close(session(x), reference(model, x))


@pytest.mark.parametrize(
    ("back", "lists", "nodes"),
    [
        ([0, 2, 3, 1], {"sizes": [2, 3, 13, 4]}, 3),
        ([0, 2, 3, 1], {"scales": [1.3, 2.1], "axes": [-1, 2]}, 3),
        ([0, 2, 3, 1], {"sizes": [2, 3, 9, 4], "roi": [0, 0, 0.1, 0.3, 1, 1, 0.9, 0.6], **CROP}, 3),
        ([0, 3, 2, 1], {"sizes": [2, 3, 13, 4]}, 1),
    ],
)
def test_fused_transposes(back, lists, nodes):
    x = draw("float32", 2, 6, 7, 3)
    steps = [("Transpose", [], {"perm": [0, 3, 1, 2]}), "Resize", ("Transpose", [], {"perm": back})]
    model = chain(steps, x, **lists, **LINEAR)
    session = Session(model)
    assert len(session.taken) == nodes
    assert_close(session(x), reference(model, x))


def test_a_transpose_between_two_resizes():
    x, flip = draw("float32", 6, 7), ("Transpose", [], {"perm": [1, 0]})
    model = chain([flip, "Resize", flip, "Resize", flip], x, scales=[1.3, 2.1], **LINEAR)
    session = Session(model)
    assert session.taken.count("Resize") == 2
    assert_close(session(x), reference(model, x))


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"scales": [1, 0]}, r"scales\[1\] is 0"),
        ({"scales": [np.nan, 1]}, r"scales\[0\] is nan"),
        ({"scales": [1, 1e30]}, "an axis of 5 would grow"),
        ({"scales": [1, 2, 2]}, "scales has 3 elements and sizes 0"),
        ({"scales": []}, "scales has 0 elements and sizes 0"),
        ({"sizes": [4, -1]}, r"sizes\[1\] is -1"),
        ({"sizes": [2**40, 2**40]}, "(?i)overflow"),
        ({"sizes": [3, 3], "roi": [0, 0, 1]}, "roi has 3 elements; it must have 4"),
    ],
)
def test_bad_inputs_are_named(lists, message):
    session = Session(lone_resize("float32", [4, 5], **dict.fromkeys(lists), **CROP))
    with pytest.raises(Exception, match=message):
        session(draw("float32", 4, 5), **lists)
