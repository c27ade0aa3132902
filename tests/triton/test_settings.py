"""What loads, and what the backend declares by itself."""

import re
import subprocess

import pytest
from harness import ROOT, RefusalError, Server, files, quern_config
from pictures import PHOTOS, drawn

BATCHED = "max_batch_size: 8 "
RAW = 'input { name: "images" data_type: TYPE_UINT8 dims: [-1, -1, 3] } '


def output(name="x", data_type="FP32", dims=(3, 224, 224)):
    return f'output {{ name: "{name}" data_type: TYPE_{data_type} dims: {list(dims)} }} '


def refusal_of(load, declarations=BATCHED, **settings):
    with pytest.raises(RefusalError) as refusal:
        load(declarations, **settings)
    return str(refusal.value)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("", "no size is given"),
        ("preset=imagenet fliter=bicubic", "there is no setting 'fliter'; there are: preset, size"),
        ("preset=imagnet", "preset is 'imagnet'; it must be one of: imagenet, "),
        ("preset=", "preset is ''"),
        ("size=8 filter=cubic", "filter is 'cubic'; it must be one of: bilinear, nearest, bicubic"),
        ("size=640x480", "size is '640x480'; it must be one whole number or HEIGHT,WIDTH"),
        ("size=0", "size is '0'"),
        ("size=8,", "size is '8,'"),
        ("size=8.5", "size is '8.5'"),
        ("size=8,8,3", "size is '8,8,3'"),
        ("size=20000", "max_output_bytes is 1073741824"),
        ("size=8 antialias=yes", "antialias is 'yes'; it must be true or false"),
        ("size=8 pixel_scale=1/0", "pixel_scale is '1/0'"),
        ("size=8 pixel_scale=0", "pixel_scale is '0'"),
        ("size=8 mean=nan", "mean is 'nan'"),
        ("size=8 mean=1e39", "mean is '1e39'"),
        ("size=8 mean=1,2", "mean has 2 values; it must have one, or one for each of 3 channels"),
        ("size=8 std=0", "std holds a 0"),
        ("size=8 mean=0.5", "mean holds 0.5, and pixels here run from 0 to 255; set pixel_scale"),
        ("preset=detr std=0.25", "std holds 0.25, and pixels here run from 0 to 255"),
        ("preset=imagenet mean=127.5", "mean holds 127.5, and pixels here run from 0 to 1;"),
        ("size=8 background=256", "background is '256'"),
        ("size=8 background=1,2", "background is '1,2'"),
        ("size=8 channels=5", "channels is 5"),
        ("size=8 channels=1", "it must equal channels, 1"),
        ("size=8 max_file_pixels=-1", "max_file_pixels is '-1'"),
        ("size=8 max_pixels=100", "max_pixels has no effect here"),
        ("size=8 short_side=9", "short_side has no effect here"),
        ("size=8 long_side=9", "long_side has no effect here"),
        ("size=8 premultiply=true", "premultiply has no effect here; it needs alpha"),
        ("size=8 merge=2", "merge has no effect here; it needs a patch"),
        ("size=8 frames=2", "frames has no effect here; it needs a patch"),
        ("size=8 quantization=1,0", "quantization has no effect here"),
        ("size=8 image_layout=chw", "image_layout has no effect here"),
        ("preset=detr fit=letterbox", "fit has no effect here; it needs the rule fixed"),
        # The library's own refusals.
        ("size=8 compat=tflite", "coords is"),
        ("size=8 compat=pillow coords=align_corners", "coords is"),
        ("size=8 patch=3", "whole blocks of patches"),
        ("rule=short_side", "short_side is 0"),
        ("preset=detr size=8", "size is 8 x 8; it must hold the resized image"),
        ("preset=qwen2-vl min_pixels=9000 max_pixels=8000", "min_pixels"),
    ],
)
def test_a_bad_setting_fails_at_load_and_names_itself(load, settings, cause):
    message = refusal_of(load, **dict(pair.split("=") for pair in settings.split()))
    assert cause in message
    assert "params." not in message


