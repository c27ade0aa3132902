"""Prints what the ensemble `classify` sees in each file: classify.py HOST:PORT FILE..."""

import json
import struct
import sys
import urllib.error
import urllib.request
from pathlib import Path


def classify(server: str, file: bytes) -> str:
    # Triton's binary form: JSON, and then each string after its length.
    data = struct.pack("<I", len(file)) + file
    images = {"name": "images", "datatype": "BYTES", "shape": [1, 1]}
    header = json.dumps(
        {
            "inputs": [{**images, "parameters": {"binary_data_size": len(data)}}],
            "outputs": [{"name": "label"}],
        }
    ).encode()
    request = urllib.request.Request(
        f"http://{server}/v2/models/classify/infer",
        header + data,
        {"Inference-Header-Content-Length": str(len(header))},
    )
    try:
        with urllib.request.urlopen(request) as response:
            return str(json.load(response)["outputs"][0]["data"][0])
    except urllib.error.HTTPError as refusal:
        return f"refused: {json.load(refusal)['error']}"


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for name in sys.argv[2:]:
        print(f"{name}: {classify(sys.argv[1], Path(name).read_bytes())}")
