"""Compares `quern preprocess` with torchvision, transformers and Ultralytics, bit for bit.

Run it as `./dev check-recipes`. With --record it also writes what the packages gave to
recorded.tsv, which the command's tests check without Python.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torchvision import transforms
from torchvision.transforms import v2

HERE = Path(__file__).resolve().parent
# By the names that the command's tests know them under. The last is small and upright.
PHOTOS = {
    "photos/rocket.jpg": HERE / "../../photos/rocket.jpg",
    "photos/chelsea.png": HERE / "../../photos/chelsea.png",
    "photos/camera.png": HERE / "../../photos/camera.png",
    "files/exif-6.jpg": HERE / "../command/files/exif-6.jpg",
}
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]

# From a photograph to a float32 tensor of shape (3, H, W).
Pipeline = Callable[[Path], Any]


def load(path: Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(path)).convert("RGB")


def torchvision_on_pillow(short_side: int) -> Pipeline:
    steps = [transforms.Resize(short_side), transforms.CenterCrop(224), transforms.ToTensor()]
    pipeline = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    return lambda path: pipeline(load(path))


def torchvision_v2_on_tensors() -> Pipeline:
    steps = [v2.ToImage(), v2.Resize(256), v2.CenterCrop(224)]
    pipeline = v2.Compose([*steps, v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)])
    return lambda path: pipeline(load(path))


def processor(name: str, **settings: Any) -> Pipeline:
    process = getattr(transformers, name)(**settings)
    return lambda path: process(load(path), return_tensors="pt").pixel_values[0]


def ultralytics(height: int, width: int) -> Pipeline:
    """The predictor's own preprocessing, set up as for an exported model of fixed size."""
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")  # read on import
    from ultralytics.engine.predictor import BasePredictor

    predictor = BasePredictor(overrides={"rect": False})
    predictor.imgsz, predictor.device = (height, width), "cpu"
    predictor.model = SimpleNamespace(fp16=False, stride=32)
    return lambda path: predictor.preprocess([cv2.imread(str(path))])[0]


def recipes() -> dict[str, Pipeline]:
    """The command's options, as docs/preprocess.md gives them, and what they must equal."""
    unscaled = "--compat pytorch --pixel-scale 1"
    clip = "--mean 122.77094,116.74602,104.093735 --std 68.500534,66.632164,70.32316"
    return {
        "--preset imagenet": torchvision_on_pillow(256),
        "--preset imagenet --short-side 232": torchvision_on_pillow(232),
        "--preset imagenet --compat pytorch --antialias --pixel-scale 0.003921568859368563": (
            torchvision_v2_on_tensors()
        ),
        "--preset clip": processor("CLIPImageProcessorPil"),
        "--preset clip --size 336": processor("CLIPImageProcessorPil", size=336, crop_size=336),
        f"--preset clip --antialias {unscaled} {clip}": processor("CLIPImageProcessor"),
        "--preset siglip": processor("SiglipImageProcessorPil"),
        f"--preset siglip --antialias {unscaled} --mean 127.5 --std 127.5": (
            processor("SiglipImageProcessor")
        ),
        "--preset yolo": ultralytics(640, 640),
        "--preset yolo --size 256,416": ultralytics(256, 416),
    }


def run_quern(command: str, options: str) -> NDArray[np.float32]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "batch.npy")
        arguments = [*options.split(), *map(str, PHOTOS.values()), "-o", str(output)]
        subprocess.run([command, "preprocess", *arguments], check=True)
        batch: NDArray[np.float32] = np.load(output)
        return batch


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the path of the quern command")
    parser.add_argument("--record", action="store_true", help="rewrite recorded.tsv")
    arguments = parser.parse_args()

    packages = ["torch", "torchvision", "transformers", "ultralytics", "pillow"]
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    versions += f", OpenCV {cv2.__version__}"
    print(versions)
    lines = [f"# options, photograph, shape, CRC-32 of the float32 values: by {versions}"]
    failures = 0
    for options, pipeline in recipes().items():
        expected = np.stack([pipeline(path).numpy() for path in PHOTOS.values()])
        got = run_quern(arguments.command, options)
        if got.tobytes() == expected.tobytes():
            print(f"equal    {options}")
        else:
            failures += 1
            print(f"DIFFERS  {options}: by up to {np.abs(got - expected).max():.3g}")
        for name, image in zip(PHOTOS, expected, strict=True):
            checksum = zlib.crc32(image.tobytes())
            lines.append(f"{options}\t{name}\t{(1, *image.shape)}\t{checksum:08x}")
    if arguments.record:
        (HERE / "recorded.tsv").write_text("\n".join(lines) + "\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
