"""Who works in another project, and what waits there, without starting its engine or migrating its memory."""

import contextlib
from pathlib import Path

from ctxdeck.engine.memory.sessions.timeline import live_sessions
from ctxdeck.engine.storage.sqlite import connect, sqlite3


def activity_of(memory_file: Path, worktree: Path) -> tuple[list[str], int]:
    """The live agents' clients, and the count of proposals. Nothing, if its memory cannot be read."""
    if not memory_file.exists():
        return [], 0
    try:
        with contextlib.closing(connect(str(memory_file))) as db:
            db.conn.execute("PRAGMA query_only = ON")
            live = {session.id: session for session in live_sessions(db) if session.worktree == str(worktree)}
            waiting = db.conn.execute("SELECT count(*) FROM memories WHERE inbox IN ('waiting', 'asked')")
            return [
                one.client or "agent" for one in live.values() if one.parent not in live
            ], waiting.fetchone()[0]
    except sqlite3.Error:
        return [], 0
