"""The table of agent clients."""

from ctxdeck.engine.agents.clients import claude, codex, pi
from ctxdeck.engine.agents.clients.base import AgentClient

CLIENTS = (
    pi.CLIENT,
    claude.CLIENT,
    codex.CLIENT,
    AgentClient("cursor", "cursor"),
    AgentClient("gemini", "gemini"),
    AgentClient("opencode", "opencode"),
    AgentClient("vscode", "vscode"),
)


def find_client(name: str) -> AgentClient:
    """By either of its names. Any other program that speaks MCP, or posts events, gets the defaults."""
    known = (client for client in CLIENTS if name and name in (client.name, client.mcp_name))
    return next(known, None) or AgentClient("", name)
