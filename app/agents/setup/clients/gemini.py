"""Setting up Gemini CLI."""

import os
from pathlib import Path

from ctxdeck.app.agents.hook.clients.gemini import GeminiHook
from ctxdeck.app.agents.setup.agent import SERVER, Agent, Files, hook_entry, server_entry, setting
from ctxdeck.app.agents.setup.entries import SharedFile, Table
from ctxdeck.engine.agents.clients.gemini import CLIENT, settings_folder

_TRUST_IT = "Start `gemini` in this folder and trust it, or type /permissions there."


def _wiring(folder: Path, root: Path | None) -> Files:
    # Without `trust`, `gemini -p` leaves the tools out, since it could not ask about them.
    server = Table(("mcpServers", SERVER), server_entry(trust=True))
    hooks = [hook_entry("gemini", event) for event in GeminiHook.events if event != "BeforeTool"]
    before = hook_entry("gemini", "BeforeTool", matcher=f"^(mcp_{SERVER}_.*|{CLIENT.delegating_tool})$")
    return [SharedFile((root / ".gemini" if root else folder) / "settings.json", (server, *hooks, before))]


def _is_trusted(folder: Path, root: Path) -> bool | None:
    """None: it has yet to ask. The longest rule that covers the project decides."""
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    if setting(folder / "settings.json", "security", "folderTrust", "enabled") is False:
        return True
    rules = setting(Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or folder / "trustedFolders.json"))
    for path in sorted(rules if isinstance(rules, dict) else (), key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if "\0" not in path and root.is_relative_to(os.path.realpath(covered)):
            return bool(rules[path] != "DO_NOT_TRUST")
    return None


def _obstacle(folder: Path, root: Path) -> tuple[str, str] | None:
    if _is_trusted(folder, root) is False:
        return "it distrusts this folder, and so starts no server here", _TRUST_IT
    for file in (root / ".gemini" / "settings.json", folder / "settings.json"):
        if (enabled := setting(file, "hooksConfig", "enabled")) is not None:
            return (
                None if enabled else (f"{file} switches all hooks off", "Remove `hooksConfig.enabled` there.")
            )
    return None


def _awaited(folder: Path, root: Path) -> tuple[str, str] | None:
    undecided = _is_trusted(folder, root) is None
    return ("it starts no server here until you trust this folder", _TRUST_IT) if undecided else None


AGENT = Agent(
    "gemini",
    "Gemini CLI",
    "gemini",
    settings_folder,
    _wiring,
    ("Restart Gemini CLI, and trust each project's folder when it asks. In any other it disables ctxdeck.",),
    obstacle=_obstacle,
    awaited=_awaited,
)
