"""Comparing an index with a clean build, and giving an engine a world of its own to fail in."""

import contextlib
import os
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import msgspec
import psutil
import pytest

from ctxdeck.engine.client import Client
from ctxdeck.engine.index.records import FileRecord
from ctxdeck.engine.storage.sqlite import connect
from tests.graph.resolution.projects import contents
from tests.support.running import CTXDECK, kill_engines, wait_until
from tests.support.searching import many_files, status

ROUNDS = int(os.environ.get("CTXDECK_FAULT_ROUNDS", "1"))
"""Each round draws other moments and other places for its faults."""
SOURCE = {path: f"from helpers import *\n{text}" for path, text in many_files(40, functions=3).items()} | {
    "helpers.py": "".join(f"def helper_{number}(value):\n    return value\n\n\n" for number in range(13))
}


def fill(repo, files=SOURCE):
    for path, text in files.items():
        repo.write(path, text)
    return repo.commit()


def index_dir(client):
    return Path(status(client)["index_path"]).parent


def stored(client):
    """All that the index and the graph hold once they have caught up, and how a search ranks it."""
    answer = client.call("query_graph", query="MATCH (n) RETURN count(n)")
    while answer.text.startswith("[may be stale or incomplete"):
        answer = client.call("query_graph", query="MATCH (n) RETURN count(n)")
    assert not answer.text.startswith("[may be stale"), answer.text
    folder = index_dir(client)
    with contextlib.closing(connect(str(folder / "index.db"))) as db:
        tables = ("texts", "outlines", "facts", "chunks", "postings")
        held = {table: db.execute(f"SELECT * FROM {table} ORDER BY path").fetchall() for table in tables}
        records = db.execute("SELECT record FROM files ORDER BY path")
        held["files"] = [msgspec.msgpack.decode(record, type=FileRecord) for (record,) in records]
    with contextlib.closing(connect(str(folder / "graph.db"))) as db:
        held["graph"] = contents(SimpleNamespace(database=SimpleNamespace(db=db)))
    held["hit"] = client.call("context_search", query="task_3_1").data["hits"][0]["id"]
    return held


def clean_build(repo, tmp_path):
    home = tmp_path / f"clean-{len(list(tmp_path.glob('clean-*')))}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CTXDECK_HOME", str(home))
        patch.setenv("CTXDECK_EMBED_BACKEND", "none")
        try:
            return stored(Client(repo))
        finally:
            kill_engines(home)


def processes_of(home):
    """The engines and workers that run for this home."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            is_ours = any(word.startswith("ctxdeck.engine.") for word in process.cmdline())
            if is_ours and process.environ().get("CTXDECK_HOME") == str(home):
                found.append(process)
    return found


def files_holding(folder, *secrets):
    found = []
    for file in Path(folder).rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            if file.is_file() and any(
                secret.lower().encode() in file.read_bytes().lower() for secret in secrets
            ):
                found.append(file.name)
    return found


class Sandbox:
    """A shell with user and mount namespaces of its own. Its mounts and limits touch nothing outside."""

    def __init__(self):
        command = ["unshare", "--user", "--map-root-user", "--mount", "sh"]
        try:
            self._shell = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        except FileNotFoundError:
            pytest.skip("needs unshare")

    def prepare(self, *commands):
        if any(self._exit_status(command) != "0" for command in commands):
            pytest.skip("this system does not allow mounts or limits in a user namespace")

    def run(self, *command):
        assert self._exit_status(command) == "0"

    def start_engine(self, client):
        self.run(CTXDECK, "socket", "--project", client.root)
        wait_until(client.is_running)

    def ctxdeck(self, *arguments):
        """What the command prints, on one line."""
        return self._ask(f"echo $({shlex.join([CTXDECK, *map(os.fspath, arguments)])} 2>&1 </dev/null)")

    def close(self):
        with contextlib.suppress(BrokenPipeError):
            self._shell.communicate()

    def _exit_status(self, command):
        return self._ask(f"{shlex.join(map(os.fspath, command))} >&2 </dev/null; echo $?")

    def _ask(self, line):
        with contextlib.suppress(BrokenPipeError):
            print(line, file=self._shell.stdin, flush=True)
        return self._shell.stdout.readline().strip()
