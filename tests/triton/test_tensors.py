"""What a model gives, against the frameworks and the command."""

import subprocess
from multiprocessing.shared_memory import SharedMemory

import numpy as np
import pytest
import torch
import transformers
from harness import ROOT, Input, RefusalError, array, files
from numpy.testing import assert_array_equal
from pictures import MIXED, PATHS, PHOTOS, drawn, opened
from torchvision.transforms import v2

BATCHED = "max_batch_size: 8 "
IMAGES = [opened(file) for file in MIXED]


def declared(kind, name, data_type, dims):
    return f'{kind} {{ name: "{name}" data_type: TYPE_{data_type} dims: {dims} }} '


def raw(dims):
    return declared("input", "images", "UINT8", dims)


def assert_same(actual, expected):
    assert_array_equal(actual, np.asarray(expected), strict=True)


def test_equals_torchvision(server, load):
    transform = v2.Compose(
        [
            v2.ToImage(),
            v2.Resize(256),
            v2.CenterCrop(224),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ]
    )
    answer = server.infer(load(preset="torchvision-imagenet"), files(*MIXED))
    assert_same(answer["pixel_values"], torch.stack([transform(image) for image in IMAGES]))
    assert answer["image_sizes"].tolist() == [[image.height, image.width] for image in IMAGES]
    assert answer["placements"][0].tolist() == [-16, -80, 256, 383]


def test_equals_clip_from_files_and_from_pixels(server, load):
    expected = transformers.CLIPImageProcessor()(IMAGES, return_tensors="np")["pixel_values"]
    answer = server.infer(load(preset="transformers-clip"), files(*MIXED))
    assert_same(answer["pixel_values"], expected)
    model = load(BATCHED + raw([-1, -1, 3]), preset="transformers-clip")
    for image, values in zip(IMAGES, expected, strict=True):
        assert_same(server.infer(model, array(np.array(image)[None]))["pixel_values"][0], values)


def test_equals_detr_and_places_its_mask(server, load):
    expected = transformers.DetrImageProcessor()(IMAGES[:4], return_tensors="np")
    answer = server.infer(load(preset="detr"), files(*MIXED[:4]))
    assert_same(answer["pixel_values"], expected["pixel_values"])
    masks = np.zeros_like(expected["pixel_mask"])
    for mask, (top, left, h, w) in zip(masks, answer["placements"], strict=True):
        mask[top : top + h, left : left + w] = 1
    assert_same(masks, expected["pixel_mask"])


