import pickle
import sys
from unittest import mock

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from PIL import Image

import quern

CALLS = [
    (quern.resize, {"size": (9, 14), "filter": "bicubic", "compat": "pillow"}),
    (quern.resize, {"size": 5, "quantization": (1, 3), "out_quantization": (2, 9)}),
    (quern.unfold, {"kernel": 2, "stride": 3}),
    (quern.preprocess, {"size": 16, "preset": "yolo", "boxes": [(1, 2, 25, 12)]}),
    (quern.preprocess, {"preset": "qwen2-vl", "dtype": torch.bfloat16}),
    (quern.preprocess, {"size": 8, "dtype": "int8", "quantization": (2, -128), "layout": "nhwc"}),
]
KINDS = {
    "numpy": lambda x: x,
    "gray": lambda x: x[..., 0],
    "torch": lambda x: torch.from_numpy(x).permute(2, 0, 1).contiguous(),
    "pil": Image.fromarray,
}


def assert_same(ours, expected):
    assert type(ours) is type(expected)
    assert_array_equal(quern.as_array(ours), quern.as_array(expected), strict=True)


@pytest.mark.parametrize(("function", "options"), CALLS)
@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_repeated_shape_runs_the_librarys_plan(noise, function, options, kind):
    plan = pickle.loads(pickle.dumps(quern.Plan(function, **options)))
    for turn in range(4):
        x = kind(noise(20, 30, 3))
        expected, out = function(x, **options), function(kind(noise(20, 30, 3)), **options)
        with mock.patch.object(plan, "_call", wraps=plan._call) as unplanned:
            assert_same(plan(x), expected)
            assert plan(x, out=out) is out
        assert_same(out, expected)
        assert unplanned.called == (turn < 2)


@pytest.mark.parametrize(("function", "options"), CALLS)
def test_other_strides_and_shapes_give_the_functions_result(noise, function, options):
    plan = quern.Plan(function, **options)
    x = noise(20, 60, 4)
    dense = x[:, :30, :3].copy()
    for view in [dense] * 3 + [dense[::-1], x[:, ::2, :3], x[:, 30:, 1:], x[..., :3]] * 3:
        assert_same(plan(view), function(view, **options))


def test_batches_are_passed_on(noise):
    x = noise(2, 9, 9, 3)
    plan = quern.Plan(quern.preprocess, 4)
    for given in [x, list(x), x[:1]] * 3:
        assert_same(plan(given), quern.preprocess(given, 4))


@pytest.fixture
def new_default_context():
    """One for which nothing has been planned."""
    quern.set_num_threads(1)
    yield
    quern.set_default_context(None)


@pytest.mark.usefixtures("new_default_context")
@pytest.mark.parametrize("options", [each for f, each in CALLS if f is quern.preprocess])
@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_preprocess_plans_a_small_call_that_repeats(noise, options, kind):
    for turn in range(4):
        x = kind(noise(20, 30, 3))
        expected = quern.preprocess([x], **options)
        with mock.patch("quern._core.run_plan", wraps=quern._core.run_plan) as planned:
            assert_same(quern.preprocess(x, **options), expected)
        assert planned.called == (turn >= 2)


@pytest.mark.parametrize("container", [list, np.array, torch.tensor])
def test_preprocess_sees_an_option_that_was_changed_in_place(noise, container):
    x, mean = noise(8, 8, 3), container([1.0, 2.0, 3.0])
    for _ in range(3):
        quern.preprocess(x, 4, mean=mean)
    mean[1] = 50.0
    assert_same(quern.preprocess(x, 4, mean=mean), quern.preprocess([x], 4, mean=[1, 50, 3]))


def test_preprocess_still_refuses_what_equals_a_planned_option(noise):
    x = noise(8, 8, 3)
    for _ in range(3):
        quern.preprocess(x, (4, 4))
    with pytest.raises(TypeError, match="whole number"):
        quern.preprocess(x, (4.0, 4))


@pytest.mark.usefixtures("new_default_context")
@pytest.mark.parametrize("as_default", [False, True])
def test_preprocess_does_not_keep_a_context_alive(noise, as_default):
    x, context = noise(8, 8, 3), quern.Context(2)
    references = sys.getrefcount(context._handle)
    quern.set_default_context(context if as_default else None)
    for _ in range(3):
        quern.preprocess(x, 4, context=None if as_default else context)
    quern.set_default_context(None)
    quern.preprocess(x, 4)
    afterwards = sys.getrefcount(context._handle)
    assert afterwards == references
