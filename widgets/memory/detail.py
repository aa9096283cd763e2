"""One memory in full: what it says, where it came from, and all that bears on it."""

import textwrap
from collections.abc import Iterator

from textual.content import Content
from textual.geometry import Size

from ctxdeck.engine.api.memory import AnchoredCode, Memory, MemoryDetail
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.memory.rendering import exact, standing
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.syntax import Document
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, GOOD, MUTED, WARNING, fitted, joined, one_line
from ctxdeck.widgets.parts.viewer import TextView

ANCHOR_STATES = {"current": "", "changed": "changed since", "gone": "gone"}


class DetailView(TextView):
    """Prose wraps, and code is cut at the edge."""

    detail: MemoryDetail | None = None
    history = True
    rival_hint = ""

    def present(self, detail: MemoryDetail) -> None:
        same = self.detail is not None and self.detail.memory.id == detail.memory.id
        self.detail = detail
        self.show(_describe(detail, self._room, self.history, self.rival_hint), keep_place=same)

    def on_resize(self) -> None:
        if self.detail and self.notice is None and self._room != self._wrapped_at:
            self.present(self.detail)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """Measured before the first wrap too, so that a dialog's first frame already has room for its text."""
        if self.detail is None or self._rows:
            return super().get_content_height(container, viewport, width)
        room = max(2, width - 2)
        return _rows_needed(_describe(self.detail, room, self.history, self.rival_hint), room)

    def claim_is_read(self) -> bool:
        """Whether the view has come as far as the end of what the owner would be agreeing to."""
        if not (self.detail and self.size.height and self._rows):
            return False
        rows = _rows_needed(_claim(self.detail), self._wrapped_at)
        return self.scroll_offset.y + self.size.height >= min(rows, len(self._rows))


def _rows_needed(text: Content, width: int) -> int:
    return sum(len(line.wrap(width)) or 1 for line in text.split(allow_blank=True))


def _statement(memory: Memory) -> Content:
    """What the owner would be agreeing to."""
    lines = [exact(memory.text, "bold")]
    if memory.reason:
        lines.append(Content.styled("because ", MUTED) + exact(memory.reason))
    return Content("\n").join(lines)


def _claim(detail: MemoryDetail) -> Content:
    """The statement, and what confirming it would retire."""
    if not detail.replaces:
        return _statement(detail.memory)
    verb = "Retracts" if detail.memory.kind == "withdrawal" else "Replaces"
    return Content("\n").join([_statement(detail.memory), Content(), _heading(verb), _other(detail.replaces)])


def _describe(detail: MemoryDetail, width: int, history: bool, rival_hint: str) -> Content:
    """The claim first, then all that bears on it. `rival_hint` goes beside the first active conflict."""
    sections = [[_claim(detail)], list(_origin(detail))]
    sections.append([exact(warning, WARNING) for warning in detail.warnings])
    sections.append(list(_conflicts(detail, rival_hint)))
    sections += [list(_code(code, width)) for code in detail.code]
    if history and detail.history:
        sections.append([_heading("History"), *_history(detail)])
    return Content("\n\n").join(Content("\n").join(lines) for lines in sections if lines)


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
    if memory.review:
        yield Content.styled("△ Its code has changed since then. Does it still hold?", WARNING)
    if memory.state != "active":
        yield standing(memory) + Content.styled(
            f" by #{memory.replaced_by}" if memory.replaced_by else "", FAINT
        )


def _conflicts(detail: MemoryDetail, rival_hint: str) -> Iterator[Content]:
    if detail.conflicts:
        yield _heading("Possible conflict", WARNING)
    for other in detail.conflicts:
        hint = f"  ({rival_hint})" if rival_hint and other == rival_of(detail) else ""
        yield _other(other) + Content.styled(hint, MUTED)


def _code(code: AnchoredCode, width: int) -> Iterator[Content]:
    state = ANCHOR_STATES[code.anchor.status]
    warning = Content.styled(state, BAD if code.anchor.status == "gone" else WARNING) if state else ""
    yield joined([exact(code.anchor.path, ACCENT), exact(code.anchor.symbol, f"bold {ACCENT}"), warning])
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
        words = f"{step.action} by {who}{' (undone)' if step.undone else ''}"
        was = Content.styled("was ", MUTED) + exact(step.earlier_text) if step.earlier_text else ""
        yield joined([one_line(clock.ago(step.at), MUTED), exact(words), was])
