"""What `accelerate` promises of any processor."""

import copy
import inspect
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from processors import assert_identical, noise, picture
from tokenizers import Tokenizer, models
from transformers import CLIPImageProcessor, CLIPImageProcessorPil, Qwen2VLVideoProcessor

import quern
from quern.transformers import _picture, _pil_source, _self_check, accelerate, explain

IMAGE = picture(250, 333)
BACKENDS = [CLIPImageProcessor, CLIPImageProcessorPil]


@pytest.fixture
def unchecked():
    """Has the self-checks run afresh, during the test and after it."""
    checks = _self_check.pytorch_kernel, _self_check.pillow_kernel, _pil_source._agrees
    for check in checks:
        check.cache_clear()
    yield
    for check in checks:
        check.cache_clear()


def qwen():
    words = ["?", "<|image_pad|>", "<|video_pad|>"]
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer(models.WordLevel({w: i for i, w in enumerate(words)}, "?")),
        additional_special_tokens=words[1:],
    )
    return transformers.Qwen2VLProcessor(
        image_processor=transformers.Qwen2VLImageProcessor(),
        tokenizer=tokenizer,
        video_processor=Qwen2VLVideoProcessor(),
    )


@pytest.mark.parametrize("kind", BACKENDS)
def test_the_result_is_of_its_class_and_nothing_else_changes(kind):
    original, methods = kind(), [dict(vars(each)) for each in kind.__mro__]
    ours = accelerate(original)
    assert isinstance(ours, kind)
    assert repr(ours) == repr(original)
    assert inspect.signature(ours.preprocess) == inspect.signature(original.preprocess)
    assert explain(ours, IMAGE).taken
    assert type(original) is kind
    assert not explain(original, IMAGE).taken
    for before, each in zip(methods, kind.__mro__, strict=True):
        assert all(vars(each)[name] is value for name, value in before.items())
    assert type(accelerate(ours)) is type(ours)


@pytest.mark.parametrize("kind", BACKENDS)
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_keep_their_settings_and_stay_accelerated(kind, clone):
    original = kind(crop_size=100)
    ours = clone(accelerate(original))
    assert_identical(ours(IMAGE), original(IMAGE))
    assert explain(ours, IMAGE).taken


@pytest.mark.parametrize("make", [*BACKENDS, Qwen2VLVideoProcessor, qwen])
def test_it_saves_the_same_files(make, tmp_path):
    original = make()
    original.save_pretrained(tmp_path / "theirs")
    accelerate(original).save_pretrained(tmp_path / "ours")
    ours, theirs = (
        {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()}
        for name in ("ours", "theirs")
    )
    assert theirs
    assert ours == theirs


def test_a_processor_has_its_images_and_videos_accelerated():
    original = qwen()
    ours = pickle.loads(pickle.dumps(accelerate(original)))
    request = {
        "text": "<|image_pad|><|video_pad|>",
        "images": [IMAGE],
        "videos": [noise(4, 400, 500, 3)],
        "return_tensors": "pt",
    }
    assert type(ours) is type(original)
    assert_identical(ours(**request), original(**request))
    taken = explain(ours, **request).taken
    assert taken == {"resize, normalize, patches": 1, "resize": 4, "normalize, patches": 4}
    assert not explain(original, **request).taken


def test_anything_else_is_returned_as_it_is():
    for other in (qwen().tokenizer, transformers.VivitImageProcessor(), None):
        assert accelerate(other) is other


@pytest.mark.parametrize("kind", BACKENDS)
def test_a_users_subclass_gets_ordinary_arrays(kind):
    seen = []

    class Inverting(kind):
        def resize(self, image, *args, **kwargs):
            seen.append(type(image))
            return 255 - super().resize(image, *args, **kwargs)

        def normalize(self, image, *args, **kwargs):
            seen.append(type(image))
            return super().normalize(image, *args, **kwargs) * 2

    ours = accelerate(Inverting())
    assert_identical(ours(IMAGE), Inverting()(IMAGE))
    assert explain(ours, IMAGE).taken["resize"] == 1
    assert set(seen) <= {torch.Tensor, np.ndarray}


def test_a_method_that_is_set_on_the_instance_still_runs():
    ours, original = accelerate(CLIPImageProcessor()), CLIPImageProcessor()
    for each in (ours, original):
        each.center_crop = lambda image, size: image[..., : 9 + (type(image) is torch.Tensor), :]
    assert_identical(ours(IMAGE), original(IMAGE))


def test_a_step_that_is_called_directly_returns_an_ordinary_tensor():
    original = CLIPImageProcessor()
    ours, image = accelerate(original), torch.from_numpy(noise(3, 50, 70))
    assert_identical(ours.process_image(IMAGE), original.process_image(IMAGE))
    assert_identical(ours.resize(image, ours.size), original.resize(image, original.size))


def test_another_device_runs_as_before():
    ours = accelerate(CLIPImageProcessor())
    assert ours(IMAGE, device="meta", return_tensors="pt").pixel_values.is_meta
    assert not explain(ours, IMAGE, device="meta").taken


@pytest.mark.parametrize("kind", BACKENDS)
@pytest.mark.parametrize("bad", [{"size": {"longest_edge": 9}}, {"image_mean": [0.5, 0.5]}])
def test_errors_are_the_originals(kind, bad):
    with pytest.raises((ValueError, RuntimeError)) as theirs:
        kind()(IMAGE, **bad)
    with pytest.raises(theirs.type) as ours:
        accelerate(kind())(IMAGE, **bad)
    assert str(ours.value) == str(theirs.value)


