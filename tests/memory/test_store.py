import contextlib
import os
import random
import shutil
import threading
import time
from pathlib import Path

import psutil
import pytest
from sqlite_utils import Migrations

from ctxdeck.engine.client import Client, EngineError
from ctxdeck.engine.memory.store import expiry
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.runtime.stores import SCHEMAS
from ctxdeck.engine.storage.sqlite import connect
from tests.memory.inprocess import InProcess
from tests.support.repos import Repo
from tests.support.running import kill, wait_until

FIRST_FORMAT = Path(__file__).parent / "fixtures" / "memory-1.db"


def texts(engine):
    return sorted(each["text"] for each in engine.call("list_memories", limit=5000).data["memories"])


def test_memory_survives_a_reset_and_a_renamed_folder(code, tmp_path):
    with InProcess(code) as engine:
        engine.decide("Keep me")
        engine.call("reindex")
        engine.call("reset_index")
    code.root.rename(tmp_path / "renamed")

    with InProcess(Repo(tmp_path / "renamed", git=False)) as engine:
        assert [hit["by"] for hit in engine.recall("keep")] == ["owner"]


def test_repositories_with_the_same_folder_name_share_nothing(tmp_path):
    with InProcess(Repo(tmp_path / "work/app")) as work, InProcess(Repo(tmp_path / "home/app")) as home:
        work.propose("Only at work")
        assert (texts(work), texts(home)) == (["Only at work"], [])


def test_no_acknowledged_write_is_lost_to_kill_9(repo):
    chance = random.Random(5)
    acknowledged = []

    def write(client, pid, name):
        for number in range(10_000):
            if not psutil.pid_exists(pid) or killed.is_set():
                return
            client.call("record_decision", decision=(text := f"Rule {name} {number}"), session=name)
            acknowledged.append(text)

    client = Client(repo, passive=True)
    for attempt in range(3):
        pid, killed = client.call("index_status").data["pid"], threading.Event()
        writers = [threading.Thread(target=write, args=(client, pid, f"{attempt}{name}")) for name in "ab"]
        for writer in writers:
            writer.start()
        enough = len(acknowledged) + chance.randint(2, 20)
        wait_until(lambda enough=enough: len(acknowledged) >= enough)
        client.call("record_decision", decision=(last := f"The last word of attempt {attempt}"))
        kill(pid)
        killed.set()
        acknowledged.append(last)
        for writer in writers:
            writer.join()

    assert set(acknowledged) <= set(texts(client))
    assert client.call("memory_status").data["notices"] == []


def test_an_engine_hears_what_another_process_writes(engine, repo):
    heard = []
    engine.call("memory_status")
    with engine.engine.events.listening(heard.append):
        engine.decide("Written through another connection")
        wait_until(lambda: any(frame.startswith(b'event: memory\ndata: {"refs":["1"]}') for frame in heard))


def test_many_writers_at_once_all_succeed(repo):
    with InProcess(repo) as one, InProcess(repo) as other:
        writers = [
            threading.Thread(
                target=lambda e=each, n=n: [e.propose(f"Rule {n} {m}", session="s") for m in range(5)]
            )
            for n, each in enumerate([one, other] * 3)
        ]
        for writer in writers:
            writer.start()
        for writer in writers:
            writer.join()
        assert len(texts(one)) == one.call("list_sessions").data["sessions"][0]["calls"] == 30


@pytest.mark.parametrize("migration_set", ["memory", "another package"])
def test_a_newer_file_is_refused_untouched(repo, migration_set):
    with InProcess(repo) as engine:
        engine.propose("From before")
        path = engine.memory.store.path
        future = Migrations(migration_set)
        future(name="future")(lambda db: db.execute("CREATE TABLE future (x)"))
        with contextlib.closing(connect(str(path))) as db:
            future.apply(db)
        with pytest.raises(EngineError, match="newer ctxdeck"):
            engine.propose("While it runs")
    before = path.read_bytes()

    with InProcess(repo) as engine, pytest.raises(EngineError, match="newer ctxdeck"):
        engine.recall("before")
    assert path.read_bytes() == before


def test_the_first_format_still_opens(code):
    with InProcess(code) as engine:
        shutil.copyfile(FIRST_FORMAT, engine.engine.project.shared_dir / "memory.db")
        owned, *_ = engine.recall("digests")
        assert (owned["text"], owned["by"], owned["review"]) == (
            "Compare digests, never passwords",
            "owner",
            False,
        )
        assert [each["text"] for each in engine.listed("inbox")] == ["Use Postgres for the job queue"]
        assert "rejected" in engine.call("record_decision", decision="Ship on Fridays").text
        assert engine.call("session_timeline", session_id="first").data["session"]["usage"]["input"] == 1200
        assert "the owner rejected" in engine.call("prompt_decisions", prompt="Ship it on Friday").text
        with engine.owner() as owner:
            owner.undo(owner.last_step())
        assert engine.call("memory_status").data["notices"] == []


