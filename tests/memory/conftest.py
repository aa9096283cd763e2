import pytest

from tests.memory.inprocess import InProcess


@pytest.fixture
def engine(repo):
    """A real engine inside the test's process, which spares the start of one."""
    with InProcess(repo) as running:
        yield running
