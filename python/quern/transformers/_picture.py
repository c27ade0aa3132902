"""Pictures that are described but not yet computed, and the Quern calls that compute them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np

import quern

from . import _call

Channels = tuple[float, ...]  # one value for each


class Kernel(NamedTuple):
    filter: str
    antialias: bool
    compat: str
    coords: str = "default"


COPY = Kernel("nearest", False, "none")


@dataclass(slots=True, eq=False)
class Source:
    """u8 pixels, resized to `height` x `width`. The crops of a picture share one."""

    pixels: np.ndarray  # hwc
    channels: int
    height: int
    width: int
    kernel: Kernel = COPY
    background: tuple[int, int, int] | None = None

    def compute(self) -> None:
        """Resizes now, for a second resize to start from."""
        if self.kernel is COPY:
            return
        if self.background:
            self.pixels = Picture.of(self).to_bytes()
        else:
            size = self.height, self.width
            self.pixels = quern.resize(self.pixels, size, **self.kernel._asdict())
            _call.note_taken("resize")
        self.kernel, self.background = COPY, None


class Picture(NamedTuple):
    """A source placed on a canvas; then, if `floats`, (pixel * scale - mean) / std.

    Methods give the picture after one more step, or None if Quern has no such order of steps.
    """

    source: Source
    height: int
    width: int
    top: int = 0
    left: int = 0
    fill: Channels | None = None  # what the padding holds after all the steps so far
    floats: bool = False
    scale: float = 1.0
    mean: Channels | None = None
    std: Channels | None = None

    @staticmethod
    def of(source: Source) -> "Picture":
        return Picture(source, source.height, source.width)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.source.channels, self.height, self.width

    @property
    def placement(self) -> tuple[int, int, int, int]:
        return self.top, self.left, self.source.height, self.source.width

    @property
    def is_cropped(self) -> bool:
        top, left, height, width = self.placement
        return min(top, left) < 0 or top + height > self.height or left + width > self.width

    def to_bytes(self) -> np.ndarray:
        """Computes a u8 picture, as an hwc view."""
        out = np.empty((1, *self.shape), np.uint8)
        _preprocess([self], out)
        return out.reshape(self.shape).transpose(1, 2, 0)

    def resized(self, height: int, width: int, kernel: Kernel) -> "Picture":
        source = self.source
        if self.fill:
            return Picture.of(Source(self.to_bytes(), source.channels, height, width, kernel))
        source.compute()
        crop = source.pixels[-self.top :, -self.left :][: self.height, : self.width]
        return Picture.of(Source(crop, source.channels, height, width, kernel, source.background))

    def cropped(self, top: int, left: int, height: int, width: int) -> "Picture":
        return Picture(self.source, height, width, self.top - top, self.left - left, *self[5:])

    def padded(
        self, left: int, right: int, top: int, bottom: int, value: float
    ) -> "Picture | None":
        fill = (value,) * self.source.channels
        # A wider canvas would uncover what was cropped, and a canvas has one colour.
        if self.is_cropped or self.fill not in (None, fill):
            if self.floats:
                return None
            return Picture.of(Source(self.to_bytes(), *self.shape)).padded(
                left, right, top, bottom, value
            )
        size = self.height + top + bottom, self.width + left + right
        return self.cropped(-top, -left, *size)._replace(fill=fill)

    def as_floats(self) -> "Picture":
        return self._replace(floats=True)

    def times(self, factors: Channels) -> "Picture | None":
        if not self._is_unscaled() or len(set(factors)) > 1 or factors[0] <= 0:
            return None
        return self._replace(floats=True, scale=factors[0], fill=self._fill(np.multiply, factors))

    def minus(self, mean: Channels) -> "Picture | None":
        if self.mean or self.std:
            return None
        return self._replace(floats=True, mean=mean, fill=self._fill(np.subtract, mean))

    def over(self, std: Channels) -> "Picture | None":
        if self.std or not all(std):
            return None
        fill = self._fill(np.divide, std)
        # As a scale, it leaves the mean and the std free for a later step.
        if self._is_unscaled() and len(set(std)) == 1 and _has_exact_reciprocal(std[0]):
            return self._replace(floats=True, scale=1 / std[0], fill=fill)
        return self._replace(floats=True, std=std, fill=fill)

    def normalized_like(self, model: "Picture") -> "Picture":
        """This u8 picture after the arithmetic that `model` has had."""
        fill = self.fill
        if fill:
            scaled = np.multiply(fill, model.scale).astype(np.float32)
            mean, std = np.array(model.mean or 0, np.float32), np.array(model.std or 1, np.float32)
            fill = tuple(((scaled - mean) / std).tolist())
        return Picture(*self[:5], fill, *model[6:])

    def _is_unscaled(self) -> bool:
        return self.scale == 1 and not self.mean and not self.std

    def _fill(self, operation: Callable[..., np.ndarray], operand: Channels) -> Channels | None:
        return self.fill and tuple(operation(self.fill, operand, dtype=np.float32).tolist())


@lru_cache(maxsize=16)
def _has_exact_reciprocal(divisor: float) -> bool:
    """Whether Quern's product with 1 / divisor is the float32 quotient, for every u8."""
    levels = np.arange(256.0)
    quotients = levels.astype(np.float32) / np.float32(divisor)
    return divisor > 0 and np.array_equal((levels * (1 / divisor)).astype(np.float32), quotients)


