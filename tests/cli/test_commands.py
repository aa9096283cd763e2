import json
import os
import pty
import subprocess
import sys

import pytest

from ctxdeck import __version__
from tests.support.running import CTXDECK, ctxdeck
from tests.support.searching import many_files


def run(repo, *arguments):
    return ctxdeck(*arguments, cwd=repo)


def data(repo, *arguments):
    return json.loads(run(repo, *arguments, "--json").stdout)


def test_from_no_index_to_a_search_and_back(repo):
    repo.write("src/net.py", "def retry_request():\n    print('\x1b[2J')\n")
    unbuilt = run(repo, "search", "retry")
    assert (unbuilt.returncode, "ctxdeck index" in unbuilt.stdout) == (1, True)
    assert data(repo, "status")["state"] == "empty"

    assert data(repo, "index")["updated"] == 1
    found = ctxdeck("search", "retry", "request", "--explain", cwd=repo / "src")
    assert found.returncode == 0
    assert "src/net.py:1-2 retry_request" in found.stdout
    assert "words in the file" in found.stdout
    assert "\\x1b[2J" in found.stdout
    assert run(repo, "search", "zebra").returncode == 1
    assert "python, 2 lines" in ctxdeck("why", "net.py", cwd=repo / "src").stdout
    assert data(repo, "call", "search_code", '{"pattern": "retry"}')["total"] == 1
    assert os.path.exists(run(repo, "socket").stdout.strip())

    assert data(repo, "index", "--quick")["updated"] == 0
    assert data(repo, "index", "--full")["updated"] == 1
    index_path = data(repo, "status")["index_path"]
    assert data(repo, "index", "--reset")["files"] == 1
    assert run(repo, "search", "retry").returncode == 1
    assert not os.path.exists(index_path)
    assert data(repo, "call", "context_search", '{"query": "retry"}')["hits"], (
        "an agent's search builds it again"
    )
    assert sorted(os.listdir(repo)) == [".git", "src"]


def test_an_empty_project_indexes_to_nothing(repo):
    assert "0 files" in run(repo, "index").stdout
    assert data(repo, "status")["state"] == "ready"
    assert run(repo, "search", "anything").returncode == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serach", "x"], "Did you mean `search`?"),
        (["search"], "Missing argument"),
        (["search", "x", "--top-k", "0"], "--top-k"),
        (["status", "--project", "nowhere"], "nowhere is not a folder"),
        (["call", "why", "{oops"], "not valid JSON"),
        (["call", "why", "[]"], "JSON object"),
        (["call", "index status"], "Did you mean `index_status`?"),
        (["index", "--reset", "--full"], "--reset only deletes"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(repo, arguments, cause):
    done = run(repo, *arguments)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_version():
    assert ctxdeck("--version").stdout == f"ctxdeck {__version__}\n"


def test_a_terminal_gets_a_progress_bar(repo):
    for path, text in many_files(200).items():
        repo.write(path, text)
    screen, terminal = pty.openpty()
    subprocess.run([CTXDECK, "index"], cwd=repo, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert "/200 files" in os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)


def test_a_search_imports_nothing_heavy(repo):
    probe = (
        "import atexit, sys, ctxdeck.app.main as m; atexit.register(lambda: print(*sys.modules)); m.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", probe, "search", "x"], cwd=repo, capture_output=True, text=True
    )
    imported = set(done.stdout.split())
    assert "ctxdeck.engine.client" in imported
    assert not imported & {"textual", "numpy", "msgspec", "aiohttp", "asyncio", "http.client"}


@pytest.mark.parametrize(("typed", "offered"), [("sea", "search"), ("search --top", "--top-k")])
def test_the_shell_completes_commands_and_flags(typed, offered):
    words = {"COMP_WORDS": f"ctxdeck {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert f"plain,{offered}" in ctxdeck(env={"_CTXDECK_COMPLETE": "bash_complete", **words}).stdout.split()
