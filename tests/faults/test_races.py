"""Moments at which two of the engine's threads meet, each held in place so that it always happens."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index.indexer import Job
from ctxdeck.engine.index.locking import ReadWriteLock
from ctxdeck.engine.index.parse_pool import ParsePool
from ctxdeck.engine.service.dispatch import dispatch, find_operation
from ctxdeck.engine.storage.sqlite import sqlite3
from ctxdeck.engine.workspace.listing import Lister
from tests.support.running import wait_until

PATIENT = 60


def ask(engine, operation, **arguments):
    return dispatch(engine, find_operation(operation), arguments)


def is_found(engine, text):
    """Whether an answer that does not say that it may be stale finds the text."""
    while (reply := ask(engine, "search_code", pattern=text)).text.startswith("[may be stale"):
        assert "failed" not in reply.text
    return reply.data.total > 0


def once(monkeypatch, owner, name, action):
    """Run the action just before the next call of a method."""
    real = getattr(owner, name)

    def wrapper(*arguments, **keywords):
        monkeypatch.setattr(owner, name, real)
        action()
        return real(*arguments, **keywords)

    monkeypatch.setattr(owner, name, wrapper)


def raising(error):
    def action(*_):
        raise error

    return action


def watchers():
    return sum(thread.name == "watcher" for thread in threading.enumerate())


def test_an_edit_that_a_full_pass_sees_first_is_still_waited_for(repo, engine, monkeypatch):
    repo.write("a.py", "old = 1\n")
    ask(engine, "reindex")
    held, submit, files = [], ParsePool.submit, Lister.files
    listings = iter([lambda: None, lambda: repo.write("b.py", "newcomer = 1\n")])
    with monkeypatch.context() as patch:
        patch.setattr(Lister, "files", lambda *given: (next(listings, int)(), files(*given))[1])
        patch.setattr(ParsePool, "submit", lambda pool, tasks, urgent: held.append((pool, tasks)))
        engine.index.reindex("", full=True)[1].planned.wait()
    assert engine.index.catch_up(build=True, patience=0.3).startswith("may be stale")
    for pool, tasks in held:
        submit(pool, tasks, urgent=True)
    assert is_found(engine, "newcomer")


def test_changes_are_followed_again_after_a_failure_that_a_full_pass_made_good(repo, engine, monkeypatch):
    repo.write("a.py", "old = 1\n")
    ask(engine, "reindex")
    once(monkeypatch, Lister, "files", raising(EngineError("git_failed", "git failed")))
    engine.index.reindex("", full=True)[1].done.wait()
    repo.write("b.py", "newcomer = 1\n")
    assert is_found(engine, "newcomer")


def test_a_reset_between_catching_up_and_reading_gives_no_empty_answer(repo, engine, monkeypatch):
    repo.write("a.py", "present = 1\n")
    ask(engine, "reindex")
    once(monkeypatch, engine.index, "reading", engine.index.reset)
    assert is_found(engine, "present")


def test_a_late_refresh_does_not_undo_a_reset(repo, engine):
    repo.write("a.py", "present = 1\n")
    ask(engine, "reindex")
    engine.index.reset()
    engine.index.refresh_now(["a.py"])
    assert not engine.index.files


def test_the_indexer_outlives_damage_that_it_cannot_delete(repo, engine, monkeypatch):
    repo.write("a.py", "present = 1\n")
    contents = engine.index.contents
    once(monkeypatch, contents, "commit", raising(sqlite3.DatabaseError("database disk image is malformed")))
    once(monkeypatch, contents, "discard", raising(PermissionError("read-only")))
    assert engine.index.reindex("", full=False)[0].done.wait(PATIENT / 4)
    assert is_found(engine, "present")


def test_a_change_of_settings_during_a_scan_leaves_one_watcher(repo, configure, engine, monkeypatch):
    wait_until(lambda: not watchers())
    repo.write("a.py", "present = 1\n")

    def change_settings():
        configure("indexer.ignore = ['a.py']")
        engine.live_settings.refresh()
        engine.index.start(build=True)

    once(monkeypatch, Lister, "folders", change_settings)
    ask(engine, "reindex")
    assert not is_found(engine, "present")
    wait_until(lambda: watchers() == 1, seconds=10)


def test_a_program_that_keeps_making_folders_does_not_hold_the_indexer(repo, engine, monkeypatch):
    folders, made = Lister.folders, []

    def with_one_more(*given):
        if len(made) < 50:
            made.append(repo.write(f"out{len(made)}/a.py", "made = 1\n"))
        return folders(*given)

    with monkeypatch.context() as patch:
        patch.setattr(Lister, "folders", with_one_more)
        engine.index.reindex("", full=False)[0].planned.wait()
        assert len(made) < 50
    wait_until(lambda: ask(engine, "search_code", pattern="made").data.total == len(made))


def test_the_words_of_a_version_that_was_overtaken_are_kept(repo, engine, monkeypatch):
    ask(engine, "reindex")
    indexer = engine.index.indexer

    def edit_again():
        repo.write("a.py", "xylophone = 22\n")
        indexer.submit(Job({"a.py"})).planned.wait()

    once(monkeypatch, engine.index.contents.lock, "give_way", edit_again)
    repo.write("a.py", "xylophone = 1\n")
    wait_until(lambda: is_found(engine, "xylophone = 22"))
    assert engine.index.contents.store.words("x") == ["xylophone"]


def test_a_reset_does_not_wait_for_a_model_that_hangs(ollama, repo, engine):
    repo.write("a.py", "def alpha():\n    pass\n")
    ask(engine, "reindex")
    wait_until(lambda: ask(engine, "index_status").data.vector_state == "ready")
    ollama.answering.clear()
    repo.write("b.py", "def beta():\n    pass\n")
    wait_until(lambda: any("beta" in text for text in ollama.embedded()))
    with ThreadPoolExecutor() as threads:
        try:
            threads.submit(engine.index.reset).result(PATIENT / 4)
        finally:
            ollama.answering.set()
    wait_until(lambda: not engine.index.busy)
    assert not list(engine.project.shared_dir.glob("vectors-*"))


def test_a_steady_stream_of_readers_does_not_keep_a_writer_out():
    lock, done = ReadWriteLock(), threading.Event()

    def read(seconds):
        while not done.is_set():
            with lock.reading():
                time.sleep(seconds)

    def write():
        with lock.writing():
            pass

    with ThreadPoolExecutor(17) as threads:
        for number in range(16):
            threads.submit(read, 0.06 + number / 300)
        try:
            threads.submit(write).result(PATIENT / 4)
        finally:
            done.set()
