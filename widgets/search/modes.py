"""What any mode of the playground finds, in one shape."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from textual.content import Content

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import Hit
from ctxdeck.engine.tokens import estimate_tokens
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.notice import Notice
from ctxdeck.widgets.parts.table import Column
from ctxdeck.widgets.parts.text import WARNING


@dataclass(frozen=True)
class Row:
    place: Span | None
    symbol: str = ""
    text: str = ""
    words: tuple[str, ...] = ()
    """To mark in the preview."""
    hit: Hit | None = None
    cells: tuple[str, ...] = ()
    role: str = ""
    """Why it is quoted along with a hit: as its helper, its state, a caller or a test."""
    handle: str = ""
    """Names its symbol to the graph's operations."""

    @property
    def pattern(self) -> str:
        """A hit's words are stems, so their marks run on to the end of the word."""
        words = "|".join(map(re.escape, sorted(filter(None, self.words), key=len, reverse=True)))
        return f"(?i:{words}){'[a-z]*' if self.hit else ''}" if words else ""

    @property
    def identity(self) -> object:
        return self.hit.id if self.hit else (self.place, self.cells)


@dataclass(frozen=True)
class Outcome:
    rows: Sequence[Row]
    columns: Sequence[Column[Row]]
    answer: str
    """The text that an agent would get."""
    summary: Content
    nothing: Notice
    """Shown when there are no rows."""
    total: int = 0
    more: Callable[[int], Sequence[Row]] | None = None
    """Fetches the page at an offset, when `total` is more than the rows. It blocks."""

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.answer)


@dataclass(frozen=True)
class Mode:
    name: str
    operation: str
    argument: str
    """The operation's parameter that the box's text goes into."""
    hint: str
    about: str
    find: Callable[[EngineLink, str, Mapping[str, Any]], Outcome] = field(repr=False)
    """Takes the text and the tuned values. It blocks."""
    examples: tuple[str, ...] = ()
    tabular: bool = False
    """Its rows say more than the preview does, and get more of the width."""


def staleness(stale: bool) -> Content:
    return Content.styled("may be stale" if stale else "", WARNING)
