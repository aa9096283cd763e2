import contextlib

import pytest

from tests.e2e.agents.stage import Stage


@pytest.fixture
def stage(repo):
    with contextlib.ExitStack() as cleanup:
        yield Stage(repo, cleanup)
