"""MCP, the hook, `setup`, and the TUI."""

import json
import os
import subprocess
from pathlib import Path

from ctxdeck.engine.client import Client
from ctxdeck.engine.launch import take_ownership
from tests.support.running import ctxdeck
from tests.tui.driver import running


def test_mcp(repo, client):
    messages = [
        {"method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}}},
        {"method": "tools/call", "params": {"name": "context_search", "arguments": {"query": "認証 walrus"}}},
    ]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": at, **one}, ensure_ascii=False) for at, one in enumerate(messages)
    ]
    done = ctxdeck("mcp", cwd=repo, input="\n".join(lines) + "\n")
    assert "docs/résumé 日本.md" in json.loads(done.stdout.splitlines()[-1])["result"]["content"][0]["text"]


def test_the_address_that_socket_prints_speaks_http(repo, client):
    address = ctxdeck("socket", cwd=repo).stdout.strip()
    assert address.startswith("\\\\.\\pipe\\")
    with open(address, "r+b", buffering=0) as pipe:
        pipe.write(b"POST /v1/index_status HTTP/1.0\r\n\r\n")
        assert pipe.read(100).startswith(b"HTTP/1.1 200")


def test_setup_writes_a_hook_that_cmd_can_run_and_removes_it_again(repo, client):
    for agent in ("claude", "vscode"):
        assert ctxdeck("setup", agent, "--yes", cwd=repo).returncode == 0
    assert "ctxdeck.exe" in Path(os.environ["APPDATA"], "Code/User/mcp.json").read_text("utf-8")
    settings = Path.home() / ".claude/settings.json"
    command = json.loads(settings.read_bytes())["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
    assert "\\" not in command
    posix = repo.root.as_posix()
    shells = {
        "PowerShell": "cd .\\shop; cat upload.py",
        "Bash": f"cat '/{posix[0].lower()}{posix[2:]}/shop/upload.py'",
    }
    for tool, line in shells.items():
        event = {
            "hook_event_name": "PostToolUse",
            "session_id": tool,
            "cwd": str(repo.root),
            "tool_name": tool,
        }
        event |= {"tool_input": {"command": line}, "tool_response": {"stdout": "def retry_upload(file):"}}
        env = {**os.environ, "CTXDECK_HOOK_SECONDS": "60", "CLAUDE_PID": str(os.getpid())}
        done = subprocess.run(
            command, shell=True, input=json.dumps(event).encode(), env=env, capture_output=True
        )
        context = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
        assert "Amounts are in cents" in context
        assert "shop/AGENTS.md" in context
    assert ctxdeck("setup", "claude", "--remove", "--yes", cwd=repo).returncode == 0
    assert not settings.exists()


def test_a_hook_that_runs_out_of_time_lets_the_agent_go(repo, home):
    lock, listener = take_ownership(Client(repo / "docs").files)
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo.root)})
    try:
        done = ctxdeck("hook", "claude", "--project", repo / "docs", input=event)
    finally:
        listener.close()
        lock.close()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_export_import_and_doctor(repo, client, home):
    client.call("record_decision", decision="Prices are shown in € and ¥")
    file = home.with_name("mémoire.json")
    assert ctxdeck("export", file, cwd=repo).returncode == 0
    assert ctxdeck("import", file, cwd=repo).returncode == 0
    findings = json.loads(ctxdeck("doctor", "--json", cwd=repo).stdout)["findings"]
    assert {one["verdict"] for one in findings if one["subject"] in ("engine", "index", "memory")} == {"ok"}


async def test_the_tui_searches_and_opens_every_pane(client):
    async with running(client, start="search") as ui:
        await ui.type("retry_upload")
        await ui.sees("shop/upload.py", "send_in_pieces")
        await ui.press("escape", "1")
        await ui.sees("résumé")
        await ui.press("3", "4", "5")
