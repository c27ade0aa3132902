"""Quern as a contender."""

import ctypes as C
import functools

import numpy as np

from . import buffers
from .binding import (
    COMPATS,
    COORDS,
    FILTERS,
    FITS,
    ISAS,
    Config,
    PreprocessParams,
    ResizeParams,
    Tensor,
    UnfoldParams,
    call,
    library,
    tensor,
)
from .buffers import Array, Contender
from .cases import MEAN, PAD, STD, Preprocess, Resize, Unfold


@functools.cache
def context(threads: int, isa: str = "auto") -> C.c_void_p:
    handle, config = C.c_void_p(), Config(threads=threads, isa=ISAS.index(isa))
    call("quern_context_create", C.byref(config), C.byref(handle))
    return handle


def version(threads: int) -> str:
    config = Config()
    call("quern_context_config", context(threads), C.byref(config))
    return f"{library().quern_version().decode()} ({ISAS[config.isa]})"


def resize_params(case: Resize | Preprocess) -> ResizeParams:
    if isinstance(case, Preprocess):
        # The installed Pillow's result is what this one is checked against.
        compat = "pillow_13" if case.compat == "pillow" else case.compat
        return ResizeParams(FILTERS.index(case.filter), compat=COMPATS.index(compat))
    choices = FILTERS.index(case.filter), COORDS.index(case.coords), COMPATS.index(case.compat)
    return ResizeParams(*choices, antialias=case.antialias)


def contender(dst: Array, name: str, *args: object) -> Contender:
    call(name, *args)
    function = library()[name]
    return Contender(lambda: function(*args), dst)


def transform(case: Resize | Unfold, src: Array, threads: int, isa: str = "auto") -> Contender:
    params: C.Structure
    if isinstance(case, Resize):
        operation, dst = "resize", buffers.resized(case)
        params = resize_params(case)
    else:
        operation, dst = "unfold", buffers.unfolded(case)
        params = UnfoldParams(
            *[case.kernel] * 2, *[case.stride] * 2, *[case.dilation] * 2, *[case.pad] * 4
        )
    quantized = isinstance(case, Resize) and case.compat in ("pytorch_quantized", "acl")
    quantization = (0.0625, 3) if quantized else (0, 0)
    x, y = (tensor(array, case.layout, *quantization) for array in (src, dst))
    args = context(threads, isa), *map(C.byref, (x, y, params))
    if not case.planned:
        return contender(dst, f"quern_{operation}", *args)
    plan = C.c_void_p()
    call(f"quern_plan_{operation}", *args, C.byref(plan))
    data = C.c_void_p(x.data), C.c_void_p(y.data)
    return contender(dst, "quern_plan_run", plan, C.c_int64(x.n), *data)


def preprocess(case: Preprocess, photos: list[Array], threads: int) -> Contender:
    dst = buffers.aligned_zeros("nchw", (len(photos), 3, case.side, case.side), np.float32)
    params = PreprocessParams(
        resize_params(case),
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
