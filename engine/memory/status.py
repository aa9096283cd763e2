"""Who is attached and what waits for the owner."""

import time

from ctxdeck.engine.api.sessions import MemoryStatus
from ctxdeck.engine.memory.sessions.timeline import live_sessions
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection

NOTICE_SECONDS = 24 * 3600


def memory_status(store: MemoryStore) -> MemoryStatus:
    with store.read() as db:
        counts = dict(
            db.conn.execute("SELECT inbox, count(*) FROM memories WHERE inbox != '' GROUP BY inbox")
        )
        asked = counts.get("asked", 0)
        return MemoryStatus(live_sessions(db), counts.get("waiting", 0) + asked, asked, recent_notices(db))


def recent_notices(db: Connection) -> list[str]:
    """What happened to the file itself, such as a restore."""
    rows = db.conn.execute("SELECT text FROM notices WHERE at > ?", [time.time() - NOTICE_SECONDS])
    return [text for (text,) in rows]