def test_equals_qwen_with_batching_and_without(server, load):
    expected = transformers.Qwen2VLImageProcessor()(IMAGES, return_tensors="np")
    answer = server.infer(load("", preset="qwen2-vl"), files(*MIXED, batched=False))
    assert_same(answer["pixel_values"], expected["pixel_values"])
    assert_same(answer["placements"][:, 2:] // 14, expected["image_grid_thw"][:, 1:])

    model = load(preset="qwen2-vl")
    first = expected["pixel_values"][: expected["image_grid_thw"][0].prod()]
    assert_same(server.infer(model, files(MIXED[0], MIXED[0]))["pixel_values"], [first, first])
    with pytest.raises(RefusalError, match="image 1: it has another number of patches"):
        server.infer(model, files(*MIXED))


ROCKET = np.array(IMAGES[0])
FILE = np.frombuffer(PHOTOS[0], np.uint8)
SCALAR = 'input { name: "images" data_type: TYPE_STRING dims: [1] reshape { shape: [] } }'


@pytest.mark.parametrize(
    ("declarations", "settings", "given", "count"),
    [
        (BATCHED + SCALAR, {}, files(PHOTOS[0], PHOTOS[0]), 2),
        ("", {}, files(PHOTOS[0], PHOTOS[0], batched=False), 2),
        (BATCHED + raw([-1]), {}, array(np.stack([FILE, FILE])), 2),
        (raw([-1]), {}, array(FILE), 1),
        (BATCHED + raw([-1, -1, -1]), {}, array(np.stack([ROCKET, ROCKET])), 2),
        (raw([-1, -1, 3]), {}, array(ROCKET), 1),
        (raw([-1, 427, 640, 3]), {}, array(np.stack([ROCKET] * 3)), 3),
        (raw([3, -1, -1]), {"image_layout": "chw"}, array(ROCKET.transpose(2, 0, 1)), 1),
        (raw([-1, -1, 3]), {"swap_red_blue": "true"}, array(ROCKET[..., ::-1]), 1),
        (raw([-1, -1, 4]), {}, array(np.array(IMAGES[0].convert("RGBA"))), 1),
    ],
    ids=range(10),
)
def test_every_form_of_input_gives_the_same(server, load, declarations, settings, given, count):
    expected = server.infer(load(preset="yolo"), files(*[PHOTOS[0]] * count))
    answer = server.infer(load(declarations, preset="yolo", **settings), given)
    assert answer.keys() == expected.keys()
    for name, values in expected.items():
        assert_same(answer[name], values)


def by_command(folder, paths, flags):
    out = folder / "out.npy"
    command = [ROOT / "build/tools/quern/quern", "preprocess", *paths, *flags.split(), "-o", out]
    subprocess.run(command, check=True)
    return np.load(out)


def as_flags(settings):
    return " ".join(
        f"--{name} {'' if value == 'true' else value}".replace("_", "-")
        for name, value in settings.items()
    )


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("size=40,56 filter=lanczos3 layout=nhwc compat=pillow_13", None),
        ("size=48 antialias=true resize_in_floats=true swap_red_blue=true", None),
        ("size=48 coords=align_corners compat=tensorflow", None),
        ("size=48 filter=area", None),
        ("size=48 compat=onnx filter=nearest nearest_mode=ceil coords=pytorch_half_pixel", None),
        ("size=600 compat=onnx filter=bicubic cubic_coeff_a=0 exclude_outside=true", None),
        ("size=48 fit=center_crop_floor short_side=61", None),
        ("size=48 fit=letterbox pad_value=1,2,3 pixel_scale=1/255 mean=.1,.2,.3 std=0.5", None),
        ("size=48 fit=letterbox pad_value=7 pad_is_real=true mean=100", None),
        ("size=48 background=255,0,128", None),
        ("size=48 channels=4 decode_mode=keep_alpha premultiply=true", "--channels 4"),
        ("size=48 patch=4,6 merge=2 frames=3", None),
        ("preset=imagenet size=32 short_side=40 scaled_decoding=true", None),
        ("rule=short_side short_side=50 long_side=70 rounding=detr multiple=16", ""),
        ("rule=long_side long_side=67 rounding=sam size=80", ""),
        ("rule=smallest_rectangle size=96 multiple=32 fit=letterbox", ""),
        ("preset=qwen2-vl min_pixels=20000 max_pixels=40000", "--pixel-budget 20000,40000"),
    ],
)
def test_settings_mean_what_the_command_s_flags_do(server, load, tmp_path, text, flags):
    settings = dict(pair.split("=") for pair in text.split())
    paths = [tmp_path / "alpha.png", *([] if "channels" in settings else PATHS)]
    paths[0].write_bytes(drawn(37, 53, mode="RGBA"))
    answer = server.infer(
        load("", **settings), files(*(path.read_bytes() for path in paths), batched=False)
    )
    renamed = ("rule", "min_pixels", "max_pixels", "decode_mode", "channels")
    shared = {name: value for name, value in settings.items() if name not in renamed}
    rule = {"size_rule": settings["rule"]} if "rule" in settings else {}
    expected = by_command(tmp_path, paths, f"{as_flags(shared | rule)} {flags or ''}")
    assert_same(answer["pixel_values"], expected)


