"""The shared steps of the torchvision back end, for images and for videos.

These classes go just ahead of transformers' base classes, so a processor's own methods come first
and reach them through `super()`. They hand deferred tensors to the base classes' own code.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from traceback import walk_tb
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.compiler import is_compiling
from transformers.image_processing_backends import TorchvisionBackend
from transformers.video_processing_utils import BaseVideoProcessor

from . import _call, _recorders  # noqa: F401 (registers them)
from ._call import Mode
from ._content import Content
from ._deferred import Deferred, computed, defer
from ._picture import Picture
from ._pil_source import picture_of, processed
from ._subclass import is_overridden


def _mode() -> Mode:
    return Mode.ORIGINAL if is_compiling() else _call.mode.get()


def _defer_input(pixels: Any) -> Deferred | None:
    """A wrong guess at the channels' dimension costs only time, since the values are the same."""
    deferred = defer(pixels)
    return defer(pixels, channels_last=True) if deferred is None else deferred


def _is_on_cpu(device: Any) -> bool:
    return device is None or str(device) == "cpu"


def _run_alone(step: Callable[..., Any], image: Any, *args: Any, **kwargs: Any) -> Any:
    """A step from an ordinary tensor to another."""
    deferred = defer(image) if type(image) is torch.Tensor else None
    if deferred is not None:
        try:
            result = step(deferred, *args, **kwargs)
            return image if result is deferred else computed(result)
        except Exception as error:  # if the fault is the caller's, the original raises it again
            _call.note_left(f"{step.__name__}, after {error!r}")
    return step(image, *args, **kwargs)


def _kept_deferred(tensor: Any) -> Any:
    """A tensor that nobody else holds may be read later."""
    deferred = defer(tensor) if _mode() is Mode.DEFERRED else None
    return tensor if deferred is None else deferred


class ImageSteps(TorchvisionBackend):
    def process_image(self, image: Any, *args: Any, **kwargs: Any) -> Any:
        mode, original = _mode(), super().process_image
        if mode is Mode.ORIGINAL or args or not _is_on_cpu(kwargs.get("device")):
            return original(image, *args, **kwargs)
        if picture := processed(self, TorchvisionBackend, image, kwargs):
            result = Deferred.holding(Content([picture]), picture.shape)
            if mode is Mode.DEFERRED:
                return result
            with suppress(ValueError):  # beyond Quern's limits
                return result.computed()
        if mode is Mode.DEFERRED and (deferred := _defer_input(image)) is not None:
            return original(deferred, **kwargs)
        return original(image, **kwargs)

    def resize(self, image: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(image, Deferred) and image.content() is None:
            image = image.computed()
        if isinstance(image, Deferred) or _mode() is Mode.ORIGINAL:
            return super().resize(image, *args, **kwargs)
        # Its owner may yet write to `image`, so it is read now.
        resized = _run_alone(super().resize, image, *args, **kwargs)
        return resized if resized is image else _kept_deferred(resized)

    def rescale_and_normalize(self, images: Any, *args: Any, **kwargs: Any) -> Any:
        mode, original = _mode(), super().rescale_and_normalize
        if isinstance(images, Deferred) and images.content() is None:
            images = images.computed()
        if mode is Mode.STEPS and not is_overridden(self, "rescale", "normalize"):
            return _run_alone(original, images, *args, **kwargs)
        if mode is Mode.DEFERRED and type(images) is torch.Tensor and images.dtype == torch.uint8:
            # A copy of the bytes costs less than the copies of floats that deferring saves.
            images = _kept_deferred(images.clone())
        kind: type = type(self)
        is_bytes = isinstance(images, Deferred) and images.dtype == torch.uint8
        if is_bytes and _normalizes_as_usual(kind) and (pictures := images.pictures()):
            model = _normalized(images.shape[-3], torch.get_default_dtype(), *args, **kwargs)
            if model:
                content = Content([each.normalized_like(model) for each in pictures])
                return Deferred.holding(content, images.shape)
        return original(images, *args, **kwargs)


@cache
def _normalizes_as_usual(kind: type) -> bool:
    names = "rescale", "normalize", "_fuse_mean_std_and_rescale_factor"
    return all(getattr(kind, name, 0) is getattr(TorchvisionBackend, name, 1) for name in names)


@lru_cache(maxsize=64, typed=True)
@_call.reporting_to(None)
def _normalized(
    channels: int, _default: torch.dtype, /, *args: Any, **kwargs: Any
) -> Picture | None:
    """What `rescale_and_normalize` does to u8, recorded once and not again for every tile."""
    probe = defer(np.zeros((channels, 2, 2), np.uint8))
    try:
        result = TorchvisionBackend().rescale_and_normalize(probe, *args, **kwargs)
    except Exception:  # the real call raises it again
        return None
    pictures = result.pictures() if isinstance(result, Deferred) else None
    return pictures[0] if pictures and pictures[0].floats else None


def _defer_frames(frames: Any) -> torch.Tensor | None:
    """What stacking a list of PIL images as arrays gives."""
    if not isinstance(frames, list | tuple):
        return None
    pictures = [each for frame in frames if (each := picture_of(frame, TorchvisionBackend))]
    if len(pictures) < len(frames) or len({each.shape for each in pictures}) != 1:
        return None
    video = Deferred.holding(Content(pictures), (len(pictures), *pictures[0].shape))
    return video.permute(0, 2, 3, 1)


class VideoSteps(BaseVideoProcessor, ImageSteps):
    def _decode_and_sample_videos(self, videos: Any, *args: Any, **kwargs: Any) -> Any:
        if _mode() is Mode.DEFERRED and isinstance(videos, list | tuple) and videos:
            batch = [videos] if isinstance(videos[0], Image.Image) else videos
            deferred = [_defer_frames(each) for each in batch]
            videos = videos if any(each is None for each in deferred) else deferred
        return super()._decode_and_sample_videos(videos, *args, **kwargs)

    def _prepare_input_videos(self, videos: Any, *args: Any, **kwargs: Any) -> Any:
        if _mode() is Mode.DEFERRED and _is_on_cpu(kwargs.get("device")):
            videos = [each if (x := _defer_input(each)) is None else x for each in videos]
        return super()._prepare_input_videos(videos, *args, **kwargs)


def _is_of_reading(error: Exception) -> bool:
    """A download would only fail again. Pillow reports damage once, and then gives what it has."""
    places = (
        (frame.f_globals.get("__name__"), frame.f_code.co_name)
        for frame, _ in walk_tb(error.__traceback__)
    )
    return isinstance(error, OSError) or ("PIL.ImageFile", "load") in places


def run_deferred(preprocess: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A whole call, through the processor's own code; once more without Quern if that raises."""
    token = _call.mode.set(Mode.DEFERRED)
    try:
        try:
            return computed(preprocess(*args, **kwargs))
        except Exception as error:
            if _is_of_reading(error):
                raise
            _call.note_left(f"the whole call, after {error!r}")
        _call.mode.set(Mode.ORIGINAL)
        return preprocess(*args, **kwargs)
    finally:
        _call.mode.reset(token)
