"""The agents that ctxdeck can be wired into."""

from importlib import import_module

from ctxdeck.app.agents.setup import clients
from ctxdeck.app.agents.setup.agent import Agent
from ctxdeck.engine.agents.clients import CLIENTS
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import bad_argument

AGENTS: list[Agent] = [import_module(f"{clients.__name__}.{client.key}").AGENT for client in CLIENTS]


def find_agent(name: str) -> Agent:
    """By its name or its title: `claude`, `claude-code` and `Claude Code` are the same."""
    wanted = "".join(filter(str.isalnum, name.lower()))
    for agent in AGENTS:
        if wanted in (agent.name, agent.title.lower().replace(" ", "")):
            return agent
    names = [agent.name for agent in AGENTS]
    raise bad_argument(f"`{name}` is not an agent.{did_you_mean(name, names)} Valid: {', '.join(names)}.")
