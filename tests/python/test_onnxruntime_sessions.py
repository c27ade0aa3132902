"""Which nodes the provider takes, and how it behaves in a session."""

import os
import platform
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_array_equal
from onnx import helper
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
    model_of,
    resize_node,
)

import quern.onnxruntime

CHECKOUT = Path(__file__).parents[2]
ON_X86 = platform.machine() == "x86_64"
CONV = ("Conv", ["w"])
QUANTIZE, DEQUANTIZE = ("QuantizeLinear", ["s", "z"]), ("DequantizeLinear", ["s", "z"])
TRANSPOSE = ("Transpose", [], {"perm": [0, 3, 2, 1]})
FUSED = ["DequantizeLinear", "QuantizeLinear", "Resize"]
TWICE = {"scales": [1, 1, 2, 2]}


def check(model, x, taken, **others):
    session = Session(model)
    assert session.taken == taken
    assert_close(session(x, **others), Session(model, quern=False)(x, **others))


def run_python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", f"from onnx_models import *\n{code}"],
        cwd=Path(__file__).parent,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.parametrize(
    ("dtype", "shape", "settings", "reason"),
    [
        ("int32", (4, 5), {"sizes": [7, 7]}, "its type"),
        ("float32", (4, 5, 6), {"sizes": [7, 5, 7]}, "adjacent axes"),
        ("float32", (1, 2, 4, 5, 6), {"scales": [1, 1, 2, 2, 2], **LINEAR}, "adjacent axes"),
        ("float32", (1,) * 8 + (4,), {"sizes": [1] * 8 + [7]}, "its rank"),
        (
            "float32",
            (4, 5),
            {"sizes": [7, 7], "coordinate_transformation_mode": "tf_half_pixel_for_nn"},
            "an attribute",
        ),
        (
            "uint8",
            (4, 5),
            {"sizes": [7, 7], "roi": [0, 0, 2, 2], "extrapolation_value": 2.5, **CROP},
            "border_value is 2.5",
        ),
    ],
)
def test_what_it_cannot_do_is_declined_and_logged(dtype, shape, settings, reason, capfd):
    model = lone_resize(dtype, shape, **settings)
    check(model, draw(dtype, *shape), [])
    Session(model, log_level=1)
    assert re.search(f"Quern declines Resize.*{reason}", capfd.readouterr().err)


def test_opset_10_is_declined():
    node = helper.make_node("Resize", ["x", "scales"], ["y"])
    ends = [declare("x", "float32", [9, 9])], [declare("y", "float32")]
    model = model_of([node], *ends, {"scales": np.float32([0.6, 1.7])}, opset=10)
    check(model, draw("float32", 9, 9), [])


def test_volumes_with_sizes_at_run_time_are_declined():
    model = lone_resize("float32", [None] * 5, sizes=None, **LINEAR)
    check(model, draw("float32", 1, 2, 3, 4, 5), [], sizes=[1, 2, 6, 7, 8])


def test_unknown_rank():
    x = draw("float32", 1, 2, 3, 4)
    check(lone_resize("float32", None, **TWICE), x, ["Resize"])
    check(lone_resize("float32", None, scales=None), x, [], **TWICE)


@pytest.mark.parametrize(
    ("steps", "settings", "blocked"),
    [
        ([CONV, "Resize", CONV], LINEAR | TWICE, True),
        ([CONV, "Resize", CONV], FLOOR | {"sizes": [1, 16, 12, 18]}, True),
        ([CONV, ("Relu", []), "Resize", ("Sigmoid", []), CONV], FLOOR | TWICE, True),
        ([CONV, "Resize", CONV], LINEAR | {"scales": [1, 1, 1.5, 2]}, False),
        ([CONV, "Resize", CONV], {"mode": "cubic"} | TWICE, False),
        ([CONV, "Resize"], LINEAR | TWICE, False),
        (["Resize", CONV], LINEAR | TWICE, False),
    ],
)
def test_the_blocked_layout_is_left_alone(steps, settings, blocked):
    x = draw("float32", 1, 16, 6, 6)
    model = chain(steps, x, {"w": draw("float32", 16, 16, 1, 1)}, **settings)
    check(model, x, [] if blocked and ON_X86 else ["Resize"])


@pytest.mark.parametrize(("settings", "taken"), [(FLOOR, []), (LINEAR, ["Resize"])])
def test_float16_before_another_node(settings, taken):
    x = draw("float16", 1, 2, 6, 6)
    check(chain(["Resize", ("Relu", [])], x, **settings, **TWICE), x, taken)


@pytest.mark.parametrize(
    ("dtype", "settings", "on_x86"),
    [
        ("uint8", LINEAR, FUSED),
        ("uint8", FLOOR, FUSED),
        ("int8", LINEAR, ["Resize"]),
        ("int8", FLOOR, []),
    ],
)
def test_pairs_of_int8_quantizers_stay_together(dtype, settings, on_x86):
    x = draw("float32", 1, 2, 6, 6)
    steps = [QUANTIZE, DEQUANTIZE, "Resize", QUANTIZE, DEQUANTIZE]
    model = chain(steps, x, {"s": np.float32(0.01), "z": np.array(3, dtype)}, **settings, **TWICE)
    session = Session(model)
    assert session.taken == (on_x86 if ON_X86 else FUSED)
    assert np.abs(session(x) - Session(model, quern=False)(x)).max() < 0.011


