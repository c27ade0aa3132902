"""The common families give the same outputs, and Quern really computes them."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from processors import assert_identical, noise, picture

from quern.transformers import accelerate, explain

WHOLE, PATCHES = {"resize, normalize"}, {"resize, normalize, patches"}
# Settings, and the Quern calls that one picture must take.
FAMILIES = [
    ("ViT", {}, WHOLE),
    ("CLIP", {}, {"resize, crop, normalize"}),
    ("Siglip", {}, WHOLE),
    ("Siglip2", {}, PATCHES),
    ("ConvNext", {"size": {"shortest_edge": 224}}, {"resize, crop, normalize"}),
    ("Detr", {"size": {"shortest_edge": 200, "longest_edge": 333}}, WHOLE),
    ("Sam", {"size": {"longest_edge": 256}, "pad_size": 256}, {"resize, pad, normalize"}),
    ("Gemma3", {"do_pan_and_scan": False}, WHOLE),
    ("Pixtral", {}, WHOLE),
    (
        "LlavaNext",
        {"size": 336, "crop_size": 336},
        WHOLE | {"resize, crop, pad, normalize"},
    ),
    ("GotOcr2", {"size": 128, "crop_to_patches": True}, WHOLE | {"resize, crop, normalize"}),
    ("Idefics3", {"size": {"longest_edge": 700}}, WHOLE | {"resize", "crop, normalize"}),
    ("Qwen2VL", {}, PATCHES),
    ("Qwen2VL", {"do_rescale": False, "do_normalize": False}, {"resize, patches"}),
]


def keyed(mode):
    image = picture(60, 45, mode)
    image.info["transparency"] = image.getpixel((0, 0))
    return image


INPUTS = {
    "sizes": [picture(301, 420), picture(33, 21), picture(301, 420, seed=1)],
    "modes": [picture(70, 90, mode) for mode in ("RGBA", "L", "LA", "P", "1", "CMYK", "I")],
    "transparent colours": [keyed("P"), keyed("RGB"), keyed("L")],
    "arrays": [noise(90, 120, 3), noise(3, 90, 120), noise(180, 120, 3)[::2], noise(90, 120, 1)],
    "tensors": [torch.from_numpy(noise(90, 120, c)).permute(2, 0, 1) for c in (1, 3, 4)],
    "a batch": torch.from_numpy(noise(2, 3, 90, 120)),
    "floats": [noise(90, 120, 3).astype(np.float32) / 255],
}
OPTIONS = [
    *({"resample": each} for each in (0, 1, 2, 3)),
    {"do_resize": False, "do_center_crop": False, "do_pad": True},
    {"do_rescale": False},
    {"do_normalize": False},
    {"do_rescale": False, "do_normalize": False},
    {"rescale_factor": 1 / 127.5, "image_mean": 0.3, "image_std": 0.7},
    {"crop_size": {"height": 251, "width": 199}},
    {"do_pad": True, "pad_size": {"height": 230, "width": 301}},
    {"disable_grouping": False},
    {"return_tensors": "np"},
    {"return_tensors": None},
]


@pytest.mark.parametrize(("family", "settings", "calls"), FAMILIES)
def test_a_family_runs_whole(family, settings, calls):
    ours = accelerate(getattr(transformers, f"{family}ImageProcessor")(**settings))
    report = explain(ours, picture(301, 420), return_tensors="pt")
    assert (set(report.taken), report.left) == (calls, {})


@pytest.mark.parametrize("backend", ["", "Pil"])
@pytest.mark.parametrize(("family", "settings"), [each[:2] for each in FAMILIES])
def test_every_kind_of_input(family, settings, backend):
    original = getattr(transformers, f"{family}ImageProcessor{backend}")(**settings)
    ours = accelerate(original)
    for images in INPUTS.values():
        assert_identical(ours(images, do_convert_rgb=True), original(images, do_convert_rgb=True))
    assert "after" not in str(explain(ours, INPUTS["sizes"]))


@pytest.mark.parametrize("backend", ["", "Pil"])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_every_option(options, backend):
    original = getattr(transformers, f"CLIPImageProcessor{backend}")()
    ours, images, options = (
        accelerate(original),
        INPUTS["sizes"],
        {"return_tensors": "pt"} | options,
    )
    assert_identical(ours(images, **options), original(images, **options))
    report = explain(ours, images, **options)
    assert report.taken
    assert set(report.left) <= {"__array__"}


def test_a_filter_that_quern_lacks():
    original = transformers.ViTImageProcessorPil(resample=Image.Resampling.HAMMING)
    assert_identical(accelerate(original)(picture(50, 60)), original(picture(50, 60)))


def test_annotations_and_segmentation_maps():
    image, box = picture(120, 160), {"bbox": [5, 9, 40, 30], "category_id": 1, "area": 1200}
    for original, extra in [
        (transformers.DetrImageProcessor(), {"annotations": {"image_id": 0, "annotations": [box]}}),
        (transformers.SegformerImageProcessor(), {"segmentation_maps": picture(120, 160, "L")}),
    ]:
        extra["return_tensors"] = "pt"
        assert_identical(accelerate(original)(image, **extra), original(image, **extra))


VIDEOS = {
    "frames": [picture(100, 150, seed=i) for i in range(5)],
    "array": noise(5, 100, 150, 3),
    "tensors": [torch.from_numpy(noise(6, 3, 100, 150, seed=i)) for i in range(2)],
}


@pytest.mark.parametrize("videos", VIDEOS.values(), ids=VIDEOS)
@pytest.mark.parametrize("family", ["Qwen2VL", "Qwen3VL", "LlavaOnevision", "InternVL"])
def test_videos(family, videos):
    original = getattr(transformers, f"{family}VideoProcessor")()
    ours, options = accelerate(original), {"do_sample_frames": False, "return_tensors": "pt"}
    assert_identical(ours(videos, **options), original(videos, **options))
    report = explain(ours, videos, **options)
    assert any("resize" in steps for steps in report.taken)
    assert not report.left


def test_only_the_sampled_frames_are_read():
    original, video = transformers.InternVLVideoProcessor(), VIDEOS["array"]
    options = {"do_sample_frames": True, "num_frames": 2, "return_tensors": "pt"}
    assert_identical(accelerate(original)(video, **options), original(video, **options))
    assert explain(accelerate(original), video, **options).taken == {"resize, normalize": 2}
