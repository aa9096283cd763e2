"""The owner's actions, each from its dialog to its write."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from msgspec.structs import replace
from textual.content import Content

from ctxdeck.engine.api.memory import Forgotten, ImportedDetails, Memory, MemoryDetail, UndoStep
from ctxdeck.engine.api.review import Author
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.memory.detail import rival_of
from ctxdeck.widgets.memory.dialogs import Editor, Review, ReviewAll, Verdict, Wording
from ctxdeck.widgets.memory.drift import DriftReview, find_authors, objection
from ctxdeck.widgets.memory.rendering import exact
from ctxdeck.widgets.parts.dialogs import Confirm, Dialog, Prompt
from ctxdeck.widgets.parts.keys import keys_for
from ctxdeck.widgets.parts.notes import write_note
from ctxdeck.widgets.parts.pane import Pane
from ctxdeck.widgets.parts.text import MUTED

T = TypeVar("T")

QUOTED_CHARS = 400


class OwnerWrites(Protocol):
    """No socket operation can do these, so the app hands the pane an object that writes the store itself."""

    def confirm(self, shown: MemoryDetail, *, editing: Memory | None = None) -> Memory: ...
    def confirm_all(self, shown: Sequence[MemoryDetail]) -> list[Memory]: ...
    def reject(self, shown: Memory, reason: str = "") -> Memory: ...
    def pin(self, shown: Memory, pinned: bool) -> Memory: ...
    def defer(self, shown: Memory) -> Memory: ...
    def retract(self, shown: Memory) -> Memory: ...
    def forget(self, shown: Memory) -> str: ...
    def erase_secret(self, shown: Memory) -> str: ...
    def last_step(self) -> UndoStep | None: ...
    def undo(self, shown: UndoStep) -> None: ...


class OwnerActions:
    def __init__(self, pane: Pane, open_owner: Callable[[], AbstractContextManager[OwnerWrites]]) -> None:
        self._pane = pane
        self._open_owner = open_owner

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
                self._open(DriftReview(detail, authors) if detail.memory.review else Review(detail), answered)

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
        self._open(Editor(title, wording or Wording(), purpose), drafted)

    def confirm_new(self, wording: Wording, then: Callable[[Memory], object]) -> None:
        """Straight to the review, for a text that the owner has written elsewhere."""

        def answered(draft: MemoryDetail, verdict: Verdict) -> None:
            if verdict in ("confirm", "replace"):
                self._confirm(draft, verdict, None, then=then)
            else:
                self.write(wording)

        def show(draft: MemoryDetail) -> None:
            self._open(Review(draft), lambda verdict: answered(draft, verdict))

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
            message = f"Confirmed {counted(len(details), 'change')}. {keys_for(self._pane.app, 'undo')[0]} undoes it."
            self._run(lambda owner: owner.confirm_all(details), lambda _: self._done(message))

        def show(found: ImportedDetails) -> None:
            if found.details and self._pane.screen.focused is asked_from:
                self._open(
                    ReviewAll(found.details, found.more), lambda verdict: answered(found.details, verdict)
                )

        self._pane.ask("imported_decisions", {}, ImportedDetails, show, slot="review")

    def pin(self, memory: Memory) -> None:
        self._change(
            lambda owner: owner.pin(memory, not memory.pinned), "Unpinned" if memory.pinned else "Pinned"
        )

    def reject_with_reason(self, memory: Memory, then: Callable[[], None] = lambda: None) -> None:
        def reject(reason: str | None) -> None:
            if reason is not None:
                self._run(lambda owner: owner.reject(memory, reason), lambda done: rejected(reason, done))
                then()

        def rejected(reason: str, done: Memory) -> None:
            changed = " Some of the reason was redacted." if done.rejection != reason.strip() else ""
            self._done(f"Rejected #{memory.id}.{changed} {keys_for(self._pane.app, 'undo')[0]} undoes it.")

        about = "Why not? An agent that proposes it again, or is asked for it, is told."
        self._pane.app.push_screen(Prompt(f"Reject #{memory.id}", about, memory.rejection), reject)

    def _review_in_turn(self, details: list[MemoryDetail], place: int) -> None:
        """Closing a dialog, or going off to reword one, ends the pass."""

        def answered(verdict: Verdict | None) -> None:
            if verdict == "explain":
                self.reject_with_reason(
                    details[place].memory, lambda: self._review_in_turn(details, place + 1)
                )
            elif verdict:
                self._answer(details[place], verdict)
                if verdict != "edit":
                    self._review_in_turn(details, place + 1)

        if place < len(details):
            self._pane.app.push_screen(Review(details[place], f"{place + 1} of {len(details)}: "), answered)

    def retire(self, memory: Memory) -> None:
        verb = "Retract" if memory.by == "owner" else "Reject"
        fate = (
            "It leaves recall, and stays in the history."
            if memory.by == "owner"
            else "Agents are told that you rejected it."
        )
        question = _about(memory.text, fate)
        self._open(Confirm(f"{verb} #{memory.id}?", question), lambda _: self._retire(memory))

    def forget(self, memory: Memory) -> None:
        def agreed(_: bool) -> None:
            if memory.scope == "profile":
                params = {"id": memory.id, "scope": memory.scope}
                self._pane.send("forget", params, Forgotten, lambda result: self._done(result.message))
            else:
                self._run(lambda owner: owner.forget(memory), self._done)

        question = _about(
            memory.text, "It is erased from the history, the timeline and the backups. No undo."
        )
        self._open(Confirm("Forget this for good?", question), agreed)

    def undo(self) -> None:
        def ask(step: UndoStep | None) -> None:
            if step is None:
                self._pane.notify("There is nothing to undo.")
                return
            outcome = f"You {step.action} it. It goes back to how it was before."
            question = _about(step.earlier_text or step.memory.text, outcome)
            self._open(
                Confirm(f"Undo your last change, to #{step.memory.id}?", question),
                lambda _: self._run(lambda owner: owner.undo(step), lambda _: self._done("Undone.")),
            )

        self._run(lambda owner: owner.last_step(), ask)

    def _erase_secret(self, memory: Memory) -> None:
        said = f"{memory.text} because {memory.reason}" if memory.reason else memory.text
        question = _about(said, "It is then stored as shown, in the backups too. No undo.")
        self._open(
            Confirm(f"Erase the secret from #{memory.id}?", question),
            lambda _: self._run(lambda owner: owner.erase_secret(memory), self._done),
        )

    def _answer(self, detail: MemoryDetail, verdict: Verdict) -> None:
        memory = detail.memory
        if verdict == "edit":
            self.edit(memory)
        elif verdict == "reject":
            self._retire(memory)
        elif verdict == "explain":
            self.reject_with_reason(memory)
        elif verdict == "defer":
            self._change(lambda owner: owner.defer(memory), "Deferred")
        else:
            self._confirm(detail, verdict, None)

    def _confirm(
        self,
        shown: MemoryDetail,
        verdict: Verdict,
        editing: Memory | None,
        failed: Callable[[], None] | None = None,
        then: Callable[[Memory], object] = lambda _: None,
    ) -> None:
        if verdict == "replace":
            shown = replace(shown, replaces=rival_of(shown))
        word = "Granted" if shown.memory.kind == "withdrawal" else "Confirmed"
        self._change(lambda owner: owner.confirm(shown, editing=editing), word, failed, then)

    def _retire(self, memory: Memory) -> None:
        if memory.by == "owner":
            self._change(lambda owner: owner.retract(memory), "Retracted")
        else:
            self._change(lambda owner: owner.reject(memory), "Rejected")

    def _change(
        self,
        write: Callable[[OwnerWrites], Memory],
        word: str,
        failed: Callable[[], None] | None = None,
        then: Callable[[Memory], object] = lambda _: None,
    ) -> None:
        key = keys_for(self._pane.app, "undo")[0]

        def done(memory: Memory) -> None:
            then(memory)
            self._done(f"{word} #{memory.id}. {key} undoes it.")

        self._run(write, done, failed)

    def _run(
        self,
        work: Callable[[OwnerWrites], T],
        done: Callable[[T], None],
        failed: Callable[[], None] | None = None,
    ) -> None:
        def run() -> T:
            with self._open_owner() as owner:
                return work(owner)

        def complain(error: EngineError) -> None:
            self._pane.complain(error)
            self._pane.reload()
            if failed:
                failed()

        self._pane.link.in_order(self._pane, run, done, complain)

    def _done(self, message: str) -> None:
        self._pane.notify(message)
        self._pane.reload()

    def _open(self, dialog: Dialog[T], answered: Callable[[T], None]) -> None:
        """Not if the user has moved on: a dialog that came late would take keys meant for something else."""
        if self._pane.display and self._pane.screen.is_active:
            self._pane.app.push_screen(dialog, lambda result: answered(result) if result else None)


def _about(text: str, consequence: str) -> Content:
    cut = "…" if len(text) > QUOTED_CHARS else ""
    return Content.assemble(exact(text[:QUOTED_CHARS] + cut, "bold"), "\n\n", (consequence, MUTED))
