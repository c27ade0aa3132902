"""Requests that run together: each is answered as if it had come alone."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from harness import Client, RefusalError, array, files
from pictures import BAD, MIXED, PHOTOS, drawn, opened
from PIL import Image

RAW = 'input { name: "images" data_type: TYPE_UINT8 dims: [-1, -1, -1] } '


def outcome(server, model, given):
    """Something that == compares."""
    with closing(Client(server.port)) as client:
        try:
            answer = client.infer(model, given)
        except RefusalError as refusal:
            return refusal.status, str(refusal)
    return {name: (values.shape, hash(values.tobytes())) for name, values in answer.items()}


def statistics(server, model, requests):
    """Once they hold this many, since a batch is counted after its answers have gone."""
    for _ in range(6000):
        counts = server.call(f"models/{model}/stats")["model_stats"][0]
        ended = sum(counts["inference_stats"][kind]["count"] for kind in ("success", "fail"))
        if ended == requests and counts["execution_count"]:
            return counts
        time.sleep(0.01)
    raise TimeoutError(counts)


def check_one_batch(server, load, requests, declarations="", **settings):
    """Returns the outcomes."""
    alone = load("max_batch_size: 8 " + declarations, **settings)
    expected = [outcome(server, alone, given) for given in requests]
    # The batcher waits until it has them all.
    size = sum(given.shape[0] for given in requests)
    batcher = (
        f"max_batch_size: {size} dynamic_batching {{ max_queue_delay_microseconds: 60000000 }}"
    )
    together = load(f"{batcher} instance_group {{ kind: KIND_CPU }} {declarations}", **settings)
    with ThreadPoolExecutor(len(requests)) as pool:
        assert list(pool.map(lambda given: outcome(server, together, given), requests)) == expected

    counts = statistics(server, together, len(requests))
    good = [given for given, result in zip(requests, expected, strict=True) if type(result) is dict]
    assert counts["execution_count"] == 1
    assert counts["inference_count"] == sum(given.shape[0] for given in good)
    assert counts["inference_stats"]["fail"]["count"] == len(requests) - len(good)
    return expected


@pytest.mark.parametrize("preset", ["imagenet", "detr", "yolo-rect", "qwen2-vl"])
def test_files_of_mixed_sizes_with_bad_ones_among_them(server, load, preset):
    good = [*map(files, MIXED), files(PHOTOS[1], PHOTOS[1])]
    bad = [files(PHOTOS[0], file) for file in BAD]
    results = check_one_batch(server, load, good + bad, preset=preset)
    shapes = {result["pixel_values"][0][1:] for result in results[: len(good)]}
    assert (len(shapes) == 1) == (preset == "imagenet")
    for (status, message), cause in zip(results[len(good) :], BAD.values(), strict=True):
        assert status == 400
        assert message.startswith("image 1: ")
        assert cause in message


def test_raw_images_of_mixed_sizes_share_a_batch(server, load):
    pixels = [np.array(opened(file))[None] for file in MIXED]
    requests = [*map(array, pixels), array(pixels[0][..., :1]), array(pixels[0][..., :2])]
    results = check_one_batch(server, load, requests, RAW, preset="detr")
    assert [type(result) for result in results] == [dict] * (len(requests) - 1) + [tuple]


def test_limits_refuse_only_the_request_that_passes_them(server, load):
    requests = [files(drawn(40, 50)), files(drawn(41, 50)), files(drawn(1, 2000))]
    fits, large, thin = check_one_batch(
        server, load, requests, rule="short_side", short_side=800, max_file_pixels=2000
    )
    assert fits["pixel_values"][0] == (1, 3, 800, 1000)
    assert "max_file_pixels is 2000" in large[1]
    assert thin[1] == "the output would have 15360000000 bytes, and max_output_bytes is 1073741824"


def test_max_output_bytes_counts_a_whole_request(server, load):
    model = load(size=10, max_output_bytes=2400)
    assert server.infer(model, files(*PHOTOS[:2]))["pixel_values"].nbytes == 2400
    with pytest.raises(RefusalError, match="3600 bytes, and max_output_bytes is 2400"):
        server.infer(model, files(*PHOTOS))


def test_a_small_file_of_a_vast_picture_is_refused_by_default(server, load, tmp_path):
    Image.new("1", (8193, 8192)).save(tmp_path / "vast.png")
    with pytest.raises(RefusalError, match=r"image 0: .* max_file_pixels is 67108864"):
        server.infer(load(preset="imagenet"), files((tmp_path / "vast.png").read_bytes()))


def test_many_clients_of_several_models_and_instances(server, load):
    instances = "max_batch_size: 4 instance_group { kind: KIND_CPU count: 3 }"
    models = [load(instances, preset=preset) for preset in ("imagenet", "siglip", "yolo-rect")]
    cases = [(model, files(file)) for model in models for file in [*MIXED, *BAD]]
    expected = [outcome(server, *case) for case in cases]
    order = np.random.default_rng(0).integers(len(cases), size=400)
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(lambda i: outcome(server, *cases[i]), order))
    assert results == [expected[i] for i in order]
