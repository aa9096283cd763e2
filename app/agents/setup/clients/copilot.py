"""Setting up Copilot CLI."""

import json
from pathlib import Path

from ctxdeck.app.agents.hook.clients.copilot import CopilotHook, settings_folder
from ctxdeck.app.agents.setup.agent import SERVER, Agent, Files, hook_command, server_entry
from ctxdeck.app.agents.setup.entries import MARK, OwnFile, SharedFile, Table


def _wiring(folder: Path, root: Path | None) -> Files:
    server = Table(("mcpServers", SERVER), server_entry(type="local", tools=["*"]))
    command = hook_command("copilot")
    hooks = {event: [{"type": "command", "command": f"{command} {event}"}] for event in CopilotHook.events}
    hooks["preToolUse"][0]["matcher"] = f"{SERVER}-.*"
    text = json.dumps({"description": f"{MARK}.", "version": 1, "hooks": hooks}, indent=2) + "\n"
    return [
        SharedFile(root / ".github" / "mcp.json" if root else folder / "mcp-config.json", (server,)),
        OwnFile((root / ".github" if root else folder) / "hooks" / f"{SERVER}.json", text, hook=command),
    ]


AGENT = Agent(
    "copilot",
    "Copilot CLI",
    "copilot",
    lambda: Path(settings_folder()),
    _wiring,
    ("Restart Copilot CLI. It asks before a tool of ours writes to memory, unless `--allow-tool ctxdeck`.",),
    "Trust this folder when Copilot CLI asks.",
)
