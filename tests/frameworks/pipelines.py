"""The real calls that the presets equal."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torchvision import transforms
from torchvision.transforms import v2

from .check import Array

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]

# From RGB images of (h, w, 3) to a model's inputs: the pixels, and then any mask or grid.
Pipeline = Callable[[list[Array]], list[Array]]


def one_by_one(transform: Any) -> Pipeline:
    return lambda images: [np.stack([transform(Image.fromarray(x)).numpy() for x in images])]


def torchvision_on_pillow(short_side: int = 256) -> Pipeline:
    steps = [transforms.Resize(short_side), transforms.CenterCrop(224), transforms.ToTensor()]
    return one_by_one(transforms.Compose([*steps, transforms.Normalize(MEAN, STD)]))


def torchvision_on_tensors() -> Pipeline:
    steps = [v2.ToImage(), v2.Resize(256), v2.CenterCrop(224)]
    steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)]
    return one_by_one(v2.Compose(steps))


def processor(name: str, **settings: Any) -> Pipeline:
    process = getattr(transformers, name)(**settings)

    def run(images: list[Array]) -> list[Array]:
        # A side of 1 or 3 would be taken for the channels, were their place not given.
        inputs = process(images, input_data_format="channels_last", return_tensors="pt")
        return [inputs[name].numpy() for name in process.model_input_names]

    return run


def ultralytics(size: tuple[int, int] = (640, 640), rect: bool = False) -> Pipeline:
    """The predictor's own preprocessing, with no more of a model than it reads."""
    from ultralytics.engine.predictor import BasePredictor

    predictor = BasePredictor(overrides={"rect": rect})
    predictor.imgsz, predictor.device = size, "cpu"
    predictor.model = SimpleNamespace(fp16=False, stride=32, format="pt")
    return lambda images: [predictor.preprocess([x[..., ::-1].copy() for x in images]).numpy()]
