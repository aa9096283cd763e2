"""What is put into an agent's context in answer to one event."""

import time
from pathlib import Path

from ctxdeck.engine.api.agents import AgentEvent, Injection
from ctxdeck.engine.api.context import MAX_TOUCHED_PATHS
from ctxdeck.engine.api.text import printable
from ctxdeck.engine.context.holdings import SENT
from ctxdeck.engine.context.instructions import keys_in
from ctxdeck.engine.service.agents.conversations import holdings_of, run_inner
from ctxdeck.engine.service.memory import memory_of
from ctxdeck.engine.service.registry import Call

OPENING = "opening"
BOOTSTRAP_TAG = "<ctxdeck-memory"
# The answer still has to travel.
MARGIN_SECONDS = 0.05


class Deliveries:
    """Anything that cannot reach the agent in time stays due, and goes with a later event."""

    def __init__(self, call: Call, session: str, event: AgentEvent) -> None:
        self._call = call
        self._session = session
        self._event = event
        self._delivered = memory_of(call).delivered
        self._injections: list[Injection] = []
        self._claimed: list[tuple[str, list[str]]] = []

    @property
    def late(self) -> bool:
        return 0 < self._event.deadline < time.time() + MARGIN_SECONDS

    def believe(self, conversation: str) -> None:
        """Take what the context holds from the context itself."""
        holdings_of(self._call, self._session).holds_only(conversation)
        if BOOTSTRAP_TAG in conversation:
            self._delivered.claim(self._session, OPENING, ["bootstrap"])
        else:
            self._delivered.release(self._session, OPENING, ["bootstrap"])

    def opening(self) -> None:
        # A subagent gets neither its parent's system prompt nor the MCP server's instructions.
        if self._event.subagent_of and self._claim("guidance"):
            text = run_inner(self._call, "guidance").text
            self._add(text and f"<ctxdeck-guidance>\n{text}\n</ctxdeck-guidance>")
        if self._claim("bootstrap"):
            self._add(run_inner(self._call, "bootstrap").text)

    def decisions(self, files: list[str]) -> None:
        root = self._call.engine.project.root
        inside = [
            Path(path).relative_to(root).as_posix() for path in files if Path(path).is_relative_to(root)
        ]
        if inside and self._open:
            self._add(run_inner(self._call, "anchored_decisions", paths=inside).text, "recalled decisions")

    def instructions(self, paths: list[str]) -> None:
        if not paths or not self._open:
            return
        first, *more = paths[:MAX_TOUCHED_PATHS]
        reply = run_inner(self._call, "context_files", path=first, more_paths=more, max_chars=self._room)
        self._claimed.append((SENT, keys_in(reply.text)))
        self._add(reply.text, "loaded " + ", ".join(file.path for file in reply.data.files))

    def hand_over(self) -> list[Injection]:
        if self.late:
            self.take_back()
        return self._injections

    def take_back(self) -> None:
        self._injections = []
        for kind, keys in self._claimed:
            self._delivered.release(self._session, kind, keys)

    @property
    def _open(self) -> bool:
        return self._event.can_inject and not self.late

    @property
    def _room(self) -> int:
        used = sum(len(injection.text) + 1 for injection in self._injections)
        return self._event.max_chars and max(1, self._event.max_chars - used)

    def _claim(self, key: str) -> bool:
        won = self._delivered.claim(self._session, OPENING, [key]) if self._open else []
        self._claimed.append((OPENING, won))
        return bool(won)

    def _add(self, text: str, label: str = "") -> None:
        if text:
            hidden = self._call.settings.context_files.hide_contents
            self._injections.append(Injection(text, printable(label), hidden))
