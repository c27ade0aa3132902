"""The frameworks and inference runtimes, as peers of a resize. Each gives None where it has no such
operation."""

import ctypes as C
import functools
import sys

import flatbuffers
import numpy as np
import onnxruntime
import openvino as ov
import openvino.opset13 as ov_ops
import torch
from ai_edge_litert import schema_py_generated as tflite
from ai_edge_litert.interpreter import Interpreter
from onnx import helper, numpy_helper

from .buffers import Array, Contender, RaceError, as_torch, resized
from .cases import Resize


def pytorch_pool(case: Resize, src: Array) -> Contender | None:
    if (case.dtype, case.layout) != ("f32", "nchw"):
        return None
    run = functools.partial(torch.ops.aten.adaptive_avg_pool2d, torch.from_numpy(src), case.out)
    return Contender(run, run().numpy())


def pytorch(case: Resize, src: Array, threads: int) -> Contender | None:
    if case.dtype == "i8" or (case.filter != "nearest" and case.coords == "asymmetric"):
        return None
    if case.filter == "box":
        return pytorch_pool(case, src)
    dst = resized(case)
    x, y = as_torch(src, case.layout), as_torch(dst, case.layout)
    if case.filter == "nearest":
        return Contender(lambda: torch._C._nn.upsample_nearest2d(x, case.out, out=y), dst)
    name = f"upsample_{case.filter.rstrip('3')}2d"
    resize = getattr(torch._C._nn, f"_{name}_aa" if case.widens else name)
    corners = case.coords == "align_corners"
    return Contender(lambda: resize(x, case.out, corners, out=y), dst)


def pytorch_quantized(case: Resize, src: Array, threads: int) -> Contender | None:
    if case.dtype == "f32" or not case.plain_bilinear or case.coords == "asymmetric":
        return None
    x = torch._make_per_tensor_quantized_tensor(as_torch(src, case.layout), 1.0, 0)

    def run() -> torch.Tensor:
        return torch._C._nn.upsample_bilinear2d(x, case.out, case.coords == "align_corners")

    result = run().int_repr()  # this kernel takes no output buffer
    return Contender(run, (result.permute(0, 2, 3, 1) if case.layout == "nhwc" else result).numpy())


