"""PyTorch's interpolate, on ordinary and quantized tensors, and torchvision's Resize."""

from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import interpolate
from torchvision.transforms import v2

from . import draw
from .calls import Resize
from .check import Array, Case, Check
from .draw import pick

FILTERS = {"nearest-exact": "nearest", "lanczos": "lanczos3"}


def to_torch(image: Array) -> Any:
    """Contiguous, with strides that no side of 1 lets PyTorch take for channels-last."""
    planes = torch.from_numpy(image).permute(2, 0, 1)[None]
    return planes.clone(memory_format=torch.contiguous_format)


def from_torch(tensor: Any) -> Any:
    return tensor[0].permute(1, 2, 0).numpy()


def draw_call(
    rng: Generator, compat: str, mode: str, by_factor: bool, antialias: bool = False
) -> tuple[draw.Size, Resize, dict[str, Any]]:
    """An input's size, Quern's call, and the arguments of `interpolate` that it stands for."""
    source, size = draw.sizes(rng)
    ours = Resize(compat, FILTERS.get(mode, mode), antialias=antialias)
    theirs: dict[str, Any] = {"mode": mode, "antialias": antialias}
    if by_factor:
        ours.scale = draw.factor(rng, source[0]), draw.factor(rng, source[1])
        theirs["scale_factor"] = ours.scale
    else:
        ours.size = theirs["size"] = size
    if mode == "nearest-exact":
        ours.coords = "half_pixel"
    elif mode not in ("nearest", "area") and not antialias and rng.random() < 0.3:
        ours.coords, theirs["align_corners"] = "align_corners", True
    return source, ours, theirs


def float_tolerance(source: draw.Size) -> float:
    """PyTorch's positions are float32, so their error grows with the side."""
    return 1e-6 + 2.0**-22 * sum(source)


def ordinary(rng: Generator, dtype: str, mode: str, antialias: bool, by_factor: bool) -> Case:
    source, ours, arguments = draw_call(rng, "pytorch", mode, by_factor, antialias)
    image = draw.pixels(rng, (*source, pick(rng, 1, 2, 3, 3, 4, 5)), dtype)
    theirs = from_torch(interpolate(to_torch(image), **arguments))
    exact = dtype == "uint8" or ours.filter == "nearest"
    return ours.against(rng, image, theirs, 0 if exact else float_tolerance(source))


def quantized(rng: Generator, mode: str, by_factor: bool) -> Case:
    """One channel, or one pixel, would go to the channels-last kernel."""
    source = (1, 1)
    while source == (1, 1):
        source, ours, arguments = draw_call(rng, "pytorch_quantized", mode, by_factor)
    image = draw.pixels(rng, (*source, pick(rng, 2, 3, 5)), pick(rng, "uint8", "int8", "int32"))
    ours.quantization = float(np.float32(rng.uniform(0.001, 2))), draw.between(rng, 0, 127)
    tensor = torch._make_per_tensor_quantized_tensor(to_torch(image), *ours.quantization)
    return ours.against(rng, image, from_torch(interpolate(tensor, **arguments).int_repr()))


def torchvision_resize(rng: Generator) -> Case:
    mode = pick(rng, "bilinear", "bicubic", "lanczos")
    source, size = draw.sizes(rng)
    image = draw.pixels(rng, (*source, pick(rng, 1, 3, 3, 4)), "uint8")
    memory_format = pick(rng, torch.contiguous_format, torch.channels_last)
    tensor = to_torch(image).contiguous(memory_format=memory_format)
    theirs = from_torch(v2.Resize(size, v2.InterpolationMode(mode))(tensor))
    ours = Resize("pytorch", FILTERS.get(mode, mode), size, antialias=True)
    return ours.against(rng, image, theirs)


def checks() -> list[Check]:
    filters = [(mode, antialias) for mode in ("bilinear", "bicubic") for antialias in (False, True)]
    filters += [("lanczos", True), ("nearest", False), ("nearest-exact", False)]
    found = []
    for by_factor, how in ((False, ""), (True, ", by scale factors")):
        for mode, antialias in filters:
            for dtype in ("uint8", "float32"):
                if dtype == "uint8" and by_factor and "nearest" not in mode:
                    continue  # Quern refuses these
                name = f"PyTorch {dtype} {mode}{', antialiased' * antialias}{how}"
                case = partial(
                    ordinary, dtype=dtype, mode=mode, antialias=antialias, by_factor=by_factor
                )
                found.append(Check(name, case))
        case = partial(ordinary, dtype="float32", mode="area", antialias=False, by_factor=by_factor)
        found.append(Check(f"PyTorch float32 area{how}", case))
        for mode in ("bilinear", "nearest", "nearest-exact"):
            case = partial(quantized, mode=mode, by_factor=by_factor)
            found.append(Check(f"PyTorch quantized {mode}{how}", case))
    return [*found, Check("torchvision v2.Resize on uint8", torchvision_resize)]
