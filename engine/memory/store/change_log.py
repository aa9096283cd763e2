"""The change log, through which each engine learns what any writer did."""

from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection

KEPT = 2000
TRIM_EVERY = 500


def note_change(db: Connection, topic: str, ref: object = "") -> None:
    """Call inside the write. Every engine of the repository then publishes an event named `topic`."""
    number = db.run("INSERT INTO changes (topic, ref) VALUES (?, ?)", topic, str(ref)).lastrowid
    if number and number % TRIM_EVERY == 0:
        db.run("DELETE FROM changes WHERE id <= ?", number - KEPT)


class ChangeFollower:
    def __init__(self, store: MemoryStore) -> None:
        self._store = store
        self._seen: int | None = None

    def poll(self) -> dict[str, list[str]]:
        """What changed since the last poll, by topic. The first poll only finds the end of the log."""
        with self._store.read() as db:
            last = db.value("SELECT coalesce(max(id), 0) FROM changes")
            seen, self._seen = self._seen, last
            if seen is None or seen == last:
                return {}
            if last < seen:
                # The file was restored from a backup, so anything may differ.
                return {"memory": [], "session": []}
            rows = db.run("SELECT DISTINCT topic, ref FROM changes WHERE id > ?", seen).fetchall()
        changed: dict[str, list[str]] = {}
        for topic, ref in rows:
            changed.setdefault(topic, []).append(ref)
        return changed
