"""A refusal names the caller's argument, and never a field of the C interface."""

import io
import re

import numpy as np
import pytest
import torch
from PIL import Image

from quern import Context, Plan, decode, preprocess, resize, size_by_long_side, unfold

X = np.zeros((6, 8, 3), np.uint8)
FROZEN = np.frombuffer(bytes(48), np.uint8).reshape(4, 4, 3)
SLIDING = np.lib.stride_tricks.as_strided(X.copy(), (4, 4, 3), (3, 3, 1))
file = io.BytesIO()
Image.fromarray(X).save(file, "PNG")
PNG = file.getvalue()

WRONG_VALUES = {
    "x has shape (8,)": lambda: resize(X[0, :, 0], 4),
    "x has shape (0, 8, 3), as hwc": lambda: resize(X[:0], 4),
    "x has shape (0, 5, 3)": lambda: resize(Image.new("RGB", (5, 0)), 4),
    "x is on meta": lambda: resize(torch.empty(4, 4, device="meta"), 4),
    "size is 0": lambda: resize(X, (4, 0)),
    "(1, 16777217, 3), w is 16777217": lambda: resize(X, (1, 2**24 + 1)),
    "size's w is 16777217": lambda: preprocess(X, (1, 2**24 + 1)),
    "size has 3 entries": lambda: resize(X, X.shape),
    "scale is 0": lambda: resize(X, scale=0),
    "scale is 0.01, which turns 6": lambda: resize(X, scale=0.01),
    "scale cannot go with size": lambda: resize(X, 4, scale=2),
    "filter is 'cubic'; it must be one of: bilinear": lambda: resize(X, 4, filter="cubic"),
    "compat tflite has no filter box": lambda: resize(X, 4, filter="box", compat="tflite"),
    "box is (0.0, 0.0, 0.0, 0.0)": lambda: resize(X, 4, box=(0, 0, 0, 0)),
    "box is left 0, top 0, right 9": lambda: resize(X, 4, box=(0, 0, 9, 6)),
    "border_value is 300; uint8 holds": lambda: resize(X, 4, border_value=300),
    "layout nchw has 4": lambda: resize(X, 4, layout="nchw"),
    "zero_point is 300": lambda: resize(X, 4, quantization=(1, 300)),
    "out is read-only": lambda: resize(X, 4, out=FROZEN),
    "out is a broadcast view": lambda: resize(X, 4, out=torch.zeros(1).expand(4, 4, 3)),
    "out overlaps itself": lambda: resize(X, 4, out=SLIDING),
    "out has shape (6, 8, 3); the result has (4, 4, 3)": lambda: resize(X, 4, out=X),
    "kernel's h is 7": lambda: unfold(X, 7),
    "stride is 0": lambda: unfold(X, 2, stride=0),
    "images[3] has 2 channels": lambda: preprocess([X, X, X, X[..., :2]], 4),
    "images[1]: box is left 0": lambda: preprocess(
        [X, X], [(4, 4)] * 2, boxes=[None, (0, 0, 9, 6)]
    ),
    "images has 8 channels, as hwc": lambda: preprocess(X.transpose(2, 0, 1), 4),
    "short_side needs the rule short_side, or a fit": lambda: preprocess(X, 4, short_side=8),
    "multiple needs the rule": lambda: preprocess(X, 4, multiple=8),
    "rounding needs the rule": lambda: preprocess(X, preset="qwen2-vl", rounding="sam"),
    "decode_mode is 'gray'": lambda: preprocess(PNG, 4, decode_mode="gray"),
    "a PIL image is hwc": lambda: resize(Image.fromarray(X), 4, layout="chw"),
    "max_pixels needs the rule pixel_budget": lambda: preprocess(X, 4, max_pixels=8),
    "quantization's scale is 1e-60": lambda: resize(X, 4, quantization=(1e-60, 0)),
    "out has shape (3,); it must have the axes": lambda: resize(X, out=X[0, 0]),
    "boxes has 1 entries": lambda: preprocess([X, X], 4, boxes=[(0, 0, 1, 1)]),
    "placements[0]'s h is 0": lambda: preprocess([X], 4, placements=[(0, 0, 0, 0)]),
    "size has 1 entries for 2 images": lambda: preprocess([X, X], [(4, 4)]),
    "std has 2 values": lambda: preprocess(X, 4, mean=[1, 2, 3], std=[1, 2]),
    "std is 0": lambda: preprocess(X, 4, std=0),
    "std is 1e-60": lambda: preprocess(X, 4, std=1e-60),
    "mean[1] is nan": lambda: preprocess(X, 4, mean=[0, np.nan, 0]),
    "the preset's mean has 3 values": lambda: preprocess(X, preset="clip", channels=1),
    "pixel_scale is 0": lambda: preprocess(X, 4, pixel_scale=0),
    "whole blocks of patches": lambda: preprocess(X, 6, patch=2, merge=2),
    "merge needs a patch": lambda: preprocess(X, 6, merge=2),
    "size is 4 x 4; it must hold": lambda: preprocess(X, 4, preset="detr"),
    "short_side is 0": lambda: preprocess(X, rule="short_side"),
    'there is no preset "résnet"': lambda: preprocess(X, preset="résnet"),
    "dtype is float64": lambda: preprocess(X, 4, dtype=float),
    "numpy has no bfloat16": lambda: preprocess(X, 4, dtype="bfloat16"),
    "quantization needs a dtype": lambda: preprocess(X, 4, quantization=(1, 0)),
    "background[0] is 300": lambda: preprocess(X[..., :2], 4, background=300),
    "out[0] is read-only": lambda: preprocess([X], out=[FROZEN]),
    "images[1]: not a JPEG": lambda: preprocess([X, b"no picture at all"], 4),
    "images[0] has 3 channels": lambda: preprocess([PNG], 4, channels=1),
    "max_file_pixels is 9": lambda: preprocess(PNG, 4, max_file_pixels=9),
    "scaled_decoding is for": lambda: preprocess([PNG, X], 4, scaled_decoding=True),
    "data: too large": lambda: decode(PNG, max_pixels=9),
    "this rule takes torchvision or sam": lambda: size_by_long_side(9, 4, rounding="detr"),
    'cpus is "params.é"': lambda: Context(cpus="params.é"),
}
WRONG_TYPES = {
    "x is a list": lambda: resize([[1]], 4),
    "x is bytes": lambda: resize(PNG, 4),
    "x has dtype bool": lambda: resize(X > 0, 4),
    "x has dtype object": lambda: resize(X.astype(object), 4),
    "x is a masked array": lambda: resize(np.ma.masked_equal(X, 0), 4),
    "x cannot be read": lambda: resize(torch.eye(4).to_sparse(), 4),
    "size is 4.5": lambda: resize(X, 4.5),
    "needs a size, a scale or out": lambda: resize(X),
    "filter is []": lambda: resize(X, 4, filter=[]),
    "out has dtype float64": lambda: resize(X, 4, out=np.zeros((4, 4, 3))),
    "context is 2": lambda: resize(X, 4, context=2),
    "images[1] is a path": lambda: preprocess([X, "photo.jpg"], 4),
    "images[1] has dtype float64": lambda: preprocess([X, X / 255], 4),
    "needs a size, a preset or a rule": lambda: preprocess(X),
    "mean is '0.5'": lambda: preprocess(X, 4, mean="0.5"),
    "data is a str": lambda: decode("photo.jpg"),
    "unexpected keyword argument 'sizes'": lambda: Plan(resize, sizes=4),
}


@pytest.mark.parametrize("words", WRONG_VALUES | WRONG_TYPES)
def test_refusal(words):
    with pytest.raises(ValueError if words in WRONG_VALUES else TypeError) as refusal:
        (WRONG_VALUES | WRONG_TYPES)[words]()
    message = str(refusal.value)
    assert words in message
    c_terms = r"\b(params|src|dst|image|preset|config|dltensor)\.\w|QUERN_|\b[uif]\d+\b"
    assert not re.search(c_terms, message.replace(words, ""))


@pytest.mark.parametrize("function", [resize, preprocess])
def test_a_result_that_memory_cannot_hold(function):
    with pytest.raises(MemoryError):
        function(np.zeros((5, 5, 999), np.uint8), 2**24)
