"""The libraries whose trade is images, as peers of a resize. Each gives None where it has no such
operation."""

import ctypes as C
import functools
import importlib.machinery
import importlib.util
import platform
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cv2
import cykooz_resizer as fir
import kornia_rs
import numpy as np

from .buffers import Array, Contender, RaceError, aligned_bytes, pictures, resized
from .cases import Resize

X86 = platform.machine() == "x86_64"  # IPP and Pillow-SIMD exist for nothing else
PILLOW_SIMD = Path(sys.prefix, "pillow-simd")


def sizes_of(case: Resize) -> tuple[tuple[int, int], tuple[int, int]]:
    """(w, h) of the source and of the output."""
    return (case.src[3], case.src[2]), (case.out[1], case.out[0])


def pairs_of(case: Resize, src: Array, dst: Array) -> list[tuple[Array, Array]]:
    return list(zip(pictures(case, src), pictures(case, dst), strict=True))


def channels_of(case: Resize) -> int:
    return case.src[1] if case.layout == "nhwc" else 1


def rows_of(picture: Array) -> tuple[C.c_void_p, int]:
    return C.c_void_p(picture.ctypes.data), picture.strides[0]


def opencv(case: Resize, src: Array, threads: int) -> Contender | None:
    if case.coords != ("asymmetric" if case.filter == "nearest" else "half_pixel"):
        return None
    if case.dtype == "i8" or (case.widens and case.filter != "box") or channels_of(case) > 128:
        return None
    dst, (_, size) = resized(case), sizes_of(case)
    pairs = pairs_of(case, src, dst)
    mode = getattr(cv2, f"INTER_{case.filter.removeprefix('bi').replace('box', 'area').upper()}")

    def run() -> None:
        for x, y in pairs:
            cv2.resize(x, size, y, interpolation=mode)

    return Contender(run, dst)


class IppSize(C.Structure):
    _fields_ = (("w", C.c_int), ("h", C.c_int))


# Each filter's name in IPP's functions, and its IppiInterpolationType.
IPP_FILTERS = {
    "nearest": ("Nearest", 1),
    "bilinear": ("Linear", 2),
    "bicubic": ("Cubic", 6),
    "lanczos3": ("Lanczos", 16),
}


@functools.cache
def ippi() -> C.CDLL:
    """The library for images, after the two that it needs."""
    paths = (f"{sys.prefix}/lib/libipp{name}.so.12" for name in ("core", "s", "i"))
    return [C.CDLL(path, C.RTLD_GLOBAL) for path in paths][-1]


def ipp_tables(case: Resize, kind: str) -> tuple[Array, Array] | None:
    """Its specification of the resize, and its scratch."""
    name, code = IPP_FILTERS[case.filter]
    size, out = (IppSize(*each) for each in sizes_of(case))
    spec_bytes, init_bytes, work_bytes = C.c_int(), C.c_int(), C.c_int()
    measure = ippi()[f"ippiResizeGetSize_{kind}"]
    if measure(size, out, code, case.widens, C.byref(spec_bytes), C.byref(init_bytes)):
        return None
    spec, init = aligned_bytes(spec_bytes.value), aligned_bytes(init_bytes.value)
    shape = {"Cubic": (C.c_float(0), C.c_float(-case.cubic_a)), "Lanczos": (3,)}.get(name, ())
    start = f"ippiResizeAntialiasing{name}Init" if case.widens else f"ippiResize{name}Init_{kind}"
    if status := ippi()[start](size, out, *shape, spec.ctypes, init.ctypes):
        raise RaceError(f"{start} gave status {status}")
    measure = ippi()[f"ippiResizeGetBufferSize_{kind}"]
    measure(spec.ctypes, out, channels_of(case), C.byref(work_bytes))
    return spec, aligned_bytes(work_bytes.value)


def ipp(case: Resize, src: Array, threads: int) -> Contender | None:
    """Intel's primitives, which use one thread."""
    kind, channels = {"u8": "8u", "f32": "32f"}.get(case.dtype), channels_of(case)
    if not (X86 and kind and case.filter in IPP_FILTERS and channels in (1, 3, 4)):
        return None
    if not case.samples_centres or not (tables := ipp_tables(case, kind)):
        return None
    name = "Antialiasing" if case.widens else IPP_FILTERS[case.filter][0]
    resize = ippi()[f"ippiResize{name}_{kind}_C{channels}R"]
    border = () if case.filter == "nearest" else (1, None)  # ippBorderRepl
    rest = IppSize(), IppSize(*sizes_of(case)[1]), *border, *(table.ctypes for table in tables)
    dst = resized(case)
    calls = [(*rows_of(x), *rows_of(y), *rest) for x, y in pairs_of(case, src, dst)]
    return None if resize(*calls[0]) else Contender(lambda: [resize(*call) for call in calls], dst)


