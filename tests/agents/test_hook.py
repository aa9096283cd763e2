import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from ctxdeck.app.agents.commands import slash_commands
from ctxdeck.engine.agents.commands import COMMANDS
from tests.support.running import ctxdeck, wait_until

BOOTSTRAP = "<ctxdeck-memory>"
NOISE = "".join(f"compiled module number {n}\n" for n in range(5))


@pytest.fixture
def hook(repo):
    def send(event, *, agent="claude", seconds="60", **fields):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(repo.root), **fields}
        env = {"CTXDECK_HOOK_SECONDS": seconds, "CLAUDE_PROJECT_DIR": str(repo.root), "CLAUDE_PID": "1"}
        done = ctxdeck("hook", agent, input=json.dumps(payload), env=env)
        assert (done.returncode, done.stderr) == (0, "")
        assert "permissionDecision" not in done.stdout
        answer = json.loads(done.stdout or "{}")
        return answer.get("hookSpecificOutput", answer)

    return send


def bash(command, stdout="", **result):
    return {
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_response": {"stdout": stdout, **result},
    }


@pytest.mark.parametrize(
    "given",
    [
        "",
        "nonsense",
        "[1]",
        '{"hook_event_name": "beforeShellExecution", "session_id": "s"}',
        '{"hook_event_name": []}',
    ],
)
def test_input_that_is_not_understood_is_ignored(given, repo, client):
    done = ctxdeck("hook", "--no-such-option", input=given, cwd=repo)
    assert (done.returncode, done.stdout) == (0, "")
    assert not client.is_running()


def test_it_gives_up_on_input_that_never_ends():
    with subprocess.Popen(
        [sys.executable, "-m", "ctxdeck.app.main", "hook"], stdin=subprocess.PIPE
    ) as waiting:
        assert waiting.wait(60) == 0


def test_what_a_frozen_engine_could_not_send_goes_with_the_next_event(hook, repo, client):
    repo.write("a/AGENTS.md", "Rule A.")
    pid = client.call("attach").data["pid"]
    os.kill(pid, signal.SIGSTOP)
    assert hook("PostToolUse", seconds="2", **bash("cd a")) == {}
    os.kill(pid, signal.SIGCONT)
    wait_until(lambda: client.call("list_events", name="Bash").data["events"])
    context = hook("PostToolUse", **bash("cd a"))["additionalContext"]
    assert BOOTSTRAP in context
    assert "Rule A." in context


def test_a_conversation(hook, repo, client, configure, tmp_path):
    repo.write("big/AGENTS.md", "A rule that goes on.\n" * 2000)
    repo.write("big/er/AGENTS.md", "The deepest rule.")
    file = repo.write("pay.py", "def pay():\n    pass\n")
    transcript = tmp_path / "s.jsonl"
    assert (
        BOOTSTRAP
        in hook("SessionStart", source="startup", transcript_path=str(transcript))["additionalContext"]
    )
    assert hook("UserPromptSubmit", prompt="Hello") == {}

    rewritten = hook("PostToolUse", **bash("make", NOISE, stderr="careful"))["updatedToolOutput"]
    assert rewritten == {"stdout": "compiled module number {0, 1, 2, 3, 4}\n", "stderr": "careful"}
    assert hook("PostToolUse", **bash("make", NOISE, persistedOutputPath="/saved")) == {}
    assert hook("PostToolUse", agent="codex", **bash("make") | {"tool_response": NOISE}) == {}

    failed = hook("PostToolUseFailure", error=NOISE, **bash("cd big/er && make"))
    assert "updatedToolOutput" not in failed
    assert len(failed["additionalContext"]) < 10_000
    assert (
        0
        < failed["additionalContext"].index("deepest rule")
        < failed["additionalContext"].index("[cut: read big/")
    )

    client.call("reindex")
    client.call("record_decision", decision="Payments never retry", anchors=["pay.py"], session="other")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(file)}}
    assert "Payments never retry" in hook("PostToolUse", **read)["additionalContext"]
    assert hook("PostToolUse", **read) == {}
    assert "Payments never retry" in hook("SessionStart", source="compact")["additionalContext"]

    row = json.dumps(
        {"message": {"id": "m", "model": "opus", "usage": {"input_tokens": 5, "output_tokens": 2}}}
    )
    transcript.write_text(f'{row}\n{row}\n{{"message": {{"usage": 3}}}}\n{row[:20]}')
    hook("Stop", last_assistant_message="Done.")
    client.call("context_search", query="pay", session="stale", origin={"client": "claude-code", "pid": 1})
    sessions = {session["id"]: session for session in client.call("list_sessions").data["sessions"]}
    assert sessions.keys() == {"s", "other"}
    assert (sessions["s"]["usage"]["input"], sessions["s"]["model"]) == (5, "opus")

    configure("[context]\ncompact_output = false\n")
    assert hook("PostToolUse", **bash("make", NOISE)) == {}


