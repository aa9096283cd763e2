"""How a memory is drawn, as a row and in full. Stored text always passes through `exact`, so nothing in it can hide."""

import textwrap
from collections.abc import Callable, Iterator, Sequence

from textual.content import Content
from textual.geometry import Size

from ctxdeck.engine.api.memory import AnchoredCode, Memory, MemoryDetail, MemoryList, View, visible
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.diff import Diff
from ctxdeck.widgets.parts.syntax import Document
from ctxdeck.widgets.parts.table import Column
from ctxdeck.widgets.parts.text import (
    ACCENT,
    BAD,
    FAINT,
    GOOD,
    MUTED,
    WARNING,
    fitted,
    joined,
    one_line,
    path_text,
)
from ctxdeck.widgets.parts.viewer import TextView

MAX_DIFF_ROWS = 200
WHOLE_CODE_LINES = 16
ANCHOR_STATES = {"current": "", "changed": "changed since", "gone": "gone"}
ROW_CHARS = 300
HIDDEN = r"‹U\+[0-9A-F]{4,6}›"


class DetailView(TextView):
    """Prose wraps, and code is cut at the edge."""

    detail: MemoryDetail | None = None
    history = True
    rival_hint = ""
    changed_by: Sequence[Content] = ()

    def present(self, detail: MemoryDetail) -> None:
        same = self.detail is not None and self.detail.memory.id == detail.memory.id
        self.detail = detail
        self.show(self._describe(detail, self._room), keep_place=same)

    def on_resize(self) -> None:
        if self.detail and self.notice is None and self._room != self._wrapped_at:
            self.present(self.detail)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """Measured before the first wrap too, so that a dialog's first frame already has room for its text."""
        if self.detail is None or self._rows:
            return super().get_content_height(container, viewport, width)
        room = max(2, width - 2)
        return _rows_needed(self._describe(self.detail, room), room)

    def is_read(self) -> bool:
        """Whether the view has come as far as the end of what the owner would be agreeing to."""
        if not (self.detail and self.size.height and self._rows):
            return False
        rows = _rows_needed(statement(self.detail), self._wrapped_at)
        return self.scroll_offset.y + self.size.height >= min(rows, len(self._rows))

    def _describe(self, detail: MemoryDetail, width: int) -> Content:
        """The statement first, then all that bears on it. `rival_hint` goes beside the first active conflict."""
        sections = [[statement(detail)], [*_origin(detail), *self.changed_by]]
        sections.append([exact(warning, WARNING) for warning in detail.warnings])
        sections.append(list(_conflicts(detail, self.rival_hint)))
        sections += [list(_code(code, width)) for code in detail.code]
        if self.history and detail.history:
            sections.append([_heading("History"), *_history(detail)])
        return Content("\n\n").join(Content("\n").join(lines) for lines in sections if lines)


class DecisionsView(TextView):
    """Several decisions, each as the owner would be agreeing to it."""

    def __init__(self, details: list[MemoryDetail]) -> None:
        parts = []
        for detail in details:
            memory = detail.memory
            kind = "Retired" if memory.kind == "withdrawal" else "Changed" if detail.replaces else "New"
            where = ", ".join(anchor.name for anchor in memory.anchors)
            head = joined([_heading(kind, ACCENT), exact(memory.key, MUTED), exact(where, ACCENT)])
            lines = [head, statement(detail, gap=False), *_conflicts(detail, "")]
            parts.append(Content("\n").join(lines))
        super().__init__(classes="")
        self.text, self.notice = Content("\n\n").join(parts), None

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return _rows_needed(self.text, max(2, width - 2))

    def is_read(self) -> bool:
        return bool(self.size.height and self._rows) and self.scroll_offset.y + self.size.height >= len(
            self._rows
        )


def _rows_needed(text: Content, width: int) -> int:
    return sum(len(line.wrap(width)) or 1 for line in text.split(allow_blank=True))


def _statement(memory: Memory) -> Content:
    """What the owner would be agreeing to."""
    lines = [exact(memory.text, "bold")]
    if memory.reason:
        lines.append(
            Content.styled("because " * (memory.reason.lower().split()[:1] != ["because"]), MUTED)
            + exact(memory.reason)
        )
    return Content("\n").join(lines)


