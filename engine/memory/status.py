"""Who is attached and what waits for the owner."""

import contextlib
import time
from pathlib import Path

from ctxdeck.engine.api.sessions import MemoryStatus
from ctxdeck.engine.memory.sessions.timeline import live_sessions
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection, connect, sqlite3

NOTICE_SECONDS = 24 * 3600


def memory_status(store: MemoryStore) -> MemoryStatus:
    with store.read() as db:
        counts = dict(db.run("SELECT inbox, count(*) FROM memories WHERE inbox != '' GROUP BY inbox"))
        asked = counts.get("asked", 0)
        return MemoryStatus(live_sessions(db), counts.get("waiting", 0) + asked, asked, recent_notices(db))


def recent_notices(db: Connection) -> list[str]:
    """What happened to the file itself, such as a restore."""
    return db.column("SELECT text FROM notices WHERE at > ?", time.time() - NOTICE_SECONDS)


def activity_of(memory_file: Path, worktree: Path) -> tuple[list[str], int]:
    """The live agents' clients, and the count of proposals. Nothing, if its memory cannot be read."""
    if not memory_file.exists():
        return [], 0
    try:
        with contextlib.closing(connect(str(memory_file))) as db:
            db.run("PRAGMA query_only = ON")
            live = {session.id: session for session in live_sessions(db) if session.worktree == str(worktree)}
            waiting = db.value("SELECT count(*) FROM memories WHERE inbox IN ('waiting', 'asked')")
            return [one.client or "agent" for one in live.values() if one.parent not in live], waiting
    except sqlite3.Error:
        return [], 0
