"""Quern as a contender, through ctypes. $QUERN_LIB names the shared library."""

import ctypes as C
import functools
import os
from typing import Any

import numpy as np

from . import buffers
from .buffers import Array, Contender
from .cases import MEAN, PAD, STD, Preprocess, Resize, Unfold

# The enums of quern.h: a name's index is its value.
DTYPES = ["", "float32", "uint8", "int8"]
LAYOUTS = ["", "nchw", "nhwc"]
ISAS = ["auto", "scalar", "avx2", "avx512", "neon"]
FILTERS = ["bilinear", "nearest", "bicubic", "lanczos3", "box"]
COORDS = ["default", "half_pixel", "align_corners", "asymmetric"]
COMPATS = [
    *("none", "pytorch", "pytorch_quantized", "tensorflow", "tflite"),
    *("one", "acl", "pillow", "opencv"),
]
FITS = ["stretch", "letterbox", "center_crop", "center_crop_floor"]


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Tensor(C.Structure):
    _fields_ = (
        ("data", C.c_void_p),
        *fields(C.c_int, "dtype layout"),
        *fields(C.c_int64, "n c h w image_stride plane_stride row_stride pixel_stride"),
        ("scale", C.c_float),
        ("zero_point", C.c_int32),
        ("reserved", C.c_uint64 * 12),
    )


class Config(C.Structure):
    _fields_ = (
        *fields(C.c_int, "threads pinning isa"),
        ("grain_size", C.c_int64),
        ("cpus", C.c_char_p),
        ("reserved", C.c_uint64 * 8),
    )


class ResizeParams(C.Structure):
    _fields_ = (
        *fields(C.c_int, "filter coords compat border"),
        *fields(C.c_double, "border_value scale_h scale_w"),
        ("antialias", C.c_int32),
        ("reserved", C.c_uint64 * 8),
    )


class UnfoldParams(C.Structure):
    _fields_ = (
        *fields(C.c_int64, "kernel_h kernel_w stride_h stride_w dilation_h dilation_w"),
        *fields(C.c_int64, "pad_top pad_left pad_bottom pad_right"),
        ("reserved", C.c_uint64 * 8),
    )


class PreprocessParams(C.Structure):
    _fields_ = (
        ("resize", ResizeParams),
        *fields(C.c_int, "fit swap_red_blue"),
        ("short_side", C.c_int64),
        ("pixel_scale", C.c_double),
        *fields(C.c_float * 4, "mean std pad_value"),
        ("reserved", C.c_uint64 * 8),
    )


class RaceError(RuntimeError):
    """A case that cannot be timed: Quern refuses it, or the contenders disagree."""


@functools.cache
def library() -> C.CDLL:
    lib = C.CDLL(os.environ["QUERN_LIB"])
    lib.quern_last_error.restype = lib.quern_version.restype = C.c_char_p
    return lib


def call(name: str, *args: object) -> None:
    if library()[name](*args):
        raise RaceError(f"{name}: {library().quern_last_error().decode()}")


@functools.cache
def context(threads: int, isa: str = "auto") -> C.c_void_p:
    handle, config = C.c_void_p(), Config(threads=threads, isa=ISAS.index(isa))
    call("quern_context_create", C.byref(config), C.byref(handle))
    return handle


def version(threads: int) -> str:
    config = Config()
    call("quern_context_config", context(threads), C.byref(config))
    return f"{library().quern_version().decode()} ({ISAS[config.isa]})"


def tensor(array: Array, layout: str, quantized: bool = False) -> Tensor:
    return Tensor(
        array.ctypes.data,
        DTYPES.index(array.dtype.name),
        LAYOUTS.index(layout),
        **dict(zip(layout, array.shape, strict=True)),
        **({"scale": 0.0625, "zero_point": 3} if quantized else {}),
    )


def resize_params(case: Resize | Preprocess, coords: str) -> ResizeParams:
    return ResizeParams(
        FILTERS.index(case.filter), COORDS.index(coords), COMPATS.index(case.compat)
    )


def contender(dst: Array, name: str, *args: object) -> Contender:
    call(name, *args)
    function = library()[name]
    return Contender(lambda: function(*args), dst)


def planned(case: Resize | Unfold, src: Array, threads: int, isa: str = "auto") -> Contender:
    params: C.Structure
    if isinstance(case, Resize):
        planner, dst = "quern_plan_resize", buffers.resized(case)
        params = resize_params(case, case.coords)
    else:
        planner, dst = "quern_plan_unfold", buffers.unfolded(case)
        params = UnfoldParams(
            *[case.kernel] * 2, *[case.stride] * 2, *[case.dilation] * 2, *[case.pad] * 4
        )
    quantized = isinstance(case, Resize) and case.compat in ("pytorch_quantized", "acl")
    x, y = (tensor(array, case.layout, quantized) for array in (src, dst))
    plan = C.c_void_p()
    call(planner, context(threads, isa), *map(C.byref, (x, y, params, plan)))
    data = C.c_void_p(x.data), C.c_void_p(y.data)
    return contender(dst, "quern_plan_run", plan, C.c_int64(x.n), *data)


def preprocess(case: Preprocess, photos: list[Array], threads: int) -> Contender:
    dst = buffers.aligned_zeros("nchw", (len(photos), 3, case.side, case.side), np.float32)
    params = PreprocessParams(
        resize_params(case, "default"),
        fit=FITS.index(case.fit),
        short_side=case.short_side,
        pixel_scale=1 / 255,
        mean=MEAN,
        std=STD,
        pad_value=(PAD,) * 3,
    )
    images = (Tensor * len(photos))(*(tensor(photo, "nhwc") for photo in photos))
    count, batch = C.c_size_t(len(photos)), C.byref(tensor(dst, "nchw"))
    args = context(threads), count, images, batch, C.byref(params), None
    return contender(dst, "quern_preprocess", *args)
