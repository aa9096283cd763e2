import os
import subprocess
import sys

import pytest

from ctxdeck.engine.agents.deliveries import Deliveries
from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.client import EngineError

USAGE = {"input": 100, "output": 20, "cache_read": 3000, "cache_write": 50}


def events(engine, session, kind="tool"):
    listed = engine.call("list_events", session_id=session).data["events"]
    return [event for event in listed if event["kind"] == kind]


def effect_of(command, root):
    return ToolCall(ToolUse("", "Bash", {"command": command}), str(root)).effect(root)


def test_a_turn_is_summarised_and_carries_real_usage(engine):
    engine.call("report_session_start", session="s", client="pi", model="m-1")
    engine.call("report_prompt", session="s", prompt="Fix the login bug")
    read = {"file_path": str(engine.repo / "auth.py")}
    engine.call("report_tool_call", session="s", tool="Read", arguments=read, output="x = 1", duration_ms=4)
    engine.call("report_tool_call", session="s", tool="edit", arguments={"path": "db.py"})
    engine.call("report_tool_call", session="s", tool="Bash", arguments={"command": "pytest"}, failed=True)
    engine.call("report_usage", session="s", usage=USAGE)
    engine.call("report_turn_end", session="s", reply="The check was inverted.", usage=USAGE)

    timeline = engine.call("session_timeline", session_id="s").data
    (turn,) = timeline["turns"]
    assert turn["summary"] == (
        "Fix the login bug → edited db.py; read auth.py; 1 call failed → The check was inverted."
    )
    assert turn["usage"] == {name: 2 * count for name, count in USAGE.items()}
    assert [file["path"] for file in timeline["files"]] == ["db.py", "auth.py"]
    assert {"client": "pi", "model": "m-1", "calls": 3}.items() <= timeline["session"].items()
    assert engine.call("session_event", id=events(engine, "s")[0]["id"]).data["output"] == "x = 1"


def test_any_call_with_a_session_lands_in_the_timeline_and_others_leave_no_trace(engine):
    engine.call("session_timeline")
    assert engine.call("list_sessions").data["total"] == 0

    engine.call("session_timeline", session="s", origin={"client": "codex"})
    with pytest.raises(EngineError):
        engine.call("session_event", session="s", id=999)

    assert [(event["name"], event["failed"]) for event in events(engine, "s")] == [
        ("session_timeline", False),
        ("session_event", True),
    ]
    assert [session["client"] for session in engine.call("memory_status").data["live"]] == ["codex"]


@pytest.mark.parametrize("own_id", ["", "call-1"])
@pytest.mark.parametrize("tool", ["session_timeline", "mcp__ctxdeck__session_timeline"])
def test_a_report_of_the_engines_own_call_is_not_shown_twice(engine, tool, own_id):
    engine.call("session_timeline", session="s", origin={"call_id": own_id})
    engine.call("report_tool_call", session="s", tool=tool, call_id="call-1")
    engine.call("report_tool_call", session="s", tool=tool, call_id="call-1")
    assert len(events(engine, "s")) == 1

    engine.call("report_tool_call", session="s", tool=tool, call_id="call-2")
    assert len(events(engine, "s")) == 2


def test_deliveries_are_copied_to_a_fork_and_cleared_by_compaction(engine):
    own, fork, subagent = (Deliveries(engine.memory.store, name, []) for name in ("s", "fork", "subagent"))
    assert own.note("file", ["a", "b"]) == ["a", "b"]
    assert own.note("file", ["b", "c"]) == ["c"]

    engine.call("report_session_start", session="fork", parent="s", fork=True)
    engine.call("report_session_start", session="subagent", parent="s")
    engine.call("report_compaction", session="s")

    assert own.held("file") == subagent.held("file") == set()
    assert fork.held("file") == {"a", "b", "c"}


def test_a_session_is_live_until_it_ends_or_its_process_goes(engine):
    gone = subprocess.Popen([sys.executable, "-S", "-c", ""])
    gone.wait()
    for session, pid in (("running", os.getpid()), ("dead", gone.pid), ("ended", 0)):
        engine.call("report_session_start", session=session, pid=pid)
    engine.call("report_session_end", session="ended")

    assert [session["id"] for session in engine.call("memory_status").data["live"]] == ["running"]


def test_a_report_needs_a_session(engine):
    with pytest.raises(EngineError, match="`session` is required"):
        engine.call("report_prompt", prompt="hello")


@pytest.mark.parametrize(
    ("command", "read", "edited", "query"),
    [
        ("cd app && cat db.py | head -5 > auth.py", ("app/db.py",), ("app/auth.py",), ""),
        ("(cd app && make); bash -lc 'sudo cat app/db.py'", ("app/db.py",), (), ""),
        ("cat app/*.py /etc/hostname", ("app/auth.py", "app/db.py"), (), ""),
        ("sed -i 's/a/b/' app/db.py", (), ("app/db.py",), ""),
        ("rg -n -A 3 'def connect' app", (), (), "def connect"),
        ("apply_patch <<EOF\n*** Update File: app/new.py\nit's", (), ("app/new.py",), ""),
    ],
)
def test_what_a_shell_command_touched(code, command, read, edited, query):
    use = effect_of(command, code.root)
    assert (use.read, use.edited, use.query) == (read, edited, query)


@pytest.mark.parametrize(
    ("command", "secret"),
    [
        ("cat < .env", True),
        ("cat .en*", True),
        ("bash -lc 'cat ~/.netrc'", True),
        ("cut -d= -f2 .env", True),
        ("git diff .env", True),
        ("echo PLAIN=hunter2 >> .env.local", True),
        ("grep -rn .env app", False),
        ("jq .key app/db.py", False),
        ("git commit -m 'Ignore .env'", False),
    ],
)
def test_a_command_that_names_a_secret_file(code, command, secret):
    code.write(".env", "PLAIN=hunter2")
    assert effect_of(command, code.root).secret == secret
