"""The pixels of a PIL image as a numpy array, through Pillow's public interface."""

import collections
import math
import sys
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from quern import _core
from quern._options import pillow_release

if TYPE_CHECKING:
    from PIL.Image import Image

# For each mode that is read as it is: its elements, and which of a pixel's four hold channels.
# LA's second and third bytes are not always copies of the first.
_STORAGE: dict[str, tuple[np.dtype[Any], slice | None]] = {
    "RGB": (np.dtype("u1"), slice(3)),
    "RGBX": (np.dtype("u1"), slice(3)),
    "RGBA": (np.dtype("u1"), slice(4)),
    "LA": (np.dtype("u1"), slice(0, 4, 3)),
    "L": (np.dtype("u1"), None),
    "I;16": (np.dtype("<u2"), None),
    "I;16L": (np.dtype("<u2"), None),
    "I;16B": (np.dtype(">u2"), None),
    "I;16N": (np.dtype("=u2"), None),
    "I": (np.dtype("i4"), None),
    "F": (np.dtype("f4"), None),
}
_CONVERSIONS = {"1": "L", "La": "LA"}
# A mode that Pillow can map onto foreign memory, for each size of pixel.
_MAPPED_MODES = {1: "L", 2: "I;16", 4: "RGBA"}

# Copies go into memory that earlier ones have used, because faulting fresh pages in takes longer
# than the copy. A deque needs no lock, so a fork cannot leave one held.
_SPARE_BYTES = 256 << 20
_SMALLEST_SPARE = 128 << 10
_spares: collections.deque[NDArray[np.uint8]] = collections.deque(maxlen=64)


def _take_spare() -> NDArray[np.uint8] | None:
    try:
        return _spares.popleft()
    except IndexError:
        return None


def _keep_spare(memory: NDArray[np.uint8]) -> None:
    _spares.append(memory)
    while sum(spare.size for spare in _spares.copy()) > _SPARE_BYTES:
        _take_spare()


def _lease(size: int) -> NDArray[np.uint8]:
    """Memory that becomes a spare once the last view of it has gone."""
    if not _SMALLEST_SPARE <= size <= _SPARE_BYTES:
        return np.empty(size, np.uint8)
    for _ in range(len(_spares)):
        memory = _take_spare()
        if memory is not None and memory.size >= size:
            break
    else:
        memory = np.empty(size, np.uint8)
    # Views refer to this array, and not to `memory`, because a memoryview lies between the two.
    leased = np.frombuffer(memory.data, np.uint8, size)
    weakref.finalize(leased, _keep_spare, memory).atexit = False
    return leased


def _exports_safely(image: "Image") -> bool:
    """Before release 13, Pillow's export takes rows to be dense and in its own memory.

    It crashes on an image that maps a file or a buffer. Only some modes can, and such an image is
    read-only unless its owner has cleared the flag.
    """
    if pillow_release() >= 13:
        return True
    may_be_mapped = image.readonly or image.mode not in ("RGB", "LA", "I", "F")
    is_padded = sys.modules["PIL.Image"].core.get_alignment() != 1
    return hasattr(image, "__arrow_c_array__") and not may_be_mapped and not is_padded


def _borrowed(image: "Image", count: int, size: int) -> _core.ArrowValues | None:
    if not _exports_safely(image):
        return None
    try:
        return _core.ArrowValues(image.__arrow_c_array__()[1], count, size)
    except ValueError:  # its rows are not one run of memory, as those of a large image are not
        return None


def _copied(image: "Image", pixel_bytes: int) -> NDArray[np.uint8]:
    memory = _lease(image.height * image.width * pixel_bytes)
    mode = _MAPPED_MODES[pixel_bytes]
    canvas = sys.modules["PIL.Image"].frombuffer(mode, image.size, memory, "raw", mode, 0, 1)
    # Image.paste would first convert to the canvas's mode. The step under it only copies rows.
    canvas.im.paste(image.im, (0, 0, *image.size))
    return memory


def pixels_of(image: "Image") -> NDArray[Any]:
    image.load()
    if image.mode not in _STORAGE:
        colour = "RGBA" if image.has_transparency_data else "RGB"
        image = image.convert(_CONVERSIONS.get(image.mode, colour))
    dtype, channels = _STORAGE[image.mode]
    shape = (image.height, image.width, 4) if channels else (image.height, image.width)
    count = math.prod(shape)
    memory: Any = b""
    if count:
        memory = _borrowed(image, count, dtype.itemsize)
        if memory is None:
            memory = _copied(image, 4 if channels else dtype.itemsize)
    pixels = np.ndarray(shape, dtype, memory)
    return pixels[..., channels] if channels else pixels
