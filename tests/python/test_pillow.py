"""PIL images are read rightly, however Pillow holds them."""

import gc
import io
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import quern


@pytest.fixture(params=["one block", "several blocks", "aligned rows"])
def storage(request):
    block_size = Image.core.get_block_size()
    if request.param == "several blocks":
        Image.core.set_block_size(4096)
    elif request.param == "aligned rows":
        Image.core.set_alignment(64)
    yield
    Image.core.set_block_size(block_size)
    Image.core.set_alignment(1)


def random_image(noise, mode):
    return Image.frombytes(mode, (75, 90), (noise(75 * 90 * 4) & 0xBF).tobytes())


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "I;16", "I;16L", "I;16B", "I", "F"])
def test_modes_that_keep_their_values(noise, storage, mode):
    image = random_image(noise, mode)
    assert_array_equal(quern.as_array(image), np.asarray(image), strict=True)
    assert_array_equal(quern.resize(image, (90, 75), filter="nearest"), np.asarray(image))


@pytest.mark.parametrize(
    ("mode", "read_as"),
    [("1", "L"), ("La", "LA"), ("RGBa", "RGBA"), ("PA", "RGBA")]
    + [(mode, "RGB") for mode in ("RGBX", "P", "CMYK", "YCbCr", "HSV", "LAB")],
)
def test_modes_that_are_converted(noise, mode, read_as):
    image = random_image(noise, mode)
    if mode[0] == "P":
        image.putpalette(noise(768).tobytes())
    assert_array_equal(quern.as_array(image), np.asarray(image.convert(read_as)), strict=True)


def test_a_palette_keeps_its_transparency(noise):
    image = Image.fromarray(noise(9, 9, 3)).quantize(4)
    image.info["transparency"] = 2
    assert_array_equal(quern.as_array(image), np.asarray(image.convert("RGBA")))


def test_gray_and_alpha_that_was_merged(noise):
    gray, alpha = noise(9, 9), noise(9, 9)
    image = Image.merge("LA", [Image.fromarray(gray), Image.fromarray(alpha)])
    assert_array_equal(quern.preprocess(image, 9, channels=2)[0], [gray, alpha])
    assert_array_equal(quern.preprocess(image, 9)[0], [gray] * 3)


@pytest.mark.parametrize("suffix", ["png", "bmp", "tiff", "pgm"])
def test_files_that_are_not_loaded_yet(noise, tmp_path, suffix):
    """Pillow maps some of these, and a BMP's rows run upwards."""
    pixels = noise(21, 33)
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}")
    with Image.open(tmp_path / f"a.{suffix}") as image:
        assert_array_equal(quern.as_array(image), pixels)


@pytest.mark.parametrize("readonly", [0, 1])
@pytest.mark.parametrize(("width", "step"), [(16, 1), (11, 1), (16, -1)])
def test_images_that_map_a_buffer(noise, readonly, width, step):
    memory = noise(10, 16, 4)
    image = Image.frombuffer("RGBA", (width, 10), memory, "raw", "RGBA", 64, step)
    image.readonly = readonly
    assert_array_equal(quern.as_array(image), memory[::step, :width])


def test_cropped_and_drafted(noise):
    pixels = noise(64, 64, 3)
    crop = Image.fromarray(pixels).crop((3, 5, 40, 22))
    assert_array_equal(quern.as_array(crop), pixels[5:22, 3:40])
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG")
    image = Image.open(file)
    image.draft("L", (16, 16))
    assert_array_equal(quern.as_array(image), np.asarray(image), strict=True)


def test_pixels_are_borrowed_and_outlive_the_image():
    image = Image.new("RGB", (500, 500))
    pixels = quern.as_array(image)
    image.putpixel((1, 2), (7, 8, 9))
    image.close()
    del image
    gc.collect()
    Image.new("RGB", (500, 500), "white")
    assert pixels[2, 1].tolist() == [7, 8, 9]
    assert not pixels.flags.writeable


def test_copies_reuse_memory_but_not_while_it_is_viewed():
    red, blue = (Image.new("RGB", (2400, 1800), colour) for colour in ("red", "blue"))
    corner = quern.as_array(red)[:1, :1]
    quern.as_array(blue)
    tracemalloc.start()
    batch = quern.preprocess(blue, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000
    assert batch.ravel().tolist() == [0, 0, 255]
    assert corner.ravel().tolist() == [255, 0, 0]


def test_memory_that_is_kept_is_bounded():
    image = Image.new("RGB", (4000, 3000))
    tracemalloc.start()
    quern.preprocess([image] * 7, 1, filter="nearest")
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept <= 256 << 20
