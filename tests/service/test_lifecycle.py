import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from ctxdeck.engine.client import Client
from ctxdeck.engine.launch import take_ownership
from tests.support.running import CTXDECK, ctxdeck, has_ended, kill, kill_engines, wait_until
from tests.support.searching import hit_paths, refusal, status

pytestmark = pytest.mark.usefixtures("cold_starts")


def test_clients_that_start_together_get_one_engine(repo):
    with ThreadPoolExecutor(16) as clients:
        pids = set(clients.map(lambda _: status(Client(repo))["pid"], range(16)))
    assert len(pids) == 1


def test_the_engine_outlives_its_clients_only_until_it_idles(repo, client, configure):
    repo.write("a.py", "x = 1\n")
    client.call("reindex")
    listen = "import sys, ctxdeck.engine.client as c; [print(k, flush=True) for k, _ in c.Client(sys.argv[1]).events()]"
    with subprocess.Popen([sys.executable, "-c", listen, repo], stdout=subprocess.PIPE) as listener:
        assert listener.stdout.readline() == b"hello\n"
        configure("engine.idle_seconds = 0.1")
        engine = psutil.Process(status(client)["pid"])
        workers = engine.children()
        assert psutil.wait_procs([engine], timeout=1.5)[1], "an open event stream keeps it alive"
        listener.kill()
    wait_until(lambda: all(has_ended(process.pid) for process in (engine, *workers)))
    assert not os.path.exists(client.files.socket)


def test_a_killed_engine_leaves_no_worker_and_its_dead_socket_blocks_nothing(repo, client):
    repo.write("a.py", "marker = 1\n")
    client.call("reindex")
    engine = psutil.Process(status(client)["pid"])
    workers = engine.children()
    assert workers
    kill(engine.pid)
    wait_until(lambda: all(has_ended(worker.pid) for worker in workers))
    assert os.path.exists(client.files.socket)
    assert hit_paths(client, "marker") == ["a.py"]


def test_a_very_long_state_path_works(repo, home, monkeypatch):
    long_home = home / ("x" * 120)
    monkeypatch.setenv("CTXDECK_HOME", str(long_home))
    repo.write("a.py", "marker = 1\n")
    client = Client(repo)
    try:
        assert hit_paths(client, "marker") == ["a.py"]
        assert client.stop()
    finally:
        kill_engines(long_home)


def test_an_engine_of_an_older_release_is_replaced(repo, client):
    older = "import ctxdeck; ctxdeck.__version__ = '0.0.1'; from ctxdeck.app.main import main; main()"
    with subprocess.Popen(
        [sys.executable, "-c", older, "serve", "--project", repo], stderr=subprocess.PIPE
    ) as old:
        old.stderr.readline()
        assert status(client)["pid"] != old.pid
        assert old.wait(30) == 0


def test_serve_runs_in_the_foreground_and_refuses_a_second_owner(repo, client):
    with subprocess.Popen([CTXDECK, "serve", "--project", repo], stderr=subprocess.PIPE, text=True) as served:
        assert client.files.socket in served.stderr.readline()
        assert status(client)["pid"] == served.pid
        second = ctxdeck("serve", "--project", repo)
        assert (second.returncode, f"pid {served.pid}" in second.stderr) == (1, True)
        assert "Stopped" in ctxdeck("stop", "--project", repo).stdout
        assert served.wait(30) == 0
    assert "No engine" in ctxdeck("stop", "--project", repo).stdout


def test_the_engine_ends_when_its_project_is_deleted(repo, client):
    repo.write("a.py", "x = 1\n")
    client.call("reindex")
    pid = status(client)["pid"]
    shutil.rmtree(repo)
    assert refusal(client, "context_search", query="x").code == "no_project"
    wait_until(lambda: has_ended(pid) or not client.is_running())


def test_an_owner_that_never_answers_gives_a_time_out_that_says_what_to_do(repo):
    client = Client(repo, timeout=0.2)
    lock, listener = take_ownership(client.files)
    try:
        assert "ctxdeck stop" in refusal(client, "index_status").message
    finally:
        listener.close()

        lock.close()


def test_a_state_folder_that_cannot_be_made_is_named(repo, tmp_path):
    (tmp_path / "file").touch()
    done = ctxdeck("status", "--project", repo, env={"CTXDECK_HOME": str(tmp_path / "file" / "state")})
    assert done.returncode == 1
    assert "CTXDECK_HOME" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_projects_own_modules_do_not_shadow_ours(repo):
    for name in ("numpy", "json", "socket"):
        repo.write(f"{name}.py", "raise SystemExit('imported from the project')\n")
    assert "3 files" in ctxdeck("index", cwd=repo).stdout
