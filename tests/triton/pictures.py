"""Files for the tests, and Pillow's reading of them."""

import io

import numpy as np
from harness import ROOT
from PIL import Image, ImageOps

PATHS = [ROOT / "photos" / name for name in ("rocket.jpg", "chelsea.png", "camera.png")]
PHOTOS = [path.read_bytes() for path in PATHS]


def drawn(h: int, w: int, form: str = "PNG", mode: str = "RGB", orientation: int = 1) -> bytes:
    """Noise, which is the same for the same sizes."""
    pixels = np.random.default_rng([h, w]).integers(0, 256, (h, w, 4), np.uint8)
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, form, exif=exif)
    return file.getvalue()


def opened(file: bytes) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB")


MIXED = [*PHOTOS, drawn(300, 90, "WEBP"), drawn(120, 200, "JPEG", orientation=6), drawn(31, 33)]
# The first fail on their headers, and the last only while it is decoded.
BAD = {
    b"": "empty",
    b"GIF89a" + bytes(64): "JPEG, PNG or WebP",
    PHOTOS[1][:20]: "truncated",
    PHOTOS[0][:50_000]: "truncated",
}
