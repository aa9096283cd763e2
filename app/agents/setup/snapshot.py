"""The tools and the guidance without an engine, for clients that will not wait while one starts."""

import contextlib
import json
from pathlib import Path
from typing import Any

from ctxdeck import __version__
from ctxdeck.engine.api.tool_list import list_tools
from ctxdeck.engine.context.guidance import write_guidance
from ctxdeck.engine.locations import state_home
from ctxdeck.engine.workspace.saving import write_atomically
from ctxdeck.engine.workspace.settings import load_settings


def offer(root: str | None = None, tool_set: str | None = None) -> dict[str, Any]:
    """Under a project's settings, or the user's own."""
    settings = load_settings(Path(root) if root else None).settings
    tool_set = tool_set or settings.tools.set
    tools = list_tools(_operations(), tool_set)
    guidance = write_guidance([tool["name"] for tool in tools]) if settings.guidance.enabled else ""
    return {"tool_set": tool_set, "tools": tools, "guidance": guidance}


def write_snapshot() -> None:
    """For a plugin to start from. The plugin keeps it up to date."""
    write_atomically(Path(state_home(), "setup", "tools.json"), json.dumps(offer()).encode())


def _operations() -> Any:
    """Saved once for each installation, since listing them takes importing the whole engine."""
    file = Path(state_home(), "setup", "operations.json")
    installation = f"{__version__} {Path(__file__).stat().st_mtime_ns}"
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads(file.read_bytes())[installation]
    from ctxdeck.engine.service import operations  # noqa: F401  (registers them)
    from ctxdeck.engine.service.registry import describe_operations

    tools = [each | {"result": None} for each in describe_operations() if each["tool"]]
    with contextlib.suppress(OSError):
        write_atomically(file, json.dumps({installation: tools}).encode())
    return tools