@pytest.mark.parametrize(
    ("declarations", "settings", "cause"),
    [
        (RAW.replace("UINT8", "FP32"), {}, "input 'images' is TYPE_FP32 [-1, -1, 3]; it must be"),
        (RAW.replace(", 3]", "]"), {}, "input 'images' is TYPE_UINT8 [-1, -1]; it must be"),
        (RAW.replace("3]", "3, 1, 1, 1]"), {}, "[-1, -1, 3, 1, ...]"),
        (RAW.replace("3]", "2]"), {}, "the image's number of channels is 2"),
        (RAW + RAW.replace("images", "more"), {}, "there are 2 inputs"),
        (RAW, {"scaled_decoding": "true"}, "scaled_decoding has no effect here"),
        (output(dims=[224, 224, 3]), {}, "dims [224, 224, 3]; the settings give [3, 224, 224]"),
        (output(), {"preset": "detr"}, "the settings give [3, -1, -1]"),
        (output(data_type="FP64"), {}, "output 'x' is TYPE_FP64; it must be one of: TYPE_FP32"),
        (output(data_type="UINT8"), {}, "quantization is not given"),
        (output(data_type="UINT8"), {"quantization": "1,-5"}, "zero_point is -5"),
        (output() + output("placement", "INT64", [4]), {}, "outputs 'x' and 'placement'"),
        (output("placements", "INT32", [4]), {}, "it must be TYPE_INT64"),
        (output("image_sizes", "INT64", [4]), {}, "the settings give [2]"),
    ],
    ids=range(14),
)
def test_a_bad_declaration_fails_at_load(load, declarations, settings, cause):
    assert cause in refusal_of(load, BATCHED + declarations, **{"preset": "imagenet"} | settings)


@pytest.mark.parametrize(
    ("declarations", "settings", "dims"),
    [
        (BATCHED, {"preset": " ImageNet "}, [-1, 3, 224, 224]),
        (BATCHED, {"size": "8, 9", "layout": "NHWC"}, [-1, 8, 9, 3]),
        (BATCHED, {"preset": "yolo_rect"}, [-1, 3, -1, -1]),
        (BATCHED, {"preset": "qwen2-vl"}, [-1, -1, 1176]),
        (BATCHED, {"size": "32,48", "patch": 16}, [-1, 6, 768]),
        ("", {"preset": "detr"}, [-1, 3, -1, -1]),
        ("", {"size": 32, "patch": 16}, [-1, 768]),
        ("", {"rule": "long_side", "long_side": 64, "size": "48,64"}, [-1, 3, 48, 64]),
    ],
)
def test_the_declared_outputs_are_what_comes(server, load, declarations, settings, dims):
    model = load(declarations, **settings)
    shapes = {out["name"]: out["shape"] for out in server.call(f"models/{model}")["outputs"]}
    assert shapes == {"pixel_values": dims, "placements": [-1, 4], "image_sizes": [-1, 2]}
    answer = server.infer(model, files(PHOTOS[0], batched=bool(declarations)))
    for name, shape in shapes.items():
        assert all(a in (-1, b) for a, b in zip(shape, answer[name].shape, strict=True))


def test_a_model_batches_on_the_cpu_unless_told_otherwise(server, load):
    config = server.call(f"models/{load(BATCHED + RAW, size=8)}/config")
    assert "dynamic_batching" in config
    assert config["input"][0]["allow_ragged_batch"]
    assert [(group["kind"], group["count"]) for group in config["instance_group"]] == [
        ("KIND_CPU", 2)
    ]


def test_without_auto_completion(tmp_path):
    with Server(tmp_path, "--disable-auto-complete-config") as server:
        strings = 'input { name: "file" data_type: TYPE_STRING dims: [1] } '
        model = server.load("whole", quern_config(BATCHED + strings + output(), preset="clip"))
        assert server.infer(model, files(drawn(9, 9)), name="file")["x"].shape == (1, 3, 224, 224)
        assert "dynamic_batching" not in server.call(f"models/{model}/config")
        with pytest.raises(RefusalError, match="input"):
            server.load("partial", quern_config(preset="clip"))


def listed(message, after):
    return set(re.search(rf"{after} ([\w, -]+)", message)[1].replace("-", "_").split(", "))


@pytest.mark.parametrize("name", ["filter", "compat", "coords", "nearest_mode", "fit", "rounding"])
def test_every_choice_of_the_command_is_here(load, name):
    command = [ROOT / "build/tools/quern/quern", "preprocess", f"--{name}".replace("_", "-"), "?"]
    message = subprocess.run(command, capture_output=True, text=True).stderr
    wanted = listed(message.replace(" or ", ", "), "must be(?: one of:?)?")
    only_for_resize = {"tf_crop_and_resize"}
    assert wanted - only_for_resize <= listed(refusal_of(load, **{name: "?"}), "one of:")


def test_the_manual_has_every_setting(load):
    manual = (ROOT / "docs/triton.md").read_text()
    names = listed(refusal_of(load, unknown=1), "there are:")
    assert "max_output_bytes" in names  # the last
    assert [name for name in names if f"`{name}`" not in manual] == []
