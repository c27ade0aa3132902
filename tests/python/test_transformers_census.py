"""Every processor of the installed transformers gives the same outputs when accelerated."""

import importlib
from pathlib import Path

import pytest
import torch
import transformers
from processors import assert_identical, noise, picture

from quern.transformers import Report, _call, accelerate


def processors(pattern, suffix):
    for path in sorted(Path(transformers.__file__).parent.glob(f"models/*/{pattern}")):
        try:
            module = importlib.import_module(f"transformers.models.{path.parent.name}.{path.stem}")
        except ImportError:  # it needs another package
            continue
        for name, kind in vars(module).items():
            if name.endswith(suffix) and getattr(kind, "__module__", None) == module.__name__:
                yield kind


def run(processor, request):
    torch.manual_seed(0)
    return processor(request, return_tensors="pt")


@pytest.mark.parametrize(
    ("pattern", "suffix", "request_", "least"),
    [
        ("image_processing_*.py", "ImageProcessor", [picture(150, 211)], 100),
        ("image_processing_*.py", "ImageProcessorPil", [picture(150, 211)], 70),
        ("video_processing_*.py", "VideoProcessor", [noise(4, 70, 90, 3)], 15),
    ],
    ids=["torchvision", "pillow", "video"],
)
def test_every_processor(pattern, suffix, request_, least):
    compared, wrong = 0, []
    for kind in processors(pattern, suffix):
        try:
            original = kind()
            expected = run(original, request_)
        except Exception:  # it needs a file, a package or more than pictures
            continue
        compared += 1
        try:
            with _call.reporting_to(report := Report()):
                assert_identical(run(accelerate(original), request_), expected)
            assert "the whole call" not in str(report)  # which would hide a fault of ours
        except AssertionError:
            wrong.append(kind.__name__)
    assert not wrong
    assert compared >= least
