import itertools

import pytest

from ctxdeck.engine.graph.store import Graph
from tests.graph.resolution.projects import Files


@pytest.fixture(autouse=True)
def _nothing_defeats_the_resolver(caplog):
    yield
    assert not caplog.get_records("call")


@pytest.fixture
def build(tmp_path):
    """Builds a new graph of a project named `p`."""
    graphs = []
    numbers = itertools.count()

    def build(files):
        graphs.append(Graph(tmp_path / f"graph{next(numbers)}.db", "p"))
        graphs[-1].sync(Files(files))
        return graphs[-1]

    yield build
    for graph in graphs:
        graph.close()
