"""What sets Gemini CLI, Copilot CLI and OpenCode apart. tests/e2e drives the clients themselves."""

import json
import threading
import time

import pytest

from ctxdeck.app.agents.hook.clients import choose_hook
from ctxdeck.engine.agents.clients import client_with_key
from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.api.context import ToolUse
from tests.memory.inprocess import InProcess

STOP = {"hook_event_name": "Stop", "session_id": "s"}
ISO_TIME = {"timestamp": "2026-01-01T00:00:00Z"}


@pytest.mark.parametrize(
    ("arguments", "payload", "under_copilot", "heard"),
    [
        (["claude"], STOP | ISO_TIME, True, False),
        # Claude Code, started from one of Copilot's hooks or shells.
        (["claude"], STOP, True, True),
        (["copilot", "agentStop"], {"sessionId": "s", "timestamp": 1}, True, True),
        # VS Code.
        (["copilot", "agentStop"], STOP | ISO_TIME | {"sessionId": "s"}, False, False),
        (["copilot"], {"sessionId": "s", "timestamp": 1}, True, False),
        (["gemini"], {"hook_event_name": "PreCompress", "session_id": "s"}, False, False),
    ],
)
def test_a_hook_answers_only_its_own_client(arguments, payload, under_copilot, heard, monkeypatch):
    if under_copilot:
        monkeypatch.setenv("COPILOT_PROJECT_DIR", ".")
    assert (choose_hook(dict(payload), arguments).request() is not None) == heard


@pytest.mark.parametrize(
    ("key", "files", "loaded"),
    [
        ("gemini", {}, set()),
        ("gemini", {"GEMINI.md": "See @./AGENTS.md"}, {"GEMINI.md", "AGENTS.md"}),
        ("gemini", {".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}, {"AGENTS.md"}),
        ("gemini", {".gemini/settings.json": '{\n// "fileName": "AGENTS.md"\n}'}, set()),
        ("opencode", {"CLAUDE.md": "Two."}, {"AGENTS.md"}),
        ("copilot", {"CLAUDE.md": "Two."}, {"AGENTS.md", "CLAUDE.md"}),
    ],
)
def test_the_instruction_files_that_a_client_loads_itself(key, files, loaded, repo):
    for path, text in {"AGENTS.md": "One.", **files}.items():
        repo.write(path, text)
    assert {file.name for file in client_with_key(key).loaded_at_start(repo.root) if file.is_file()} == loaded


@pytest.mark.parametrize(
    ("end", "whole"),
    [
        ("\n\n(End of file - total 1 lines)", True),
        ("\n\n(Showing lines 1-2000 of 2001. Use offset=2001 to continue.)", False),
        ("\n\n(Output capped at 50 KB. Showing lines 1-9. Use offset=10 to continue.)", False),
    ],
)
def test_a_read_that_opencode_cut_supersedes_nothing(end, whole, tmp_path):
    output = f"<content>\n1: x{end}\n</content>\n<system-reminder>{'A rule. ' * 200}</system-reminder>"
    assert (
        bool(ToolCall(ToolUse("1", "read", {"filePath": "a.py"}, output), str(tmp_path)).seen_whole) == whole
    )


def test_rows_that_copilot_writes_after_its_hook_began_are_counted(repo, tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_text("{}\n")
    rows = [
        {"type": "session.usage_record", "id": "1", "data": {"usage": {"inputTokens": 70, "model": "m"}}},
        {"type": "assistant.message", "data": {"content": "All done."}},
        {"type": "hook.start", "data": {"hookType": "agentStop"}},
    ]
    given = {"session": "s", "origin": {"client": "copilot-cli"}, "transcript": str(path)}
    with InProcess(repo) as engine:
        engine.call("agent_event", event="prompt", text="Go.", **given)
        flush = threading.Timer(
            0.1, path.write_text, ["{}\n" + "".join(json.dumps(row) + "\n" for row in rows)]
        )
        flush.start()
        engine.call("agent_event", event="turn_end", deadline=time.time() + 30, **given)
        timeline = engine.call("session_timeline", session_id="s")
    assert timeline.data["session"]["usage"]["input"] == 70
    assert "All done." in timeline.text
