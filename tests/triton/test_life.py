"""Threads and memory, as models come and go. Each test has a server of its own."""

import os
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from harness import Client, RefusalError, Server, array, files, quern_config
from pictures import BAD, PHOTOS, drawn

THREADS = "--backend-config=quern,threads=3"
# glibc then keeps little freed memory, so that a small leak shows.
TIGHT = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "32768"}
RAW = 'max_batch_size: 8 input { name: "images" data_type: TYPE_UINT8 dims: [-1, -1, 3] }'


def threads(server):
    """Each thread's name, by its id."""
    names = {}
    for task in Path(f"/proc/{server.process.pid}/task").iterdir():
        with suppress(OSError):  # it has just ended
            names[int(task.name)] = (task / "comm").read_text().strip()
    return names


def team(server):
    return {id_ for id_, name in threads(server).items() if name in ("quern", "quern-leader")}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def kilobytes(server):
    rollup = Path(f"/proc/{server.process.pid}/smaps_rollup").read_text()
    return int(re.search(r"Anonymous: +(\d+)", rollup)[1])


def test_models_share_one_team_which_ends_with_the_last(tmp_path):
    with Server(tmp_path, THREADS) as server:
        before = len(threads(server))
        config = quern_config("max_batch_size: 8 instance_group { count: 3 }", preset="imagenet")
        answers = []
        for _ in range(3):
            answers.append(server.infer(server.load("first", config), files(*PHOTOS)))
            assert eventually(lambda: len(team(server)) == 3)
            shared = team(server)
            answers.append(server.infer(server.load("second", config), files(*PHOTOS)))
            with pytest.raises(RefusalError):
                server.load("broken", quern_config(preset="none"))
            server.unload("first")
            answers.append(server.infer("second", files(*PHOTOS)))
            assert team(server) == shared
            server.unload("second")
            assert eventually(lambda: not team(server))
            assert eventually(lambda: len(threads(server)) == before), threads(server)
        assert len({answer["pixel_values"].tobytes() for answer in answers}) == 1


def test_reloading_under_load_fails_no_request(tmp_path):
    with Server(tmp_path, THREADS) as server:
        server.load("model", quern_config(size=16))
        stop, sides = threading.Event(), set()

        def ask():
            with closing(Client(server.port)) as client:
                while not stop.is_set():
                    sides.add(client.infer("model", files(PHOTOS[0]))["pixel_values"].shape[-1])

        with ThreadPoolExecutor(4) as pool:
            clients = [pool.submit(ask) for _ in range(4)]
            try:
                for side in range(17, 25):
                    server.load("model", quern_config(size=side))
                    assert eventually(lambda side=side: side in sides)
            finally:
                stop.set()
        for client in clients:
            client.result()


def send_requests(server, count):
    good = files(*(drawn(24, 32, form) for form in ("JPEG", "PNG", "WEBP")))
    in_pieces = array(np.zeros((1, 160, 160, 3), np.uint8))
    bad = [files(drawn(24, 32), file[:2000]) for file in BAD]
    server.load("files", quern_config(size=16))
    server.load("raw", quern_config(RAW, size=16))
    for i in range(count):
        server.infer("files", good, ["placements"] * (i % 2))
        server.infer("raw", in_pieces)
        with pytest.raises(RefusalError):
            server.infer("files", bad[i % len(bad)])


def reload(server, count):
    for _ in range(count):
        server.load("model", quern_config(preset="imagenet"))
        server.infer("model", files(PHOTOS[0], PHOTOS[0]))
        server.unload("model")
        with pytest.raises(RefusalError):
            server.load("broken", quern_config(preset="imagenet", patch=5))


@pytest.mark.parametrize(("work", "count"), [(send_requests, 200), (reload, 10)])
def test_memory_stays_flat(tmp_path, work, count):
    with Server(tmp_path, THREADS, **TIGHT) as server:
        sizes = []
        for _ in range(8):
            work(server, count)
            sizes.append(kilobytes(server))
    # A leak grows in every round, and an allocator's slack only in some.
    assert np.median(np.diff(sizes)) < 64, sizes


def test_nothing_is_leaked(tmp_path):
    """A leak makes the server's exit status one that the harness refuses."""
    sanitizer = {"LD_PRELOAD": "liblsan.so.0", "LSAN_OPTIONS": "log_threads=1"}
    with Server(tmp_path, THREADS, **sanitizer) as server:
        reload(server, 2)
        send_requests(server, 8)
    assert "Processing thread" in server.log()  # the sanitizer has looked


def test_the_backend_s_options(tmp_path):
    cpu = min(os.sched_getaffinity(0))
    options = [f"--backend-config=quern,{text}" for text in (f"cpus={cpu}", "threads=2", "cores=1")]
    with Server(tmp_path, *options) as server:
        server.infer(server.load("model", quern_config(preset="imagenet")), files(*PHOTOS))
        assert f"2 threads on CPUs {cpu}," in server.log()
        assert re.findall("ignores the backend option '(.*?)'", server.log()) == ["cores"]
        assert eventually(lambda: len(team(server)) == 2)
        workers = [id_ for id_, name in threads(server).items() if name == "quern"]
        assert eventually(lambda: [os.sched_getaffinity(id_) for id_ in workers] == [{cpu}])


@pytest.mark.parametrize(
    ("options", "variables", "cause"),
    [
        (["--backend-config=quern,threads=many"], {}, "threads is 'many'"),
        (["--backend-config=quern,pinning=tight"], {}, "pinning is 'tight'"),
        ([], {"QUERN_NUM_THREADS": "many"}, "QUERN_NUM_THREADS"),
    ],
)
def test_a_bad_option_fails_each_load(tmp_path, options, variables, cause):
    with Server(tmp_path, *options, **variables) as server:
        for name in ("first", "second"):
            with pytest.raises(RefusalError, match=cause):
                server.load(name, quern_config(preset="imagenet"))
