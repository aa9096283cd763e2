"""Writing a note to an agent, and saying who made a change."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace
from textual.content import Content
from textual.widgets import Input, Static

from ctxdeck.engine.api.review import MAX_NOTE_CHARS, Author, Note
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.box import TextBox
from ctxdeck.widgets.parts.dialogs import Dialog
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.link import Failed
from ctxdeck.widgets.parts.pane import Pane
from ctxdeck.widgets.parts.text import ACCENT, BAD, GOOD, MUTED, joined, one_line, path_text

if TYPE_CHECKING:
    from ctxdeck.engine.local_memory import LocalMemory
    from ctxdeck.engine.review.owner_notes import OwnerNotes

QUOTE_STYLES = {"+": GOOD, "-": BAD}


class _NoteBox(TextBox):
    BINDINGS = [bind("note_send", "enter", "submit", "send", "Send the note")]


class NoteDialog(Dialog[str]):
    def __init__(self, note: Note, about: str) -> None:
        place = path_text(note.path, f":{note.line}" if note.line else "")
        lines = [joined([place, one_line(note.symbol, ACCENT)]), one_line(about, "bold")]
        lines += [one_line(line, QUOTE_STYLES.get(line[:1], MUTED)) for line in note.quote.splitlines()]
        box = _NoteBox("It gets this at its next step, with the place", value=note.text)
        super().__init__(
            "Note to the agent", Static(Content("\n").join(filter(None, lines)), classes="prose"), box
        )

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        if len(submitted.value) > MAX_NOTE_CHARS:
            self.notify(f"A note may have {MAX_NOTE_CHARS:,} characters at most.", severity="warning")
        elif submitted.value.strip():
            self.finish(submitted.value)


def write_note(pane: Pane, draft: Note, about: str = "") -> None:
    """A note that cannot be stored comes back, so that nothing typed is lost."""

    def send(text: str) -> None:
        note = replace(draft, text=text, worktree=draft.worktree or pane.link.client.root)

        def failed(error: EngineError) -> None:
            pane.complain(error)
            write_note(pane, note, about)

        change_notes(
            pane, lambda notes: notes.write(note), "The agent gets the note at its next step.", failed
        )

    pane.open_dialog(NoteDialog(draft, about), send)


def change_notes(
    pane: Pane, change: Callable[["OwnerNotes"], None], done: str, failed: Failed | None = None
) -> None:
    def run(memory: "LocalMemory") -> None:
        with memory.notes() as notes:
            change(notes)

    pane.write_memory(run, lambda _: pane.notify(done, timeout=3) if done else None, failed)


def author_name(author: Author) -> str:
    """With a question mark unless one of its calls named the file."""
    name = f"{author.client or 'agent'}{' subagent' * ('/' in author.session)}"
    return f"{name}{'?' * (author.evidence != 'named')} · turn {author.turn}"


def author_doubt(author: Author) -> str:
    if author.evidence == "running":
        return f"Changed while this ran: {author.call}"
    return "Changed during the turn, by no call that the agent reported" if author.evidence == "none" else ""
