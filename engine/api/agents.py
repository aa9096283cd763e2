"""Types of the operations behind the agent adapters."""

from typing import Annotated, Any

from msgspec import Meta

from ctxdeck.engine.api.base import Params, Result
from ctxdeck.engine.api.settings import ToolSet


class ToolSetParams(Params, frozen=True):
    tools: Annotated[ToolSet | None, Meta(description="Default: the `tools.set` setting.")] = None


class AgentTools(Result, frozen=True):
    tool_set: ToolSet
    tools: list[dict[str, Any]]
    """As MCP's `tools/list` gives them."""
    tokens: int


class Guidance(Result, frozen=True):
    text: str
    tokens: int
