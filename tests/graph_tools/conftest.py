import pytest

from ctxdeck.engine.errors import EngineError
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
