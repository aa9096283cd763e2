"""When each client's hooks or plugin last reported, in any project. Clients skip hooks silently."""

import contextlib
from pathlib import Path

from ctxdeck.engine.agents.clients.base import AgentClient
from ctxdeck.engine.locations import state_home


def note_heard(client: AgentClient) -> None:
    if client.key:
        with contextlib.suppress(OSError):
            _stamp(client.key).touch()


def last_heard(key: str) -> float | None:
    try:
        return _stamp(key).stat().st_mtime
    except OSError:
        return None


def _stamp(key: str) -> Path:
    return Path(state_home(), "run", f"{key}.heard")
