"""Where the owner reads a decision and answers, and where they write one."""

from dataclasses import dataclass
from typing import Literal

from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Static

from ctxdeck.engine.api.memory import Memory, MemoryDetail
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.memory.detail import ClaimsView, DetailView, rival_of
from ctxdeck.widgets.parts.box import TextBox
from ctxdeck.widgets.parts.dialogs import Dialog
from ctxdeck.widgets.parts.keys import bind, keys_for
from ctxdeck.widgets.parts.text import MUTED, plain

Verdict = Literal["confirm", "replace", "edit", "reject", "retract", "explain", "defer", "wrong"]
ANCHOR_SEPARATOR = ", "


class Review(Dialog[Verdict]):
    """What it shows never changes while it is open, and Enter does nothing, so no stray key confirms."""

    BINDINGS = [
        bind(
            "review_confirm",
            "y",
            "answer('confirm')",
            "confirm",
            "Confirm exactly this text as your decision",
        ),
        bind(
            "review_replace",
            "s",
            "answer('replace')",
            "replace",
            "Confirm it, and supersede the one that it conflicts with",
        ),
        bind("review_edit", "e", "answer('edit')", "edit", "Reword it first"),
        bind(
            "review_reject",
            "x",
            "answer('reject')",
            "reject",
            "Reject it. An agent that proposes it again is told",
        ),
        bind("review_explain", "r", "answer('explain')", "reject, with why", "Reject it, and say why"),
        bind("review_retract", "x", "answer('retract')", "retract", "Retract your decision"),
        bind("review_defer", "d", "answer('defer')", "defer", "Decide later"),
    ]

    def __init__(self, detail: MemoryDetail, progress: str = "") -> None:
        self.detail = detail
        self.view = DetailView(classes="")
        super().__init__(f"{progress}{_question(detail.memory)}", self.view)

    def on_mount(self) -> None:
        self.view.history = False
        self.view.rival_hint = f"{keys_for(self.app, 'review_replace')[0]} confirms and replaces this one"
        self.view.present(self.detail)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        memory = self.detail.memory
        proposal = bool(memory.id) and memory.by != "owner" and memory.state == "active"
        offered = {
            "explain": proposal,
            "replace": rival_of(self.detail) is not None,
            "edit": memory.kind == "decision",
            "reject": proposal,
            "retract": memory.by == "owner" and memory.state == "active",
            "defer": memory.inbox in ("waiting", "asked"),
        }
        return offered.get(str(parameters[0]), True) if action == "answer" else True

    def action_answer(self, verdict: Verdict) -> None:
        if verdict not in ("confirm", "replace") or _is_read(self, self.view):
            self.finish(verdict)


class ReviewAll(Dialog[Literal["confirm", "each"]]):
    """All that files have brought, on one page."""

    BINDINGS = [
        bind(
            "review_confirm_all",
            "y",
            "answer('confirm')",
            "confirm all",
            "Confirm all of these as your decisions",
        ),
        bind("review_each", "o", "answer('each')", "one by one", "Answer each of them in turn"),
    ]

    def __init__(self, details: list[MemoryDetail], more: int) -> None:
        rest = f" {more:,} more follow." if more else ""
        self.view = ClaimsView(details)
        super().__init__(
            f"Confirm {counted(len(details), 'imported change')} as your decisions?{rest}", self.view
        )

    def action_answer(self, verdict: Literal["confirm", "each"]) -> None:
        if verdict == "each" or _is_read(self, self.view):
            self.finish(verdict)


def _is_read(dialog: Widget, view: DetailView | ClaimsView) -> bool:
    """A text too long for the dialog is paged through first: its end could say anything."""
    if view.claim_is_read():
        return True
    if height := view.size.height:
        view.scroll_to(y=view.scroll_offset.y + height - 1, animate=False, immediate=True)
        dialog.query_one(".dialog").border_subtitle = "The text goes on. Read to its end, then confirm."
    return False


def _question(memory: Memory) -> str:
    if not memory.id:
        return "Record this as your decision?"
    if memory.kind == "withdrawal":
        who = "a file has" if memory.source == "import" else "an agent asks"
        return f"Retract your decision #{memory.replaces}, as {who}?"
    if memory.state != "active":
        return f"Bring back #{memory.id} as your decision?"
    return (
        f"Does #{memory.id} still hold?"
        if memory.by == "owner"
        else f"Confirm #{memory.id} as your decision?"
    )


@dataclass(frozen=True)
class Wording:
    decision: str = ""
    reason: str = ""
    anchors: str = ""
    forbid: str = ""

    @classmethod
    def of(cls, memory: Memory) -> "Wording":
        names = ANCHOR_SEPARATOR.join(anchor.name for anchor in memory.anchors)
        return cls(
            " ".join(memory.text.splitlines()), " ".join(memory.reason.splitlines()), names, memory.forbid
        )


class _Field(TextBox):
    BINDINGS = [bind("editor_review", "enter", "submit", "review", "See it as it would be stored")]

    def on_mount(self) -> None:
        self.select_on_focus = False
        self.action_end()


class Editor(Dialog[tuple[Wording, MemoryDetail]]):
    """Gives a draft to review, and stores nothing. `purpose` holds `edits` or `replaces`, if either."""

    BINDINGS = [
        bind("editor_next", "tab,down", "app.focus_next", "next field", "Go to the next field"),
        bind(
            "editor_previous", "shift+tab,up", "app.focus_previous", "previous", "Go back a field", show=False
        ),
    ]

    def __init__(self, title: str, wording: Wording, purpose: dict[str, int]) -> None:
        self._purpose = purpose
        self._boxes = {
            "Decision": _Field("What is settled", value=wording.decision),
            "Because": _Field("Why (optional)", value=wording.reason),
            "Anchors": _Field("path or path:Symbol, … (optional)", value=wording.anchors),
            "Forbid": _Field("Regex that added lines must not match (optional)", value=wording.forbid),
        }
        rows = (
            Horizontal(Static(plain(name, MUTED)), box, classes="field") for name, box in self._boxes.items()
        )
        super().__init__(title, *rows)

    def on_input_submitted(self) -> None:
        *texts, forbid = (box.value for box in self._boxes.values())
        # Spaces count in a pattern.
        wording = Wording(*map(str.strip, texts), *filter(str.strip, [forbid]))
        params = {
            "decision": wording.decision,
            "reason": wording.reason,
            "anchors": wording.anchors.split(ANCHOR_SEPARATOR.strip()),
            "forbid": wording.forbid,
            **self._purpose,
        }
        self.ask("draft_decision", params, MemoryDetail, lambda draft: self.finish((wording, draft)))