@pytest.mark.parametrize("kind", [*BACKENDS, Qwen2VLVideoProcessor])
@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_damaged_file_is_not_taken_for_a_picture(kind, format):
    IMAGE.point(lambda level: level // 8).save(file := io.BytesIO(), format)
    file.seek(900)
    file.write(b"\xff\xc4\xff\xff" * 9)
    for processor in (kind(), accelerate(kind())):
        with pytest.raises(OSError, match="broken data stream"):
            processor([IMAGE, Image.open(file)])


@pytest.mark.parametrize("kind", BACKENDS)
def test_a_refusal_by_quern_does_not_fail_the_call(kind, monkeypatch, unchecked):
    def refuse(*args, **kwargs):
        raise ValueError("too large")

    ours = accelerate(kind())
    ours(IMAGE)
    monkeypatch.setattr(quern, "preprocess", refuse)
    monkeypatch.setattr(quern, "Plan", refuse)
    _picture._history.cache_clear()
    assert_identical(ours(IMAGE), kind()(IMAGE))
    assert "too large" in str(explain(ours, IMAGE))


@pytest.mark.parametrize("kind", BACKENDS)
def test_a_kernel_that_has_changed_is_left_to_run(kind, monkeypatch, unchecked):
    interpolate, resize = torch._C._nn._upsample_bicubic2d_aa, type(IMAGE).resize
    monkeypatch.setattr(torch._C._nn, "_upsample_bicubic2d_aa", lambda *a: interpolate(*a) | 1)
    monkeypatch.setattr(
        type(IMAGE), "resize", lambda *a, **k: resize(*a, **k).point(lambda level: level | 1)
    )
    ours = accelerate(kind())
    assert_identical(ours(IMAGE), kind()(IMAGE))
    assert not any("resize" in steps for steps in explain(ours, IMAGE).taken)


def test_a_conversion_that_has_changed_is_left_to_run(monkeypatch, unchecked):
    def drop_alpha(image, **_):
        return np.array(image.convert("RGB"))

    monkeypatch.setattr("transformers.image_processing_backends.convert_to_rgb_pil", drop_alpha)
    image = picture(40, 50, "RGBA")
    assert_identical(accelerate(CLIPImageProcessor())(image), CLIPImageProcessor()(image))


@pytest.mark.parametrize("kind", BACKENDS)
def test_a_processor_of_transformers_may_convert_in_its_own_way(kind, monkeypatch, unchecked):
    """As Idefics2 did in release 5.5, where the back ends asked the processor."""
    backend = kind.__base__
    process_image = backend.process_image

    def asking(self, image, do_convert_rgb=None, **options):
        image = self.convert_to_rgb(image) if do_convert_rgb else image
        return process_image(self, image, **options)

    monkeypatch.setattr(backend, "process_image", asking)
    monkeypatch.setattr(backend, "convert_to_rgb", lambda _, image: image.convert("RGB"))
    monkeypatch.setattr(kind, "convert_to_rgb", lambda _, image: image.convert("L").convert("RGB"))
    assert_identical(accelerate(kind())(IMAGE), kind()(IMAGE))


@pytest.mark.parametrize("context", [torch.inference_mode, lambda: torch.autocast("cpu")])
def test_pytorchs_modes_change_nothing(context):
    original = transformers.Qwen2VLImageProcessor()
    with context():
        assert_identical(accelerate(original)(IMAGE), original(IMAGE))
        assert not explain(accelerate(original), IMAGE).left


def test_under_torch_compile():
    original, image = transformers.ViTImageProcessor(), torch.from_numpy(noise(3, 50, 70))
    compiled = torch.compile(accelerate(original), backend="eager")
    assert_identical(compiled(image, return_tensors="pt"), original(image, return_tensors="pt"))


def test_in_a_data_loaders_workers():
    original, images = CLIPImageProcessor(), [picture(250, 333, seed=i) for i in range(4)]
    ours = accelerate(original)
    expected = [ours(each).data for each in images]  # so that the workers inherit plans
    loader = torch.utils.data.DataLoader(images, collate_fn=ours, num_workers=2, timeout=120)
    assert_identical([each.data for each in loader], expected)


def test_the_result_does_not_follow_later_changes_to_the_input():
    array, original = noise(224, 224, 3), CLIPImageProcessor(do_rescale=False, do_normalize=False)
    ours, theirs = accelerate(original)(array), original(array)
    array[:] = 0
    assert_identical(ours, theirs)


def test_repeated_calls_follow_the_pixels():
    for original in (CLIPImageProcessor(), transformers.Qwen2VLImageProcessor()):
        ours = accelerate(original)
        images = [picture(250, 333, seed=i) for i in range(5)] + [noise(250, 333, 3)] * 3
        assert_identical([ours(each) for each in images], [original(each) for each in images])


def test_threads_share_a_processor():
    original = transformers.LlavaNextImageProcessor()
    images = [picture(100 + 30 * i, 400 - 20 * i) for i in range(8)]
    expected = [original(each) for each in images]
    with ThreadPoolExecutor(4) as pool:
        assert_identical(list(pool.map(accelerate(original), images * 3)), expected * 3)
