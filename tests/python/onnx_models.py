"""Small ONNX models, and sessions that tell which nodes Quern took."""

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from quern.onnxruntime import add_provider

LINEAR = {"mode": "linear"}
CROP = {"coordinate_transformation_mode": "tf_crop_and_resize"}
FLOOR = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
INPUT_TYPES = {"roi": np.float32, "scales": np.float32, "sizes": np.int64}


def declare(name, dtype, shape=None):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def model_of(nodes, inputs, outputs, constants=None, opset=19):
    initializers = [numpy_helper.from_array(np.asarray(v), k) for k, v in (constants or {}).items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)


def resize_node(x="x", y="y", **settings):
    """The node and its constants. `settings` has attributes, and roi, scales or sizes, which are
    left to the caller where they are None."""
    names = [name if name in settings else "" for name in INPUT_TYPES]
    lists = {name: settings.pop(name, None) for name in INPUT_TYPES}
    constants = {k: np.array(v, INPUT_TYPES[k]) for k, v in lists.items() if v is not None}
    return helper.make_node("Resize", [x, *names], [y], **settings), constants


def lone_resize(dtype, shape, opset=19, **settings):
    node, constants = resize_node(**settings)
    inputs = [declare("x", dtype, shape)]
    for name in INPUT_TYPES:
        if name in settings and name not in constants:
            inputs.append(
                declare(name, INPUT_TYPES[name], [len(shape)] if name == "sizes" else None)
            )
    return model_of([node], inputs, [declare("y", dtype)], constants, opset)


def chain(steps, x, constants=None, out=None, **settings):
    """A line of nodes: "Resize", or (operator, its other inputs[, its attributes])."""
    names = ["x", *(f"t{i}" for i in range(len(steps) - 1)), "y"]
    nodes, constants = [], dict(constants or {})
    for step, before, after in zip(steps, names, names[1:], strict=False):
        if step == "Resize":
            node, lists = resize_node(before, after, **settings)
            constants |= lists
        else:
            node = helper.make_node(step[0], [before, *step[1]], [after], **dict(*step[2:]))
        nodes.append(node)
    return model_of(
        nodes, [declare("x", x.dtype, x.shape)], [declare("y", out or x.dtype)], constants
    )


class Session:
    def __init__(self, model, quern=True, threads=1, log_level=4):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, log_level
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        if quern:
            add_provider(options)
        self.session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, enable_fallback=False
        )

    def __call__(self, x, **others):
        others = {k: np.array(v, INPUT_TYPES.get(k)) for k, v in others.items()}
        return self.session.run(None, {"x": x, **others})[0]

    @property
    def taken(self):
        """The operators of the nodes that Quern runs, sorted."""
        return sorted(
            node.op_type
            for part in self.session.get_provider_graph_assignment_info()
            if part.ep_name == "QuernExecutionProvider"
            for node in part.get_nodes()
        )


def reference(model, x, **others):
    others = {k: np.array(v, INPUT_TYPES.get(k)) for k, v in others.items()}
    return ReferenceEvaluator(model).run(None, {"x": x, **others})[0]


def draw(dtype, *shape):
    rng = np.random.default_rng(shape)
    if np.dtype(dtype).kind == "f":
        return rng.uniform(-1, 1, shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def assert_close(ours, theirs):
    """To rounding. Few integers may be a level off, so that truncating would not pass."""
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    errors = np.abs(ours.astype(float) - theirs.astype(float))
    assert errors.max(initial=0) <= {"float32": 3e-5, "float16": 2e-3}.get(ours.dtype.name, 1)
    if ours.dtype.kind != "f" and ours.size > 200:
        assert errors.mean() < 0.3
