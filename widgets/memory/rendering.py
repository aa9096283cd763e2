"""How memories are drawn. Stored text always passes through `exact`, so nothing in it can hide."""

from textual.content import Content

from ctxdeck.engine.api.memory import Memory, View, visible
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.table import Column
from ctxdeck.widgets.parts.text import ACCENT, FAINT, GOOD, MUTED, WARNING, one_line, path_text

ROW_CHARS = 300
HIDDEN = r"‹U\+[0-9A-F]{4,6}›"


def exact(text: str, style: str = "") -> Content:
    shown = Content.styled(visible(text), style) if style else Content(visible(text))
    return shown.highlight_regex(HIDDEN, style=f"reverse {WARNING}").highlight_regex(
        "‹newline›|‹tab›", style=MUTED
    )


def standing(memory: Memory) -> Content:
    """In a symbol and a word, so that colour is never the only sign."""
    if memory.state != "active":
        return Content.styled(f"× {memory.state}", FAINT)
    if memory.review:
        return Content.styled("△ review", WARNING)
    if memory.by == "owner":
        return Content.styled("✓ owner", GOOD)
    if memory.inbox == "asked":
        return Content.styled("! asks you", f"bold {WARNING}")
    if memory.inbox == "waiting":
        return Content.styled("● proposed", ACCENT)
    return Content.styled(f"○ {memory.inbox or ('auto' if memory.source == 'auto' else 'agent')}", MUTED)


def _text_cell(memory: Memory) -> Content:
    return exact(memory.text[:ROW_CHARS], "" if memory.state == "active" else FAINT)


_NUMBER = Column[Memory]("", lambda memory: one_line(f"#{memory.id}", MUTED), 6, "right", hide_below=60)
_TEXT = Column[Memory]("", _text_cell, weight=2)
_AGE = Column[Memory](
    "",
    lambda memory: one_line(clock.ago(memory.confirmed or memory.created), MUTED),
    10,
    "right",
    hide_below=76,
)
_DECISIONS = [Column[Memory]("", standing, 12), _TEXT, _NUMBER, _AGE]
_FACTS = [Column[Memory]("", lambda memory: one_line(memory.key, ACCENT), 13), _TEXT, _AGE]
COLUMNS: dict[View, list[Column[Memory]]] = {
    "inbox": _DECISIONS,
    "decisions": _DECISIONS,
    "areas": [Column("", lambda memory: path_text(memory.key), align="path"), _TEXT, _AGE],
    "facts": _FACTS,
    "profile": _FACTS,
}
