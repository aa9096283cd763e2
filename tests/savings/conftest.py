import pytest

from tests.memory.inprocess import InProcess
from tests.savings.library import stock
from tests.support.repos import Repo
from tests.support.running import scratch_environment


@pytest.fixture(scope="module")
def indexed_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("l")
    with (
        pytest.MonkeyPatch.context() as patch,
        scratch_environment(patch, folder),
        InProcess(stock(Repo(folder / "library"))) as running,
    ):
        running.call("reindex")
        yield running


@pytest.fixture
def engine(indexed_library):
    """An engine inside the test's process, on a small library. Its index is shared, and its memory is empty."""
    store = indexed_library.memory.store
    with store._pool:
        store.close()
        for file in store.path.parent.glob("memory.db*"):
            if file.is_file():
                file.unlink()
    return indexed_library


@pytest.fixture
def own_engine(repo):
    """On the same library, not yet indexed, for tests that change files or settings."""
    with InProcess(stock(repo)) as running:
        yield running
