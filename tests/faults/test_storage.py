"""Disks that fill up or cannot be written, files that are damaged, and limits that are reached."""

import os

import pytest

from ctxdeck.engine.client import EngineError
from ctxdeck.engine.storage.database import empty_journal
from ctxdeck.engine.storage.sqlite import connect
from tests.faults.support import SOURCE, fill, index_dir, stored
from tests.support.running import wait_until
from tests.support.searching import hit_paths, lines_with, status, vectors_settled

PAGE = 4096


def truncate(file, chance):
    os.truncate(file, chance.randrange(PAGE, file.stat().st_size // 2))


def scramble_pages(file, chance):
    pages = file.stat().st_size // PAGE
    with open(file, "r+b") as opened:
        for page in chance.sample(range(1, pages), pages // 3):
            opened.seek(page * PAGE)
            opened.write(chance.randbytes(PAGE))


def checkpointed(folder):
    files = sorted(folder.rglob("*.db"))
    # A running engine may still be writing its graph.
    wait_until(lambda: all(map(empty_journal, files)))
    return {file.name.partition("-")[0].removesuffix(".db"): file for file in files}


@pytest.mark.parametrize("damage", [truncate, scramble_pages])
def test_damaged_files_are_rebuilt(ollama, repo, client, home, chance, damage):
    fill(repo)
    expected = stored(client)
    for names in (["index"], ["graph", "vectors"]):
        vectors_settled(client)
        client.stop()
        files = checkpointed(home)
        for name in names:
            damage(files[name], chance)
        assert len(lines_with(client, "def task_")) == 120
        assert client.call("trace_path", function_name="helper_3").text.count("task_") >= 9
        assert vectors_settled(client)["vector_state"] == "ready"
        assert client.call("query_graph", query="MATCH (a)-[e]->(b) RETURN count(e)").data["rows"][0][0]
        assert stored(client)["texts"] == expected["texts"]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE facts SET facts = x'c1c1'",
        "UPDATE outlines SET outline = x'c1c1'",
        "UPDATE texts SET text = CAST(x'fffe' AS TEXT)",
    ],
)
def test_a_damaged_value_in_a_sound_file_leads_to_a_rebuild(repo, client, statement):
    repo.write("a.py", "def alpha():\n    pass\n")
    client.call("reindex")
    folder = index_dir(client)
    client.stop()
    connect(str(folder / "index.db")).execute(statement).connection.close()
    for file in folder.glob("graph.db*"):
        file.unlink()
    assert "def alpha" in client.call("read_symbol", name="alpha").text
    assert "def alpha" in client.call("context_search", query="alpha").text


def test_a_reset_deletes_damaged_vectors(ollama, repo, client, home):
    fill(repo)
    client.call("reindex")
    vectors_settled(client)
    with open(checkpointed(home)["vectors"], "r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(PAGE)
        file.write(b"\xaa" * (size - PAGE))
    client.call("reset_index")
    assert not list(home.rglob("vectors-*"))


@pytest.mark.parametrize("name", ["index.db", "graph.db"])
def test_a_database_deleted_while_served_is_built_again(repo, client, name):
    repo.write("a.py", "def alpha():\n    pass\n")
    client.call("reindex")
    for file in index_dir(client).glob(f"{name}*"):
        file.unlink()
    repo.write("b.py", "def beta():\n    pass\n")
    answer = client.call("query_graph", query="MATCH (f:Function) RETURN f.name ORDER BY f.name")
    assert answer.data["rows"] == [["alpha"], ["beta"]]


def test_a_full_disk_is_named_and_everything_recovers_once_there_is_room(repo, client, home, sandbox):
    (disk := home / "projects").mkdir(parents=True)
    sandbox.prepare(["mount", "-t", "tmpfs", "-o", "size=8m", "none", disk])
    fill(repo)
    sandbox.start_engine(client)
    client.call("reindex")
    kept = client.call("record_decision", decision="Keep the queue in Postgres").data["id"]
    sandbox.run("sh", "-c", '! cat /dev/zero 2>/dev/null >"$0"', disk / "ballast")

    for path, text in SOURCE.items():
        repo.write(path, text.replace("value", "amount"))
    answer = client.call("search_code", pattern="amount")
    assert answer.text.startswith("[may be stale") and "full" in answer.text.partition("\n")[0]
    with pytest.raises(EngineError, match="full"):
        client.call("record_decision", decision="Retry with backoff")
    assert client.stop()
    assert "disk" in sandbox.ctxdeck("index", "--project", repo)

    sandbox.run("rm", disk / "ballast")
    client.call("reindex")
    assert client.call("memory_detail", id=kept).text
    assert lines_with(client, "value") == []
    assert client.call("trace_path", function_name="helper_3").text.count("task_") >= 9


@pytest.mark.parametrize("part", ["", "projects"])
def test_a_read_only_state_folder_is_named(repo, client, home, sandbox, part):
    repo.write("a.py", "def alpha():\n    pass\n")
    client.call("reindex")
    client.stop()
    sandbox.prepare(["mount", "--bind", "-o", "ro", home / part, home / part])
    repo.write("b.py", "def beta():\n    pass\n")
    said = sandbox.ctxdeck("search", "beta", "--project", repo)
    assert "Read-only file system" in said and str(home) in said
    client.stop()
    assert hit_paths(client, "beta") == ["b.py"]


@pytest.mark.parametrize("limit", ["max_inotify_watches=3", "max_inotify_instances=0"])
def test_without_inotify_watches_changes_are_polled_for(repo, client, sandbox, limit):
    name, value = limit.split("=")
    # The files under /proc/sys/user belong to the namespace of whoever writes them.
    sandbox.prepare(["sh", "-c", f"echo {value} >/proc/sys/user/{name}"])
    repo.write("src/a.py", "def alpha():\n    pass\n")
    sandbox.start_engine(client)
    client.call("reindex")
    for number in range(5):
        repo.write(f"new{number}/deep/b.py", f"fresh_{number} = 1\n")
        assert lines_with(client, f"fresh_{number}") == [(f"new{number}/deep/b.py", 1)]
    assert status(client)["watching"] == "polling"
    repo.write("src/a.py", "def omega():\n    pass\n")
    assert hit_paths(client, "omega") == ["src/a.py"]


def test_a_folder_that_is_mounted_twice_is_followed_under_both_names(repo, client, sandbox):
    repo.write("shared/a.py", "alpha = 1\n")
    (repo / "mirror").mkdir()
    sandbox.prepare(["mount", "--bind", repo / "shared", repo / "mirror"])
    sandbox.start_engine(client)
    assert len(lines_with(client, "alpha")) == 2
    repo.write("shared/b.py", "beta = 1\n")
    assert lines_with(client, "beta") == [("mirror/b.py", 1), ("shared/b.py", 1)]
