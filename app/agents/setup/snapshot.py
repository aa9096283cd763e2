"""The tool list that pi starts from while an engine is still starting. The extension keeps it up to date."""

import json
from pathlib import Path

from ctxdeck.engine.api.tool_list import list_tools
from ctxdeck.engine.context.guidance import write_guidance
from ctxdeck.engine.locations import state_home
from ctxdeck.engine.service import operations  # noqa: F401  (registers them)
from ctxdeck.engine.service.schemas import describe_operations
from ctxdeck.engine.workspace.saving import write_atomically
from ctxdeck.engine.workspace.settings import load_settings


def write_snapshot() -> None:
    settings = load_settings(None).settings
    tools = list_tools(describe_operations(), settings.tools.set)
    guidance = write_guidance([tool["name"] for tool in tools]) if settings.guidance.enabled else ""
    offer = {"tool_set": settings.tools.set, "tools": tools, "guidance": guidance}
    write_atomically(Path(state_home(), "setup", "pi-tools.json"), json.dumps(offer).encode())
