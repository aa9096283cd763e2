"""Setting up VS Code."""

from pathlib import Path

from ctxdeck.app.agents.setup.agent import SERVER, Agent, Files, server_entry
from ctxdeck.app.agents.setup.entries import SharedFile, Table
from ctxdeck.engine.system.files import application_settings


def _wiring(folder: Path, root: Path | None) -> Files:
    server = Table(("servers", SERVER), server_entry("--project", "${workspaceFolder}", type="stdio"))
    return [SharedFile((root / ".vscode" if root else folder) / "mcp.json", (server,))]


AGENT = Agent(
    "vscode",
    "VS Code",
    "code",
    lambda: Path(application_settings(), "Code", "User"),
    _wiring,
    ("Trust the ctxdeck server when VS Code asks.",),
)
