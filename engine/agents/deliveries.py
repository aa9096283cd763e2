"""What a session's context holds of ours, and what one answer adds to it."""

import time
from collections.abc import Iterable

from ctxdeck.engine.api.agents import AgentEvent, Injection
from ctxdeck.engine.api.text import printable
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.review import notes

# The answer still has to travel.
MARGIN_SECONDS = 0.05

Sent = list[tuple[str, list[str]]]
"""The kinds and keys of what one answer carries."""


class Deliveries:
    """Keys are grouped by `kind`. Put a hash of the content in a key, and an edit is sent again."""

    def __init__(self, store: MemoryStore, session: str, sent: Sent) -> None:
        self._store = store
        self._session = session
        self._sent = sent

    def held(self, kind: str) -> set[str]:
        with self._store.read() as db:
            return set(
                db.column("SELECT key FROM delivered WHERE session = ? AND kind = ?", self._session, kind)
            )

    def send(self, kind: str, keys: Iterable[str]) -> list[str]:
        """The keys that were not held. They are now, unless the answer turns out not to arrive."""
        if new := self.note(kind, keys):
            self._sent.append((kind, new))
        return new

    def note(self, kind: str, keys: Iterable[str]) -> list[str]:
        """As `send`, for what the agent has whatever becomes of this answer. Of two callers, one gets each key."""
        held = self.held(kind)
        if not (wanted := [key for key in keys if key not in held]):
            return []
        insert = "INSERT OR IGNORE INTO delivered VALUES (?, ?, ?)"
        with self._store.write() as db:
            return [key for key in wanted if db.run(insert, self._session, kind, key).rowcount]

    def release(self, kind: str, keys: Iterable[str]) -> None:
        """Mark keys as not sent after all."""
        if rows := [(self._session, kind, key) for key in keys]:
            with self._store.write() as db:
                db.conn.executemany("DELETE FROM delivered WHERE session = ? AND kind = ? AND key = ?", rows)

    def clear(self, kind: str | None = None) -> None:
        with self._store.write() as db:
            db.run(
                "DELETE FROM delivered WHERE session = ? AND kind = coalesce(?, kind)", self._session, kind
            )

    def inherit(self, parent: str) -> None:
        """A fork starts with all that its parent holds."""
        copy = "INSERT OR IGNORE INTO delivered SELECT ?, kind, key FROM delivered WHERE session = ?"
        with self._store.write() as db:
            db.run(copy, self._session, parent)

    def take_back(self) -> None:
        """The answer did not reach the agent, so what it carried is due again."""
        while self._sent:
            kind, keys = self._sent.pop()
            self.release(kind, keys)
            if kind == notes.NOTES_SENT:
                notes.take_back(self._store, keys)


class Injections:
    """The text that answers one event, within the room and the time that the adapter allows."""

    def __init__(self, event: AgentEvent, *, private: bool) -> None:
        self.added: list[Injection] = []
        self._event = event
        self._private = private

    @property
    def late(self) -> bool:
        return 0 < self._event.deadline < time.time() + MARGIN_SECONDS

    @property
    def open(self) -> bool:
        """If not, what is due waits for a later event."""
        return self._event.can_inject and not self.late

    @property
    def room(self) -> int:
        """In characters. 0: no limit."""
        used = sum(len(injection.text) + 1 for injection in self.added)
        return self._event.max_chars and max(1, self._event.max_chars - used)

    def add(self, text: str, label: str = "") -> None:
        """`label` is one line for the person at the agent."""
        if text:
            self.added.append(Injection(text, printable(label), self._private))
