"""Checkpoints, downloaded by name, give the same logits with and without `accelerate`."""

from pathlib import Path

import pytest
import torch
import transformers
from PIL import Image

from quern.transformers import accelerate, explain

PHOTOS = Path(__file__).parents[2] / "photos"


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("google/vit-base-patch16-224", "ImageClassification"),
        ("facebook/detr-resnet-50", "ObjectDetection"),
    ],
)
def test_logits_are_identical(name, task):
    model = getattr(transformers, f"AutoModelFor{task}").from_pretrained(name).eval()
    original = transformers.AutoProcessor.from_pretrained(name)
    ours, photo = accelerate(original), Image.open(PHOTOS / "chelsea.png")
    assert explain(ours, images=photo).taken == {"resize, normalize": 1}
    with torch.inference_mode():
        logits = [
            model(**each(images=photo, return_tensors="pt")).logits for each in (ours, original)
        ]
    assert torch.equal(*logits)
    # So the model did see the picture.
    scores = logits[0].reshape(-1, logits[0].shape[-1])[:, : model.config.num_labels]
    assert "cat" in model.config.id2label[int(scores.max(0).values.argmax())]
