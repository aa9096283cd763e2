"""`kill -9` at any moment costs time, and nothing else."""

import contextlib
import threading
import time

import psutil
import pytest

from ctxdeck.engine.client import Client, EngineError
from ctxdeck.engine.index import parse_pool
from ctxdeck.engine.index.embedding.base import Cancellation, ModelSpec
from ctxdeck.engine.launch import owner_pid
from tests.faults.support import SOURCE, clean_build, fill, processes_of, stored
from tests.support.running import has_ended, kill, wait_until
from tests.support.searching import status, vectors_settled

# Runs in every Python process that a test starts, and makes the real worker misbehave on certain files.
pytestmark = pytest.mark.usefixtures("cold_starts")

FAULTY_PARSER = """
import ctypes, os, sys

if "ctxdeck.engine.index.parse_worker" in sys.orig_argv:
    if os.path.exists(os.path.join(os.path.dirname(__file__), "half-upgraded")):
        os._exit(1)
    from ctxdeck.engine.syntax import parse

    def faulty(path, text, *, real=parse.parse_source, **options):
        if "always" in path or ("crash" in path and not options["plain"]):
            ctypes.string_at(0)
        if "hang" in path and not options["plain"]:
            open(os.path.join(os.path.dirname(__file__), "hanging"), "w").close()
            ctypes.PyDLL(None).sleep(170)
        return real(path, text, **options)

    parse.parse_source = faulty
"""


class OneTry(Client):
    """Does not start another engine when this one dies, so that a kill really interrupts the work."""

    def start(self):
        raise EngineError("engine_unavailable", "killed")


@pytest.fixture
def faulty_parser(tmp_path, monkeypatch):
    (folder := tmp_path / "site").mkdir()
    (folder / "sitecustomize.py").write_text(FAULTY_PARSER)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return folder


def test_kills_at_random_moments_leave_a_clean_index_all_memory_and_no_orphan(
    repo, client, home, tmp_path, ollama, chance
):
    fill(repo)
    direct, acknowledged = OneTry(repo), []

    def edit_and_index():
        for path in chance.sample(sorted(SOURCE), 20):
            repo.write(path, f"# {chance.random()}\n{SOURCE[path]}")
        direct.call("reindex")

    def reset_and_index():
        direct.call("reset_index")
        direct.call("reindex")

    def change_model():
        direct.call("save_settings", values={"embedding.ollama_model": f"model-{chance.randrange(10**6)}"})
        vectors_settled(direct)

    def remember():
        for _ in range(5):
            words = " ".join(f"{chance.randrange(16**8):x}" for _ in range(4))
            acknowledged.append(direct.call("record_decision", decision=f"Use {words}").data["id"])

    def keep_doing(work, rounds):
        with contextlib.suppress(EngineError):
            while True:
                started = time.monotonic()
                work()
                rounds.append(time.monotonic() - started)

    for work in (edit_and_index, reset_and_index, change_model, remember):
        client.call("attach")
        engine, rounds = psutil.Process(owner_pid(client.files)), []
        thread = threading.Thread(target=keep_doing, args=(work, rounds))
        thread.start()
        # One whole round shows how long a round takes on this machine, so the kill can fall anywhere in the next.
        time.sleep(chance.random() * wait_until(rounds.copy)[0] / 2)
        for worker in engine.children()[: chance.randrange(2)]:
            kill(worker.pid)
        time.sleep(chance.random() * rounds[0] / 2)
        kill(engine.pid)
        thread.join()
        wait_until(lambda: not processes_of(home))
        if work is not remember:
            assert stored(client)["graph"]

    assert stored(client) == clean_build(repo, tmp_path)
    now = vectors_settled(client)
    assert (now["vector_state"], now["vectors"]) == ("ready", now["chunks"])
    for decision in acknowledged:
        assert client.call("memory_detail", id=decision).text


def test_a_killed_embedding_worker_is_replaced(with_model, home):
    from ctxdeck.engine.api.settings import DEFAULT_EMBEDDING_MODEL
    from ctxdeck.engine.index.embedding.backends import BulkEmbedder, load_embedder

    spec = ModelSpec("local", DEFAULT_EMBEDDING_MODEL)
    with contextlib.closing(BulkEmbedder(spec, load_embedder(spec), Cancellation(), in_worker=True)) as bulk:
        before = bulk.embed(["retry with backoff"])
        (worker,) = processes_of(home)
        kill(worker.pid)
        assert (bulk.embed(["retry with backoff"]) == before).all()


def test_closing_the_index_ends_its_embedding_worker(with_model, repo, engine, home):
    def workers():
        return [each for each in processes_of(home) if "embedding.worker" in " ".join(each.cmdline())]

    repo.write("many.py", "".join(f"def step_{n}():\n" + f"    run({n})\n" * 40 for n in range(600)))
    engine.index.reindex("", full=False)[0].done.wait()
    wait_until(workers)
    (worker,) = workers()
    engine.index.close()

    wait_until(lambda: not engine.index.vectors.busy)
    assert has_ended(worker.pid)
    with engine.index.reading():
        assert engine.index.vectors.report()[1] > 0


def test_a_parser_that_crashes_or_hangs_costs_one_file(faulty_parser, repo, engine, monkeypatch):
    monkeypatch.setattr(parse_pool, "FILE_SECONDS", 2.0)
    for name in ("before", "crash", "hang", "always", "later"):
        repo.write(f"{name}.py", f"def {name}():\n    pass\n")
    engine.index.reindex("", full=False)[0].done.wait()
    assert {path: record.reason for path, record in engine.index.files.items()} == {
        "before.py": "",
        "crash.py": "chunked by lines: the parser crashed",
        "hang.py": "chunked by lines: the parser timed out",
        "always.py": "unreadable: the parser crashed on it",
        "later.py": "",
    }


def test_a_worker_that_hangs_still_ends_with_its_engine(faulty_parser, repo, client):
    repo.write("hang.py", "x = 1\n")
    client.start()
    wait_until((faulty_parser / "hanging").exists)
    engine = psutil.Process(owner_pid(client.files))
    workers = engine.children()
    kill(engine.pid)
    try:
        wait_until(lambda: all(has_ended(worker.pid) for worker in workers), seconds=15)
    finally:
        for worker in workers:
            kill(worker.pid)


def test_files_are_not_blamed_for_a_worker_that_cannot_start(faulty_parser, repo, client):
    repo.write("a.py", "def alpha():\n    pass\n")
    (faulty_parser / "half-upgraded").touch()
    assert "the parsing process does not start" in client.call("context_search", query="alpha").text
    (faulty_parser / "half-upgraded").unlink()
    client.call("reindex")
    assert (status(client)["files"], status(client)["skipped"]) == (1, 0)
