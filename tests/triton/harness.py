"""The Triton that tools/dev/triton.sh installs, on loopback, and a client of its HTTP interface."""

import http.client
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sysconfig
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "integrations/triton/example"
INSTALLED = ROOT / "build/triton/server"
TRITON = (
    INSTALLED / f"lib/python{sysconfig.get_python_version()}/site-packages/pytriton/tritonserver"
)
HOST = "127.0.0.1"
# With these and AWS_EC2_METADATA_DISABLED, the server has one socket and calls no other host.
CONFINED = (
    f"--http-address={HOST}",
    "--allow-grpc=false",
    "--allow-metrics=false",
    "--allow-sagemaker=false",
    "--allow-vertex-ai=false",
)
DTYPES = {"FP32": "f4", "FP16": "f2", "BF16": "u2", "UINT8": "u1", "INT8": "i1", "INT64": "i8"}

Arrays = dict[str, NDArray[Any]]


class RefusalError(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class Input(NamedTuple):
    datatype: str
    shape: Sequence[int]
    data: bytes


def files(*contents: bytes, batched: bool = True) -> Input:
    data = b"".join(struct.pack("<I", len(file)) + file for file in contents)
    return Input("BYTES", [len(contents), 1] if batched else [len(contents)], data)


def array(values: NDArray[Any]) -> Input:
    datatype = next(name for name, dtype in DTYPES.items() if values.dtype == dtype)
    return Input(datatype, values.shape, values.tobytes())


def quern_config(declarations: str = "max_batch_size: 8", **settings: object) -> str:
    parameters = (
        f'parameters {{ key: "{name}" value {{ string_value: "{value}" }} }}'
        for name, value in settings.items()
    )
    return "\n".join(['backend: "quern"', declarations, *parameters])


def _strings(data: bytes) -> list[str]:
    strings = []
    while data:
        end = 4 + struct.unpack_from("<I", data)[0]
        strings.append(data[4:end].decode())
        data = data[end:]
    return strings


def _outputs(body: bytes, start: int) -> Arrays:
    arrays = {}
    for output in json.loads(body[:start])["outputs"]:
        end = start + output["parameters"]["binary_data_size"]
        if output["datatype"] == "BYTES":
            values = np.array(_strings(body[start:end]))
        else:
            values = np.frombuffer(memoryview(body)[start:end], DTYPES[output["datatype"]])
        arrays[output["name"]] = values.reshape(output["shape"])
        start = end
    return arrays


class Client:
    """One connection, for one thread."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection(HOST, port, timeout=600)

    def close(self) -> None:
        self._connection.close()

    def _send(
        self, path: str, body: bytes | None, headers: Mapping[str, str]
    ) -> tuple[bytes, str | None]:
        self._connection.request("GET" if body is None else "POST", f"/v2/{path}", body, headers)
        response = self._connection.getresponse()
        content = response.read()
        if response.status != http.client.OK:
            raise RefusalError(response.status, json.loads(content)["error"] if content else "")
        return content, response.getheader("Inference-Header-Content-Length")

    def call(self, path: str, body: object = None) -> Any:
        content, _ = self._send(path, None if body is None else json.dumps(body).encode(), {})
        return json.loads(content) if content else None

    def infer(
        self, model: str, given: Input, outputs: Sequence[str] = (), name: str = "images"
    ) -> Arrays:
        return self.repeat(model, encode(given, outputs, name))

    def repeat(self, model: str, request: tuple[bytes, int]) -> Arrays:
        headers = {"Inference-Header-Content-Length": str(request[1])}
        content, start = self._send(f"models/{model}/infer", request[0], headers)
        return _outputs(content, int(start or len(content)))


def encode(given: Input, outputs: Sequence[str] = (), name: str = "images") -> tuple[bytes, int]:
    """A request's body, and the length of its JSON. Without `outputs`, it asks for all."""
    tensor = {"name": name, "datatype": given.datatype, "shape": given.shape}
    request = {
        "inputs": [{**tensor, "parameters": {"binary_data_size": len(given.data)}}],
        "outputs": [{"name": output, "parameters": {"binary_data": True}} for output in outputs],
        "parameters": {"binary_data_output": True},
    }
    header = json.dumps(request).encode()
    return header + given.data, len(header)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


class Server(Client):
    """Starts with a copy of the example repository in `folder`, and no model loaded."""

    def __init__(self, folder: Path, *options: str, **variables: str) -> None:
        self.port = _free_port()
        super().__init__(self.port)
        self.models = shutil.copytree(EXAMPLE / "models", folder / "models")
        self._log = folder / "log"
        command = [
            str(TRITON / "bin/tritonserver"),
            *CONFINED,
            f"--http-port={self.port}",
            f"--backend-directory={TRITON / 'backends'}",
            f"--model-repository={self.models}",
            "--model-control-mode=explicit",
            *options,
        ]
        environment = {
            **{name: value for name, value in os.environ.items() if "QUERN_" not in name},
            "AWS_EC2_METADATA_DISABLED": "true",
            "HF_HUB_OFFLINE": "1",  # the caller downloads the classifier first
            # The Python backend ignores PYTHONPATH, and takes the environment of the first python3.
            "PATH": f"{INSTALLED / 'bin'}:{os.environ['PATH']}",
            **variables,
        }
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, start_new_session=True
            )

    def __enter__(self) -> Self:
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            # The log says so a moment before the server listens.
            if "Started HTTPService" in self.log() and self._is_ready():
                return self
            time.sleep(0.02)
        self._kill()
        raise RuntimeError(f"the server did not start:\n{self.log()}")

    def __exit__(self, *_: object) -> None:
        self.close()
        self.process.terminate()
        try:
            status = self.process.wait(120)
        finally:
            self._kill()
        if status != 0:
            raise RuntimeError(f"the server ended with status {status}:\n{self.log()[-4000:]}")

    def _is_ready(self) -> bool:
        try:
            self.call("health/ready")
        except (ConnectionError, RefusalError):
            self.close()
            return False
        return True

    def _kill(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def add(self, name: str, config: str) -> None:
        (self.models / name / "1").mkdir(parents=True, exist_ok=True)
        (self.models / name / "config.pbtxt").write_text(config)

    def load(self, name: str, config: str | None = None) -> str:
        if config is not None:
            self.add(name, config)
        self.call(f"repository/models/{name}/load", {})
        return name

    def unload(self, name: str) -> None:
        """Returns once the backend has let go of the model."""
        self.call(f"repository/models/{name}/unload", {})
        deadline = time.monotonic() + 60
        while any(
            model["name"] == name and model.get("state", "UNAVAILABLE") != "UNAVAILABLE"
            for model in self.call("repository/index", {})
        ):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{name} is still loaded")
            time.sleep(0.005)
