"""What the engine remembers of running conversations between their events. Losing it costs little."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ctxdeck.engine.context.clients import CLAUDE_CODE
from ctxdeck.engine.context.instructions import Finder
from ctxdeck.engine.context.loaded_instructions import LoadedInstructions
from ctxdeck.engine.context.transcripts import Transcript
from ctxdeck.engine.service.engine import Engine, Part
from ctxdeck.engine.service.memory import memory_of
from ctxdeck.engine.service.registry import OPERATIONS, Call, Reply

MAX_REMEMBERED = 1000

V = TypeVar("V")


@dataclass
class Conversation:
    cwd: str = ""
    """Where its shell was after the last command."""
    transcript: Transcript | None = None
    history_unread: bool = False
    """It came with a history, which we have not been able to see yet."""


class Conversations(Part):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._by_session: dict[str, Conversation] = {}
        self._sessions: dict[str, str] = {}
        self._lock = threading.Lock()

    def get(self, session: str) -> Conversation:
        with self._lock:
            return _keep(self._by_session, session, self._by_session.get(session) or Conversation())

    def expect_call(self, call_id: str, session: str) -> None:
        with self._lock:
            _keep(self._sessions, f"call {call_id}", session)

    def runs_in(self, pid: int, session: str) -> None:
        with self._lock:
            _keep(self._sessions, f"pid {pid}", session)

    def session_of(self, origin: Mapping[str, Any]) -> str | None:
        """For Claude Code, whose MCP calls say neither which conversation nor which subagent makes them."""
        if origin.get("client") != CLAUDE_CODE:
            return None
        by_call = self._sessions.get(f"call {origin.get('call_id')}")
        return by_call or self._sessions.get(f"pid {origin.get('pid')}")


def _keep(recent: dict[str, V], key: str, value: V) -> V:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > MAX_REMEMBERED:
        del recent[next(iter(recent))]
    return value


def finder_of(call: Call) -> Finder:
    return Finder(call.engine.project.root, call.settings.context_files.working_dir_only)


def instructions_of(call: Call, session: str) -> LoadedInstructions:
    return LoadedInstructions(memory_of(call).delivered, session, finder_of(call))


def run_inner(call: Call, name: str, /, **arguments: Any) -> Reply[Any]:
    """Run an operation on the same session's behalf, so that the timeline and the ledger see it."""
    # Not at the top, since `dispatch` imports every operation.
    from ctxdeck.engine.service.dispatch import dispatch

    origin = {key: call.origin[key] for key in ("client", "model") if key in call.origin}
    envelope = {"session": call.session, "origin": origin, "tool_set": call.settings.tools.set}
    return dispatch(call.engine, OPERATIONS[name], envelope | arguments, passive=call.passive)
