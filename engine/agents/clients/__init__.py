"""The table of agent clients."""

from ctxdeck.engine.agents.clients import claude, codex, copilot, gemini, opencode, pi
from ctxdeck.engine.agents.clients.base import AgentClient

CLIENTS = (
    pi.CLIENT,
    claude.CLIENT,
    codex.CLIENT,
    opencode.CLIENT,
    gemini.CLIENT,
    copilot.CLIENT,
    AgentClient("cursor", "cursor"),
    AgentClient("vscode", "vscode"),
)


def client_with_key(key: str) -> AgentClient:
    return next(client for client in CLIENTS if client.key == key)


def find_client(name: str) -> AgentClient:
    """By either of its names. Any other program that speaks MCP, or posts events, gets the defaults."""
    known = (client for client in CLIENTS if name and name in (client.name, client.mcp_name))
    return next(known, None) or AgentClient("", name)
