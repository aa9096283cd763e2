"""How memories are drawn. Stored text always passes through `exact`, so nothing in it can hide."""

from collections.abc import Callable, Iterator

from textual.content import Content

from ctxdeck.engine.api.memory import Memory, MemoryList, View, visible
from ctxdeck.engine.api.text import counted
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
