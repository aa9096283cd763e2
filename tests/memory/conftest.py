import pytest

from tests.memory.inprocess import AUTH, InProcess
from tests.tui.conftest import draw_on_demand, no_desktop  # noqa: F401  (fixtures)


@pytest.fixture
def engine(repo):
    """A real engine inside the test's process, which spares the start of one."""
    with InProcess(repo) as running:
        yield running


@pytest.fixture
def code(repo):
    repo.write("app/auth.py", AUTH)
    repo.write("app/db.py", "def connect_pool(url):\n    return url\n")
    return repo
