"""Requests a second and latency of the example's preprocessing, in Quern's backend and in Python's.

Clients run on the same host, and each sends one image as soon as it has its last answer.
"""

import argparse
import io
import os
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import timm
from harness import EXAMPLE, ROOT, Client, Input, Server, array, encode, files
from PIL import Image

BACKENDS = ("quern", "python")
ROUNDS = 3
INPUTS = {
    "BYTES": 'input { name: "images" data_type: TYPE_STRING dims: [1] }',
    "UINT8": 'input { name: "images" data_type: TYPE_UINT8 dims: [-1, -1, 3] }',
}
# Without a dynamic batcher, which would give one instance the requests that several could share.
PYTHON_CONFIG = f"""
backend: "python"
default_model_filename: "pillow_model.py"
max_batch_size: 32
output {{ name: "pixel_values" data_type: TYPE_FP32 dims: [3, 224, 224] }}
instance_group {{ kind: KIND_CPU count: {len(os.sched_getaffinity(0))} }}
"""


def photograph(w: int, h: int) -> Image.Image:
    """Tiled, since an enlarged one would be too smooth, and decode too quickly."""
    tile = np.array(Image.open(ROOT / "photos/rocket.jpg"))
    return Image.fromarray(np.pad(tile, ((0, h), (0, w), (0, 0)), "symmetric")[:h, :w])


def jpeg(w: int, h: int) -> Input:
    file = io.BytesIO()
    photograph(w, h).save(file, "JPEG", quality=90)
    return files(file.getvalue())


def load_models(server: Server) -> None:
    """BACKEND-DATATYPE preprocesses, and BACKEND-DATATYPE-resnet18 classifies too."""
    quern = (EXAMPLE / "models/preprocess/config.pbtxt").read_text()
    ensemble = (EXAMPLE / "models/classify/config.pbtxt").read_text()
    for datatype, declaration in INPUTS.items():
        server.add(f"quern-{datatype}", quern + declaration)
        server.add(f"python-{datatype}", PYTHON_CONFIG + declaration)
        source = Path(__file__).with_name("pillow_model.py")
        shutil.copy(source, server.models / f"python-{datatype}/1")
        for name in (f"{backend}-{datatype}" for backend in BACKENDS):
            config = ensemble.replace(INPUTS["BYTES"], declaration).replace("preprocess", name)
            server.load(f"{name}-resnet18", config)


def measure(
    port: int, model: str, request: tuple[bytes, int], clients: int, seconds: float
) -> tuple[float, list[float]]:
    """Requests a second, and each one's milliseconds."""
    start = time.perf_counter()

    def ask(_: int) -> list[float]:
        times = [time.perf_counter()]
        with closing(Client(port)) as client:
            while len(times) == 1 or times[-1] < start + seconds:
                client.repeat(model, request)
                times.append(time.perf_counter())
        return list(np.diff(times) * 1000)

    with ThreadPoolExecutor(clients) as pool:
        latencies = [latency for each in pool.map(ask, range(clients)) for latency in each]
    return len(latencies) / (time.perf_counter() - start), latencies


def row(server: Server, given: Input, suffix: str, clients: int, seconds: float) -> list[str]:
    """The backends take turns, so that a change in the host's speed meets both."""
    models = [f"{backend}-{given.datatype}{suffix}" for backend in BACKENDS]
    output = "logits" if suffix else "pixel_values"
    request = encode(given, [output])
    ours, theirs = (server.repeat(model, request)[output] for model in models)
    np.testing.assert_array_equal(ours, theirs)
    rates: dict[str, list[float]] = {model: [] for model in models}
    idle: dict[str, list[float]] = {model: [] for model in models}
    busy: dict[str, list[float]] = {model: [] for model in models}
    for model in models * ROUNDS:
        idle[model] += measure(server.port, model, request, 1, seconds / ROUNDS / 2)[1]
        rate, latencies = measure(server.port, model, request, clients, seconds / ROUNDS)
        rates[model].append(rate)
        busy[model] += latencies
    quern, python = (statistics.median(rates[model]) for model in models)
    return [
        f"{quern:.0f} / {python:.0f}" if python >= 20 else f"{quern:.1f} / {python:.1f}",
        f"{quern / python:.2f}",
        " / ".join(f"{np.percentile(busy[model], 95):.0f}" for model in models),
        " / ".join(f"{statistics.median(idle[model]):.1f}" for model in models),
    ]


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench-triton", description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="under load, for each figure")
    parser.add_argument("--clients", type=int, default=8)
    arguments = parser.parse_args()
    cases = {
        "JPEG, 500 x 375": jpeg(500, 375),
        "JPEG, 1920 x 1080": jpeg(1920, 1080),
        "JPEG, 4032 x 3024": jpeg(4032, 3024),
        "raw, 1920 x 1080": array(np.array(photograph(1920, 1080))[None]),
    }
    timm.create_model("resnet18.a1_in1k", pretrained=True)  # downloads it for the server
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        load_models(server)
        print(f"Quern / Python, with {arguments.clients} clients or with one\n")
        print(
            "| Input | Model | Requests a second | Ratio | 95th percentile, ms | One client, ms |"
        )
        print("|---" * 6 + "|")
        for suffix, model in (("", "none"), ("-resnet18", "ResNet-18")):
            for name, given in cases.items():
                cells = row(server, given, suffix, arguments.clients, arguments.seconds)
                print(f"| {' | '.join([name, model, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
