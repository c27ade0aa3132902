"""Each preset, through quern/preset.h, against the call that docs/presets.md names.

checksums.tsv holds what those calls gave, for tests/api/test_preset_checksums.c.
"""

import ctypes as C
import functools
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from race.binding import (
    ROUNDINGS,
    SIZE_RULES,
    Placement,
    Preset,
    Region,
    Shape,
    Tensor,
    call,
    library,
    tensor,
)

from . import draw
from .check import Array, Case, Check, checksum
from .draw import Size, pick
from .pillow import IS_PILLOW_12
from .pipelines import (
    Pipeline,
    processor,
    torchvision_on_pillow,
    torchvision_on_tensors,
    ultralytics,
)

BY_PILLOW_12: dict[str, Callable[[], Pipeline]] = {
    "imagenet": torchvision_on_pillow,
    "clip": lambda: processor("CLIPImageProcessorPil"),
    "siglip": lambda: processor("SiglipImageProcessorPil"),
}
BY_THE_NEWEST: dict[str, Callable[[], Pipeline]] = {
    "yolo": ultralytics,
    "transformers-clip": lambda: processor("CLIPImageProcessor"),
    "transformers-siglip": lambda: processor("SiglipImageProcessor"),
    "torchvision-imagenet": torchvision_on_tensors,
    "qwen2-vl": lambda: processor("Qwen2VLImageProcessor"),
    "detr": lambda: processor("DetrImageProcessor"),
    "yolo-rect": lambda: ultralytics(rect=True),
}
# The changes that docs/presets.md suggests: a preset, its new fields, and what it then equals.
CHANGED: dict[str, tuple[str, dict[str, Any], Callable[[], Pipeline]]] = {
    "transformers-clip at 336": (
        "transformers-clip",
        {"size": (336, 336)},
        lambda: processor("CLIPImageProcessor", size=336, crop_size=336),
    ),
    "qwen2-vl with fewer pixels": (
        "qwen2-vl",
        {"max_pixels": 28 * 28 * 64},
        lambda: processor("Qwen2VLImageProcessor", max_pixels=28 * 28 * 64),
    ),
    "detr with a pad_size": (
        "detr",
        {"size": (1333, 1344)},
        lambda: processor("DetrImageProcessor", pad_size={"height": 1333, "width": 1344}),
    ),
    "detr as SAM": (
        "detr",
        {
            "rule": SIZE_RULES.index("long_side"),
            "rounding": ROUNDINGS.index("sam"),
            "long_side": 1024,
            "size": (1024, 1024),
        },
        lambda: processor("SamImageProcessor"),
    ),
}
# qwen2-vl refuses more, and a crop's pipeline would first make an image of many megabytes.
MAX_ASPECT_RATIO = 200
RECORDED_BATCHES = [[(105, 265)], [(769, 1280)], [(97, 61), (97, 61)], [(333, 500), (40, 9)]]


@functools.cache
def pipeline(name: str) -> Pipeline:
    return CHANGED[name][2]() if name in CHANGED else {**BY_PILLOW_12, **BY_THE_NEWEST}[name]()


def masks(places: list[Placement], h: int, w: int) -> Array:
    found = np.zeros((len(places), h, w), np.int64)
    for mask, place in zip(found, places, strict=True):
        mask[place.top : place.top + place.h, place.left : place.left + place.w] = 1
    return found


def preset_called(name: str) -> Preset:
    base, changes = CHANGED[name][:2] if name in CHANGED else (name, {})
    preset = Preset()
    call("quern_preset_find", base.encode(), C.byref(preset))
    for field, value in changes.items():
        setattr(preset, field, value)
    return preset


def preprocess(name: str, pictures: list[Array]) -> list[Array]:
    preset, shape, count = preset_called(name), Shape(), len(pictures)
    images = (Tensor * count)(*(tensor(picture[None], "nhwc") for picture in pictures))
    dsts, regions, places = (Tensor * count)(), (Region * count)(), (Placement * count)()
    arrange = "quern_preset_arrange", C.byref(preset), C.c_size_t(count), images, None
    call(*arrange, None, None, None, C.byref(shape))
    values = np.full(shape.dims[: shape.rank], np.nan, np.float32)
    call(*arrange, C.c_void_p(values.ctypes.data), dsts, regions, None)
    params = preset.params
    batch = C.c_size_t(count), images, dsts, regions
    call("quern_preprocess_batch", None, *batch, C.byref(params), places)
    if preset.rule == SIZE_RULES.index("short_side"):
        return [values, masks(list(places), *values.shape[2:])]
    if params.patch_h:
        grids = [(1, place.h // params.patch_h, place.w // params.patch_w) for place in places]
        return [values, np.array(grids, np.int64)]
    return [values]


def draw_size(rng: Generator) -> Size:
    """Sometimes with a side that a preset keeps, or shrinks by a pixel."""
    while True:
        h, w = (pick(rng, *[draw.side(rng)] * 5, pick(rng, 224, 225, 256, 257)) for _ in range(2))
        if max(h, w) <= MAX_ASPECT_RATIO * min(h, w):
            return h, w


def batch(rng: Generator, name: str) -> Case:
    first, second, third = (draw_size(rng) for _ in range(3))
    sizes = pick(rng, [first], [first], [first, first], [first, second], [first, second, third])
    pictures = [draw.pixels(rng, (*size, 3), "uint8") for size in sizes]
    return Case(f"sizes {sizes}", lambda: preprocess(name, pictures), pipeline(name)(pictures))


def listed_names() -> set[str]:
    name_at = library().quern_preset_name
    name_at.restype = C.c_char_p
    names = (name_at(C.c_size_t(index)) for index in itertools.count())
    return {name.decode() for name in itertools.takewhile(bool, names)}


def checks() -> list[Check]:
    if unchecked := listed_names() - {*BY_PILLOW_12, *BY_THE_NEWEST}:
        raise LookupError(f"no pipeline is named for the presets {unchecked}")
    names = BY_PILLOW_12 if IS_PILLOW_12 else BY_THE_NEWEST
    shares = dict.fromkeys(names, 0.4) | dict.fromkeys([] if IS_PILLOW_12 else CHANGED, 0.1)
    return [
        Check(f"preset {name}", functools.partial(batch, name=name), share)
        for name, share in shares.items()
    ]


def patterned(size: Size, index: int) -> Array:
    """The image that test_preset_checksums.c makes too: a hash of each byte's offset."""
    offsets = np.arange(size[0] * size[1] * 3, dtype=np.uint32) + np.uint32(index)
    return (offsets * offsets * np.uint32(2654435761) >> 24).astype(np.uint8).reshape(*size, 3)


def record(releases: str) -> None:
    """Pillow 12's presets are recorded with the recipes."""
    if IS_PILLOW_12:
        return
    lines = [f"# preset, CRC-32 of the float32 values, the images' sizes: by {releases}"]
    for name, sizes in itertools.product(BY_THE_NEWEST, RECORDED_BATCHES):
        values = pipeline(name)([patterned(size, index) for index, size in enumerate(sizes)])[0]
        lines.append(f"{name}\t{checksum(values)}\t{' '.join(f'{h}x{w}' for h, w in sizes)}")
    Path(__file__).with_name("checksums.tsv").write_text("\n".join(lines) + "\n")
