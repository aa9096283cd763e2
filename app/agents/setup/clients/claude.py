"""Setting up Claude Code."""

import json
import os
from pathlib import Path

from ctxdeck.app.agents.commands import slash_commands
from ctxdeck.app.agents.setup.agent import (
    HOOK_EVENTS,
    SERVER,
    Agent,
    Files,
    home_folder,
    hook_entry,
    server_entry,
    setting,
)
from ctxdeck.app.agents.setup.entries import MARK, Item, OwnFile, SharedFile, Table

_EVENTS = (*HOOK_EVENTS, "PostToolUseFailure", "InstructionsLoaded")


def _wiring(folder: Path, root: Path | None) -> Files:
    user_servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    folder = root / ".claude" if root else folder
    settings = (
        *(hook_entry("claude", event) for event in _EVENTS),
        hook_entry("claude", "PreToolUse", matcher=f"mcp__{SERVER}__.*"),
        Item(("permissions", "allow"), f"mcp__{SERVER}"),
        *([Item(("enabledMcpjsonServers",), SERVER)] if root else []),
    )
    server = Table(("mcpServers", SERVER), server_entry(alwaysLoad=True))
    commands = slash_commands().items()
    return [
        SharedFile(root / ".mcp.json" if root else user_servers, (server,)),
        SharedFile(folder / ("settings.local.json" if root else "settings.json"), settings),
        *(OwnFile(folder / "commands" / f"{name}.md", _command_file(**about)) for name, about in commands),
    ]


def _command_file(description: str, arguments: str) -> str:
    """The hook answers the command. This makes Claude Code offer it, and is read if the hook fails."""
    return (
        f"---\n# {MARK}.\ndescription: {description}\nargument-hint: {json.dumps(arguments)}\n"
        "disable-model-invocation: true\n---\n"
        "Say only that ctxdeck's hook did not answer this command, and that `ctxdeck doctor` finds out why.\n"
    )


def _obstacle(folder: Path, root: Path) -> tuple[str, str] | None:
    """The first of the settings files that has a say decides."""
    project = root / ".claude"
    for file in (project / "settings.local.json", project / "settings.json", folder / "settings.json"):
        if (disabled := setting(file, "disableAllHooks")) is not None:
            return (f"{file} switches all hooks off", "Remove `disableAllHooks` there.") if disabled else None
    return None


AGENT = Agent(
    "claude",
    "Claude Code",
    "claude",
    lambda: home_folder(".claude", "CLAUDE_CONFIG_DIR"),
    _wiring,
    ("Restart Claude Code.",),
    "Trust this folder when Claude Code asks.",
    obstacle=_obstacle,
)