def statement(detail: MemoryDetail, *, gap: bool = True) -> Content:
    """The statement with its check and its pin, and what confirming it would retire."""
    memory, old = detail.memory, detail.replaces
    lines = [_statement(memory), *_check(detail)]
    if memory.pinned or (old and old.pinned and memory.kind == "decision"):
        lines.append(Content.styled("pinned ", MUTED) + Content("first in every session's opening block"))
    if old:
        lines += [
            *[Content()] * gap,
            _heading("Retracts" if memory.kind == "withdrawal" else "Replaces"),
            _other(old),
        ]
        if old.forbid not in ("", memory.forbid):
            lines.append(Content.styled("and drops its check ", WARNING) + exact(old.forbid, "bold"))
    return Content("\n").join(lines)


def _check(detail: MemoryDetail) -> Iterator[Content]:
    memory = detail.memory
    if not memory.forbid:
        return
    scope = f"under {', '.join(anchor.name for anchor in memory.anchors)}" if memory.anchors else "anywhere"
    yield (
        Content.styled("forbids ", MUTED)
        + exact(memory.forbid, "bold")
        + exact(f" in lines added {scope}", MUTED)
    )
    if detail.matches:
        yield exact(f"Today: {detail.matches.summary}", WARNING if detail.matches.note else MUTED)
        for each in detail.matches.first:
            yield exact(f"  {each.path}:{each.line} ", ACCENT) + exact(each.text)


def rival_of(detail: MemoryDetail) -> Memory | None:
    """The conflicting decision that confirming could supersede."""
    active = (other for other in detail.conflicts if other.state == "active")
    return None if detail.replaces else next(active, None)


def _heading(title: str, style: str = MUTED) -> Content:
    return Content.styled(title, f"bold {style}")


def _other(memory: Memory) -> Content:
    return Content.assemble((f"#{memory.id} ", MUTED), standing(memory), "  ", exact(memory.text))


def _origin(detail: MemoryDetail) -> Iterator[Content]:
    memory = detail.memory
    if not memory.id:
        return
    decided = bool(detail.history) and detail.history[0].action == "decided"
    how = {"manual": "Written by you" if decided else "Proposed", "auto": "Captured", "import": "Imported"}
    verb = "Recorded" if memory.kind == "area" else how[memory.source]
    if memory.source == "manual" and not decided:
        verb += f" by the agent {detail.client}" if detail.client else " by an agent"
    elif memory.source == "import" and memory.key:
        verb += f" from {memory.key}"
    elif detail.client and not decided:
        verb += f" from the agent {detail.client}"
    turn = f"turn {memory.turn} of session {memory.session[:8]}" if memory.session else ""
    facts = [
        verb,
        turn,
        clock.ago(memory.created),
        f"used {counted(memory.uses, 'time')}" if memory.uses else "",
    ]
    yield joined(exact(fact, MUTED) for fact in facts if fact)
    if detail.prompt:
        yield exact(f"That turn began: “{detail.prompt}”", MUTED)
    if memory.confirmed and memory.by == "owner":
        yield Content.styled(f"✓ Confirmed by you {clock.ago(memory.confirmed)}", GOOD)
    if memory.secret:
        yield Content.styled("△ The stored text still holds a secret, which is hidden here.", WARNING)
    if memory.review:
        yield Content.styled("△ Its code has changed since then. Does it still hold?", WARNING)
    if memory.state != "active":
        yield standing(memory) + Content.styled(
            f" by #{memory.replaced_by}" if memory.replaced_by else "", FAINT
        )
    if memory.rejection:
        yield Content.styled("Rejected because ", MUTED) + exact(memory.rejection)


def _conflicts(detail: MemoryDetail, rival_hint: str) -> Iterator[Content]:
    if detail.conflicts:
        yield _heading("Possible conflict", WARNING)
    for other in detail.conflicts:
        hint = f"  ({rival_hint})" if rival_hint and other == rival_of(detail) else ""
        yield _other(other) + Content.styled(hint, MUTED)


def _code(code: AnchoredCode, width: int) -> Iterator[Content]:
    state = ANCHOR_STATES[code.anchor.status]
    warning = Content.styled(state, BAD if code.anchor.status == "gone" else WARNING) if state else ""
    moved = exact(f"was {code.anchor.moved_from}", MUTED) if code.anchor.moved_from else ""
    yield joined(
        [exact(code.anchor.path, ACCENT), exact(code.anchor.symbol, f"bold {ACCENT}"), moved, warning]
    )
    if code.anchor.drifted and code.then is not None:
        yield Content.assemble(("- then", BAD), "  ", ("+ now", GOOD))
        diff = Diff(code.then, code.now, code.language, first_line=code.start_line or code.then_start_line)
        yield from diff.lines(width - 1, MAX_DIFF_ROWS, whole=max(diff.lengths) <= WHOLE_CODE_LINES)
        return
    document = Document(textwrap.dedent("\n".join(code.lines)), code.language)
    digits = len(str(code.start_line + len(code.lines)))
    for place in range(min(len(code.lines), len(document.lines))):
        line = Content.styled(f"{code.start_line + place:>{digits}} ", FAINT) + document.line(place)
        yield fitted(line, width)
    if code.more_lines:
        yield Content.styled(f"… {counted(code.more_lines, 'more line')}", MUTED)


