"""Projects that are deleted, moved or cloned afresh, and the command that clears up after them."""

import json
import shutil

import pytest

from ctxdeck.engine.client import Client
from tests.faults.support import index_dir
from tests.support.repos import Repo
from tests.support.running import ctxdeck, has_ended, wait_until
from tests.support.searching import lines_with, status, vectors_settled

DECISION = "Keep the queue in Postgres"


def remembers(client):
    return DECISION in client.call("session_recall", topic="queue Postgres").text


def listed(*options):
    done = ctxdeck("projects", "--json", *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("old_folder", ["deleted", "moved"])
def test_an_engine_hands_over_when_a_new_clone_takes_the_projects_place(repo, client, tmp_path, old_folder):
    repo.write("old.py", "from_before = 1\n")
    client.call("reindex")
    client.call("record_decision", decision=DECISION)
    old_engine = status(client)["pid"]
    fresh = Repo(tmp_path / "fresh", {"new.py": "from_the_clone = 1\n"}).commit()
    shutil.rmtree(repo) if old_folder == "deleted" else repo.root.rename(tmp_path / "moved")
    fresh.root.rename(repo.root)

    assert lines_with(client, "from_") == [("new.py", 1)]
    repo.write("later.py", "written_later = 1\n")
    assert lines_with(client, "written_later") == [("later.py", 1)]
    assert not remembers(client)
    wait_until(lambda: has_ended(old_engine))
    assert len(listed("--clean")["cleared"]) == 1
    assert lines_with(client, "from_") == [("new.py", 1)]
    if old_folder == "moved":
        assert remembers(Client(tmp_path / "moved"))


def test_cleaning_clears_only_what_is_gone_and_never_memory(ollama, repo, client, home, tmp_path):
    repo.write("a.py", "def alpha():\n    pass\n")
    repo.commit().git("worktree", "add", "--quiet", str(tmp_path / "side"))
    side = Client(tmp_path / "side")
    for one in (client, side):
        one.call("reindex")
        vectors_settled(one)
    client.call("record_decision", decision=DECISION)
    shared = index_dir(client).parent.parent
    assert listed("--clean")["cleared"] == []

    shutil.rmtree(side.root)
    wait_until(lambda: not side.is_running())
    assert f"{side.root} (gone)" in ctxdeck("projects").stdout
    report = listed("--clean")
    (kept,) = report["projects"]
    assert (report["cleared"], kept["root"]) == ([side.root], client.root)
    assert min(report["bytes_freed"], kept["index_bytes"], kept["vector_bytes"], kept["memory_bytes"]) > 0

    repo.root.rename(tmp_path / "moved")
    wait_until(lambda: not client.is_running())
    assert "Memory is untouched" in ctxdeck("projects", "--clean").stdout
    assert [*shared.glob("vectors-*"), *shared.glob("worktrees/*"), *home.glob("run/*")] == []
    assert remembers(Client(tmp_path / "moved"))