def test_migrating_the_first_format_changes_no_stored_value(tmp_path):
    for name in ("before.db", "memory.db"):
        shutil.copyfile(FIRST_FORMAT, tmp_path / name)
    with (
        contextlib.closing(connect(str(tmp_path / "before.db"))) as before,
        contextlib.closing(MemoryStore(tmp_path / "memory.db", SCHEMAS)) as store,
        store.read() as after,
    ):
        for table in (
            name for name in before.table_names() if not name.startswith(("words", "_", "changes", "sqlite"))
        ):
            query = f"SELECT {', '.join(before[table].columns_dict)} FROM {table}"
            assert after.execute(query).fetchall() == before.execute(query).fetchall(), table
        uids = [uid for (uid,) in after.execute("SELECT uid FROM memories WHERE kind = 'decision'")]
    assert all(uids) and len(set(uids)) == len(uids) >= 3


def test_the_second_format_still_opens(code):
    with InProcess(code) as engine:
        shutil.copyfile(FIRST_FORMAT.with_name("memory-2.db"), engine.engine.project.shared_dir / "memory.db")
        owned, *_ = engine.recall("digests")
        assert (owned["by"], owned["pinned"], owned["forbid"], owned["review"]) == (
            "owner",
            True,
            "md5",
            False,
        )
        assert "sha256" in engine.detail(owned["id"]).code[0].then
        assert [each["client"] for each in engine.listed("inbox")] == ["pi"]
        assert "Nobody is on call" in engine.call("record_decision", decision="Ship on Fridays").text


def spoil_a_page(path, table):
    with contextlib.closing(connect(str(path))) as db:
        page = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()[0]
        size = db.execute("PRAGMA page_size").fetchone()[0]
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


DAMAGE = {
    "garbage": lambda path: path.write_bytes(b"not a database " * 1000),
    "emptied": lambda path: path.write_bytes(b""),
    "truncated": lambda path: os.truncate(path, 5000),
    "one page": lambda path: spoil_a_page(path, "words_data"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_set_aside_and_restored_from_a_backup(repo, damage):
    with InProcess(repo) as engine:
        engine.decide("Backed up")
        store = engine.memory.store
        store.back_up()
        engine.decide("Perhaps later than the backup")
    DAMAGE[damage](store.path)
    damaged = store.path.read_bytes()

    with InProcess(repo) as engine:
        answer = engine.call("session_recall", topic="backed up")
        assert answer.data["hits"][0]["by"] == "owner"
        assert "was damaged and has been set aside" in answer.text
        assert "restored from the backup" in engine.call("memory_status").text
        if damage == "one page":
            assert "Perhaps later than the backup" in texts(engine)
        engine.propose("Life goes on")
    (aside,) = store.backups.set_aside()
    assert (aside / "memory.db").read_bytes() == damaged


def test_a_decision_is_backed_up_without_being_asked(engine, home, monkeypatch):
    # The rest after a backup is a multiple of its wall time, which a busy machine stretches past any patience.
    monkeypatch.setattr("ctxdeck.engine.runtime.memory_maintenance.BACKUP_SHARE", 1.0)
    engine.propose("Worth a copy")
    wait_until(lambda: any(b"Worth a copy" in file.read_bytes() for file in home.rglob("memory.1.db")))


def test_a_bad_backup_is_passed_over_and_backups_rotate(tmp_path):
    store = MemoryStore(tmp_path / "memory.db", SCHEMAS)
    for day in range(5):
        with store.write() as db:
            db.execute("INSERT INTO forgotten VALUES (?)", [str(day)])
        for backup in store.backups.existing():
            os.utime(backup, (backup.stat().st_mtime - 90_000,) * 2)
        store.back_up()
    store.close()
    assert len(store.backups.existing()) == 3
    for file in (store.path, store.backups.existing()[0]):
        file.write_bytes(b"garbage" * 1000)

    with store.read() as db:
        assert db["forgotten"].count == 4
    store.close()


def test_a_full_disk_is_named_and_loses_nothing(engine, monkeypatch):
    engine.propose("From before")
    opened = MemoryStore._connect

    def cramped(store):
        db = opened(store)
        db.execute("PRAGMA max_page_count = 1")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(MemoryStore, "_connect", cramped)
        engine.memory.store.close()
        with pytest.raises(EngineError, match="is full, so nothing was saved"):
            engine.propose("日本語" * 1300, reason="x" * 4000)
        assert len(engine.recall("before", session="s")) == 1
    engine.memory.store.close()

    engine.propose("With room again")
    assert texts(engine) == ["From before", "With room again"]


def test_the_file_levels_off(engine, monkeypatch):
    for limit, value in (("MAX_EVENTS", 100), ("MAX_TURNS", 20), ("MAX_PAYLOAD_CHARS", 100_000)):
        monkeypatch.setattr(expiry, limit, value)
    store, pages = engine.memory.store, []
    for _ in range(4):
        for turn in range(40):
            engine.call("report_prompt", session="s", prompt=f"Task {turn}")
            engine.call("report_tool_call", session="s", tool="Bash", output="line of output\n" * 500)
        expiry.expire(store, 14, time.time())
        with store.read() as db:
            pages.append(db.execute("PRAGMA page_count").fetchone()[0])

    assert pages[-1] <= pages[0] * 1.15
    assert engine.call("session_timeline").data["session"]["turns"] == 20
