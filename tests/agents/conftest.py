import os

import pytest


@pytest.fixture(autouse=True)
def outside_any_agent(monkeypatch):
    """These variables would point setup at the real settings of whoever runs the tests."""
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "CODEX_", "PI_")):
            monkeypatch.delenv(name)