def fast_image_resize(case: Resize, src: Array, threads: int) -> Contender | None:
    """It keeps its own buffers."""
    channels = channels_of(case)
    pixel = getattr(fir.PixelType, case.dtype.upper() + f"x{channels}" * (channels > 1), None)
    if not pixel or not case.like_pillow:
        return None
    kernel = getattr(fir.FilterType, case.filter.replace("bicubic", "catmull_rom"))
    options = fir.ResizeOptions(fir.ResizeAlg.convolution(kernel), use_alpha=False)
    if threads > 1:
        options.thread_pool = fir.ResizerThreadPool(threads)
    resizer, (size, out) = fir.Resizer(), sizes_of(case)
    pairs = [
        (fir.ImageData(*size, pixel, x.tobytes()), fir.ImageData(*out, pixel))
        for x in pictures(case, src)
    ]

    def run() -> None:
        for x, y in pairs:
            resizer.resize(x, y, options)

    run()
    dst = resized(case)
    dst.flat[:] = np.frombuffer(b"".join(y.get_buffer() for _, y in pairs), src.dtype)
    return Contender(run, dst)


@functools.cache
def pillow_simd_core() -> ModuleType:
    """Only its extension, because the package takes Pillow's name."""
    spec = importlib.machinery.PathFinder.find_spec("_imaging", [str(PILLOW_SIMD / "PIL")])
    if not spec or not spec.loader:
        raise RaceError(f"{PILLOW_SIMD} holds no Pillow-SIMD")
    core = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(core)
    return core


def pillow_simd(case: Resize, src: Array, threads: int) -> Contender | None:
    """From and to its own images, so that it pays for no conversion."""
    mode = {1: "L", 3: "RGB", 4: "CMYK"}.get(channels_of(case))
    if not X86 or case.dtype != "u8" or not mode or not case.like_pillow:
        return None
    core, (size, out) = pillow_simd_core(), sizes_of(case)
    kernel = {"lanczos3": 1, "bilinear": 2, "bicubic": 3, "box": 4}[case.filter]
    images, box = [core.new(mode, size) for _ in pictures(case, src)], (0, 0, *size)
    for image, x in zip(images, pictures(case, src), strict=True):
        decoder = core.raw_decoder(mode, mode)
        decoder.setimage(image, box)
        decoder.decode(x.tobytes())

    def run() -> list[Any]:
        return [image.resize(out, kernel, box) for image in images]

    dst = resized(case)
    for image, y in zip(run(), pictures(case, dst), strict=True):
        encoder = core.raw_encoder(mode, mode)
        encoder.setimage(image, (0, 0, *out))
        y.flat[:] = np.frombuffer(encoder.encode(y.nbytes + 65536)[2], np.uint8)
    return Contender(run, dst)


def libyuv(case: Resize, src: Array, threads: int) -> Contender | None:
    """When enlarging it samples elsewhere than the others, so it only shrinks."""
    name = {1: "ScalePlane", 4: "ARGBScale"}.get(channels_of(case))
    if not name or (case.dtype, case.coords) != ("u8", "half_pixel"):
        return None
    if not case.plain_bilinear or not case.shrinks:
        return None
    scale, bilinear = C.CDLL("libyuv.so.0")[name], 2
    dst, (size, out) = resized(case), sizes_of(case)
    calls = [(*rows_of(x), *size, *rows_of(y), *out, bilinear) for x, y in pairs_of(case, src, dst)]
    return Contender(lambda: [scale(*call) for call in calls], dst)


def kornia(case: Resize, src: Array, threads: int) -> Contender | None:
    plain = case.plain_bilinear and case.coords == "half_pixel"
    filtered = case.filter in ("bicubic", "lanczos3") and case.like_pillow
    if (case.dtype, channels_of(case)) != ("u8", 3) or not (plain or filtered):
        return None
    kernel, antialias = case.filter.rstrip("3"), True

    def run() -> list[Array]:
        return [kornia_rs.imgproc.resize(x, case.out, kernel, antialias) for x in src]

    return Contender(run, np.stack(run()))
