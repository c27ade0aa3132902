"""Sessions with and without Quern, for docs/onnxruntime.md: onnx_sessions.py [THREADS]"""

import math
import sys
import time
from typing import Any

import numpy as np
import onnx.parser
import onnxruntime
from numpy.typing import NDArray

from quern.onnxruntime import add_provider

TYPES = {"float": np.float32, "float16": np.float16, "uint8": np.uint8}
LINEAR = 'mode="linear"'
FLOOR = 'coordinate_transformation_mode="asymmetric", nearest_mode="floor"'

# What surrounds the Resize, which makes b from a.
ALONE = "a = Identity(x)", "y = Identity(b)"
QUANTIZERS = "a = DequantizeLinear(x, scale)", "y = QuantizeLinear(b, scale)"
TRANSPOSES = "a = Transpose<perm=[0,3,1,2]>(x)", "y = Transpose<perm=[0,2,3,1]>(b)"
CONVOLUTIONS = "w = ConstantOfShape(filters)\n a = Conv(x, w)", "y = Conv(b, w)"

CASES = {
    "logits": ("float", [1, 21, 128, 128], [1, 21, 512, 512], LINEAR, ALONE),
    "half logits": ("float16", [1, 21, 128, 128], [1, 21, 512, 512], LINEAR, ALONE),
    "depth map": ("float", [1, 1, 128, 128], [1, 1, 480, 640], 'mode="cubic"', ALONE),
    "frame": ("uint8", [1, 1080, 1920, 3], [1, 640, 640, 3], LINEAR, ALONE),
    "thumbnail": ("uint8", [1, 1080, 1920, 3], [1, 224, 224, 3], f"{LINEAR}, antialias=1", ALONE),
    "quantized": ("uint8", [1, 64, 33, 33], [1, 64, 129, 129], LINEAR, QUANTIZERS),
    "transposed": ("float", [1, 40, 40, 64], [1, 64, 80, 80], LINEAR, TRANSPOSES),
    "nearest": ("float", [1, 256, 40, 40], [1, 256, 80, 80], FLOOR, ALONE),
    "declined": ("float", [1, 64, 80, 80], [1, 64, 160, 160], LINEAR, CONVOLUTIONS),
}


def model_of(
    kind: str, shape: list[int], sizes: list[int], attributes: str, around: tuple[str, str]
) -> Any:
    return onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 19]>
        case ({kind}{shape} x) => ({kind}[?, ?, ?, ?] y)
        <int64[4] sizes = {{{str(sizes)[1:-1]}}}, int64[4] filters = {{64, 64, 1, 1}},
         float scale = {{0.05}}>
        {{
            {around[0]}
            b = Resize<{attributes}>(a, "", "", sizes)
            {around[1]}
        }}""")


def session_of(model: Any, quern: bool, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Or the idle session's threads would spin while the other is timed.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if quern:
        add_provider(options)
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def best_milliseconds(sessions: list[Any], x: NDArray[Any]) -> list[float]:
    best = [math.inf] * len(sessions)
    for i in list(range(len(sessions))) * 30:
        start = time.perf_counter()
        sessions[i].run(None, {"x": x})
        best[i] = min(best[i], (time.perf_counter() - start) * 1e3)
    return best


def main() -> None:
    threads = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    print(f"{'milliseconds':12}     CPU   Quern")
    for name, case in CASES.items():
        x = np.random.default_rng(0).uniform(0, 255, case[1]).astype(TYPES[case[0]])
        sessions = [session_of(model_of(*case), quern, threads) for quern in (False, True)]
        theirs, ours = best_milliseconds(sessions, x)
        print(f"{name:12}{theirs:8.2f}{ours:8.2f}{theirs / ours:7.1f}x")


if __name__ == "__main__":
    main()
