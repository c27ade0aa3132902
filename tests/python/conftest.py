import numpy as np
import pytest


@pytest.fixture
def noise():
    """noise(*shape) is an array of random bytes, the same in each run."""
    rng = np.random.default_rng(0)
    return lambda *shape: rng.integers(0, 256, shape, np.uint8)
