"""What is put into an agent's context in answer to one event."""

import os
import time
from pathlib import Path

from ctxdeck.engine.api.agents import AgentEvent, Injection
from ctxdeck.engine.api.context import MAX_TOUCHED_PATHS
from ctxdeck.engine.api.text import printable
from ctxdeck.engine.context.clients import CLAUDE_CODE
from ctxdeck.engine.context.guidance import FIRST_LINE
from ctxdeck.engine.context.instructions import keys_in
from ctxdeck.engine.context.loaded_instructions import SENT
from ctxdeck.engine.service.agents.conversations import instructions_of, run_inner
from ctxdeck.engine.service.memory import DECISIONS_SENT, memory_of
from ctxdeck.engine.service.registry import Call

OPENING = "opening"
BOOTSTRAP_TAG = "<ctxdeck-memory"
MAX_ANCHORED_PATHS = 20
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

    def holds_only(self, conversation: str) -> None:
        """Believe the context itself over our record of it."""
        instructions_of(self._call, self._session).forget()
        self._delivered.clear(self._session, OPENING)
        self.holds(conversation)

    def holds(self, conversation: str) -> None:
        instructions_of(self._call, self._session).found_in(conversation)
        if BOOTSTRAP_TAG in conversation:
            self._delivered.claim(self._session, OPENING, ["bootstrap"])

    def opening(self) -> None:
        # Such a subagent gets the server's instructions only after its first step, when it has chosen grep.
        unguided = self._event.subagent_of and self._call.origin.get("client") == CLAUDE_CODE
        if unguided and self._call.settings.guidance.enabled and self._claim("guidance"):
            self._add(f"<ctxdeck-note>{FIRST_LINE}</ctxdeck-note>")
        if self._claim("bootstrap"):
            self._add(self._from_memory("bootstrap"))

    def decisions(self, files: list[str]) -> None:
        root = self._call.engine.project.root
        real = [Path(os.path.realpath(path)) for path in files[:MAX_ANCHORED_PATHS]]
        inside = [path.relative_to(root).as_posix() for path in real if path.is_relative_to(root)]
        if inside and self._open:
            self._add(self._from_memory("anchored_decisions", paths=inside), "recalled decisions")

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

    def _from_memory(self, operation: str, **arguments: object) -> str:
        """These mark the decisions that they show as sent, which may have to be taken back too."""
        earlier = self._delivered.keys(self._session, DECISIONS_SENT)
        text = run_inner(self._call, operation, **arguments).text
        if text:
            self._claimed.append(
                (DECISIONS_SENT, [*self._delivered.keys(self._session, DECISIONS_SENT) - earlier])
            )
        return text

    def _add(self, text: str, label: str = "") -> None:
        if text:
            hidden = self._call.settings.context_files.hide_contents
            self._injections.append(Injection(text, printable(label), hidden))
