import io

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps
from torchvision import transforms

import quern

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def encoded(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def test_a_preset_equals_torchvision(noise):
    images = [Image.fromarray(noise(*size, 3)) for size in ((300, 451), (333, 260))]
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    theirs = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    ours = quern.preprocess(images, preset="imagenet", compat="pillow", dtype=torch.float32)
    assert torch.equal(ours, torch.stack([theirs(image) for image in images]))


def test_an_argument_wins_over_the_preset(noise):
    x = noise(40, 60, 3)
    plain = {"fit": "stretch", "mean": 0, "std": 1, "pixel_scale": 1, "antialias": False}
    for preset in ("detr", "transformers-clip"):
        ours = quern.preprocess(x, 16, preset=preset, compat="none", filter="box", **plain)
        assert_array_equal(ours, quern.preprocess(x, 16, filter="box"), strict=True)


@pytest.mark.parametrize("preset", quern.presets())
def test_files_give_what_their_pixels_do(noise, preset):
    images = [noise(60, 90, 3), noise(70, 50, 3)]
    files = [encoded(image) for image in images]
    expected, places = quern.preprocess(images, preset=preset, return_placements=True)
    for given in (files, [images[0], bytearray(files[1])]):
        ours = quern.preprocess(given, preset=preset, return_placements=True)
        assert_array_equal(ours[0], expected, strict=True)
        assert ours[1] == places


def test_size_rules(noise):
    x = noise(48, 64, 3)
    assert quern.size_by_short_side((48, 64), 30) == (30, 40)
    assert quern.size_by_short_side((48, 64), 30, 32, rounding="detr") == (24, 32)
    assert quern.size_by_long_side((48, 64), 9, rounding="sam") == (7, 9)
    assert quern.size_by_pixel_budget((48, 64), 8, max_pixels=800) == (24, 32)
    assert quern.size_by_smallest_rectangle((48, 64), 40, 8) == ((32, 40), (1, 0, 30, 40))
    assert quern.preprocess(x, rule="short_side", short_side=30, multiple=16).shape[2:] == (32, 48)
    assert quern.preprocess(x, rule="long_side", long_side=9, rounding="sam").shape[2:] == (7, 9)
    assert quern.preprocess(x, preset="qwen2-vl", min_pixels=0, max_pixels=800).shape == (4, 1176)


def test_boxes_placements_and_padding(noise):
    x, box = noise(30, 40, 3), (2, 3.5, 30, 25)
    ours, places = quern.preprocess(
        [x, x],
        [(8, 12), (10, 10)],
        boxes=[box, None],
        placements=[(-2, 3, 9, 6), None],
        fit="letterbox",
        mean=10,
        pad_value=[1, 2, 3],
        pad_is_real=True,
        layout="nhwc",
        return_placements=True,
    )
    expected = np.broadcast_to(np.float32([1, 2, 3]), (8, 12, 3)).copy()
    expected[:7, 3:9] = quern.resize(x, (9, 6), box=box)[2:] - np.float32(10)
    assert_array_equal(ours[0], expected, strict=True)
    assert places == [(-2, 3, 9, 6), quern.Placement(top=1, left=0, h=8, w=10)]


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_patches_of_a_video_and_a_picture(noise, layout):
    video, picture = noise(3, 8, 12, 3), noise(4, 6, 3)
    rows = []
    for frames in (video[[0, 1, 2, 2]], np.stack([picture] * 2)):
        _, h, w, _ = frames.shape
        blocks = frames.reshape(-1, 2, h // 4, 2, 2, w // 6, 2, 3, 3)
        inside = (8, 1, 4, 7) if layout == "nchw" else (1, 4, 7, 8)
        rows.append(blocks.transpose(0, 2, 5, 3, 6, *inside).reshape(-1, 36))
    options = {"patch": (2, 3), "merge": 2, "frames": 2, "layout": layout}
    arguments = [video, picture], [(8, 12), (4, 6)]
    assert_array_equal(quern.preprocess(*arguments, **options), np.concatenate(rows))
    outs = [np.zeros((32, 36), np.uint8), np.zeros((4, 40), np.uint8)[:, :36]]
    quern.preprocess(*arguments, **options, out=outs)
    assert_array_equal(np.concatenate(outs), np.concatenate(rows))


def test_a_4d_array_is_a_batch_and_in_a_list_a_video(noise):
    x = noise(3, 4, 4, 3)
    assert_array_equal(quern.preprocess(x, 4, frames=2, layout="nhwc"), x[[0, 0, 1, 1, 2, 2]])
    assert_array_equal(quern.preprocess([x], 4, frames=2, layout="nhwc"), x[[0, 1, 2, 2]])
    assert_array_equal(quern.preprocess([x], [(4, 4)], layout="nhwc")[0], x)


def test_channels(noise):
    bands, gray, rgba = noise(5, 5, 7), noise(5, 5), noise(5, 5, 4)
    options = {"size": 5, "layout": "nhwc"}
    assert_array_equal(quern.preprocess(bands, **options)[0], bands)
    ours = quern.preprocess(bands, mean=np.arange(7), std=2, **options)
    assert_array_equal(ours[0], (bands - np.arange(7)) / 2)
    assert_array_equal(quern.preprocess(gray, **options)[0], np.dstack([gray] * 3))
    assert_array_equal(quern.preprocess(gray, channels=1, **options)[0, ..., 0], gray)
    assert_array_equal(quern.preprocess(rgba, swap_red_blue=True, **options)[0], rgba[..., 2::-1])
    assert_array_equal(
        quern.preprocess(torch.tensor(bands), image_layout="hwc", **options)[0], bands
    )


def test_alpha(noise):
    x = noise(20, 20, 4)
    flat = Image.alpha_composite(Image.new("RGBA", (20, 20), (9, 80, 200)), Image.fromarray(x))
    for given in (x, encoded(x)):
        ours = quern.preprocess(given, 20, background=(9, 80, 200), layout="nhwc")
        assert_array_equal(ours[0], np.asarray(flat)[..., :3])
    ours = quern.preprocess(x, 7, channels=4, premultiply=True, compat="pillow", layout="nhwc")
    assert_array_equal(ours[0], np.asarray(Image.fromarray(x).resize((7, 7), Image.BILINEAR)))


def test_resize_in_floats(noise):
    x = noise(20, 20, 3)
    ours = quern.preprocess(x, 7, resize_in_floats=True, layout="nhwc")
    assert_array_equal(ours[0], quern.resize(x.astype(np.float32), 7))


def test_dtypes(noise):
    x = noise(8, 8, 3)
    floats = torch.from_numpy(quern.preprocess(x, 4, std=3))
    for dtype in (torch.float16, torch.bfloat16):
        assert torch.equal(quern.preprocess(x, 4, std=3, dtype=dtype), floats.to(dtype))
    assert quern.preprocess(x, 4, dtype=np.float16).dtype == np.float16
    ours = quern.preprocess(x, 8, dtype="int8", quantization=(2, -128), layout="nhwc")
    assert_array_equal(ours[0], np.rint(x / 2) - 128)


def test_out_gets_only_its_own_elements(noise):
    images = [noise(9, 9, 3), noise(5, 7, 3)]
    padded = torch.full((2, 3, 8, 8), -1, dtype=torch.bfloat16)
    quern.preprocess(images, out=[padded[0, :, :6], padded[1, :, :, :5]])
    first, second = quern.preprocess(images, [(6, 8), (8, 5)], dtype=torch.bfloat16)
    assert torch.equal(padded[0, :, :6], first) and torch.equal(padded[1, :, :, :5], second)
    assert (padded == -1).sum() == 3 * (16 + 24)
    out = torch.empty(2, 3, 4, 4).contiguous(memory_format=torch.channels_last)
    assert_array_equal(quern.preprocess(images, out=out), quern.preprocess(images, 4))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_decode_equals_pillow(noise, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    file = encoded(noise(30, 50, 3), kind, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    assert_array_equal(quern.decode(file), expected, strict=True)
    assert_array_equal(quern.decode(memoryview(file)), expected)
    assert_array_equal(quern.decode(np.frombuffer(file, np.uint8)), expected)
    assert quern.file_info(file) == (kind.lower(), 50, 30, 3, 8, 6)


def test_decode_options(noise):
    deep, rgba = noise(5, 6).astype(np.uint16) * 257, noise(5, 6, 4)
    assert_array_equal(quern.decode(encoded(deep), mode="keep_format")[..., 0], deep, strict=True)
    assert_array_equal(quern.decode(encoded(rgba), mode="keep_alpha"), rgba)
    ours = quern.preprocess(encoded(deep), (5, 6), channels=1, decode_mode="keep_format")
    assert_array_equal(ours[0, 0], deep)
    jpeg = encoded(noise(64, 96, 3), "JPEG")
    small = quern.decode(jpeg, min_size=16)
    assert small.shape == (16, 24, 3)
    assert_array_equal(
        quern.preprocess(jpeg, 16, scaled_decoding=True), quern.preprocess(small, 16)
    )


def test_a_damaged_file_leaves_out_alone(noise):
    file = encoded(noise(60, 60, 3))
    out = np.ones((2, 3, 4, 4), np.float32)
    for first in (file, noise(5, 5, 3)):
        with pytest.raises(ValueError, match=r"images\[1\]: .*truncated"):
            quern.preprocess([first, file[:-999]], out=out)
    assert (out == 1).all()
