import itertools

import pytest
from harness import Server, quern_config

numbers = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    # Several threads, whatever the host has.
    with Server(tmp_path_factory.mktemp("server"), "--backend-config=quern,threads=3") as started:
        yield started


@pytest.fixture
def load(server):
    """load(declarations, **settings) is the name of a new model, which lasts for one test."""
    names = []

    def load_model(*declarations, **settings):
        names.append(server.load(f"model{next(numbers)}", quern_config(*declarations, **settings)))
        return names[-1]

    yield load_model
    for name in names:
        server.unload(name)
