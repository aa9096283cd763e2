"""Where the owner reads a decision and answers, and where they write one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from ctxdeck.engine.api.diffs import diff_lines, split_lines
from ctxdeck.engine.api.memory import AnchoredCode, Memory, MemoryDetail
from ctxdeck.engine.api.review import MAX_QUOTED_LINES, Author, Authors, Note
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.memory.detail import DecisionsView, DetailView, rival_of
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.box import TextBox
from ctxdeck.widgets.parts.dialogs import Dialog
from ctxdeck.widgets.parts.keys import bind, keys_for
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.notes import author_name
from ctxdeck.widgets.parts.text import ACCENT, MUTED, WARNING, joined, one_line, plain

Verdict = Literal["confirm", "replace", "edit", "reject", "retract", "explain", "defer", "wrong"]
ANCHOR_SEPARATOR = ", "
MAX_AUTHORS = 3
LABELS = {"review_confirm": "still holds", "review_edit": "reword", "review_retract": "retire"}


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
        self.view = DecisionsView(details)
        super().__init__(
            f"Confirm {counted(len(details), 'imported change')} as your decisions?{rest}", self.view
        )

    def action_answer(self, verdict: Literal["confirm", "each"]) -> None:
        if verdict == "each" or _is_read(self, self.view):
            self.finish(verdict)


def _is_read(dialog: Widget, view: DetailView | DecisionsView) -> bool:
    """A text too long for the dialog is paged through first: its end could say anything."""
    if view.is_read():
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


class DriftReview(Review):
    BINDINGS = [
        bind(
            "review_wrong",
            "w",
            "answer('wrong')",
            "the code is wrong",
            "Tell the agent that the code is wrong",
        )
    ]

    def __init__(self, detail: MemoryDetail, authors: Sequence[Author]) -> None:
        super().__init__(detail)
        self.view.changed_by = [_author_line(author) for author in authors[:MAX_AUTHORS]] or [
            one_line("No agent is known to have changed it.", MUTED)
        ]

    def label_for(self, id: str) -> str:
        return LABELS.get(id, "")


def drifted_code(detail: MemoryDetail) -> list[AnchoredCode]:
    return [code for code in detail.code if code.anchor.drifted]


def find_authors(link: EngineLink, detail: MemoryDetail) -> list[Author]:
    """Of the edits to the anchored code since it was confirmed, the latest first. It blocks."""
    found: dict[object, Author] = {}
    for code in drifted_code(detail):
        if code.path:
            lines = {"start_line": code.start_line, "end_line": code.start_line + code.now.count("\n")}
            params = {
                "path": code.path,
                "since": detail.memory.confirmed or 0,
                **(lines if code.start_line else {}),
            }
            authors = link.fetch("review_authors", params, Authors)[0].authors
            found |= {(author.session, author.turn): author for author in reversed(authors)}
    return sorted(found.values(), key=lambda author: -author.at)


def objection(detail: MemoryDetail, authors: Sequence[Author]) -> Note:
    """A note that is ready to send, about the first change to the anchored code."""
    code = next(iter(drifted_code(detail)), detail.code[0])
    old, new = split_lines(code.then or ""), split_lines(code.now)
    blocks = diff_lines(old, new) if code.then is not None else []
    quote = [
        f"{sign}{line}"
        for block in blocks
        for sign, lines in (("-", old[slice(*block[:2])]), ("+", new[slice(*block[2:])]))
        for line in lines
    ]
    return Note(
        "This change goes against my decision. Put the code back in line with it.",
        code.path,
        code.start_line and code.start_line + (blocks[0].new_start if blocks else 0),
        code.anchor.symbol,
        "\n".join(quote[:MAX_QUOTED_LINES]),
        authors[0].session if authors else "",
        decision=detail.memory.id,
    )


def _author_line(author: Author) -> Content:
    name = one_line(author_name(author), ACCENT if author.evidence == "named" else WARNING)
    facts = (f"session {author.session[:8]}", clock.ago(author.at), author.prompt and f"“{author.prompt}”")
    return Content.styled("Changed by ", MUTED) + joined([name, *(one_line(fact, MUTED) for fact in facts)])
