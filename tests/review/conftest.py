import pytest

from tests.memory.inprocess import InProcess
from tests.review.agent import Agent
from tests.tui.project import FILES


@pytest.fixture
def engine(repo):
    for path, content in FILES.items():
        repo.write(path, content)
    with InProcess(repo.commit()) as running:
        running.call("reindex")
        yield running


@pytest.fixture
def agent(engine, repo):
    return Agent(engine, repo)