@pytest.mark.parametrize(
    ("data_type", "settings", "flags"),
    [
        ("FP16", {}, "--dtype f16"),
        ("UINT8", {"quantization": "0.02,114"}, "--dtype u8 --output-zero-point 114"),
        ("INT8", {"quantization": "0.02, -14"}, "--dtype i8 --output-zero-point=-14"),
    ],
)
def test_the_output_s_type_is_the_declared_one(server, load, tmp_path, data_type, settings, flags):
    output = declared("output", "input__0", data_type, [3, 224, 224])
    answer = server.infer(load(BATCHED + output, preset="imagenet", **settings), files(*PHOTOS))
    assert list(answer) == ["input__0"]
    scale = "--output-scale 0.02" if settings else ""
    assert_same(
        answer["input__0"], by_command(tmp_path, PATHS, f"--preset imagenet {flags} {scale}")
    )


def test_bfloat16_is_the_rounded_float32(server, load):
    exact = server.infer(load(preset="imagenet"), files(*PHOTOS))["pixel_values"]
    model = load(BATCHED + declared("output", "x", "BF16", [-1, -1, -1]), preset="imagenet")
    expected = torch.tensor(exact).bfloat16().view(torch.uint16)
    assert_same(server.infer(model, files(*PHOTOS))["x"], expected)


def test_gray_files_for_a_model_of_one_channel(server, load):
    model = load(size=512, channels=1, decode_mode="keep_format")
    expected = np.array(IMAGES[2], np.float32)[None, None, ..., 0]
    assert_same(server.infer(model, files(PHOTOS[2]))["pixel_values"], expected)
    with pytest.raises(RefusalError, match="image 1: the image's number of channels is 3"):
        server.infer(model, files(PHOTOS[2], PHOTOS[0]))


@pytest.mark.parametrize("name", ["pixel_values", "placements", "image_sizes"])
def test_one_output_alone(server, load, name):
    model = load(preset="yolo")
    answer = server.infer(model, files(*PHOTOS), [name])
    assert list(answer) == [name]
    assert_same(answer[name], server.infer(model, files(*PHOTOS))[name])


@pytest.mark.parametrize("offset", [0, 1])
def test_shared_memory_at_any_offset(server, load, offset):
    model, given = load(preset="imagenet"), files(*PHOTOS)
    expected = server.infer(model, given)["pixel_values"].tobytes()
    memory = SharedMemory(create=True, size=offset + len(expected) + len(given.data))
    start = offset + len(expected)
    memory.buf[start:] = given.data

    def part(first, size):
        where = {"region": "area", "offset": first, "byte_size": size}
        return {"parameters": {f"shared_memory_{name}": value for name, value in where.items()}}

    region = "systemsharedmemory/region/area"
    try:
        server.call(f"{region}/register", {"key": f"/{memory.name}", "byte_size": memory.size})
        images = {"name": "images", "datatype": given.datatype, "shape": given.shape}
        request = {
            "inputs": [images | part(start, len(given.data))],
            "outputs": [{"name": "pixel_values"} | part(offset, len(expected))],
        }
        server.call(f"models/{model}/infer", request)
        assert bytes(memory.buf[offset:start]) == expected
    finally:
        server.call(f"{region}/unregister", {})
        memory.close()
        memory.unlink()


@pytest.mark.parametrize(
    ("declarations", "given", "cause"),
    [
        (BATCHED + raw([-1, -1, -1]), array(ROCKET[None, ..., :2]), "image 0: .* channels is 2"),
        (BATCHED + raw([-1, -1, 3]), Input("UINT8", [1, 0, 5, 3], b""), "empty"),
        (BATCHED + raw([-1, -1, 3]), Input("UINT8", [1, 9, 9, 3], bytes(9)), "byte"),
        (BATCHED, Input("BYTES", [2, 1], files(PHOTOS[0]).data), "string"),
        (BATCHED, Input("BYTES", [1, 1], files(PHOTOS[0]).data[:-1]), "string"),
        ("", files(batched=False), "empty"),
        ("", files(*[b""] * 65537, batched=False), "65537 images; it must have from 1 to 65536"),
    ],
    ids=range(7),
)
def test_a_malformed_input_is_refused(server, load, declarations, given, cause):
    with pytest.raises(RefusalError, match=cause) as refusal:
        server.infer(load(declarations, preset="imagenet"), given)
    assert refusal.value.status == 400
