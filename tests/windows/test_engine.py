"""The index, the graph and memory, through a real engine."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from ctxdeck.engine.api.settings import DEFAULT_EMBEDDING_MODEL
from ctxdeck.engine.client import Client
from ctxdeck.engine.index.embedding.model_files import folder_of
from ctxdeck.engine.system.files import long_path
from tests.support.repos import Repo
from tests.support.running import MODELS, ctxdeck, has_ended, kill, wait_until
from tests.support.searching import hit_paths, lines_with, many_files, refusal, status, vectors_settled


def test_index_and_search_from_the_command_line(repo):
    assert "Indexed 3 files" in ctxdeck("index", cwd=repo / "shop").stdout
    assert "shop/upload.py:1-2" in ctxdeck("search", "retry_upload", cwd=repo).stdout
    found = ctxdeck("search", "walrus", cwd=repo).stdout
    assert "docs/résumé 日本.md" in found
    assert "認証 → walrus" in found


def test_every_spelling_of_the_folder_is_one_project(repo, client):
    path = repo.root.as_posix()
    spellings = [path.lower(), str(repo.root).upper(), f"/{path[0].lower()}{path[2:]}"]
    assert {Client(spelling).files.lock for spelling in spellings} == {client.files.lock}
    for given in ("shop\\upload.py", "SHOP/Upload.py", *(f"{root}/shop/upload.py" for root in spellings)):
        assert client.call("read_file", path=given).data["path"] == "shop/upload.py"
    for given in ("..\\x.py", os.environ["SYSTEMROOT"]):
        assert refusal(client, "read_file", path=given).code == "outside_project"


def test_each_kind_of_edit_is_in_the_next_answer(repo, client):
    file = repo.write("new/deep/a.py", "marker_one = 1\n")
    assert lines_with(client, "marker_one") == [("new/deep/a.py", 1)]
    before = file.stat()
    file.write_bytes(b"marker_two = 1\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert lines_with(client, "marker_two") == [("new/deep/a.py", 1)]
    (repo / "new").rename(repo / "moved")
    assert lines_with(client, "marker_") == [("moved/deep/a.py", 1)]
    shutil.rmtree(repo / "moved")
    assert lines_with(client, "marker_") == []


def test_the_watcher_indexes_an_edit_unasked(repo, client):
    before, events = status(client), client.events()
    assert before["watching"] == "events"
    repo.write("shop/later.py", "x = 1\n")
    assert any(kind == "index" and data["files"] == before["files"] + 1 for kind, data in events)


def test_a_path_of_over_260_characters(repo, client):
    path = "/".join(["long" * 15] * 4) + "/far.py"
    os.makedirs(long_path((repo / path).parent))
    with open(long_path(repo / path), "wb") as file:
        file.write(b"far_away = 1\n")
    assert lines_with(client, "far_away") == [(path, 1)]


def test_the_graph_and_its_changes(repo, client):
    assert (
        "retry_upload" in client.call("trace_path", function_name="send_in_pieces", direction="inbound").text
    )
    repo.write("shop/upload.py", (repo / "shop/upload.py").read_bytes().replace(b"pass", b"return 1"))
    assert "send_in_pieces" in [symbol["name"] for symbol in client.call("detect_changes").data["symbols"]]


def test_a_reset_while_serving_keeps_memory(repo, client, home):
    client.call("record_decision", decision="Uploads are retried three times", anchors=["shop\\upload.py"])
    with ThreadPoolExecutor(2) as threads:
        searches = [threads.submit(hit_paths, Client(repo, passive=True), "retry_upload") for _ in range(20)]
        client.call("reset_index")
        for search in searches:
            search.result()
    assert not [*home.rglob("index.db*"), *home.rglob("graph.db*")]
    client.call("reindex")
    assert hit_paths(client, "retry_upload")[0] == "shop/upload.py"
    assert "three times" in ctxdeck("recall", "uploads", cwd=repo).stdout


def test_a_killed_engine_leaves_no_worker_and_the_next_client_starts_another(repo, client):
    repo.write("edited.py", "before_the_kill = 1\n")
    client.call("reindex")
    assert hit_paths(client, "before_the_kill") == ["edited.py"]
    engine = psutil.Process(status(client)["pid"])
    workers = engine.children()
    assert len(workers) > 1, "one is its hidden console"
    kill(engine.pid)
    wait_until(lambda: all(has_ended(worker.pid) for worker in workers))
    repo.write("edited.py", "after_the_kill = 1\n")
    with ThreadPoolExecutor(12) as clients:
        assert len(set(clients.map(lambda _: status(Client(repo))["pid"], range(12)))) == 1
    assert hit_paths(client, "after_the_kill") == ["edited.py"]


def test_damaged_files_are_rebuilt_and_memory_is_restored(repo, client, home):
    client.call("record_decision", decision="Invoices are numbered by year")
    wait_until(lambda: any(b"by year" in file.read_bytes() for file in home.rglob("memory.1.db")), 150)
    pid = status(client)["pid"]
    assert "Stopped" in ctxdeck("stop", cwd=repo).stdout
    wait_until(lambda: has_ended(pid))
    assert not os.path.exists(client.files.socket), "it was asked to stop, not killed"
    for name in ("index.db", "graph.db", "memory.db"):
        for file in home.rglob(name):
            content = file.read_bytes()
            file.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))
    client.call("reindex")
    assert "def retry_upload" in client.call("read_symbol", name="retry_upload").text
    assert "by year" in client.call("session_recall", topic="invoices").text
    assert list(home.rglob("memory.db.damaged-*/memory.db"))


def test_a_large_build_and_a_second_worktree(repo, client):
    for path, text in many_files(520, functions=1).items():
        repo.write(path, text)
    repo.git("add", "pkg*")
    repo.git("commit", "--quiet", "--message", "More")
    assert client.call("reindex").data["files"] > 520
    second = repo.root.with_name("second")
    repo.git("worktree", "add", "--quiet", "--detach", str(second))
    other = Client(second, passive=True)
    assert other.call("reindex").data["updated"] < 5
    assert "pkg1/mod8.py" in other.call("read_symbol", name="task_8_0").text


def test_the_model_finds_code_by_meaning(home, monkeypatch):
    monkeypatch.setenv("CTXDECK_HOME", str(MODELS.parent))
    if (folder := folder_of(DEFAULT_EMBEDDING_MODEL)) is None:
        pytest.skip("run `ctxdeck warmup` with CTXDECK_HOME=.cache first")
    monkeypatch.setenv("CTXDECK_HOME", str(home))
    monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "local")
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f"embedding.model = '{folder}'", "utf-8")
    client = Client(
        Repo(home.with_name("with-model"), {"a.py": "def purchase_automobile(): pass\n", **many_files(3, 6)})
    )
    client.call("reindex")
    assert vectors_settled(client)["vector_note"] == ""
    assert hit_paths(client, "buy a car")[0] == "a.py"


def test_a_runtime_that_crashes_costs_only_the_vectors(home, monkeypatch):
    broken = Repo(home.with_name("broken"), {"onnxruntime.py": "import os\nos.abort()\n"})
    monkeypatch.setenv("PYTHONPATH", str(broken.root))
    monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "local")
    client = Client(broken)
    client.call("reindex")
    assert "does not load on this machine" in vectors_settled(client)["vector_note"]
    assert hit_paths(client, "abort") == ["onnxruntime.py"]


def test_a_junction_does_not_lead_outside(repo, client, home):
    outside = Repo(home.with_name("outside"), {"private.py": "OUTSIDE_THE_PROJECT = 1\n"}, git=False)
    subprocess.run(["cmd", "/c", "mklink", "/J", repo / "junction", outside], capture_output=True)
    if not (repo / "junction/private.py").exists():
        pytest.skip("Wine 8 cannot make junctions")
    assert lines_with(client, "OUTSIDE_THE_PROJECT") == []
