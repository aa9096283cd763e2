"""Setting up VS Code."""

from pathlib import Path

from ctxdeck.app.agents.setup.agent import SERVER, Agent, Files, server_entry, setting
from ctxdeck.app.agents.setup.entries import SharedFile, Table
from ctxdeck.engine.system.files import application_settings

_FOLDER_ARGUMENTS = ("--project", "${workspaceFolder}")


def _wiring(folder: Path, root: Path | None) -> Files:
    """Only a project's own file can name its folder. Otherwise the server asks for MCP's roots."""
    server = Table(("servers", SERVER), server_entry(*(_FOLDER_ARGUMENTS if root else ()), type="stdio"))
    return [SharedFile((root / ".vscode" if root else folder) / "mcp.json", (server,))]


def _own_fault(folder: Path) -> str:
    arguments = setting(folder / "mcp.json", "servers", SERVER, "args")
    if isinstance(arguments, list) and arguments[-3:] == ["mcp", *_FOLDER_ARGUMENTS]:
        return "named ${workspaceFolder}, with which VS Code could not start it"
    return ""


AGENT = Agent(
    "vscode",
    "VS Code",
    "code",
    lambda: Path(application_settings(), "Code", "User"),
    _wiring,
    ("Trust the ctxdeck server when VS Code asks.",),
    starts_at_home=True,
    own_fault=_own_fault,
)
