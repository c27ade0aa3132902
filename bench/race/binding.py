"""The public headers in ctypes, for the race and for the comparison with the frameworks.

$QUERN_LIB names the shared library.
"""

import ctypes as C
import functools
import os
from typing import Any

from numpy.typing import NDArray

# The enums: a name's index is its value.
DTYPES = ["", "float32", "uint8", "int8", "int16", "int32", "float16", "bfloat16", "uint16"]
LAYOUTS = ["", "nchw", "nhwc"]
ISAS = ["auto", "scalar", "avx2", "avx512", "neon", "portable"]
FILTERS = ["bilinear", "nearest", "bicubic", "lanczos3", "box", "area"]
COORDS = ["default", "half_pixel", "align_corners", "asymmetric"]
COMPATS = [
    *("none", "pytorch", "pytorch_quantized", "tensorflow", "tflite"),
    *("one", "acl", "pillow", "opencv", "pillow_13"),
]
FITS = ["stretch", "letterbox", "center_crop", "center_crop_floor"]
SIZE_RULES = ["fixed", "short_side", "long_side", "pixel_budget", "smallest_rectangle"]
ROUNDINGS = ["torchvision", "detr", "sam"]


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


class Box(C.Structure):
    _fields_ = fields(C.c_double, "left top right bottom")


class ResizeParams(C.Structure):
    _fields_ = (
        *fields(C.c_int, "filter coords compat border"),
        *fields(C.c_double, "border_value scale_h scale_w"),
        ("antialias", C.c_int32),
        ("box", Box),
        ("premultiply", C.c_int32),
        ("reserved", C.c_uint32 * 7),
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
        *fields(C.c_int32, "pad_is_real resize_in_floats composite"),
        ("background", C.c_float * 3),
        *fields(C.c_int32, "patch_h patch_w merge frames"),
        ("channels", C.c_void_p),
        ("reserved", C.c_uint64 * 2),
    )


class Placement(C.Structure):
    _fields_ = (*fields(C.c_int64, "top left h w"), ("reserved", C.c_uint64 * 4))


class Region(C.Structure):
    _fields_ = (("box", Box), *fields(C.c_int64, "top left h w"), ("reserved", C.c_uint64 * 4))


class Size(C.Structure):
    _fields_ = fields(C.c_int64, "h w")


class Preset(C.Structure):
    _fields_ = (
        ("name", C.c_char_p),
        ("params", PreprocessParams),
        ("size", Size),
        *fields(C.c_int, "rule rounding"),
        *fields(C.c_int64, "long_side min_pixels max_pixels multiple"),
        *fields(C.c_int, "dtype layout"),
        ("c", C.c_int64),
        ("scale", C.c_float),
        ("zero_point", C.c_int32),
        ("reserved", C.c_uint64 * 12),
    )


class Shape(C.Structure):
    _fields_ = (
        ("rank", C.c_int64),
        ("dims", C.c_int64 * 8),
        ("bytes", C.c_int64),
        ("reserved", C.c_uint64 * 4),
    )


class QuernError(RuntimeError):
    """A call that the library refused."""


@functools.cache
def library() -> C.CDLL:
    lib = C.CDLL(os.environ["QUERN_LIB"])
    lib.quern_last_error.restype = lib.quern_version.restype = C.c_char_p
    return lib


def call(name: str, *args: object) -> None:
    if library()[name](*args):
        raise QuernError(f"{name}: {library().quern_last_error().decode()}")


def tensor(array: NDArray[Any], layout: str, scale: float = 0, zero_point: int = 0) -> Tensor:
    """A view of a dense array of four dimensions."""
    return Tensor(
        array.ctypes.data,
        DTYPES.index(array.dtype.name),
        LAYOUTS.index(layout),
        **dict(zip(layout, array.shape, strict=True)),
        scale=scale,
        zero_point=zero_point,
    )
