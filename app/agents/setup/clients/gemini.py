"""Setting up Gemini CLI."""

from pathlib import Path

from ctxdeck.app.agents.setup.agent import SERVER, Agent, Files, home_folder, server_entry
from ctxdeck.app.agents.setup.entries import SharedFile, Table


def _wiring(folder: Path, root: Path | None) -> Files:
    server = Table(("mcpServers", SERVER), server_entry())
    return [SharedFile((root / ".gemini" if root else folder) / "settings.json", (server,))]


AGENT = Agent(
    "gemini",
    "Gemini CLI",
    "gemini",
    lambda: home_folder(".gemini"),
    _wiring,
    ("Restart Gemini CLI, and allow ctxdeck's tools when it asks.",),
)
