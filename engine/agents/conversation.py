"""What is remembered of running conversations between their events, and when each client was last heard."""

import contextlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ctxdeck.engine.agents.clients import find_client
from ctxdeck.engine.agents.clients.base import AgentClient
from ctxdeck.engine.agents.deliveries import Sent
from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.agents.transcripts import LiveTranscript
from ctxdeck.engine.api.agents import AgentEvent
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.locations import state_home

MAX_REMEMBERED = 1000
MAX_NAME_CHARS = 100

V = TypeVar("V")


@dataclass(frozen=True)
class Origin:
    """What an adapter knows of its client."""

    client: AgentClient
    model: str = ""
    call_id: str = ""
    pid: str = ""
    request_id: str = ""
    """The adapter's own, by which it can cancel the call."""

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> "Origin":
        values = (given.get(key) for key in ("client", "model", "call_id", "pid", "request_id"))
        client, *rest = (
            str(value)[:MAX_NAME_CHARS] if isinstance(value, str | int) else "" for value in values
        )
        return cls(find_client(client), *rest)


@dataclass
class Conversation:
    client: AgentClient
    cwd: str = ""
    """Where its shell was after the last command."""
    transcript: LiveTranscript | None = None
    worktree: Path | None = None
    """The project's root in another worktree, while the agent works there."""
    history_unread: bool = False
    """It came with a history, which we have not been able to see yet."""
    delegated: int = 0
    """How many subagents are running whose events look like its own."""

    def follow(self, transcript: str, cwd: str, subagent: str) -> None:
        """Done on every event, since the engine may have started after the conversation did."""
        if self.transcript and Path(self.transcript.path).name == Path(transcript).name:
            # The file moves to another folder when the agent enters a worktree.
            self.transcript.path = transcript
        elif transcript:
            self.transcript = LiveTranscript(self.client, transcript, subagent)
        self.cwd = self.cwd or cwd

    def follow_delegation(self, event: AgentEvent) -> None:
        if event.event in ("start", "prompt", "turn_end"):
            self.delegated = 0
        elif event.use and event.use.tool and event.use.tool == self.client.delegating_tool:
            self.delegated = max(0, self.delegated + (1 if event.event == "before_tool" else -1))

    def classify(self, use: ToolUse, cwd: str) -> ToolCall:
        """`cwd` is the folder that the event names."""
        stays, call = self.client.shell_keeps_folder, ToolCall(use, cwd)
        if call.command:
            call = ToolCall(use, *((self.cwd, cwd) if stays else (cwd, self.cwd)))
        self.cwd = cwd if stays else call.moved_to or self.cwd
        return call


class Conversations:
    def __init__(self) -> None:
        self._by_session: dict[str, Conversation] = {}
        self._sessions: dict[str, str] = {}
        self._sent: dict[str, Sent] = {}
        self._lock = threading.Lock()

    def get(self, session: str, client: AgentClient) -> Conversation:
        with self._lock:
            conversation = self._by_session.get(session) or Conversation(client)
            conversation.client = client
            return _keep(self._by_session, session, conversation)

    def expect_call(self, call_id: str, session: str) -> None:
        with self._lock:
            _keep(self._sessions, f"call {call_id}", session)

    def runs_in(self, pid: int, session: str) -> None:
        with self._lock:
            _keep(self._sessions, f"pid {pid}", session)

    def worktree_of(self, session: str) -> Path | None:
        root = conversation.worktree if (conversation := self._by_session.get(session)) else None
        return root if root and root.is_dir() else None

    def sent_with(self, request_id: str) -> Sent:
        """What the answer to this request carries. It is kept in case the request is cancelled."""
        with self._lock:
            return _keep(self._sent, request_id, self._sent.get(request_id, [])) if request_id else []

    def is_sure_of(self, origin: Origin) -> bool:
        """Whether we know which context a call's result goes to, and will hear when that loses it."""
        is_named = not origin.client.session_from_hooks or f"call {origin.call_id}" in self._sessions
        return origin.client.reports_context and is_named

    def session_of(self, origin: Origin) -> str | None:
        """The session that the client's hooks have named for this call, or else for its process."""
        if not origin.client.session_from_hooks:
            return None
        by_call = self._sessions.get(f"call {origin.call_id}") if origin.call_id else None
        return by_call or self._sessions.get(f"pid {origin.pid}")


def _keep(recent: dict[str, V], key: str, value: V) -> V:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > MAX_REMEMBERED:
        del recent[next(iter(recent))]
    return value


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
