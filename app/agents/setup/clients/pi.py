"""Setting up pi."""

from pathlib import Path

from ctxdeck.app.agents.setup.agent import Agent, Files, home_folder, plugin_file


def _wiring(folder: Path, root: Path | None) -> Files:
    return [plugin_file((root / ".pi" if root else folder) / "extensions", "pi", "extension")]


AGENT = Agent(
    "pi",
    "pi",
    "pi",
    lambda: home_folder(".pi/agent", "PI_CODING_AGENT_DIR"),
    _wiring,
    ("Restart pi, or type /reload.",),
    "Trust this project when pi asks.",
    needs_snapshot=True,
)
