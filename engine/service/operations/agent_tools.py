"""What every agent is told up front: its tools, and how to use them."""

import json
from functools import cache
from typing import Any

from ctxdeck.engine.api.agents import AgentTools, Guidance, ToolSetParams
from ctxdeck.engine.api.tool_list import list_tools
from ctxdeck.engine.context.guidance import write_guidance
from ctxdeck.engine.service.registry import Call, Reply, operation
from ctxdeck.engine.service.schemas import describe_operations
from ctxdeck.engine.tokens import estimate_tokens


@cache
def _tools(tool_set: str) -> list[dict[str, Any]]:
    return list_tools(describe_operations(), tool_set)


@operation()
def agent_tools(call: Call, params: ToolSetParams) -> Reply[AgentTools]:
    """List the tools that an agent sees, with their schemas."""
    tool_set = params.tools or call.settings.tools.set
    text = json.dumps(_tools(tool_set), separators=(",", ":"))
    return Reply(AgentTools(tool_set, _tools(tool_set), estimate_tokens(text)), text)


@operation()
def guidance(call: Call, params: ToolSetParams) -> Reply[Guidance]:
    """Give the section for an agent's system prompt. Empty when `guidance.enabled` is off."""
    names = {tool["name"] for tool in _tools(params.tools or call.settings.tools.set)}
    text = write_guidance(names) if call.settings.guidance.enabled else ""
    return Reply(Guidance(text, estimate_tokens(text)), text)
