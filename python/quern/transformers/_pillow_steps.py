"""The shared steps of the Pillow back end.

numpy has no deferred array that every function honours, so each step is a Quern call of its own.
Results keep the order in memory that the original's have, on which numpy's sums depend.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from PIL import Image
from transformers.image_processing_backends import PilBackend

import quern

from . import _call
from ._pil_source import processed
from ._self_check import noise, pillow_kernel


def _run(step: str, image: Any, channels_last: bool, size: Any, **settings: Any) -> np.ndarray:
    """One Quern call from an hwc image to a chw array."""
    layout, channels = "nhwc" if channels_last else "nchw", min(image.shape[2], 3)
    result = quern.preprocess([image], size, layout=layout, channels=channels, **settings)
    _call.note_taken(step)
    return np.asarray(result[0]).transpose((2, 0, 1) if channels_last else (0, 1, 2))


def _is_picture(image: Any, *dtypes: type) -> bool:
    is_chw = type(image) is np.ndarray and image.ndim == 3 and len(image) in (1, 3)
    return is_chw and image.dtype in dtypes and image.size > 0


class _Resizable(Image.Image):
    """Stands for an image in transformers' `resize`, whose own rules so choose the size."""

    def __init__(self, pixels: np.ndarray) -> None:
        super().__init__()
        self.pixels, self.shape, self.ndim = pixels, pixels.shape, pixels.ndim
        self._size = pixels.shape[2], pixels.shape[1]

    def resize(self, size: Any, resample: Any, reducing_gap: Any) -> Any:  # type: ignore[override]
        kernel = pillow_kernel(resample)
        if kernel is None or reducing_gap is not None:
            raise NotImplementedError("no equal of this filter")
        resized = quern.resize(self.pixels.transpose(1, 2, 0), size[::-1], **kernel._asdict())
        _call.note_taken("resize")
        return np.ascontiguousarray(resized)


def _pointwise(step: str, image: np.ndarray, **settings: Any) -> np.ndarray:
    channels_last = len(image) > 1 and abs(image.strides[0]) < abs(image.strides[2])
    hwc = image.transpose(1, 2, 0)
    return _run(step, hwc, channels_last, image.shape[1:], filter="nearest", **settings)


def _rescale(image: np.ndarray, scale: float) -> np.ndarray:
    return _pointwise("rescale", image, pixel_scale=scale)


def _normalize(image: np.ndarray, mean: Any, std: Any) -> np.ndarray:
    if not {np.shape(mean), np.shape(std)} <= {(), (len(image),)}:
        raise NotImplementedError("a mean or std of another shape")
    return _pointwise("normalize", image, mean=mean, std=std)


@cache
@_call.reporting_to(None)
def _arithmetic_agrees() -> bool:
    """Whether this release rescales and normalizes in the precision that Quern does."""
    backend, image = PilBackend(), noise(3, 16, 32)
    mean, std = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
    ours = _normalize(_rescale(image, 1 / 255), mean, std)
    theirs = backend.normalize(backend.rescale(image, 1 / 255), mean, std)
    return bool(ours.dtype == theirs.dtype and np.array_equal(ours, theirs))


def _attempt(step: str, ours: Callable[[], Any]) -> Any:
    """None if the original must run, which also raises any error that is the caller's."""
    try:
        if (result := ours()) is not None:
            return result
        _call.note_left(step)
    except Exception as error:
        _call.note_left(f"{step}, after {error!r}")
    return None


class PillowSteps(PilBackend):
    def process_image(self, image: Any, *args: Any, **kwargs: Any) -> Any:
        def ours() -> Any:
            picture = None if args else processed(self, PilBackend, image, kwargs)
            if picture is None:
                return None
            source = picture.source
            settings = {"filter": "nearest", "dtype": "uint8", "background": source.background}
            return _run("copy", source.pixels, True, picture.shape[1:], **settings)

        result = None
        if isinstance(image, Image.Image):
            image.load()  # Pillow reports damage only once, so `_attempt` must not catch that
            result = _attempt("process_image", ours)
        return super().process_image(image, *args, **kwargs) if result is None else result

    def resize(self, image: Any, *args: Any, **kwargs: Any) -> Any:
        original = super().resize

        def ours() -> Any:
            return (
                original(_Resizable(image), *args, **kwargs)
                if _is_picture(image, np.uint8)
                else None
            )

        result = _attempt("resize", ours)
        return original(image, *args, **kwargs) if result is None else result

    def rescale(self, image: Any, scale: Any, **kwargs: Any) -> Any:
        def ours() -> Any:
            is_known = not kwargs and _is_picture(image, np.uint8) and _arithmetic_agrees()
            return _rescale(image, scale) if is_known else None

        result = _attempt("rescale", ours)
        return super().rescale(image, scale, **kwargs) if result is None else result

    def normalize(self, image: Any, mean: Any, std: Any, **kwargs: Any) -> Any:
        def ours() -> Any:
            is_known = not kwargs and _is_picture(image, np.uint8, np.float32)
            return _normalize(image, mean, std) if is_known and _arithmetic_agrees() else None

        result = _attempt("normalize", ours)
        return super().normalize(image, mean, std, **kwargs) if result is None else result
