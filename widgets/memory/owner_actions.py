"""The owner's actions, each from its dialog to its write."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace
from textual.content import Content

from ctxdeck.engine.api.memory import Forgotten, ImportedDetails, Memory, MemoryDetail, UndoStep
from ctxdeck.engine.api.review import Author
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.memory.detail import exact, rival_of
from ctxdeck.widgets.memory.dialogs import (
    DriftReview,
    Editor,
    Review,
    ReviewAll,
    Verdict,
    Wording,
    find_authors,
    objection,
)
from ctxdeck.widgets.parts.dialogs import Confirm, Prompt
from ctxdeck.widgets.parts.keys import keys_for
from ctxdeck.widgets.parts.notes import write_note
from ctxdeck.widgets.parts.pane import Pane
from ctxdeck.widgets.parts.text import MUTED

if TYPE_CHECKING:
    from ctxdeck.engine.local_memory import LocalMemory
    from ctxdeck.engine.memory.decisions.owner import Owner

T = TypeVar("T")

QUOTED_CHARS = 400
FATES = {
    "retract": "It leaves recall, and stays in the history.",
    "reject": "Agents are told that you rejected it.",
}


class OwnerActions:
    def __init__(self, pane: Pane) -> None:
        self._pane = pane

    def review(self, memory: Memory) -> None:
        if memory.secret:
            self._erase_secret(memory)
            return
        link, asked_from = self._pane.link, self._pane.screen.focused

        def load() -> tuple[MemoryDetail, list[Author]]:
            detail, _ = link.fetch("memory_detail", {"id": memory.id}, MemoryDetail)
            return detail, find_authors(link, detail) if detail.memory.review else []

        def show(loaded: tuple[MemoryDetail, list[Author]]) -> None:
            detail, authors = loaded

            def answered(verdict: Verdict) -> None:
                if verdict == "wrong":
                    write_note(self._pane, objection(detail, authors), f"#{memory.id} {detail.memory.text}")
                else:
                    self._answer(detail, verdict)

            # Someone who has gone on to type in the filter must not have a `y` of theirs taken for an answer.
            if self._pane.screen.focused is asked_from:
                self._pane.open_dialog(
                    DriftReview(detail, authors) if detail.memory.review else Review(detail), answered
                )

        link.latest(self._pane, "review", memory.id, load, show, self._pane.complain)

    def write(
        self, wording: Wording | None = None, *, editing: Memory | None = None, replacing: int | None = None
    ) -> None:
        """Going back from the review reopens the editor, so nothing that was typed is lost."""

        def drafted(result: tuple[Wording, MemoryDetail]) -> None:
            typed, draft = result

            def again() -> None:
                self.write(typed, editing=editing, replacing=replacing)

            def answered(verdict: Verdict | None) -> None:
                if verdict in ("confirm", "replace"):
                    self._confirm(draft, verdict, editing, failed=again)
                else:
                    again()

            self._pane.app.push_screen(Review(draft), answered)

        title = (
            f"Reword #{editing.id}" if editing else f"Supersede #{replacing}" if replacing else "New decision"
        )
        purpose = {"edits": editing.id if editing else 0, "replaces": replacing or 0}
        self._pane.open_dialog(Editor(title, wording or Wording(), purpose), drafted)

    def confirm_new(self, wording: Wording, then: Callable[[Memory], object]) -> None:
        """Straight to the review, for a text that the owner has written elsewhere."""

        def answered(draft: MemoryDetail, verdict: Verdict) -> None:
            if verdict in ("confirm", "replace"):
                self._confirm(draft, verdict, then=then)
            else:
                self.write(wording)

        def show(draft: MemoryDetail) -> None:
            self._pane.open_dialog(Review(draft), partial(answered, draft))

        params = {"decision": wording.decision, "anchors": [wording.anchors]}
        self._pane.ask("draft_decision", params, MemoryDetail, show, slot="review")

    def edit(self, memory: Memory) -> None:
        pending = memory.replaces if memory.inbox else None
        self.write(Wording.of(memory), editing=memory, replacing=pending)

    def review_imported(self) -> None:
        asked_from = self._pane.screen.focused

        def answered(details: list[MemoryDetail], verdict: str) -> None:
            if verdict == "each":
                self._review_in_turn(details, 0)
                return
            message = f"Confirmed {counted(len(details), 'change')}."
            self._run(lambda owner: owner.confirm_all(details), lambda _: self._undoable(message))

        def show(found: ImportedDetails) -> None:
            if found.details and self._pane.screen.focused is asked_from:
                self._pane.open_dialog(ReviewAll(found.details, found.more), partial(answered, found.details))

        self._pane.ask("imported_decisions", {}, ImportedDetails, show, slot="review")

    def pin(self, memory: Memory) -> None:
        self._change(
            lambda owner: owner.pin(memory, not memory.pinned), "Unpinned" if memory.pinned else "Pinned"
        )

    def reject_with_reason(self, memory: Memory, then: Callable[[], None] = lambda: None) -> None:
        def reject(reason: str) -> None:
            def rejected(done: Memory) -> None:
                changed = " Some of the reason was redacted." if done.rejection != reason.strip() else ""
                self._undoable(f"Rejected #{memory.id}.{changed}")

            self._run(lambda owner: owner.reject(memory, reason), rejected)
            then()

        about = "Why not? An agent that proposes it again, or is asked for it, is told."
        self._pane.open_dialog(Prompt(f"Reject #{memory.id}", about, memory.rejection), reject)

    def _review_in_turn(self, details: list[MemoryDetail], place: int) -> None:
        """Closing a dialog, or going off to reword one, ends the pass."""
        go_on = partial(self._review_in_turn, details, place + 1)

        def answered(verdict: Verdict) -> None:
            if verdict == "explain":
                self.reject_with_reason(details[place].memory, go_on)
            else:
                self._answer(details[place], verdict)
                if verdict != "edit":
                    go_on()

        if place < len(details):
            self._pane.open_dialog(Review(details[place], f"{place + 1} of {len(details)}: "), answered)

    def retire(self, memory: Memory) -> None:
        verdict: Verdict = "retract" if memory.by == "owner" else "reject"
        question = Confirm(f"{verdict.capitalize()} #{memory.id}?", _about(memory.text, FATES[verdict]))
        self._pane.open_dialog(question, lambda _: self._answer(MemoryDetail(memory), verdict))

    def forget(self, memory: Memory) -> None:
        def agreed(_: bool) -> None:
            if memory.scope == "profile":
                params = {"id": memory.id, "scope": memory.scope}
                self._pane.send("forget", params, Forgotten, lambda result: self._pane.report(result.message))
            else:
                self._run(lambda owner: owner.forget(memory), self._pane.report)

        question = _about(
            memory.text, "It is erased from the history, the timeline and the backups. No undo."
        )
        self._pane.open_dialog(Confirm("Forget this for good?", question), agreed)

    def undo(self) -> None:
        def ask(step: UndoStep | None) -> None:
            if step is None:
                self._pane.notify("There is nothing to undo.")
                return
            outcome = f"You {step.action} it. It goes back to how it was before."
            question = _about(step.earlier_text or step.memory.text, outcome)
            self._pane.open_dialog(
                Confirm(f"Undo your last change, to #{step.memory.id}?", question),
                lambda _: self._run(lambda owner: owner.undo(step), lambda _: self._pane.report("Undone.")),
            )

        self._run(lambda owner: owner.last_step(), ask)

    def _erase_secret(self, memory: Memory) -> None:
        said = f"{memory.text} because {memory.reason}" if memory.reason else memory.text
        question = _about(said, "It is then stored as shown, in the backups too. No undo.")
        self._pane.open_dialog(
            Confirm(f"Erase the secret from #{memory.id}?", question),
            lambda _: self._run(lambda owner: owner.erase_secret(memory), self._pane.report),
        )

    def _answer(self, detail: MemoryDetail, verdict: Verdict) -> None:
        memory = detail.memory
        if verdict == "edit":
            self.edit(memory)
        elif verdict == "retract":
            self._change(lambda owner: owner.retract(memory), "Retracted")
        elif verdict == "reject":
            self._change(lambda owner: owner.reject(memory), "Rejected")
        elif verdict == "explain":
            self.reject_with_reason(memory)
        elif verdict == "defer":
            self._change(lambda owner: owner.defer(memory), "Deferred")
        else:
            self._confirm(detail, verdict)

    def _confirm(
        self,
        shown: MemoryDetail,
        verdict: Verdict,
        editing: Memory | None = None,
        failed: Callable[[], None] = lambda: None,
        then: Callable[[Memory], object] = lambda _: None,
    ) -> None:
        def done(memory: Memory) -> None:
            then(memory)
            self._undoable(f"{'Granted' if shown.memory.kind == 'withdrawal' else 'Confirmed'} #{memory.id}.")

        if verdict == "replace":
            shown = replace(shown, replaces=rival_of(shown))
        self._run(lambda owner: owner.confirm(shown, editing=editing), done, failed)

    def _change(self, write: Callable[["Owner"], Memory], word: str) -> None:
        self._run(write, lambda memory: self._undoable(f"{word} #{memory.id}."))

    def _run(
        self,
        work: Callable[["Owner"], T],
        done: Callable[[T], None],
        failed: Callable[[], None] = lambda: None,
    ) -> None:
        def run(memory: "LocalMemory") -> T:
            with memory.owner() as owner:
                return work(owner)

        def complain(error: EngineError) -> None:
            self._pane.complain(error)
            self._pane.reload()
            failed()

        self._pane.write_memory(run, done, complain)

    def _undoable(self, message: str) -> None:
        self._pane.report(f"{message} {keys_for(self._pane.app, 'undo')[0]} undoes it.")


def _about(text: str, consequence: str) -> Content:
    cut = "…" if len(text) > QUOTED_CHARS else ""
    return Content.assemble(exact(text[:QUOTED_CHARS] + cut, "bold"), "\n\n", (consequence, MUTED))
