"""What each session has been sent and still holds, so that nothing is sent twice."""

from collections.abc import Iterable

from ctxdeck.engine.memory.store.database import MemoryStore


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
