"""Forgetting for good: from the tables, the timeline, the free pages, the log and the backups."""

from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.copies import MARK, OPENING_CHARS, Copies, spellings
from ctxdeck.engine.memory.store.change_log import note_change
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection

# A shorter text or reason, such as "speed", occurs in much that is not about the memory.
SHORTEST_TEXT = 8
SHORTEST_REASON = 20

_QUOTING = (
    ("sessions", "title"),
    ("turns", "prompt"),
    ("turns", "summary"),
    ("events", "summary"),
    ("events", "query"),
    ("payloads", "arguments"),
    ("payloads", "output"),
)
_EDITS_QUOTING = """WITH quoting AS (SELECT digest FROM versions WHERE instr(text, ?))
    DELETE FROM edits WHERE old_digest IN quoting OR new_digest IN quoting"""


def erase_memory(db: Connection, memory: Memory) -> None:
    """Only a hash stays, so that capture and import do not bring it back."""
    versions = [memory, *records.earlier_versions(db, memory.id)]
    texts = {version.text for version in versions}
    db.run("DELETE FROM memories WHERE id = ?", memory.id)
    if memory.kind == "turn":
        _erase_turn(db, memory.session, memory.turn or 0)
    for text in texts:
        _remember_forgetting(db, text)
    reasons = {version.reason for version in versions}
    erase_traces(db, texts | {reason for reason in reasons if len(reason) >= SHORTEST_REASON})
    note_change(db, "memory", memory.id)


def erase_traces(db: Connection, texts: set[str]) -> None:
    """Wherever the timeline quotes these texts. A short one is cut out, and a long one takes its field along."""
    for text in map(str.strip, texts):
        for piece in spellings(text[:OPENING_CHARS]) if len(text) >= SHORTEST_TEXT else ():
            whole = len(text) <= OPENING_CHARS
            for table, column in _QUOTING:
                cleaned = f"replace({column}, ?1, ?2)" if whole else "?2"
                db.run(f"UPDATE {table} SET {column} = {cleaned} WHERE instr({column}, ?1)", piece, MARK)
            db.run(_EDITS_QUOTING, piece)
            for summary in records.select(db, "kind = 'turn' AND instr(text, ?)", piece):
                if whole:
                    records.update(db, summary, text=summary.text.replace(piece, MARK))
                else:
                    db.run("DELETE FROM memories WHERE id = ?", summary.id)
    note_change(db, "session")


def erase_session(db: Connection, session: str) -> list[str]:
    """Its turns, events, edits and summaries, its subagents', and the copies that other sessions hold.

    The decisions and facts that came of it stay. Returns the other sessions in which one of its prompts was typed.
    """
    sessions = [session, *db.column("SELECT id FROM sessions WHERE instr(id, ?) = 1", f"{session}/")]
    copies = Copies(db, sessions)
    same = copies.same_prompts()
    for fork, turn, _ in (each for each in same if each[2]):
        _erase_turn(db, fork, turn)
    copies.erase()
    for name in sessions:
        db.run("DELETE FROM memories WHERE session = ? AND +kind = 'turn'", name)
        db.run("DELETE FROM delivered WHERE session = ?", name)
        db.run("DELETE FROM notes WHERE session = ? AND delivered NOT NULL", name)
        db.run("DELETE FROM sessions WHERE id = ?", name)
        _remember_forgetting(db, session_mark(name))
        note_change(db, "session", name)
    note_change(db, "review")
    return sorted({other for other, _, is_fork in same if not is_fork})


def session_mark(session: str) -> str:
    return f"\0session {session}"


def sweep(store: MemoryStore, done: str = "Forgotten for good.") -> str:
    """After erasing: rid the log and the backups of it too. Returns what to tell the user."""
    with store.connection() as db:
        busy = db.value("PRAGMA wal_checkpoint(TRUNCATE)")
    store.back_up(replace_all=True)
    notes = [done]
    if busy:
        notes.append(
            f"Another process is reading {store.path.name}, so its log keeps a copy until that ends."
        )
    if damaged := store.backups.set_aside():
        notes.append(f"A damaged file that was set aside may still hold it: {', '.join(map(str, damaged))}.")
    return " ".join(notes)


def _remember_forgetting(db: Connection, text: str) -> None:
    db.run("INSERT OR IGNORE INTO forgotten VALUES (?)", records.fingerprint(text))


def _erase_turn(db: Connection, session: str, number: int) -> None:
    turn = "session = ?1 AND number = ?2"
    which = [session, number]
    db.conn.execute("DELETE FROM memories WHERE session = ? AND turn = ? AND +kind = 'turn'", which)
    for table in ("events", "turn_edits"):
        db.conn.execute(f"DELETE FROM {table} WHERE turn IN (SELECT id FROM turns WHERE {turn})", which)
    db.run(f"UPDATE turns SET prompt = ?3, summary = ?3 WHERE {turn}", *which, MARK)
    db.run("UPDATE sessions SET title = ?3 WHERE id = ?1 AND ?2 = 1", *which, MARK)
