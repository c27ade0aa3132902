"""`quern preprocess` on the bundled photographs, with presets and with changes to them.

tests/recipes/recorded.tsv holds what the packages gave, for the command's tests.
"""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageOps

from .check import Array, Case, Check, checksum
from .pipelines import (
    Pipeline,
    processor,
    torchvision_on_pillow,
    torchvision_on_tensors,
    ultralytics,
)

TESTS = Path(__file__).resolve().parents[1]
# By the names that the command's tests know them under. The last is small and upright.
PHOTOS = {
    "photos/rocket.jpg": TESTS / "../photos/rocket.jpg",
    "photos/chelsea.png": TESTS / "../photos/chelsea.png",
    "photos/camera.png": TESTS / "../photos/camera.png",
    "files/exif-6.jpg": TESTS / "command/files/exif-6.jpg",
}


@functools.cache
def recipes() -> dict[str, Pipeline]:
    """The command's options, and what they must equal."""
    unscaled = "--compat pytorch --pixel-scale 1"
    clip = "--mean 122.77094,116.74602,104.093735 --std 68.500534,66.632164,70.32316"
    return {
        "--preset imagenet": torchvision_on_pillow(),
        "--preset imagenet --short-side 232": torchvision_on_pillow(232),
        "--preset imagenet --compat pytorch --antialias --pixel-scale 0.003921568859368563": (
            torchvision_on_tensors()
        ),
        "--preset clip": processor("CLIPImageProcessorPil"),
        "--preset clip --size 336": processor("CLIPImageProcessorPil", size=336, crop_size=336),
        f"--preset clip --antialias {unscaled} {clip}": processor("CLIPImageProcessor"),
        "--preset siglip": processor("SiglipImageProcessorPil"),
        f"--preset siglip --antialias {unscaled} --mean 127.5 --std 127.5": (
            processor("SiglipImageProcessor")
        ),
        "--preset yolo": ultralytics(),
        "--preset yolo --size 256,416": ultralytics((256, 416)),
    }


def expected(options: str) -> Array:
    upright = (ImageOps.exif_transpose(Image.open(path)) for path in PHOTOS.values())
    return recipes()[options]([np.array(photo.convert("RGB")) for photo in upright])[0]


def run_command(options: str) -> list[Array]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "batch.npy")
        arguments = [*options.split(), *map(str, PHOTOS.values()), "-o", str(output)]
        subprocess.run([os.environ["QUERN_COMMAND"], "preprocess", *arguments], check=True)
        return [np.load(output)]


def on_photographs(_: Generator, options: str) -> Case:
    return Case("the photographs", lambda: run_command(options), [expected(options)])


def checks() -> list[Check]:
    return [
        Check(f"quern preprocess {options}", functools.partial(on_photographs, options=options), 0)
        for options in recipes()
    ]


def record(releases: str) -> None:
    lines = [f"# options, photograph, shape, CRC-32 of the float32 values: by {releases}"]
    for options in recipes():
        for name, image in zip(PHOTOS, expected(options), strict=True):
            lines.append(f"{options}\t{name}\t{(1, *image.shape)}\t{checksum(image)}")
    (TESTS / "recipes/recorded.tsv").write_text("\n".join(lines) + "\n")
