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


def expire(store: MemoryStore, payload_days: float, now: float) -> None:
    _delete(store, "payloads", "at <= ?", max(now - payload_days * DAY, _payload_horizon(store)))
    _delete(store, "edits", "at <= ?", max(now - payload_days * DAY, _edit_horizon(store)))
    _delete(store, "edits", "id <= (SELECT max(id) FROM edits) - ?", MAX_EDITS)
    _delete(store, "events", "id <= (SELECT max(id) FROM events) - ?", MAX_EVENTS)
    oldest_turn = "(SELECT max(id) FROM turns) - ?"
    its_summary = (
        f"kind = 'turn' AND (session, turn) IN (SELECT session, number FROM turns WHERE id <= {oldest_turn})"
    )
    _delete(store, "memories", its_summary, MAX_TURNS)
    _delete(store, "turns", f"id <= {oldest_turn}", MAX_TURNS)
    long_ago = now - DELIVERY_DAYS * DAY
    with store.write() as db:
        run = db.conn.execute
        run(
            "DELETE FROM delivered WHERE session IN (SELECT id FROM sessions WHERE last_seen < ?)", [long_ago]
        )
        run("DELETE FROM sessions WHERE last_seen < ? AND id NOT IN (SELECT session FROM turns)", [long_ago])
        run("DELETE FROM notes WHERE delivered < ?", [long_ago])
        run("DELETE FROM notices WHERE at < ?", [long_ago])
    with store.connection() as db:
        db.conn.executescript("PRAGMA incremental_vacuum")


def _payload_horizon(store: MemoryStore) -> float:
    """The time of the newest payload that no longer fits."""
    with store.read() as db:
        found = db.conn.execute(
            """SELECT at FROM (SELECT at, sum(size) OVER (ORDER BY at DESC) AS held FROM payloads)
               WHERE held > ? LIMIT 1""",
            [MAX_PAYLOAD_CHARS],
        ).fetchone()
    return float(found[0]) if found else 0.0


def _edit_horizon(store: MemoryStore) -> float:
    """The time of the newest edit that no longer fits. A version counts towards the last edit that needs it."""
    with store.read() as db:
        found = db.conn.execute(
            """SELECT at FROM (
                   SELECT at, sum(size) OVER (ORDER BY at DESC) AS held FROM (
                       SELECT size, (SELECT max(at) FROM edits WHERE old_digest = digest OR new_digest = digest) AS at
                       FROM versions
                   )
               ) WHERE held > ? LIMIT 1""",
            [MAX_VERSION_CHARS],
        ).fetchone()
    return float(found[0]) if found else 0.0


def _delete(store: MemoryStore, table: str, clause: str, value: float) -> None:
    some = f"SELECT rowid FROM {table} WHERE {clause} LIMIT {BATCH}"
    while True:
        with store.write() as db:
            if db.conn.execute(f"DELETE FROM {table} WHERE rowid IN ({some})", [value]).rowcount < BATCH:
                return
