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


class Delivered:
    """Keys are grouped by `kind`. Put a hash of the content in a key, and an edit is sent again."""

    def __init__(self, store: MemoryStore) -> None:
        self.store = store

    def keys(self, session: str, kind: str) -> set[str]:
        with self.store.read() as db:
            return set(db.column("SELECT key FROM delivered WHERE session = ? AND kind = ?", session, kind))

    def claim(self, session: str, kind: str, keys: Iterable[str]) -> list[str]:
        """Mark keys as sent and return those that were not. Of two callers at once, one gets each key."""
        held = self.keys(session, kind)
        if not (wanted := [key for key in keys if key not in held]):
            return []
        insert = "INSERT OR IGNORE INTO delivered VALUES (?, ?, ?)"
        with self.store.write() as db:
            return [key for key in wanted if db.run(insert, session, kind, key).rowcount]

    def release(self, session: str, kind: str, keys: Iterable[str]) -> None:
        """Mark keys as not sent after all."""
        if rows := [(session, kind, key) for key in keys]:
            with self.store.write() as db:
                db.conn.executemany("DELETE FROM delivered WHERE session = ? AND kind = ? AND key = ?", rows)

    def clear(self, session: str, kind: str | None = None) -> None:
        with self.store.write() as db:
            db.run("DELETE FROM delivered WHERE session = ? AND kind = coalesce(?, kind)", session, kind)

    def copy(self, source: str, target: str) -> None:
        with self.store.write() as db:
            db.run(
                "INSERT OR IGNORE INTO delivered SELECT ?, kind, key FROM delivered WHERE session = ?",
                target,
                source,
            )


class Deliveries:
    """Keys are grouped by `kind`. A compaction clears them all, and a fork starts with its parent's."""

    def __init__(self, delivered: Delivered, session: str, sent: Sent) -> None:
        self._delivered = delivered
        self._session = session
        self._sent = sent

    def held(self, kind: str) -> set[str]:
        return self._delivered.keys(self._session, kind)

    def send(self, kind: str, keys: Iterable[str]) -> list[str]:
        """The keys that were not held. They are now, unless the answer turns out not to arrive."""
        if new := self.note(kind, keys):
            self._sent.append((kind, new))
        return new

    def note(self, kind: str, keys: Iterable[str]) -> list[str]:
        """As `send`, for what the agent has whatever becomes of this answer."""
        return self._delivered.claim(self._session, kind, keys)

    def release(self, kind: str, keys: Iterable[str]) -> None:
        self._delivered.release(self._session, kind, keys)

    def clear(self, kind: str | None = None) -> None:
        self._delivered.clear(self._session, kind)

    def take_back(self) -> None:
        """The answer did not reach the agent, so what it carried is due again."""
        while self._sent:
            kind, keys = self._sent.pop()
            self.release(kind, keys)
            if kind == notes.NOTES_SENT:
                notes.take_back(self._delivered.store, keys)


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
