"""From the selection to a note, and from a note to a decision."""

from ctxdeck.engine.api.review import Note
from ctxdeck.widgets.memory.dialogs import Wording
from ctxdeck.widgets.memory.owner_actions import OwnerActions
from ctxdeck.widgets.parts.dialogs import Confirm
from ctxdeck.widgets.parts.notes import change_notes
from ctxdeck.widgets.parts.pane import Pane
from ctxdeck.widgets.review.diff_panel import DiffPanel
from ctxdeck.widgets.review.file_context import TOP_LEVEL
from ctxdeck.widgets.review.items import Item


def draft(item: Item | None, diff: DiffPanel, session: str) -> tuple[Note, str]:
    """For whoever made the change, else for `session`. Also a line on what it is about."""
    decision = item.decision if item else None
    number, about = (decision.id, f"#{decision.id} {decision.text}") if decision else (0, "")
    context = diff.context
    if item and (item.path or item is not diff.item or context is None):
        anchor = decision.anchors[0] if decision and decision.anchors and not item.path else None
        path, symbol = (anchor.path, anchor.symbol) if anchor else (item.path, "")
        if path or decision or context is None:
            session = item.author.session if item.author else session
            return Note("", path, item.line, symbol, item.quote, session, decision=number), about or item.text
    assert context is not None
    file, (line, quote) = context.data.file, diff.place()
    authors = context.data.hunks[diff.hunk].authors
    symbols = [each.symbol for each in context.symbols[diff.hunk] if each.symbol.title != TOP_LEVEL]
    around = (
        each.title
        for each in symbols
        if context.line_now(each.start_line - 1) <= line <= context.line_now(each.end_line - 1)
    )
    session = authors[0].session if authors else session
    return Note("", file.path, line, next(around, ""), quote, session, file.worktree, number), about


def decide(pane: Pane, owner: OwnerActions, note: Note) -> None:
    """A symbol's name outlasts the edits that the note has led to, and a line's number does not."""
    anchor = f"{note.path}:{note.symbol or note.line}" if note.symbol or note.line else note.path
    owner.confirm_new(
        Wording(note.text, "", anchor),
        lambda decision: change_notes(pane, lambda notes: notes.link(note, decision.id), ""),
    )


def delete(pane: Pane, note: Note) -> None:
    fate = "The agent has had it already." if note.delivered else "The agent will not get it."
    question = Confirm("Delete this note for good?", f"{note.text}\n\n{fate}")
    pane.open_dialog(question, lambda _: change_notes(pane, lambda notes: notes.delete(note), "Deleted."))
