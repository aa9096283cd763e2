"""The owner's notes to an agent: listing them, and handing each over once."""

import json
import time
from collections.abc import Iterable

from ctxdeck.engine.api.review import Note
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.sessions.timeline import get_session, live_sessions
from ctxdeck.engine.memory.store.database import MemoryStore, note_change
from ctxdeck.engine.review.keeping import TOPIC
from ctxdeck.engine.storage.sqlite import Connection

NOTES_SENT = "note"
LISTED_NOTES = 50
MAX_CHARS_AT_ONCE = 6000

_COLUMNS = """text, path, line, symbol, quote, session, worktree, coalesce(decision, 0), id, created, delivered,
    delivered_to, coalesce(became, 0)"""


def list_notes(db: Connection) -> list[Note]:
    """The latest first."""
    recent = f"SELECT id FROM notes ORDER BY id DESC LIMIT {LISTED_NOTES}"
    return _select(db, f"delivered IS NULL OR id IN ({recent})")[::-1]


def hand_over(store: MemoryStore, session: str, room: int = 0) -> tuple[list[int], str]:
    """Marks the notes that are due to this session, and fit in `room` characters, as delivered."""
    with store.read() as db:
        if not _select(db, "delivered IS NULL"):
            return [], ""
    with store.write() as db:
        if (asker := get_session(db, session)) is None:
            return [], ""
        live = {each.id for each in live_sessions(db)}
        is_subagent = session.startswith(f"{asker.parent}/")
        ids: list[int] = []
        text = ""
        for note in _select(db, "delivered IS NULL"):
            # A subagent's work goes back to its parent when it ends.
            heir = next((id for id in (note.session, note.session.rpartition("/")[0]) if id in live), None)
            due = heir == session if heir else note.worktree == asker.worktree and not is_subagent
            longer = f"{text}\n{_for_agent(db, note)}".lstrip() if due else text
            if due and len(longer) <= min(room or MAX_CHARS_AT_ONCE, MAX_CHARS_AT_ONCE):
                ids, text = [*ids, note.id], longer
        _mark(db, ids, time.time(), asker.client or "an agent")
        return ids, text


def take_back(store: MemoryStore, ids: Iterable[str]) -> None:
    """The answer that held these did not arrive."""
    with store.write() as db:
        _mark(db, list(map(int, ids)), None, "")


def _mark(db: Connection, ids: list[int], delivered: float | None, client: str) -> None:
    if ids:
        db.run(
            "UPDATE notes SET delivered = ?, delivered_to = ? WHERE id IN (SELECT value FROM json_each(?))",
            delivered,
            client,
            json.dumps(ids),
        )
        note_change(db, TOPIC)


def _select(db: Connection, clause: str) -> list[Note]:
    return [Note(*row) for row in db.run(f"SELECT {_COLUMNS} FROM notes WHERE {clause} ORDER BY id")]


def _for_agent(db: Connection, note: Note) -> str:
    """What the owner did not type is quoted, and cannot close the tag."""
    place = f" about {_inert(note.path)}{f':{note.line}' if note.line else ''}" if note.path else ""
    place += f" ({_inert(note.symbol)})" if note.symbol else ""
    lines = [
        f"A note from the owner, who is reviewing the work{place}. Act on it before you go on:",
        note.text,
    ]
    for decision in records.load(db, [note.decision] if note.decision else []):
        lines.append(f"It concerns decision #{note.decision}: {_inert(decision.text[:400])}")
    if note.quote:
        lines += [
            "The lines, as the owner saw them:",
            *(f"> {_inert(line)}" for line in note.quote.split("\n")),
        ]
    return "\n".join(["<ctxdeck-owner-note>", *lines, "</ctxdeck-owner-note>"])


def _inert(text: str) -> str:
    return text.replace("\n", " ").replace("ctxdeck-owner-note", "ctxdeck owner note")
