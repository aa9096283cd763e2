"""Keeping the edits that were made while a turn was open, and the calls that may have made them."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from ctxdeck.engine.index.edits import Edit
from ctxdeck.engine.memory.sessions.timeline import live_sessions
from ctxdeck.engine.memory.store.change_log import note_change
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection

TOPIC = "review"
MAX_TEXTS_IN_A_TURN = 1000
TOO_MANY = f"over {MAX_TEXTS_IN_A_TURN:,} edits in one turn, so its text was not kept"
# File times advance in ticks, behind the clock.
CLOCK_SECONDS = 0.02
# A call is reported some time after it has ended.
REPORT_SECONDS = 2.0

_TURNS = f"""
    SELECT turns.id FROM sessions JOIN turns ON turns.session = sessions.id
    WHERE worktree = :worktree AND sessions.id IN (SELECT value FROM json_each(:live))
      AND (prompt != '' OR calls) AND turns.ended IS NULL AND turns.started <= :at + {CLOCK_SECONDS}
    UNION SELECT turns.id FROM sessions JOIN turns ON turns.session = sessions.id
    WHERE worktree = :worktree AND sessions.last_seen >= :at
      AND (prompt != '' OR calls) AND :at BETWEEN turns.started - {CLOCK_SECONDS} AND turns.ended
    UNION SELECT turn FROM writing_calls
    WHERE ended >= :at AND began <= :at AND worktree = :worktree
      AND :path IN (SELECT value FROM json_each(paths))
"""


def digest_of(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest() if text else ""


def note_writing_call(
    db: Connection, worktree: str, paths: Sequence[str], duration_ms: float | None, *, is_command: bool
) -> None:
    """For the event that this transaction has just added: a command, or a call that edits `paths`."""
    latest = "SELECT id, turn, at FROM events ORDER BY id DESC LIMIT 1"
    event, turn, ended = db.conn.execute(latest).fetchone()
    earlier = db.conn.execute("SELECT max(at) FROM events WHERE turn = ? AND id < ?", [turn, event])
    began = (earlier.fetchone()[0] or ended) if duration_ms is None else ended - duration_ms / 1000
    prompted = db.conn.execute("SELECT started FROM turns WHERE id = ? AND prompt != ''", [turn]).fetchone()
    began = max(began - REPORT_SECONDS, prompted[0] - CLOCK_SECONDS if prompted else 0)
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
        values = {"worktree": worktree, "live": live}
        claims = [
            (
                edit,
                [turn for (turn,) in db.conn.execute(_TURNS, {**values, "at": edit.at, "path": edit.path})],
            )
            for edit in edits
        ]
    for edit, turns in claims:
        if turns:
            safe = replace(edit, old=scrub(edit.old, edit.path), new=scrub(edit.new, edit.path))
            with store.write() as db:
                _insert(db, worktree, safe, turns)
    return [edit for edit, turns in claims if not turns]


def _insert(db: Connection, worktree: str, edit: Edit, turns: list[int]) -> None:
    run = db.conn.execute
    # A session may have been forgotten meanwhile.
    turns = [turn for turn in turns if run("SELECT 1 FROM turns WHERE id = ?", [turn]).fetchone()]
    if not turns:
        return
    if (
        run("SELECT count(*) FROM turn_edits WHERE turn = ?", [max(turns)]).fetchone()[0]
        >= MAX_TEXTS_IN_A_TURN
    ):
        edit = replace(edit, old="", new="", withheld=edit.withheld or TOO_MANY)
    digests = [digest_of(text) for text in (edit.old, edit.new)]
    for digest, text in zip(digests, (edit.old, edit.new), strict=True):
        if text:
            run("INSERT OR IGNORE INTO versions VALUES (?, ?, ?)", [digest, len(text), text])
    row = [worktree, edit.path, edit.at, edit.change, *digests, edit.withheld]
    number = run("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
    db.conn.executemany("INSERT INTO turn_edits VALUES (?, ?)", [(turn, number) for turn in turns])
    note_change(db, TOPIC)