def onnx_runtime(case: Resize, src: Array, threads: int) -> Contender | None:
    plain_cubic = case.filter == "bicubic" and not case.widens
    float_planes = (case.dtype, case.layout) == ("f32", "nchw")
    if case.filter in ("lanczos3", "box") or (plain_cubic and not float_planes):
        return None
    dst = resized(case)
    kind = helper.np_dtype_to_tensor_dtype(src.dtype)
    node = helper.make_node(
        "Resize",
        ["x", "", "", "sizes"],
        ["y"],
        nearest_mode="floor",
        mode=case.filter.removeprefix("bi"),
        coordinate_transformation_mode=case.coords,
        antialias=case.widens,
        exclude_outside=case.widens,
        cubic_coeff_a=case.cubic_a,
    )
    graph = helper.make_graph(
        [node],
        "resize",
        [helper.make_tensor_value_info("x", kind, src.shape)],
        [helper.make_tensor_value_info("y", kind, dst.shape)],
        [numpy_helper.from_array(np.array(dst.shape, np.int64), "sizes")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    io = session.io_binding()
    io.bind_input("x", "cpu", 0, src.dtype, src.shape, src.ctypes.data)
    io.bind_output("y", "cpu", 0, dst.dtype, dst.shape, dst.ctypes.data)
    return Contender(lambda: session.run_with_iobinding(io), dst)


def xnnpack(case: Resize, src: Array, threads: int) -> Contender | None:
    """The interface is that of Debian 12's libxnnpack0."""
    name = f"resize_bilinear2d_{case.layout}_{case.dtype.replace('i', 's')}"
    xnn = C.CDLL("libXNNPACK.so.0")
    if not case.plain_bilinear or not hasattr(xnn, f"xnn_create_{name}"):
        return None
    xnn.pthreadpool_create.restype = C.c_void_p
    pool = C.c_void_p(xnn.pthreadpool_create(C.c_size_t(threads)) if threads > 1 else None)
    dst, op = resized(case), C.c_void_p()
    n, c, h, w, *out = map(C.c_size_t, case.src + case.out)
    flags = {"half_pixel": 0, "asymmetric": 4, "align_corners": 8}[case.coords]
    xnn.xnn_initialize(None)
    if xnn[f"xnn_create_{name}"](c, c, c, flags, C.byref(op)):
        return None
    if xnn[f"xnn_setup_{name}"](op, n, h, w, *out, src.ctypes, dst.ctypes, pool):
        return None
    return Contender(lambda: xnn.xnn_run_operator(op, pool), dst)


@functools.cache
def dnnl() -> C.CDLL:
    return C.CDLL(f"{sys.prefix}/lib/libdnnl.so.3")


def dnnl_make(name: str, *args: object) -> C.c_void_p:
    handle = C.c_void_p()
    if status := dnnl()[f"dnnl_{name}"](C.byref(handle), *args):
        raise RaceError(f"dnnl_{name} gave status {status}")
    return handle


def onednn(case: Resize, src: Array, threads: int) -> Contender | None:
    if not case.samples_centres or case.widens or case.filter == "bicubic":
        return None
    # The constants of dnnl_types.h.
    cpu, in_order, inference, arg_src, arg_dst = 1, 1, 96, 1, 17
    algorithm = {"nearest": 0x2FFF0, "bilinear": 0x2FFF1}[case.filter]
    dtype = {"f32": 3, "i8": 5, "u8": 6}[case.dtype]

    def describe(array: Array) -> C.c_void_p:
        view, dims = as_torch(array, case.layout), C.c_int64 * 12
        shape, strides = dims(*view.shape), dims(*view.stride())
        return dnnl_make("memory_desc_create_with_strides", 4, shape, dtype, strides)

    dst = resized(case)
    engine = dnnl_make("engine_create", cpu, C.c_size_t(0))
    stream = dnnl_make("stream_create", engine, in_order)
    request = engine, inference, algorithm, None, describe(src), describe(dst), None
    description = dnnl_make("resampling_forward_primitive_desc_create", *request)
    primitive = dnnl_make("primitive_create", description)
    x, y = (dnnl_make("memory_create", describe(a), engine, a.ctypes) for a in (src, dst))
    args, execute = (C.c_void_p * 4)(arg_src, x, arg_dst, y), dnnl().dnnl_primitive_execute
    return Contender(lambda: execute(primitive, stream, 2, args), dst)


def openvino(case: Resize, src: Array, threads: int) -> Contender | None:
    """Its antialiasing is 20 times as slow as the others', and is left out."""
    if case.widens:
        return None
    dst, x = resized(case), ov_ops.parameter(src.shape, src.dtype)
    y = ov_ops.interpolate(
        x if case.layout == "nchw" else ov_ops.transpose(x, np.array([0, 3, 1, 2])),
        np.array(case.out),
        {"bilinear": "linear_onnx", "nearest": "nearest", "bicubic": "cubic"}[case.filter],
        "sizes",
        nearest_mode="floor",
        coordinate_transformation_mode=case.coords,
        cube_coeff=case.cubic_a,
        axes=np.array([2, 3]),
    )
    y = y if case.layout == "nchw" else ov_ops.transpose(y, np.array([0, 2, 3, 1]))
    options = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,
    }
    request = ov.Core().compile_model(ov.Model([y], [x]), "CPU", options).create_infer_request()
    request.set_input_tensor(ov.Tensor(src, shared_memory=True))
    request.set_output_tensor(ov.Tensor(dst, shared_memory=True))
    return Contender(lambda: request.infer(share_outputs=True), dst)


def litert_model(case: Resize, src: Array, dst: Array) -> bytes:
    """Tensor 0 is the source, 1 the output's size, and 2 the output."""
    kind = getattr(tflite.TensorType, src.dtype.name.upper())
    levels = tflite.QuantizationParametersT(scale=[1], zeroPoint=[0])
    x, y = (
        tflite.TensorT(list(a.shape), kind, quantization=None if case.dtype == "f32" else levels)
        for a in (src, dst)
    )
    size = tflite.TensorT([2], tflite.TensorType.INT32, 1)
    options = tflite.ResizeBilinearOptionsT(
        case.coords == "align_corners", case.coords == "half_pixel"
    )
    resize = tflite.OperatorT(0, [0, 1], [2], tflite.BuiltinOptions.ResizeBilinearOptions, options)
    code = tflite.BuiltinOperator.RESIZE_BILINEAR
    model = tflite.ModelT(
        3,
        [tflite.OperatorCodeT(code, None, 3, code)],
        [tflite.SubGraphT([x, size, y], [0], [2], [resize])],
        buffers=[tflite.BufferT(), tflite.BufferT(np.array(case.out, np.int32).view(np.uint8))],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def litert(case: Resize, src: Array, threads: int) -> Contender | None:
    """It hands this operator to a recent XNNPACK, and keeps its own buffers."""
    if not case.plain_bilinear or case.layout != "nhwc":
        return None
    runtime = Interpreter(model_content=litert_model(case, src, resized(case)), num_threads=threads)
    runtime.allocate_tensors()
    runtime.set_tensor(0, src)
    runtime.invoke()
    return Contender(runtime.invoke, runtime.get_tensor(2))
