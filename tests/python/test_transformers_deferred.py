"""Deferred tensors against PyTorch, on seeded random chains of operations."""

import random
from itertools import pairwise

import pytest
import torch
from processors import assert_identical, noise
from torch.nn import functional

from quern.transformers import _recorders  # noqa: F401
from quern.transformers._deferred import Deferred, computed, defer


def resize(r, x):
    if x.shape[-1] == 1:  # PyTorch's own result then varies from run to run
        return torch.clone
    size, mode = [r.choice([4, 8, 12, 13]) for _ in "hw"], r.choice(["bilinear", "bicubic"])
    return lambda x: functional.interpolate(x, size, mode=mode, antialias=True)


def crop(r, x):
    starts = [r.randrange(size) if r.random() < 0.4 else 0 for size in x.shape]
    stops = [
        r.randint(a + 1, b) if r.random() < 0.4 else b for a, b in zip(starts, x.shape, strict=True)
    ]
    index = tuple(map(slice, starts, stops, r.choices([1, 2], [9, 1], k=x.ndim)))
    return lambda x: x[index]


def select(r, x):
    dim = r.randrange(x.ndim)
    item = r.randrange(x.shape[dim])
    return lambda x: x.select(dim, item).unsqueeze(0)


def pad(r, x):
    margins, value = r.choices([0, 0, 1, 4], k=r.choice([2, 4, 4, 8])), r.choice([0, 7])
    return lambda x: functional.pad(x, margins, value=value)


def permute(r, x):
    order = r.sample(range(x.ndim), x.ndim)
    return lambda x: x.permute(order)


def reshape(r, x):
    cuts = [x.numel()]
    for _ in range(3):
        cuts.append(
            r.choice([each for each in range(1, min(cuts[-1], 999) + 1) if cuts[-1] % each == 0])
        )
    shape = [a // b for a, b in pairwise([*cuts, 1])]
    return lambda x: x.reshape(shape)


def patches(r, x):
    patch, merge, frames = r.choice([1, 2, 4]), r.choice([1, 2]), r.choice([1, 2])
    order = r.choice([(0, 3, 6, 4, 7, 2, 1, 5, 8), (0, 3, 6, 4, 7, 1, 5, 8, 2)])
    repeats = r.choice([1, frames])

    def cut(x):
        c, h, w = x.shape[-3:]
        x = x.unsqueeze(1).repeat(1, repeats, 1, 1, 1)
        grid = h // patch // merge, merge, patch, w // patch // merge, merge, patch
        return x.reshape(-1, frames, c, *grid).permute(order).reshape(1, 1, -1, c * patch * patch)

    return cut


def windows(r, x):
    dim, size, step = r.randrange(x.ndim), r.randint(1, 4), r.randint(1, 4)
    if x.dtype == torch.float32 and r.random() < 0.5:
        return lambda x: functional.unfold(x, size, stride=(size, step))[None]
    return lambda x: x.unfold(dim, size, step).flatten(0, 1)


def join(r, x):
    dim, other = r.randrange(x.ndim), r.choice([torch.clone, torch.ones_like])
    if r.random() < 0.5:
        return lambda x: torch.cat([x, other(x)], dim)
    return lambda x: torch.stack([other(x), x], dim).flatten(0, 1)


def arithmetic(r, x):
    name = r.choice(["mul", "sub", "div", "mul_", "sub_", "div_"])
    by_channel = torch.tensor([0.3, 7.1, 113.0]).view(3, 1, 1)
    operand = r.choice([1 / 255, 255, 3, -0.7, by_channel, by_channel.flatten(), by_channel[0]])
    return lambda x: getattr(x, name)(operand)


def other(r, x):
    return r.choice([lambda x: x.float(), lambda x: x.contiguous(), lambda x: x.flip(-1)])


def write(r, x):
    def through_a_view(x):
        x[..., 0, :] = 5
        return x

    return through_a_view


STEPS = [
    resize,
    crop,
    select,
    pad,
    permute,
    reshape,
    patches,
    windows,
    join,
    arithmetic,
    other,
    write,
]
WEIGHTS = [3, 3, 1, 2, 1, 1, 3, 1, 1, 4, 2, 0.3]


@pytest.mark.parametrize("block", range(4))
def test_random_chains(block):
    still_deferred = 0
    for seed in range(500 * block, 500 * (block + 1)):
        r = random.Random(seed)
        pixels = noise(r.choice([1, 2, 4]), r.choice([1, 3, 3]), 8, 16, seed=seed)
        theirs, ours = [torch.from_numpy(pixels.copy())], [defer(pixels)]
        for choose in r.choices(STEPS, WEIGHTS, k=r.randint(2, 7)):
            step = choose(r, theirs[-1])
            try:
                theirs.append(step(theirs[-1]))
            except RuntimeError:  # the step does not suit this shape or dtype
                continue
            ours.append(step(ours[-1]))
        still_deferred += isinstance(ours[-1], Deferred)
        # Earlier results too, since a later step may have written to them.
        for mine, expected in zip(ours[::-1], theirs[::-1], strict=True):
            torch.testing.assert_close(computed(mine), expected, rtol=0, atol=0, msg=f"seed {seed}")
    assert still_deferred > 100


@pytest.mark.parametrize(
    "read",
    [
        lambda x: x.numpy(),
        lambda x: x.tolist(),
        lambda x: torch.tensor(x[0, 0, 0].tolist()),
        lambda x: torch.as_tensor(x, dtype=torch.int32),
        lambda x: torch.from_dlpack(x),
        lambda x: [each.sum() for each in x],
        lambda x: x.view(torch.int8),
        lambda x: x[x > 9],
        lambda x: x[[1, 1, -2]],
        lambda x: x[torch.tensor([True, False])],
        lambda x: x.permute(0, 2, 3, 1).stride(),
        lambda x: x.to(torch.bfloat16),
        lambda x: 1 - x,
    ],
)
def test_other_ways_to_the_values(read):
    pixels = noise(2, 3, 4, 6)
    assert_identical(computed(read(defer(pixels))), read(torch.from_numpy(pixels)))
