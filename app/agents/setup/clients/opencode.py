"""Setting up OpenCode."""

from pathlib import Path

from ctxdeck.app.agents.setup.agent import SERVER, Agent, Files, home_folder, own_command, plugin_file
from ctxdeck.app.agents.setup.entries import SharedFile, Table


def _wiring(folder: Path, root: Path | None) -> Files:
    commented = (root or folder) / "opencode.jsonc"
    server = Table(("mcp", SERVER), {"type": "local", "command": [*own_command(), "mcp"]})
    return [
        SharedFile(commented if commented.exists() else commented.with_suffix(".json"), (server,)),
        plugin_file((root / ".opencode" if root else folder) / "plugins", "opencode", "plugin"),
    ]


AGENT = Agent(
    "opencode",
    "OpenCode",
    "opencode",
    lambda: home_folder(".config", "XDG_CONFIG_HOME") / "opencode",
    _wiring,
    ("Restart OpenCode.",),
)
