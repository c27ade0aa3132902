"""Runs a transformers processor with and without Quern on the bundled photos, and compares them."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoProcessor

import quern
from quern.transformers import accelerate, explain

PHOTOS = Path(__file__).parents[2] / "photos"
ROUNDS = 15


def photos() -> dict[str, Image.Image]:
    """The bundled ones are small, so one is also enlarged to the sizes that cameras give."""
    paths = sorted(path for path in PHOTOS.iterdir() if path.suffix in (".jpg", ".png"))
    found = {path.name: Image.open(path).convert("RGB") for path in paths}
    for size in (1920, 1080), (4032, 3024):
        found[f"rocket.jpg at {size[1]}p"] = found["rocket.jpg"].resize(size)
    return found


def are_identical(ours: Any, theirs: Any) -> bool:
    if list(ours) != list(theirs):
        return False
    pairs = [(torch.as_tensor(ours[key]), torch.as_tensor(theirs[key])) for key in theirs]
    return all(a.dtype == b.dtype and torch.equal(a, b) for a, b in pairs)


def best_milliseconds(processors: list[Any], photo: Image.Image) -> list[float]:
    best = [float("inf")] * len(processors)
    for _ in range(ROUNDS):
        for i, processor in enumerate(processors):
            start = time.perf_counter()
            processor(photo, return_tensors="pt")
            best[i] = min(best[i], 1e3 * (time.perf_counter() - start))
    return best


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev demo-transformers", description=__doc__)
    parser.add_argument("model", nargs="?", default="google/vit-base-patch16-224")
    name = parser.parse_args().model
    torch.set_num_threads(1)
    quern.set_num_threads(1)
    try:
        original = AutoProcessor.from_pretrained(name)
    except (OSError, ValueError) as error:
        parser.exit(2, f"{name} could not be loaded: {error}\n")

    processor = accelerate(original)

    # A processor that holds a tokenizer too would want a prompt.
    original, processor = (getattr(each, "image_processor", each) for each in (original, processor))
    if not hasattr(original, "preprocess"):
        parser.exit(2, f"{name} has no image processor\n")
    print(f"{name}, on one thread, best of {ROUNDS}\n")
    print(
        f"{'photo':20}{'size':>12}{'transformers':>15}{'with Quern':>13}{'speed-up':>10}  tensors"
    )
    failed = False
    for label, photo in photos().items():
        same = are_identical(*(each(photo, return_tensors="pt") for each in (processor, original)))
        before, after = best_milliseconds([original, processor], photo)
        size, verdict = f"{photo.width} x {photo.height}", "identical" if same else "DIFFERENT"
        times = f"{before:12.2f} ms{after:10.2f} ms{before / after:9.1f}x"
        print(f"{label:20}{size:>12}{times}  {verdict}")
        failed |= not same
    print(f"\n{explain(processor, photo, return_tensors='pt')}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
