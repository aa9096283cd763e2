import pytest

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.runtime.engine import Engine, Events
from ctxdeck.engine.runtime.graph import GraphPart
from ctxdeck.engine.service.dispatch import dispatch, find_operation
from tests.graph_tools.shop import SHOP


@pytest.fixture(scope="module")
def shop(shared_engine):
    """A client for an indexed copy of the shop, which tests must not change."""
    return shared_engine(SHOP)[1]


@pytest.fixture
def refusal():
    """The error that a call must fail with."""

    def refused(client, operation, **arguments):
        with pytest.raises(EngineError) as caught:
            client.call(operation, arguments)
        return caught.value

    return refused


@pytest.fixture
def call(repo, files):
    """Calls an engine that has indexed `files` inside the test's process, where its constants can be changed."""
    for path, text in files.items():
        repo.write(path, text)
    engine = Engine(repo.root, Events())
    engine.part(GraphPart)

    def call(operation, **arguments):
        return dispatch(engine, find_operation(operation), arguments)

    call("reindex")
    yield call
    engine.close()