def test_quantizers_that_cannot_be_fused():
    x, steps = draw("uint8", 1, 2, 6, 6), [DEQUANTIZE, "Resize", QUANTIZE]
    per_channel = {"s": np.float32([0.1, 0.2]), "z": np.uint8([3, 4])}
    check(chain(steps, x, per_channel, **LINEAR, **TWICE), x, ["Resize"])
    model = chain(steps, x, {"s": np.float32(0.1), "z": np.uint8(3)}, **LINEAR, **TWICE)
    model.graph.output.insert(0, declare("t1", "float32"))
    check(model, x, ["Resize"])


@pytest.mark.parametrize(
    ("steps", "taken"),
    [
        (["Resize"], []),
        ([DEQUANTIZE, "Resize", QUANTIZE], ["Resize"]),
        ([TRANSPOSE, "Resize", TRANSPOSE], ["Resize"]),
    ],
)
def test_an_unused_output_is_never_fused(steps, taken):
    x = draw("uint8", 1, 2, 6, 6)
    model = chain(steps, x, {"s": np.float32(0.1), "z": np.uint8(3)}, **LINEAR, **TWICE)
    model.graph.node.append(helper.make_node("Identity", ["x"], ["kept"]))
    model.graph.output[0].name = "kept"
    check(model, x, taken)


def test_a_constant_that_a_run_replaces():
    model = lone_resize("float32", [1, 2, 6, 6], **TWICE)
    model.graph.input.append(declare("scales", "float32", [4]))
    check(model, draw("float32", 1, 2, 6, 6), ["Resize"])
    check(model, draw("float32", 1, 2, 6, 6), ["Resize"], scales=[2, 1, 1, 4])


def test_subgraphs():
    """Both branches have the same names, and read the outer graph's input and constants."""

    def branch(**settings):
        nodes = [
            helper.make_node("DequantizeLinear", ["x", "s", "z"], ["a"]),
            resize_node("a", "b", scales=None, **settings)[0],
            helper.make_node("QuantizeLinear", ["b", "s", "z"], ["c"]),
        ]
        return helper.make_graph(nodes, "branch", [], [declare("c", "uint8")])

    x = draw("uint8", 1, 2, 6, 6)
    node = helper.make_node(
        "If", ["smooth"], ["y"], then_branch=branch(**LINEAR), else_branch=branch(**FLOOR)
    )
    inputs = [declare("x", "uint8", x.shape), declare("smooth", "bool", [])]
    constants = {"s": np.float32(0.1), "z": np.uint8(3), "scales": np.float32([1, 1, 1.5, 2])}
    model = model_of([node], inputs, [declare("y", "uint8")], constants)
    for smooth in (True, False):
        check(model, x, sorted(FUSED * 2), smooth=smooth)


@pytest.mark.parametrize("scales", [[1, 1, 0.4, 1.7], [1, 1.5, 1, 0.3]])
def test_concurrent_runs_of_more_shapes_than_are_cached(scales):
    model = lone_resize("float32", [None] * 4, scales=None, antialias=1, **LINEAR)
    inputs = [draw("float32", 1 + i % 3, 3, 90 + i, 120) for i in range(20)]
    alone, shared = Session(model), Session(model, threads=3)
    expected = [alone(x, scales=scales) for x in inputs]
    order = np.random.default_rng(0).integers(len(inputs), size=150)
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda i: shared(inputs[i], scales=scales), order)
        for i, y in zip(order, results, strict=True):
            assert_array_equal(y, expected[i])


def test_the_last_eight_plans_are_kept():
    """QUERN_VERBOSE logs each plan that is made."""
    result = run_python(
        """
import sys
session = Session(lone_resize("float32", [None] * 4, scales=[1, 1, 2, 2]))
for widths in (range(1, 9), range(1, 9), [1, 9, 1], [2]):
    print("next", file=sys.stderr, flush=True)
    for batch, width in enumerate(widths):
        session(draw("float32", 1 + batch, 2, 3, width))
""",
        QUERN_VERBOSE="1",
    )
    assert result.returncode == 0, result.stderr
    assert [part.count("quern:") for part in result.stderr.split("next")[1:]] == [8, 0, 1, 1]


def test_no_thread_is_started():
    result = run_python(
        """
import os
x, model = draw("float32", 1, 3, 500, 500), lone_resize("float32", [None] * 4, scales=[1, 1, 2, 2])
Session(model, quern=False)(x)
before = len(os.listdir("/proc/self/task"))
session = Session(model, threads=3)
session(x)
print(session.taken, len(os.listdir("/proc/self/task")) - before)
""",
        QUERN_NUM_THREADS="4",
    )
    assert result.stdout == "['Resize'] 2\n", result.stderr


def test_a_bad_setting_names_itself():
    result = run_python("Session(lone_resize('float32', [4], sizes=[8]))", QUERN_ISA="mmx")
    assert "Quern: QUERN_ISA" in result.stderr


def test_a_build_without_the_provider_says_how_to_get_it():
    result = run_python(
        """
import quern
quern._core.__file__ = np._core._multiarray_umath.__file__
add_provider(onnxruntime.SessionOptions())
"""
    )
    assert re.search("RuntimeError: .* no provider .*dev wheel", result.stderr)


def test_an_old_onnxruntime_is_refused(monkeypatch):
    monkeypatch.setattr(onnxruntime, "__version__", "1.23.2")
    with pytest.raises(RuntimeError, match=r"1\.24 or later"):
        quern.onnxruntime.add_provider(onnxruntime.SessionOptions())


def test_the_manual_s_example(monkeypatch, capsys):
    monkeypatch.chdir(CHECKOUT)
    page = Path("docs/onnxruntime.md").read_text()
    code, printed = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", page, re.DOTALL).groups()
    exec(code, {})
    assert capsys.readouterr().out == printed
