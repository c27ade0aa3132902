"""JPEG, PNG and WebP files in memory."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from quern import _arrays, _core
from quern._arrays import View
from quern._errors import reworded
from quern._options import INT64_MAX, NHWC, Size, enum, enum_name, pair, whole

File = bytes | bytearray | memoryview | View


class FileInfo(NamedTuple):
    """What a file's header says."""

    format: str
    """One of "jpeg", "png" and "webp"."""
    h: int
    """Upright, as `w` is."""
    w: int
    channels: int
    """1 or 3, and one more for alpha."""
    bits: int
    """8 or 16."""
    orientation: int
    """EXIF's 1 to 8, which decoding undoes."""


def is_file(x: Any) -> bool:
    """Whether it is a run of bytes, which no image is."""
    if isinstance(x, (np.ndarray, memoryview)):
        return x.ndim == 1 and x.itemsize == 1
    return isinstance(x, (bytes, bytearray))


def contents(data: File) -> bytes:
    """Bytes that no other thread can change while they are decoded."""
    if not is_file(data):
        raise TypeError(f"data is a {type(data).__name__}; it must be the bytes of a file")
    return data.tobytes() if isinstance(data, np.ndarray) else bytes(data)


def decode_all(handle: object, files: Sequence[bytes], settings: _core.Settings) -> list[View]:
    """Decodes the files side by side. Errors are the library's, for `reworded`."""
    images = [
        _arrays.empty(shape, _arrays.DTYPES[enum_name("dtype", dtype)])
        for _, shape, dtype in _core.decode_headers(tuple(files), settings)
    ]
    tensors = tuple(_arrays.dense_tensor(image, "hwc", NHWC) for image in images)
    _core.decode(handle, tuple(files), tensors, settings)
    return images


def decode(
    data: File, *, mode: str = "rgb", max_pixels: int | None = None, min_size: Size | None = None
) -> View:
    """Decodes a JPEG, PNG or WebP file to an upright (h, w, c) array, with Pillow's values.

    Args:
        mode: "rgb" gives uint8 RGB, and drops alpha. "keep_alpha" gives RGBA if the file has any
            transparency. "keep_format" gives gray or RGB, with the file's alpha, and uint16 if the
            file has 16 bits.
        max_pixels: a larger picture is refused undecoded; 16384 * 16384 by default.
        min_size: lets a JPEG be reduced 2, 4 or 8 times, as far as leaves it this large, as by
            Pillow's draft(). That is faster, and changes the result.
    """
    settings = _core.Settings()
    settings.mode = enum("mode", mode)
    if max_pixels is not None:
        settings.max_file_pixels = whole("max_pixels", max_pixels, 1, INT64_MAX)
    if min_size is not None:
        settings.min_h, settings.min_w = pair("min_size", min_size, 0)
    file = contents(data)
    try:
        return decode_all(None, [file], settings)[0]
    except ValueError as error:
        raise reworded(error, "data") from None


def file_info(data: File) -> FileInfo:
    """Reads the header of a JPEG, PNG or WebP file, and decodes nothing."""
    settings = _core.Settings()
    settings.max_file_pixels = INT64_MAX
    try:
        (format, *numbers), _, _ = _core.decode_headers((contents(data),), settings)[0]
    except ValueError as error:
        raise reworded(error, "data") from None
    return FileInfo(enum_name("format", format), *numbers)
