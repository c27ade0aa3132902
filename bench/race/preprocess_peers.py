"""The peers of preprocessing. Each gives None where it lacks the case's kind of resize."""

import functools
from collections.abc import Callable
from typing import TypeVar

import cv2
import kornia_rs
import numpy as np
import torch
from PIL import Image

from . import resize_peers
from .buffers import Array, Contender, as_torch
from .cases import MEAN, PAD, STD, Preprocess, Resize

Picture = TypeVar("Picture")


def placement(case: Preprocess, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """(top, left, h, w) of the resized image in the output: torchvision's and YOLO's rules."""
    if case.fit == "stretch":
        return 0, 0, case.side, case.side
    if case.fit == "letterbox":
        h, w = (max(round(side * (case.side / max(size))), 1) for side in size)
        return (case.side - h) // 2, (case.side - w) // 2, h, w
    h, w = (case.short_side * side // min(size) for side in size)
    return -round((h - case.side) / 2), -round((w - case.side) / 2), h, w


def pipeline(
    case: Preprocess, images: list[Picture], resize: Callable[[Picture, int, int], Array]
) -> Contender:
    """Resizes with the peer, then crops or pads, transposes and normalizes in place by PyTorch."""
    batch = torch.empty(len(images), 3, case.side, case.side)
    canvas = np.empty((case.side, case.side, 3), np.uint8)
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (MEAN, STD))
    gain, bias = 1 / (255 * std), mean / std
    places = [placement(case, size) for size in case.sizes]

    def run() -> None:
        for image, out, (top, left, h, w) in zip(images, batch, places, strict=True):
            pixels = resize(image, h, w)
            if case.fit == "letterbox":
                canvas.fill(PAD)
                canvas[top : top + h, left : left + w] = pixels
                pixels = canvas
            else:
                pixels = pixels[-top : case.side - top, -left : case.side - left]
            out.copy_(torch.from_numpy(pixels).permute(2, 0, 1)).mul_(gain).sub_(bias)

    return Contender(run, batch.numpy())


def pillow(case: Preprocess, photos: list[Array]) -> Contender | None:
    if case.compat != "pillow":
        return None
    mode = Image.Resampling[case.filter.upper().rstrip("3")]
    images = [Image.fromarray(photo[0]) for photo in photos]
    return pipeline(case, images, lambda image, h, w: np.array(image.resize((w, h), mode)))


def opencv(case: Preprocess, photos: list[Array]) -> Contender | None:
    if case.compat != "opencv":
        return None
    return pipeline(case, photos, lambda photo, h, w: cv2.resize(photo[0], (w, h)))


def pytorch(case: Preprocess, photos: list[Array]) -> Contender:
    def resize(image: torch.Tensor, h: int, w: int) -> Array:
        antialias = case.compat == "pillow"
        out = torch.nn.functional.interpolate(image, (h, w), mode=case.filter, antialias=antialias)
        pixels: Array = out[0].permute(1, 2, 0).numpy()
        return pixels

    return pipeline(case, [as_torch(photo, "nhwc") for photo in photos], resize)


def kornia(case: Preprocess, photos: list[Array]) -> Contender | None:
    """Fused, as Quern is."""
    if (case.fit, case.filter, case.compat) != ("stretch", "bilinear", "opencv"):
        return None
    out = case.side, case.side
    steps = [kornia_rs.pipeline.Preprocessor(size, out, MEAN, STD) for size in case.sizes]

    def run() -> list[Array]:
        return [step(photo[0]) for step, photo in zip(steps, photos, strict=True)]

    return Contender(run, np.stack(run()))


def scaler(name: str, compat: str, case: Preprocess, photos: list[Array]) -> Contender | None:
    """A peer of resize in the pipeline, for the cases that ask for `compat`'s kind of picture."""
    if case.compat != compat:
        return None
    steps = []
    for photo, size in zip(photos, case.sizes, strict=True):
        out = placement(case, size)[2:]
        step = Resize(
            case.name, "u8", "nhwc", (1, 3, *size), out, "half_pixel", case.filter, compat
        )
        if not (peer := resize_peers.PEERS[name](step, photo, torch.get_num_threads())):
            return None
        steps.append(peer)

    def resize(peer: Contender, h: int, w: int) -> Array:
        peer.run()
        pixels: Array = peer.result[0]
        return pixels

    return pipeline(case, steps, resize)


# The framework that a case names comes first, because Quern's result must equal the first one's.
PEERS: dict[str, Callable[[Preprocess, list[Array]], Contender | None]] = {
    "Pillow": pillow,
    "OpenCV": opencv,
    "PyTorch": pytorch,
    "kornia": kornia,
    "IPP": functools.partial(scaler, "IPP", "opencv"),
    "fast_image_resize": functools.partial(scaler, "fast_image_resize", "pillow"),
    "Pillow-SIMD": functools.partial(scaler, "Pillow-SIMD", "pillow"),
}
