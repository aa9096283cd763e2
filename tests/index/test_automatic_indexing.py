import fcntl
from pathlib import Path

import pytest

from ctxdeck.engine.client import Client
from ctxdeck.engine.workspace.guard import is_unsafe_folder
from tests.support.repos import Repo
from tests.support.running import wait_until
from tests.support.searching import hit_paths, many_files, status


def ask(client):
    return client.call("context_search", query="marker")


def test_indexing_starts_with_the_engine(repo, client):
    repo.write("a.py", "marker = 1\n")
    wait_until(lambda: status(client)["files"] == 1)


def test_a_home_folder_is_left_alone_even_if_it_is_a_repository(configure):
    configure("indexer.non_git = true")
    client = Client(Repo(Path.home(), {"a.py": "marker = 1\n"}))
    assert "never indexed automatically" in ask(client).text
    assert (status(client)["state"], status(client)["files"], status(client)["watching"]) == (
        "paused",
        0,
        "off",
    )


@pytest.mark.parametrize("folder", ["/", "/usr", "/etc", "/tmp", "/home", "/home/someone", "/proc/1"])
def test_system_folders_are_unsafe(folder):
    assert is_unsafe_folder(Path(folder).resolve())


def test_a_plain_folder_waits_for_the_setting(tmp_path, configure):
    client = Client(Repo(tmp_path / "plain", {"a.py": "marker = 1\n"}, git=False))
    answer = ask(client)
    assert answer.data["stale"]
    assert not answer.data["hits"]
    assert "indexer.non_git" in answer.text
    configure("indexer.non_git = true")
    assert hit_paths(client, "marker") == ["a.py"]


def test_a_plain_folder_indexed_by_hand_stays_fresh_across_restarts(tmp_path):
    folder = Repo(tmp_path / "plain", {"a.py": "x = 1\n"}, git=False)
    client = Client(folder)
    client.call("reindex")
    client.stop()
    folder.write("b.py", "marker = 1\n")
    assert hit_paths(client, "marker") == ["b.py"]
    assert not ask(client).data["stale"]


def test_above_the_file_budget_answers_say_stale_and_name_the_setting(repo, client, configure, home):
    configure("indexer.max_auto_files = 3")
    for name in "abcd":
        repo.write(f"{name}.py", f"marker = '{name}'\n")
    assert not ask(client).data["hits"]
    assert client.call("index_status").text.startswith("Paused")
    client.call("reindex")
    repo.write("a.py", "\n\nmarker = 'moved'\n")
    answer = ask(client)
    assert answer.text.startswith("[may be stale")
    assert f"`indexer.max_auto_files` in {home / 'config.toml'}" in answer.text
    assert ("a.py", 2) in [(hit["path"], hit["start_line"]) for hit in answer.data["hits"]]
    configure("indexer.max_auto_files = 0")
    assert not ask(client).data["stale"]


def test_switched_off_it_builds_only_when_asked(repo, client, configure):
    configure("indexer.auto_index = false")
    repo.write("a.py", "marker = 1\n")
    assert "indexer.auto_index" in ask(client).text
    assert status(client)["files"] == 0
    client.call("reindex")
    assert not ask(client).data["stale"]


def test_a_first_search_reports_progress_while_another_project_holds_the_build_slot(repo, client, home):
    for path, text in many_files(120, functions=1).items():
        repo.write(path, text)
    home.mkdir(exist_ok=True)
    with open(home / "build-0.slot", "w") as slot:
        fcntl.flock(slot, fcntl.LOCK_EX)
        answer = ask(client)
        assert answer.data["stale"]
        assert "indexer.max_concurrent" in answer.text
        assert status(client)["progress"] == {"done": 0, "total": 120, "queued": True}
        repo.write("edit.py", "marker = 1\n")
        wait_until(lambda: hit_paths(client, "marker") == ["edit.py"])
    wait_until(lambda: status(client)["state"] == "ready")
    assert status(client)["files"] == 121
