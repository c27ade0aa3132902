"""Runs the Resize nodes of an unchanged ONNX model on Quern. See docs/onnxruntime.md."""

import ctypes
import threading

import onnxruntime

from quern import _core

__all__ = ["add_provider"]

_NAME = "QuernExecutionProvider"
_registering = threading.Lock()


def _devices() -> list[object]:
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == _NAME]


def _register() -> None:
    # The extension module is the plug-in too.
    if not hasattr(ctypes.CDLL(_core.__file__), "CreateEpFactories"):
        raise RuntimeError(
            "this build of Quern has no provider for ONNX Runtime, whose headers it needs. "
            "`./dev wheel` in Quern's source fetches them with micromamba, or takes them from the "
            "release that ONNXRUNTIME_PREFIX names; then install the wheel in build/wheel"
        )
    onnxruntime.register_execution_provider_library(_NAME, _core.__file__)


def add_provider(options: onnxruntime.SessionOptions) -> None:
    """Makes sessions with these options offer their Resize nodes to Quern.

    The CPU provider runs all other nodes, and those that Quern declines. Call it once for each
    `options`, and give InferenceSession no `providers`, which would replace this one.
    """
    if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < (1, 24):
        raise RuntimeError(f"onnxruntime is {onnxruntime.__version__}; Quern needs 1.24 or later")
    with _registering:
        if not _devices():
            _register()
    options.add_provider_for_devices(_devices(), {})
