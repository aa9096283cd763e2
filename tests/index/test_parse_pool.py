import os
import queue
import threading

import pytest

from ctxdeck.engine.api.settings import Indexer
from ctxdeck.engine.index import PARSE_WORKER, parse_pool
from ctxdeck.engine.index.records import ParseSettings, Task
from ctxdeck.engine.system import workers
from ctxdeck.engine.workspace.stamps import stamp_of


@pytest.fixture
def started(monkeypatch):
    """The commands of the workers that have been started."""
    commands, start = [], workers.start_worker
    monkeypatch.setattr(workers, "start_worker", lambda *given: commands.append(given[0]) or start(*given))
    return commands


@pytest.fixture
def open_pool(repo):
    """Gives a function that has the pool parse one file, and returns the thread that served it."""
    repo.write("a.py", "x = 1\n")
    served, pools = queue.SimpleQueue(), []

    def parse(known_digest=""):
        task = Task("a.py", stamp_of(repo / "a.py"), ParseSettings.of(Indexer()), known_digest)
        pools[0].submit([task], urgent=True)
        thread, analysis = served.get(timeout=60)
        assert analysis.content.text == "x = 1\n"
        return thread

    def deliver(_, analysis):
        served.put((threading.current_thread(), analysis))

    yield lambda: pools.append(parse_pool.ParsePool(os.fspath(repo), deliver, served.put)) or parse
    pools[0].close()


@pytest.mark.parametrize("has_died", [False, True])
def test_a_worker_that_was_started_ahead_is_used_or_replaced(repo, started, open_pool, has_died):
    workers.start_ahead(PARSE_WORKER, os.fspath(repo))
    if has_died:
        workers.started_ahead[PARSE_WORKER][0].kill()
    open_pool()()
    assert len(started) == 1 + has_died


def test_a_worker_stays_after_an_edit_but_not_after_a_build(started, open_pool, monkeypatch):
    monkeypatch.setattr(parse_pool, "LINGER_SECONDS", 0.01)
    parse = open_pool()
    (builder := parse()).join(60)
    assert not builder.is_alive()
    (editor := parse(known_digest="of the text before")).join(0.2)
    assert parse() is editor
    assert len(started) == 2
