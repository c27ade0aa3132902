"""Resize, unfold and preprocess images on the CPU, with the bytes of the framework that you name.

An input is a numpy array, a torch tensor, a PIL image, or anything with DLPack or the buffer
protocol. torch is channels first and all else channels last, unless a layout is given. A torch
input gives a torch result, and any other gives numpy. Sizes are (h, w), or one number for both.
Every call releases the GIL, and may be made from any number of threads.
"""

from quern import _core
from quern._arrays import as_array
from quern._context import Context, get_num_threads, set_default_context, set_num_threads
from quern._files import FileInfo, decode, file_info
from quern._fold import fold
from quern._operations import resize, unfold
from quern._options import Box, Placement, Quantization, Size
from quern._plan import Plan
from quern._preprocess import preprocess
from quern._rules import (
    presets,
    quantization_from_range,
    quantization_to_range,
    size_by_long_side,
    size_by_pixel_budget,
    size_by_short_side,
    size_by_smallest_rectangle,
)

__version__: str = _core.version

__all__ = [
    "Box",
    "Context",
    "FileInfo",
    "Placement",
    "Plan",
    "Quantization",
    "Size",
    "as_array",
    "decode",
    "file_info",
    "fold",
    "get_num_threads",
    "preprocess",
    "presets",
    "quantization_from_range",
    "quantization_to_range",
    "resize",
    "set_default_context",
    "set_num_threads",
    "size_by_long_side",
    "size_by_pixel_budget",
    "size_by_short_side",
    "size_by_smallest_rectangle",
    "unfold",
]
