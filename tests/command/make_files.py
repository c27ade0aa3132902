"""Writes files/: small pictures and tensors as people save them, and what each must be read as.

Needs Pillow and NumPy. files/expected.tsv holds each file's shape and the CRC-32 of its values.
files/decoded.tsv holds the same for each picture in the codec's other modes, and scaled.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import PIL
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

HERE = Path(__file__).parent
FILES = HERE / "files"
PHOTO = Image.open(HERE / "../../photos/chelsea.png").convert("RGB").resize((19, 13))
PHOTO.info.clear()
XMP = '<x:xmpmeta><rdf:Description tiff:Orientation="8"/></x:xmpmeta>'
# Each pass of Adam7 as its first row, first column, row step and column step.
ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]

Samples = Iterator[tuple[str, bytes]]


def saved(image: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def raw_samples(depth: int, channels: int) -> NDArray[Any]:
    return np.random.default_rng(depth).integers(0, 1 << depth, (7, 11, channels))


def raw_png(depth: int, colour_type: int, channels: int, interlaced: bool = False) -> bytes:
    """Random samples in the forms that Pillow reads but does not write."""
    samples = raw_samples(depth, channels)
    bits = (samples[..., None] >> np.arange(depth)[::-1] & 1).astype(np.uint8)
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    rows = [row for y, x, down, across in passes for row in bits[y::down, x::across]]
    header = struct.pack(">IIBBBBB", 11, 7, depth, colour_type, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + np.packbits(row).tobytes() for row in rows))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def exif(orientation: int, endian: str = ">") -> bytes:
    tags = Image.Exif()
    tags.endian = endian
    tags[ExifTags.Base.Make] = "camera"
    tags[ExifTags.Base.Orientation] = orientation
    return tags.tobytes()


def with_alpha(mode: str) -> Image.Image:
    image = PHOTO.convert(mode)
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    return image


def pngs() -> Samples:
    plain = saved(PHOTO, "PNG")
    yield "rgb.png", plain
    yield "png-by-content.jpg", plain
    yield "gray.png", saved(PHOTO.convert("L"), "PNG")
    yield "1-bit.png", saved(PHOTO.convert("1"), "PNG")
    yield "gray-2-bit.png", raw_png(2, 0, 1)
    yield "palette.png", saved(PHOTO.quantize(40), "PNG")
    yield "palette-4-bit-transparent.png", saved(PHOTO.quantize(9), "PNG", transparency=2)
    yield "rgb-transparent.png", saved(PHOTO, "PNG", transparency=PHOTO.getpixel((0, 0)))
    yield "rgba.png", saved(with_alpha("RGB"), "PNG")
    yield "gray-alpha.png", saved(with_alpha("L"), "PNG")
    yield "interlaced.png", raw_png(8, 2, 3, interlaced=True)
    yield "interlaced-gray-4-bit.png", raw_png(4, 0, 1, interlaced=True)
    yield "gray-16-bit.png", raw_png(16, 0, 1)
    yield "rgb-16-bit.png", raw_png(16, 2, 3)
    yield "rgba-16-bit.png", raw_png(16, 6, 4)
    yield "gamma.png", plain[:33] + chunk(b"gAMA", struct.pack(">I", 100000)) + plain[33:]
    yield "exif.png", saved(PHOTO, "PNG", exif=exif(6))
    yield "exif-after-pixels.png", plain[:-12] + chunk(b"eXIf", exif(5)[6:]) + plain[-12:]
    profile, xmp = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    lines = exif(7).hex("\n", -36)
    profile.add_text("Raw profile type exif", f"\nexif\n{len(exif(7)):8}\n{lines}\n", zip=True)
    yield "exif-profile.png", saved(PHOTO, "PNG", pnginfo=profile)
    xmp.add_itxt("XML:com.adobe.xmp", "<tiff:Orientation>3</tiff:Orientation>")
    yield "xmp.png", saved(PHOTO, "PNG", pnginfo=xmp)
    yield "gray-transparent.png", saved(PHOTO.convert("L"), "PNG", transparency=120)
    yield "animated.png", saved(PHOTO, "PNG", save_all=True, append_images=[PHOTO.rotate(90)])


def jpegs() -> Samples:
    plain = saved(PHOTO, "JPEG")
    yield "420.jpg", plain
    yield "422.jpg", saved(PHOTO, "JPEG", subsampling=1)
    yield "444.jpg", saved(PHOTO, "JPEG", subsampling=0)
    yield "rgb.jpg", saved(PHOTO, "JPEG", keep_rgb=True)
    yield "gray.jpg", saved(PHOTO.convert("L"), "JPEG")
    yield "progressive.jpg", saved(PHOTO, "JPEG", progressive=True)
    yield "stray-bytes.jpg", plain.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1) + b"a video follows"
    inks = Image.frombytes("CMYK", PHOTO.size, with_alpha("RGB").tobytes())
    cmyk = saved(inks, "JPEG")
    yield "cmyk.jpg", cmyk
    transform = cmyk.index(b"Adobe") + 11
    yield "ycck.jpg", cmyk[:transform] + b"\2" + cmyk[transform + 1 :]
    for orientation in range(1, 10):
        tags = exif(orientation, "<>"[orientation % 2])
        yield f"exif-{orientation}.jpg", saved(PHOTO, "JPEG", exif=tags, optimize=True)
    yield "exif-damaged.jpg", saved(PHOTO, "JPEG", exif=exif(6)[:20])
    yield "xmp.jpg", saved(PHOTO, "JPEG", xmp=XMP.encode())
    yield "exif-over-xmp.jpg", saved(PHOTO, "JPEG", xmp=XMP.encode(), exif=exif(1))


def webps() -> Samples:
    yield "lossy.webp", saved(PHOTO, "WEBP")
    yield "lossless.webp", saved(PHOTO, "WEBP", lossless=True)
    yield "lossy-alpha.webp", saved(with_alpha("RGB"), "WEBP")
    yield "lossless-alpha.webp", saved(with_alpha("RGB"), "WEBP", lossless=True, exif=exif(7))
    yield "exif.webp", saved(PHOTO, "WEBP", exif=exif(6))
    yield "xmp.webp", saved(PHOTO, "WEBP", xmp=XMP.encode())
    yield "animated.webp", saved(PHOTO, "WEBP", save_all=True, append_images=[PHOTO.rotate(90)])
    # The encoder crops a frame to what is not transparent.
    inset = Image.new("RGBA", (30, 25))
    inset.paste(PHOTO, (6, 4))
    for orientation in (1, 5):
        frames = {"save_all": True, "append_images": [inset.rotate(90)], "exif": exif(orientation)}
        yield f"animated-inset-{orientation}.webp", saved(inset, "WEBP", lossless=True, **frames)


def as_pillow_reads(data: bytes) -> NDArray[Any]:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    if image.mode == "I;16":  # Pillow would clip these, and takes the high byte of all others
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGB"))


def other_decodings(name: str, data: bytes) -> Iterator[tuple[int, int, NDArray[Any]]]:
    """A quern_decode_mode, the least side for scaled decoding, and the pixels."""
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    alpha = "A" if image.has_transparency_data else ""
    yield 1, 0, np.asarray(image.convert("RGBA")) if alpha else as_pillow_reads(data)
    if "16-bit" in name:  # Pillow keeps 16 bits of gray alone
        yield 2, 0, raw_samples(16, len(image.getbands())).astype("<u2")
    else:
        colours = "L" if image.mode in ("1", "L", "LA") else "RGB"
        yield 2, 0, np.atleast_3d(np.asarray(image.convert(colours + alpha)))
    for side in (1, 3, 6) if name in ("420.jpg", "cmyk.jpg", "exif-6.jpg", "lossy.webp") else ():
        draft = Image.open(io.BytesIO(data))
        draft.draft(None, (side, side))
        yield 0, side, np.asarray(ImageOps.exif_transpose(draft).convert("RGB"))


def npy(array: NDArray[Any], version: int = 1) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, (version, 0))
    return file.getvalue()


def tensors() -> Samples:
    batch = np.arange(2 * 3 * 4 * 5).reshape(2, 3, 4, 5)
    for version in (1, 2, 3):
        yield f"version-{version}.npy", npy(batch.astype("u1"), version)
    for code in ("i2", "f4", "f8"):
        yield f"big-endian-{code}.npy", npy(batch.astype(">" + code))
    yield "fortran.npy", npy(np.asfortranarray(batch, "f2"))
    yield "fortran-big-endian-image.npy", npy(np.asfortranarray(batch[1], ">i4"))
    yield "image.npy", npy(batch[1].astype("i1"))
    yield "fortran-gray-image.npy", npy(np.asfortranarray(batch[1, 1], "u2"))


def as_numpy_reads(data: bytes) -> NDArray[Any]:
    array: NDArray[Any] = np.load(io.BytesIO(data))
    return np.atleast_3d(array).astype(array.dtype.newbyteorder("<"))


def row(keys: list[Any], values: NDArray[Any]) -> str:
    return "\t".join([*map(str, keys), f"{zlib.crc32(values.tobytes()):08x}"]) + "\n"


def main() -> None:
    makers = f"by Pillow {PIL.__version__} and NumPy {np.__version__}"
    expected = f"# file, n, h, w, c, CRC-32: {makers}\n"
    decoded = f"# file, mode, least side, h, w, c, CRC-32: {makers}\n"
    for name, data in [*pngs(), *jpegs(), *webps(), *tensors()]:
        (FILES / name).write_bytes(data)
        values = as_numpy_reads(data) if name.endswith(".npy") else as_pillow_reads(data)
        expected += row([name, *(1, *values.shape)[-4:]], values)
        for mode, side, pixels in () if name.endswith(".npy") else other_decodings(name, data):
            decoded += row([name, mode, side, *pixels.shape], pixels)
    (FILES / "expected.tsv").write_text(expected)
    (FILES / "decoded.tsv").write_text(decoded)


if __name__ == "__main__":
    main()