def test_commands_answer_the_person_and_never_reach_the_model(hook, repo, client):
    assert slash_commands().keys() == COMMANDS.keys()
    answers = {name: hook("UserPromptSubmit", prompt=f"/{name}") for name in COMMANDS}
    assert all(answer["decision"] == "block" and answer["reason"] for answer in answers.values())
    assert hook("UserPromptSubmit", prompt="/odc-hide-contents on", agent="codex")["decision"] == "block"
    assert "hide_contents: on" in hook("UserPromptSubmit", prompt="list-context", agent="codex")["reason"]
    assert "decision" not in hook("UserPromptSubmit", prompt="list-context is a command, is it not?")

    assert (
        "inbox" in hook("UserPromptSubmit", prompt="/context-decide Use pnpm --because it is fast")["reason"]
    )
    (hit,) = [
        hit for hit in client.call("session_recall", topic="pnpm").data["hits"] if hit["kind"] == "decision"
    ]
    assert (hit["text"], hit["by"]) == ("Use pnpm", "agent")


def test_it_needs_no_arguments_takes_a_project_and_imports_little(repo, client, tmp_path):
    client.call("attach")
    env = {"PYTHONPROFILEIMPORTTIME": "1", "CTXDECK_HOOK_SECONDS": "60"}
    for number, arguments in enumerate([[], ["--project", repo], [f"--project={repo.root}", "codex"]]):
        cwd = str(tmp_path if arguments else repo.root)
        payload = json.dumps({"hook_event_name": "SessionStart", "session_id": f"s{number}", "cwd": cwd})
        done = ctxdeck("hook", *arguments, input=payload, env=env)
        assert BOOTSTRAP in done.stdout
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "ctxdeck.engine.client" in imported
        assert not imported & {"click", "msgspec", "subprocess", "dataclasses", "mcp"}
    assert client.call("list_sessions").data["total"] == 3


def test_a_fork_whose_transcript_is_written_in_steps_is_not_sent_what_it_holds(hook, client, tmp_path):
    client.call("record_decision", decision="Use tabs.", reason="Habit.")
    opening = hook("SessionStart", source="startup", session_id="parent")["additionalContext"]
    assert BOOTSTRAP in opening
    transcript = tmp_path / "fork.jsonl"
    own_rows = '{"type":"mode"}\n'
    history = json.dumps({"content": opening}) + '\n{"message":{"role":"assistant"}}\n'
    fork = {"transcript_path": str(transcript)}

    assert hook("SessionStart", source="fork", **fork) == {}
    transcript.write_text(own_rows)
    assert hook("UserPromptSubmit", prompt="Go on.", **fork) == {}
    threading.Timer(0.4, transcript.write_text, [own_rows + history]).start()
    assert hook("PostToolUse", **bash("true"), **fork) == {}


@pytest.mark.parametrize("tool", ["Bash", "Write"])
def test_a_payload_larger_than_any_request_still_reaches_the_timeline(hook, client, tool):
    huge = "first line\n" + "a line of the log\n" * 2_300_000 + "last line"
    write = {"tool_name": "Write", "tool_input": {"content": huge, "file_path": "big.txt"}}
    assert "updatedToolOutput" not in hook("PostToolUse", **(bash("make", huge) if tool == "Bash" else write))
    (event,) = client.call("list_events", name=tool).data["events"]
    assert event["summary"] == ("make" if tool == "Bash" else "big.txt")
    kept = client.call("session_event", id=event["id"]).text
    assert all(piece in kept for piece in ("first line", "last line", "41,300,020 characters in the middle"))
