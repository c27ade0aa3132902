"""All the peers of a resize."""

from collections.abc import Callable

from . import runtimes, scalers
from .buffers import Array, Contender
from .cases import Resize

PEERS: dict[str, Callable[[Resize, Array, int], Contender | None]] = {
    "PyTorch": runtimes.pytorch,
    "PyTorch-quantized": runtimes.pytorch_quantized,
    "ONNX-Runtime": runtimes.onnx_runtime,
    "XNNPACK": runtimes.xnnpack,
    "oneDNN": runtimes.onednn,
    "OpenVINO": runtimes.openvino,
    "LiteRT": runtimes.litert,
    "OpenCV": scalers.opencv,
    "IPP": scalers.ipp,
    "fast_image_resize": scalers.fast_image_resize,
    "Pillow-SIMD": scalers.pillow_simd,
    "libyuv": scalers.libyuv,
    "kornia": scalers.kornia,
}

# These are timed without building their tables, so they are no peers of a call without a plan.
PLAN_AHEAD = {"IPP", "LiteRT", "oneDNN", "OpenVINO", "XNNPACK"}