def _settings(picture: Picture) -> tuple[Any, ...]:
    """What the pictures of one Quern call must share."""
    return picture.source.kernel, picture.source.background, *picture[5:]


def _steps(picture: Picture, patches: bool) -> str:
    done = {
        "composite": picture.source.background,
        "resize": picture.source.kernel is not COPY,
        "crop": picture.is_cropped,
        "pad": picture.fill,
        "normalize": picture.floats,
        "patches": patches,
    }
    return ", ".join(step for step, happens in done.items() if happens) or "copy"


def _options(picture: Picture) -> dict[str, Any]:
    return picture.source.kernel._asdict() | {
        "size": (picture.height, picture.width),
        "channels": picture.source.channels,
        "background": picture.source.background,
        "pixel_scale": picture.scale,
        "mean": picture.mean,
        "std": picture.std,
        "pad_value": picture.fill,
        "pad_is_real": True,
        "dtype": "float32" if picture.floats else "uint8",
    }


@lru_cache(maxsize=32)
def _history(*_call_without_pixels: Any) -> list[quern.Plan | None]:
    """Empty for a call that is new. One that comes again is worth a plan."""
    return []


def _plan(picture: Picture, patches: dict[str, Any]) -> quern.Plan | None:
    pixels, placement = picture.source.pixels, picture.placement
    history = _history(
        pixels.shape, picture.shape, placement, _settings(picture), *patches.values()
    )
    if not history:
        history.append(None)
    elif history[0] is None:
        options = _options(picture) | patches
        history[0] = quern.Plan(quern.preprocess, placements=[placement], **options)
    return history[0]


def _preprocess(pictures: Sequence[Picture], out: np.ndarray, **patches: Any) -> None:
    first, images = pictures[0], [each.source.pixels for each in pictures]
    if len(images) == 1 and images[0].ndim == 3 and (plan := _plan(first, patches)):
        plan(images[0], out)
    else:
        placements = [each.placement for each in pictures]
        quern.preprocess(images, placements=placements, out=out, **_options(first), **patches)
    if _call.report.get() is not None:
        for each in pictures:
            _call.note_taken(_steps(each, bool(patches)), prod(each.source.pixels.shape[:-3]))


def render(pictures: Sequence[Picture], out: np.ndarray, **patches: Any) -> None:
    """Fills `out`, which has an item for each picture: nchw, or contiguous rows of patches."""
    start = 0
    for _, run in groupby(pictures, _settings):
        alike = list(run)
        part = out[start : start + len(alike)]
        _preprocess(alike, part.reshape(-1, part.shape[-1]) if patches else part, **patches)
        start += len(alike)


def render_video(frames: Sequence[Picture], out: np.ndarray, /, **patches: Any) -> bool:
    """Fills `out` with patches that span several frames, if the frames are normalized alike."""
    first = frames[0]
    if any(each.fill or each[6:] != first[6:] for each in frames):
        return False
    # Quern takes a video as one array, and these frames lie anywhere.
    video = np.empty((len(frames), *first.shape), np.uint8)
    render([Picture(*each[:5]) for each in frames], video)
    source = Source(video.transpose(0, 2, 3, 1), *first.shape)
    _preprocess([Picture(source, first.height, first.width, 0, 0, *first[5:])], out, **patches)
    return True
