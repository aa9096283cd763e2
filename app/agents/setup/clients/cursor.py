"""Setting up Cursor."""

from pathlib import Path

from ctxdeck.app.agents.setup.agent import SERVER, Agent, Files, home_folder, server_entry
from ctxdeck.app.agents.setup.entries import SharedFile, Table


def _wiring(folder: Path, root: Path | None) -> Files:
    server = Table(("mcpServers", SERVER), server_entry("--project", "${workspaceFolder}"))
    return [SharedFile((root / ".cursor" if root else folder) / "mcp.json", (server,))]


AGENT = Agent(
    "cursor",
    "Cursor",
    "cursor",
    lambda: home_folder(".cursor"),
    _wiring,
    ("Enable the ctxdeck server in Cursor's MCP settings.",),
)
