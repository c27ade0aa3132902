"""The peers of a resize. Each gives None where it has no such operation."""

import ctypes as C
import functools
import sys
from collections.abc import Callable

import cv2
import numpy as np
import onnxruntime
import torch
from onnx import helper, numpy_helper

from .buffers import Array, Contender, as_torch, resized
from .cases import Resize
from .quern import RaceError


def pytorch(case: Resize, src: Array, threads: int) -> Contender | None:
    if case.dtype == "i8" or (case.filter == "bilinear" and case.coords == "asymmetric"):
        return None
    dst = resized(case)
    x, y = as_torch(src, case.layout), as_torch(dst, case.layout)
    if case.filter == "nearest":
        return Contender(lambda: torch._C._nn.upsample_nearest2d(x, case.out, out=y), dst)
    corners = case.coords == "align_corners"
    return Contender(lambda: torch._C._nn.upsample_bilinear2d(x, case.out, corners, out=y), dst)


def pytorch_quantized(case: Resize, src: Array, threads: int) -> Contender | None:
    if case.dtype == "f32" or case.filter != "bilinear" or case.coords == "asymmetric":
        return None
    x = torch._make_per_tensor_quantized_tensor(as_torch(src, case.layout), 1.0, 0)

    def run() -> torch.Tensor:
        return torch._C._nn.upsample_bilinear2d(x, case.out, case.coords == "align_corners")

    result = run().int_repr()  # this kernel takes no output buffer
    return Contender(run, (result.permute(0, 2, 3, 1) if case.layout == "nhwc" else result).numpy())


def opencv(case: Resize, src: Array, threads: int) -> Contender | None:
    nearest = case.filter == "nearest"
    if case.coords != ("asymmetric" if nearest else "half_pixel") or case.dtype == "i8":
        return None
    dst = resized(case)
    pictures = (a if case.layout == "nhwc" else a.reshape(-1, *a.shape[2:]) for a in (src, dst))
    pairs = list(zip(*pictures, strict=True))
    mode = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR

    def run() -> None:
        for x, y in pairs:
            cv2.resize(x, case.out[::-1], y, interpolation=mode)

    return Contender(run, dst)


def onnx_runtime(case: Resize, src: Array, threads: int) -> Contender:
    dst = resized(case)
    kind = helper.np_dtype_to_tensor_dtype(src.dtype)
    node = helper.make_node(
        "Resize",
        ["x", "", "", "sizes"],
        ["y"],
        nearest_mode="floor",
        mode=case.filter.removeprefix("bi"),
        coordinate_transformation_mode=case.coords,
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
    if case.filter != "bilinear" or not hasattr(xnn, f"xnn_create_{name}"):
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
    whole_factor = case.out[0] % case.src[2] == 0 and case.out[1] % case.src[3] == 0
    if case.coords != "half_pixel" and not (case.filter == "nearest" and whole_factor):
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


PEERS: dict[str, Callable[[Resize, Array, int], Contender | None]] = {
    "PyTorch": pytorch,
    "PyTorch-quantized": pytorch_quantized,
    "OpenCV": opencv,
    "ONNX-Runtime": onnx_runtime,
    "XNNPACK": xnnpack,
    "oneDNN": onednn,
}
