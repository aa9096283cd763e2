"""Writing the owner's notes. The engine never imports this: the TUI does, after a keypress."""

import time

from ctxdeck.engine.api.review import MAX_NOTE_CHARS, MAX_QUOTED_LINES, Note
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.memory.forgetting import erase_traces, sweep
from ctxdeck.engine.memory.store.database import MemoryStore, note_change
from ctxdeck.engine.review.keeping import TOPIC
from ctxdeck.engine.workspace.secrets import redact_secrets

MAX_QUOTED_LINE_CHARS = 200


class OwnerNotes:
    def __init__(self, store: MemoryStore) -> None:
        self._store = store

    def write(self, note: Note) -> None:
        if not 0 < len(text := note.text.strip()) <= MAX_NOTE_CHARS:
            raise bad_argument(f"A note needs a text of at most {MAX_NOTE_CHARS:,} characters.")
        lines = redact_secrets(note.quote, note.path).split("\n")[:MAX_QUOTED_LINES]
        quote = "\n".join(line[:MAX_QUOTED_LINE_CHARS] for line in lines)
        place = (note.path, note.line, note.symbol, quote, note.session, note.worktree, note.decision)
        self._run(
            """INSERT INTO notes (created, text, path, line, symbol, quote, session, worktree, decision)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, (SELECT id FROM memories WHERE id = ?))""",
            *(time.time(), redact_secrets(text), *place),
        )

    def delete(self, note: Note) -> None:
        """For good: from the timeline and the backups too, unless it lives on as a decision."""
        with self._store.write(durable=True) as db:
            self._run("DELETE FROM notes WHERE id = ?", note.id)
            if note.delivered and not note.became:
                erase_traces(db, {note.text})
        sweep(self._store)

    def link(self, note: Note, decision: int) -> None:
        """Forgetting that decision then forgets the note too."""
        self._run("UPDATE notes SET became = ? WHERE id = ?", decision, note.id)

    def _run(self, statement: str, *values: object) -> None:
        with self._store.write(durable=True) as db:
            db.conn.execute(statement, values)
            note_change(db, TOPIC)
