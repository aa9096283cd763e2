import contextlib
import random

import pytest

from ctxdeck.engine.runtime.engine import Engine, Events
from tests.faults.support import ROUNDS, Sandbox
from tests.support.ollama import FakeOllama


@pytest.fixture(params=range(ROUNDS))
def chance(request):
    return random.Random(request.param)


@pytest.fixture
def sandbox():
    with contextlib.closing(Sandbox()) as shell:
        yield shell


@pytest.fixture
def ollama(monkeypatch):
    with contextlib.closing(FakeOllama()) as server:
        monkeypatch.setenv("CTXDECK_OLLAMA_URL", server.url)
        monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "ollama")
        yield server


@pytest.fixture
def engine(repo):
    """In this process, so that a test can hold one of its threads at a chosen moment."""
    with contextlib.closing(Engine(repo.root, Events())) as opened:
        yield opened
