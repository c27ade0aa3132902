"""transformers' processors with and without Quern, for docs/transformers.md."""

import statistics
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

import quern
from quern.transformers import accelerate

PHOTO = Path(__file__).parents[2] / "photos" / "rocket.jpg"
SIZES = (640, 480), (1920, 1080), (3024, 4032)
SECONDS, LEAST_ROUNDS = 0.4, 4


def square(side: int) -> dict[str, int]:
    return {"height": side, "width": side}


# Each class, with the settings of a well-known checkpoint where its defaults are not one's.
PROCESSORS: dict[str, tuple[str, dict[str, Any]]] = {
    "ViT": ("ViT", {}),
    "CLIP": ("CLIP", {}),
    "ConvNeXt": ("ConvNext", {"size": {"shortest_edge": 224}}),
    "DETR": ("Detr", {}),
    "SAM": ("Sam", {}),
    "Gemma 3": ("Gemma3", {"size": square(896)}),
    "SigLIP 2": ("Siglip2", {}),
    "Pixtral": ("Pixtral", {}),
    "LLaVA-NeXT": ("LlavaNext", {"size": {"shortest_edge": 336}, "crop_size": square(336)}),
    "InternVL": ("GotOcr2", {"size": square(448), "crop_to_patches": True}),
    "Idefics 3": ("Idefics3", {}),
    "Qwen2-VL": ("Qwen2VL", {}),
}


def speedup(original: Any, image: Image.Image) -> float:
    processors = original, accelerate(original)
    best = [float("inf")] * 2
    rounds, deadline = 0, time.perf_counter() + SECONDS
    while (rounds := rounds + 1) <= LEAST_ROUNDS or time.perf_counter() < deadline:
        for i, processor in enumerate(processors):
            start = time.perf_counter()
            processor([image], return_tensors="pt")
            best[i] = min(best[i], time.perf_counter() - start)
    return best[0] / best[1]


def print_row(name: str, ratios: list[float]) -> None:
    print(f"| {name} |" + "".join(f" {ratio:.1f} |" for ratio in ratios), flush=True)


def main() -> None:
    torch.set_num_threads(1)
    quern.set_num_threads(1)
    images = [Image.open(PHOTO).resize(size) for size in SIZES]
    print("| Processor |" + "".join(f" {w} x {h} |" for w, h in SIZES))
    print("|---|" + "--:|" * len(SIZES))
    rows = []
    for name, (family, settings) in PROCESSORS.items():
        original = getattr(transformers, f"{family}ImageProcessor")(**settings)
        rows.append([speedup(original, image) for image in images])
        print_row(name, rows[-1])
    print_row("geometric mean", [statistics.geometric_mean(c) for c in zip(*rows, strict=True)])


if __name__ == "__main__":
    main()