def _history(detail: MemoryDetail) -> Iterator[Content]:
    for step in detail.history:
        who = step.actor.replace("owner's", "your").replace("owner", "you")
        words = (
            f"{step.action} by {who}".replace("imported by import", "imported") + " (undone)" * step.undone
        )
        was = Content.styled("was ", MUTED) + exact(step.earlier_text) if step.earlier_text else ""
        yield joined([one_line(clock.ago(step.at), MUTED), exact(words), was])


def exact(text: str, style: str = "") -> Content:
    shown = Content.styled(visible(text), style) if style else Content(visible(text))
    return shown.highlight_regex(HIDDEN, style=f"reverse {WARNING}").highlight_regex(
        "‹newline›|‹tab›", style=MUTED
    )


def standing(memory: Memory) -> Content:
    """In a symbol and a word, so that colour is never the only sign."""
    if memory.secret:
        return Content.styled("△ secret", WARNING)
    if memory.state != "active":
        return Content.styled(f"× {memory.state}", FAINT)
    if memory.review:
        return Content.styled("△ review", WARNING)
    if memory.by == "owner":
        return Content.styled("◆ pinned" if memory.pinned else "✓ owner", GOOD)
    if memory.source == "import" and memory.inbox in ("waiting", "asked"):
        return Content.styled("● imported", ACCENT)
    if memory.inbox == "asked":
        return Content.styled("! asks you", f"bold {WARNING}")
    if memory.inbox == "waiting":
        return Content.styled("● proposed", ACCENT)
    return Content.styled(f"○ {memory.inbox or ('auto' if memory.source == 'auto' else 'agent')}", MUTED)


def notes_on(page: MemoryList, key_of: Callable[[str], str]) -> Iterator[Content]:
    """What calls for the owner's attention beyond the rows, each with the key that deals with it."""

    def note(text: str, binding: str = "", action: str = "") -> Content:
        key = (
            Content.assemble("  ", (key_of(binding), f"bold {ACCENT}"), (f" {action}", MUTED))
            if binding
            else ""
        )
        return exact(text, WARNING) + key

    if page.stranded:
        yield note(page.stranded.partition(" `ctxdeck")[0], "memory_reattach", "brings them back")
    if page.imported:
        yield note(
            f"From files, for you to answer: {counted(page.imported, 'change')}.",
            "memory_imported",
            "reviews them all",
        )
    if (file := page.shared_file) and file.problem:
        yield note(file.problem)
    elif file and file.unwritten:
        yield note(
            f"{file.path} lacks {file.unwritten:,} of your latest decisions.", "memory_share", "writes it"
        )
    if page.pins_warning:
        yield note(page.pins_warning)


def _text_cell(memory: Memory) -> Content:
    text = exact(memory.text[:ROW_CHARS], "" if memory.state == "active" else FAINT)
    return text + Content.styled("  ⊘ check", MUTED) if memory.forbid else text


def _proposer(memory: Memory) -> Content:
    if memory.source == "import" and memory.key:
        return exact(memory.key.rpartition("/")[2], MUTED)
    return exact(f"{memory.client} {memory.session[:8]}".strip(), MUTED)


_NUMBER = Column[Memory]("", lambda memory: one_line(f"#{memory.id}", MUTED), 6, "right", hide_below=60)
_TEXT = Column[Memory]("", _text_cell, weight=2)
_AGE = Column[Memory](
    "",
    lambda memory: one_line(clock.ago(memory.confirmed or memory.created), MUTED),
    10,
    "right",
    hide_below=76,
)
_DECISIONS = [
    Column[Memory]("", standing, 12),
    _TEXT,
    Column[Memory]("", _proposer, 20, hide_below=110),
    _NUMBER,
    _AGE,
]
_FACTS = [Column[Memory]("", lambda memory: one_line(memory.key, ACCENT), 13), _TEXT, _AGE]
COLUMNS: dict[View, list[Column[Memory]]] = {
    "inbox": _DECISIONS,
    "decisions": _DECISIONS,
    "areas": [Column("", lambda memory: path_text(memory.key), align="path"), _TEXT, _AGE],
    "facts": _FACTS,
    "profile": _FACTS,
}
