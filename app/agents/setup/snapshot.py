"""The tool list that pi starts from while an engine is still starting. The extension keeps it up to date."""

import json
from pathlib import Path
from typing import Any

from ctxdeck.engine.context.guidance import write_guidance
from ctxdeck.engine.locations import state_home
from ctxdeck.engine.service import operations  # noqa: F401  (registers them)
from ctxdeck.engine.service.registry import tools_of
from ctxdeck.engine.workspace.saving import write_atomically
from ctxdeck.engine.workspace.settings import load_settings


def default_offer(tool_set: str | None = None) -> dict[str, Any]:
    """The tools and the guidance under the user's own settings, with no project and no engine."""
    settings = load_settings(None).settings
    tool_set = tool_set or settings.tools.set
    tools = tools_of(tool_set)
    guidance = write_guidance([tool["name"] for tool in tools]) if settings.guidance.enabled else ""
    return {"tool_set": tool_set, "tools": tools, "guidance": guidance}


def write_snapshot() -> None:
    write_atomically(Path(state_home(), "setup", "pi-tools.json"), json.dumps(default_offer()).encode())
