"""What the tests of quern.transformers share."""

import numpy as np
import torch
from PIL import Image


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).integers(0, 256, shape, np.uint8)


def picture(height, width, mode="RGB", seed=0):
    image = Image.fromarray(noise(height, width, 4, seed=seed))
    return image if mode == "RGBA" else image.convert("RGB").convert(mode)


def assert_identical(ours, theirs):
    assert type(ours) is type(theirs)
    if hasattr(theirs, "keys"):
        assert list(ours) == list(theirs)
        assert_identical(list(ours.values()), list(theirs.values()))
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_identical(*pair)
    elif isinstance(theirs, torch.Tensor):
        assert ours.is_contiguous() or not theirs.is_contiguous()
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True)
    elif isinstance(theirs, np.ndarray):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    else:
        assert ours == theirs
