"""Keeping the edits that were made while a turn was open, and the calls that may have made them."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from ctxdeck.engine.index.edits import Edit
from ctxdeck.engine.memory.sessions.timeline import live_sessions
from ctxdeck.engine.memory.store.database import MemoryStore, note_change
from ctxdeck.engine.storage.sqlite import Connection

TOPIC = "review"
MAX_TEXTS_IN_A_TURN = 1000
TOO_MANY = f"over {MAX_TEXTS_IN_A_TURN:,} edits in one turn, so its text was not kept"
# File times advance in ticks, behind the clock.
CLOCK_SECONDS = 0.02
# A call is reported some time after it has ended.
REPORT_SECONDS = 2.0

# Given a worktree, the live sessions, a time and a path.
_TURNS = f"""
    SELECT turns.id FROM sessions JOIN turns ON turns.session = sessions.id
    WHERE worktree = ?1 AND sessions.id IN (SELECT value FROM json_each(?2))
      AND (prompt != '' OR calls) AND turns.ended IS NULL AND turns.started <= ?3 + {CLOCK_SECONDS}
    UNION SELECT turns.id FROM sessions JOIN turns ON turns.session = sessions.id
    WHERE worktree = ?1 AND sessions.last_seen >= ?3
      AND (prompt != '' OR calls) AND ?3 BETWEEN turns.started - {CLOCK_SECONDS} AND turns.ended
    UNION SELECT turn FROM writing_calls
    WHERE ended >= ?3 AND began <= ?3 AND worktree = ?1
      AND ?4 IN (SELECT value FROM json_each(paths))
"""


def digest_of(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest() if text else ""


def note_writing_call(
    db: Connection, worktree: str, paths: Sequence[str], duration_ms: float | None, *, is_command: bool
) -> None:
    """For the event that this transaction has just added: a command, or a call that edits `paths`."""
    latest = "SELECT id, turn, at FROM events ORDER BY id DESC LIMIT 1"
    event, turn, ended = db.run(latest).fetchone()
    earlier = db.value("SELECT max(at) FROM events WHERE turn = ? AND id < ?", turn, event)
    began = (earlier or ended) if duration_ms is None else ended - duration_ms / 1000
    prompted = db.value("SELECT started FROM turns WHERE id = ? AND prompt != ''", turn)
    began = max(began - REPORT_SECONDS, prompted - CLOCK_SECONDS if prompted else 0)
    row = [event, turn, worktree, began, ended, json.dumps(paths), is_command]
    db.conn.execute("INSERT INTO writing_calls VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    # It may tell who made an edit that is on screen already.
    note_change(db, TOPIC)


def keep(
    store: MemoryStore, worktree: str, edits: Sequence[Edit], scrub: Callable[[str, str], str]
) -> list[Edit]:
    """Returns those that belong to no turn, which a call that is reported later may still claim."""
    with store.read() as db:
        live = json.dumps([session.id for session in live_sessions(db)])
        claims = [(edit, db.column(_TURNS, worktree, live, edit.at, edit.path)) for edit in edits]
    for edit, turns in claims:
        if turns:
            safe = replace(edit, old=scrub(edit.old, edit.path), new=scrub(edit.new, edit.path))
            with store.write() as db:
                _insert(db, worktree, safe, turns)
    return [edit for edit, turns in claims if not turns]


def _insert(db: Connection, worktree: str, edit: Edit, turns: list[int]) -> None:
    # A session may have been forgotten meanwhile.
    turns = [turn for turn in turns if db.value("SELECT 1 FROM turns WHERE id = ?", turn)]
    if not turns:
        return
    if db.value("SELECT count(*) FROM turn_edits WHERE turn = ?", max(turns)) >= MAX_TEXTS_IN_A_TURN:
        edit = replace(edit, old="", new="", withheld=edit.withheld or TOO_MANY)
    digests = [digest_of(text) for text in (edit.old, edit.new)]
    for digest, text in zip(digests, (edit.old, edit.new), strict=True):
        if text:
            db.run("INSERT OR IGNORE INTO versions VALUES (?, ?, ?)", digest, len(text), text)
    row = [worktree, edit.path, edit.at, edit.change, *digests, edit.withheld]
    number = db.run("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *row).lastrowid
    db.conn.executemany("INSERT INTO turn_edits VALUES (?, ?)", [(turn, number) for turn in turns])
    note_change(db, TOPIC)
