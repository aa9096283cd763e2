"""Forgetting for good: from the tables, the timeline, the free pages, the log and the backups."""

import json

from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.index.sqlite import Connection
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.changes import note_change
from ctxdeck.engine.memory.store import MemoryStore

MARK = "[forgotten]"
# Answers quote a long text only in part, so its opening is what gives a copy away.
OPENING_CHARS = 48
SHORTEST_TRACED = 8

_QUOTING = (
    ("sessions", "title"),
    ("turns", "prompt"),
    ("turns", "summary"),
    ("events", "summary"),
    ("events", "query"),
)


def erase_memory(db: Connection, memory: Memory) -> None:
    """Only a hash stays, so that capture and import do not bring it back."""
    earlier = db.conn.execute("SELECT before FROM history WHERE memory = ? AND before NOT NULL", [memory.id])
    versions = [json.loads(before) for (before,) in earlier]
    texts = {memory.text, *(version["text"] for version in versions)}
    db.conn.execute("DELETE FROM memories WHERE id = ?", [memory.id])
    if memory.kind == "turn":
        turn = "SELECT id FROM turns WHERE session = ? AND number = ?"
        db.conn.execute(f"DELETE FROM events WHERE turn IN ({turn})", [memory.session, memory.turn])
        texts |= set(memory.text.split(" → "))
    for text in texts:
        _remember_forgetting(db, text)
    erase_traces(db, texts | {memory.reason, *(version["reason"] for version in versions)})
    note_change(db, "memory", memory.id)


def erase_traces(db: Connection, texts: set[str]) -> None:
    """Wherever the timeline quotes these texts."""
    for text in texts:
        for opening in _openings(text):
            db.conn.execute("DELETE FROM payloads WHERE instr(arguments, ?1) OR instr(output, ?1)", [opening])
            for table, column in _QUOTING:
                db.conn.execute(f"UPDATE {table} SET {column} = ? WHERE instr({column}, ?)", [MARK, opening])
            db.conn.execute("DELETE FROM memories WHERE kind = 'turn' AND instr(text, ?)", [opening])
    note_change(db, "session")


def erase_session(db: Connection, session: str) -> None:
    """Its turns, events and summaries. The decisions and facts that came of it stay."""
    db.conn.execute("DELETE FROM memories WHERE session = ? AND +kind = 'turn'", [session])
    db.conn.execute("DELETE FROM delivered WHERE session = ?", [session])
    db.conn.execute("DELETE FROM sessions WHERE id = ?", [session])
    _remember_forgetting(db, session_mark(session))
    note_change(db, "session", session)


def session_mark(session: str) -> str:
    return f"\0session {session}"


def sweep(store: MemoryStore) -> str:
    """After erasing: rid the log and the backups of it too. Returns what to tell the user."""
    store.back_up(replace_all=True)
    with store.connection() as db:
        busy = db.conn.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    notes = ["Forgotten for good."]
    if busy:
        notes.append(
            f"Another process is reading {store.path.name}, so its log keeps a copy until that ends."
        )
    if damaged := store.backups.set_aside():
        notes.append(f"A damaged file that was set aside may still hold it: {', '.join(map(str, damaged))}.")
    return " ".join(notes)


def _remember_forgetting(db: Connection, text: str) -> None:
    db.conn.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", [records.fingerprint(text)])


def _openings(text: str) -> set[str]:
    """As it is, on one line, and inside a JSON string."""
    if len(text.strip()) < SHORTEST_TRACED:
        return set()
    opening = text.strip()[:OPENING_CHARS]
    return {opening, " ".join(opening.split()), json.dumps(opening, ensure_ascii=False)[1:-1]}
