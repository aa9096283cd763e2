"""The hook's whole-process time against `python -c pass`, and how long it holds an agent up when things fail.

    python -m benchmarks.hook

Exits 1 if an event takes over four times the bare start, or a failure over a second.
"""

import itertools
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import CTXDECK, scratch_home, timed
from ctxdeck.engine.client import Client

ROUNDS = 40
MAX_RATIO = 4
MAX_FAILURE_SECONDS = 1
BARE = [sys.executable, "-c", "pass"]
HOOK = [CTXDECK, "hook", "claude"]
OUTPUT = "".join(f"test case {n} passed\nsrc/module_{n // 9}.py:{n}: note\n" for n in range(50))
EVENTS = {
    "UserPromptSubmit": {"prompt": "Why does the upload fail?"},
    "PreToolUse": {"tool_name": "mcp__ctxdeck__context_search", "tool_input": {"query": "upload"}},
    "PostToolUse": {
        "tool_name": "Bash",
        "tool_input": {"command": "cd src && make test"},
        "tool_response": {"stdout": OUTPUT},
    },
    "Stop": {"last_assistant_message": "The retry limit was zero."},
}
CALL_IDS = itertools.count()


def seconds(command: list[str], given: str = "") -> float:
    took, done = timed(subprocess.run, command, input=given, text=True, capture_output=True, check=True)
    assert not done.stderr, done.stderr
    return took


def hook_seconds(root: Path, event: str) -> float:
    payload = {
        "hook_event_name": event,
        "session_id": "s",
        "cwd": str(root),
        "tool_use_id": str(next(CALL_IDS)),
    }
    return seconds(HOOK, json.dumps(payload | EVENTS[event]))


def measure(root: Path, client: Client) -> bool:
    client.call("reindex")
    # Interleaved, so that the machine's other work weighs on all alike.
    rounds = [[seconds(BARE), *(hook_seconds(root, event) for event in EVENTS)] for _ in range(ROUNDS)]
    bare, *medians = map(statistics.median, zip(*rounds, strict=True))
    print(f"{'python -c pass':<20}{bare * 1000:6.1f} ms")
    for event, median in zip(EVENTS, medians, strict=True):
        print(f"{event:<20}{median * 1000:6.1f} ms  {median / bare:.1f}x")

    pid = client.call("attach").data["pid"]
    os.kill(pid, signal.SIGSTOP)
    failures = {"engine frozen": hook_seconds(root, "PostToolUse")}
    os.kill(pid, signal.SIGCONT)
    client.call("attach")
    client.stop()
    failures["engine dead"] = hook_seconds(root, "PostToolUse")
    for name, took in failures.items():
        print(f"{name:<20}{took * 1000:6.1f} ms")
    return max(medians) <= MAX_RATIO * bare and max(failures.values()) <= MAX_FAILURE_SECONDS


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, scratch_home():
        root = Path(folder, "project")
        (root / "src").mkdir(parents=True)
        (root / "src" / "AGENTS.md").write_text("Keep functions short.\n")
        subprocess.run(["git", "init", "--quiet", root], check=True)
        os.environ["CLAUDE_PROJECT_DIR"] = str(root)
        # As installed: without its byte code, each run would compile the hook again.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        client = Client(root)
        try:
            met = measure(root, client)
        finally:
            client.call("attach")
            client.stop()
    sys.exit(0 if met else "A target is missed.")


if __name__ == "__main__":
    main()
