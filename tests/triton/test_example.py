"""The example's ensemble, the manual's first steps, and the files that an operator gets."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from harness import EXAMPLE, HOST, ROOT, TRITON, Client, RefusalError, files
from pictures import BAD, MIXED, PHOTOS, opened

MANUAL = (ROOT / "docs/triton.md").read_text()
BACKEND = TRITON / "backends/quern"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def plain(server):
    """The tensors and logits of MIXED, by timm alone. This also loads the ensemble."""
    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    tensors = torch.stack([transform(opened(file)) for file in MIXED])
    server.load("classify")
    with torch.inference_mode():
        return tensors.numpy(), network(tensors).numpy()


def assert_logits(actual, expected):
    # PyTorch's sums depend on the size of the batch.
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4)


def test_the_tensors_and_logits_are_the_plain_pipeline_s(server, plain):
    tensors, logits = plain
    answer = server.infer("preprocess", files(*MIXED))
    np.testing.assert_array_equal(answer["pixel_values"], tensors, strict=True)
    assert_logits(server.infer("classify", files(*MIXED))["logits"], logits)


def test_concurrent_requests_with_bad_ones_among_them(server, plain):
    logits = dict(zip(MIXED, plain[1], strict=True))

    def check(file):
        with closing(Client(server.port)) as client:
            if file in BAD:
                with pytest.raises(RefusalError, match=f"image 0: .*{BAD[file]}"):
                    client.infer("classify", files(file))
            else:
                assert_logits(client.infer("classify", files(file))["logits"][0], logits[file])

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(check, [*MIXED, *BAD] * 3))


def test_the_ensemble_outlasts_its_preprocessor_s_reload(server, plain):
    server.unload("preprocess")
    with pytest.raises(RefusalError):
        server.infer("classify", files(PHOTOS[0]))
    server.load("classify")
    assert_logits(server.infer("classify", files(PHOTOS[0]))["logits"][0], plain[1][0])


def test_the_client_prints_what_the_manual_shows(server, plain):
    names = ["photos/rocket.jpg", "photos/chelsea.png", "README.md"]
    client = EXAMPLE / "classify.py"
    printed = run(sys.executable, client, f"{HOST}:{server.port}", *names, cwd=ROOT)
    assert printed.count("\n") == len(names)
    assert printed in MANUAL


def test_the_manual_s_first_answer(server, tmp_path):
    server.load("first", blocks("protobuf")[0])
    (tmp_path / "photos").symlink_to(ROOT / "photos")
    (command,) = (block for block in blocks("sh") if block.startswith("curl"))
    command = command.replace("127.0.0.1:8000", f"{HOST}:{server.port}")
    run("sh", "-ec", command, cwd=tmp_path, env={"PATH": os.environ["PATH"]})
    expected = server.infer("first", files(PHOTOS[0]))["pixel_values"]
    assert expected.tobytes() in (tmp_path / "answer.bin").read_bytes()


def test_the_manual_s_other_configurations_load(server):
    assert len(blocks("protobuf")) > 1
    for number, config in enumerate(blocks("protobuf")[1:]):
        server.unload(server.load(f"manual{number}", config))


def test_the_folder_needs_only_glibc(server, load):
    libraries = {path.name for path in (BACKEND / "lib").iterdir()}
    for path in [BACKEND / "libtriton_quern.so", *(BACKEND / "lib").iterdir()]:
        for name in set(re.findall(r"NEEDED +(\S+)", run("objdump", "-p", path))) - libraries:
            assert re.match(r"lib(c|m|dl|pthread|rt)\.so|ld-linux", name), path
    load(size=8)
    maps = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert set(re.findall(rf"{re.escape(str(BACKEND))}/lib/(\S+)", maps)) == libraries


def test_it_exports_only_what_triton_calls():
    names = run("nm", "-D", "--defined-only", "-j", BACKEND / "libtriton_quern.so").split()
    assert "TRITONBACKEND_ModelInstanceExecute" in names
    assert [name for name in names if not name.startswith("TRITONBACKEND_")] == []


def test_meson_installs_it_where_triton_looks(tmp_path):
    options = ["--no-rebuild", "--tags", "triton", "--destdir", tmp_path]
    run("meson", "install", "-C", ROOT / "build", *options)
    (installed,) = (path for path in tmp_path.rglob("*") if path.is_file())
    assert installed.parts[-3:] == ("backends", "quern", "libtriton_quern.so")
