"""Keeping the memory file at a steady size. Decisions, code areas and facts never expire."""

from ctxdeck.engine.memory.store.database import MemoryStore

DAY = 24 * 3600
MAX_PAYLOAD_CHARS = 100_000_000
MAX_VERSION_CHARS = 50_000_000
MAX_EDITS = 50_000
MAX_EVENTS = 250_000
MAX_TURNS = 25_000
DELIVERY_DAYS = 90
# Deleting in small transactions lets agents' reports through in between.
BATCH = 2000

# A version counts towards the last edit that needs it.
_VERSIONS = """(SELECT size, (SELECT max(at) FROM edits WHERE old_digest = digest OR new_digest = digest) AS at
    FROM versions)"""
_OUTDATED = (
    "delivered WHERE session IN (SELECT id FROM sessions WHERE last_seen < ?)",
    "sessions WHERE last_seen < ? AND id NOT IN (SELECT session FROM turns)",
    "notes WHERE delivered < ?",
    "notices WHERE at < ?",
)


def expire(store: MemoryStore, payload_days: float, now: float) -> None:
    for table, sizes, limit in (
        ("payloads", "payloads", MAX_PAYLOAD_CHARS),
        ("edits", _VERSIONS, MAX_VERSION_CHARS),
    ):
        _delete(store, table, "at <= ?", max(now - payload_days * DAY, _horizon(store, sizes, limit)))
    _delete(store, "edits", "id <= (SELECT max(id) FROM edits) - ?", MAX_EDITS)
    _delete(store, "events", "id <= (SELECT max(id) FROM events) - ?", MAX_EVENTS)
    oldest_turn = "(SELECT max(id) FROM turns) - ?"
    its_summary = (
        f"kind = 'turn' AND (session, turn) IN (SELECT session, number FROM turns WHERE id <= {oldest_turn})"
    )
    _delete(store, "memories", its_summary, MAX_TURNS)
    _delete(store, "turns", f"id <= {oldest_turn}", MAX_TURNS)
    with store.write() as db:
        for rows in _OUTDATED:
            db.run(f"DELETE FROM {rows}", now - DELIVERY_DAYS * DAY)
    with store.connection() as db:
        db.conn.executescript("PRAGMA incremental_vacuum")


def _delete(store: MemoryStore, table: str, clause: str, value: float) -> None:
    some = f"SELECT rowid FROM {table} WHERE {clause} LIMIT {BATCH}"
    while True:
        with store.write() as db:
            if db.run(f"DELETE FROM {table} WHERE rowid IN ({some})", value).rowcount < BATCH:
                return


def _horizon(store: MemoryStore, sizes: str, limit: int) -> float:
    """The time of the newest row that no longer fits."""
    held = f"SELECT at, sum(size) OVER (ORDER BY at DESC) AS held FROM {sizes}"
    with store.read() as db:
        return db.value(f"SELECT at FROM ({held}) WHERE held > ? LIMIT 1", limit) or 0.0
