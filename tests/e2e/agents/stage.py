"""A scratch home and project in which a real agent client runs, with nothing of the machine's environment."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
from pathlib import Path

from ctxdeck.engine.api.review import Note
from ctxdeck.engine.client import Client
from ctxdeck.engine.local_memory import LocalMemory
from tests.e2e.agents.model import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Model
from tests.support.running import CTXDECK

INSTALLED = Path(__file__).resolve().parents[3] / ".cache" / "e2e"
PATIENCE = 120

GUIDANCE = "call context_search before grep"
BOOTSTRAP = "<ctxdeck-memory>"
ROOT_RULE, NESTED_RULE = "Root rule: be brief.", "Billing rule: amounts are whole cents."
DECISION = "Keep the ledger append-only"
ANCHORED = "Uploads are tried three times"
NOTE = "Leave the rates alone."
PREFERENCE = "I prefer tabs over spaces."
SEARCH, HIT = {"query": "retry failed upload"}, "def retry_upload"
NOISY = "for n in 1 2 3 4; do echo request /health returned 20$n; done"
COMPACTED = "request /health returned {201, 202, 203, 204}"
FILES = {
    "AGENTS.md": ROOT_RULE,
    "upload.py": "def retry_upload(file):\n    return file.send(attempts=3)\n",
    "billing/AGENTS.md": NESTED_RULE,
    "billing/invoice.py": "def total(lines):\n    return sum(lines)\n",
}


class Stage:
    def __init__(self, repo, cleanup):
        assert (INSTALLED / "installed").exists(), "run tests/e2e/install.sh first"
        for path, text in FILES.items():
            repo.write(path, text)
        self.repo, self.home, self.engine = repo.commit(), Path.home(), Client(repo)
        self.model = cleanup.enter_context(Model())
        cleanup.callback(self.model.shutdown)
        self._cleanup = cleanup
        (self.home / "tmp").mkdir()
        self.environment = {
            "PATH": f"{INSTALLED}/bin:{INSTALLED}/node_modules/.bin:/usr/bin:/bin",
            "TMPDIR": str(self.home / "tmp"),
            **{name: os.environ[name] for name in ("HOME", "CTXDECK_HOME", "CTXDECK_EMBED_BACKEND")},
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), self.model.url),
            "NO_PROXY": "127.0.0.1",
            # A loaded machine must not make the adapters give up. Their deadline has tests of its own.
            "CTXDECK_HOOK_SECONDS": "30",
        }
        self.engine.call("reindex")
        self.engine.call("record_decision", decision=DECISION, session="earlier")

    def write(self, path, content):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(content if isinstance(content, str) else json.dumps(content))

    def set_up(self, agent, *options):
        self.start(CTXDECK, "setup", agent, *options).finish()

    def start(self, *command):
        process = Process(command, self.repo, self.environment, self.home / "stderr")
        self._cleanup.callback(process.kill)
        return process

    def play(self, script, act):
        """The requests that the model gets while `act` runs: one for each step."""
        self.model.script, self.model.requests = list(script), []
        act()
        assert len(self.model.requests) == len(script), (self.home / "stderr").read_text()
        return self.model.requests

    def anchor_a_decision(self):
        self.engine.call("record_decision", decision=ANCHORED, anchors=["upload.py"], session="earlier")

    def leave_a_note(self):
        with LocalMemory(self.engine.root).notes() as notes:
            notes.write(Note(NOTE, worktree=self.engine.root))

    def captured_the_preference(self):
        hits = self.engine.call("session_recall", topic="tabs spaces").data["hits"]
        return any(hit["kind"] == "fact" for hit in hits)

    def sessions(self, client):
        return [one for one in self.engine.call("list_sessions").data["sessions"] if one["client"] == client]

    def tools_used(self, session):
        events = self.engine.call("list_events", session_id=session["id"]).data["events"]
        return [event["name"] for event in events if event["kind"] == "tool"]


def usage_of(responses):
    each = {"input": INPUT_TOKENS, "output": OUTPUT_TOKENS, "cache_read": CACHED_TOKENS, "cache_write": 0}
    return {name: count * responses for name, count in each.items()}


class Process:
    """Talks in lines of JSON."""

    def __init__(self, command, cwd, environment, errors):
        self._errors = errors
        with errors.open("a") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self._popen = subprocess.Popen(
                command, cwd=cwd, env=environment, text=True, start_new_session=True, **pipes
            )
        self._lines = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def ask(self, message, until):
        """All that it says up to the first message that satisfies `until`."""
        print(json.dumps(message), file=self._popen.stdin, flush=True)
        said = []
        while not said or not until(said[-1]):
            line = self._lines.get(timeout=PATIENCE)
            assert line, f"it ended early: {said[-3:]} {self._errors.read_text()}"
            said.append(json.loads(line))
        return said

    def finish(self):
        self._popen.stdin.close()
        status = self._popen.wait(PATIENCE)
        printed = "".join(iter(lambda: self._lines.get(timeout=PATIENCE), ""))
        assert status == 0, printed + self._errors.read_text()
        return printed

    def kill(self):
        if self._popen.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._popen.pid, signal.SIGKILL)
            self._popen.wait()

    def _read(self):
        for line in self._popen.stdout:
            self._lines.put(line)
        self._lines.put("")
