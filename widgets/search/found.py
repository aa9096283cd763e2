"""What any mode of the playground finds, in one shape."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from textual.content import Content

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import Hit
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.notice import Notice
from ctxdeck.widgets.parts.table import Column


@dataclass(frozen=True)
class Row:
    place: Span | None
    symbol: str = ""
    text: str = ""
    words: tuple[str, ...] = ()
    """To mark in the preview."""
    hit: Hit | None = None
    cells: tuple[str, ...] = ()

    @property
    def identity(self) -> object:
        return self.hit.id if self.hit else (self.place, self.cells)


@dataclass(frozen=True)
class Found:
    rows: Sequence[Row]
    columns: Sequence[Column[Row]]
    answer: str
    """The text that an agent would get."""
    summary: Content
    nothing: Notice
    """Shown when there are no rows."""
    total: int = 0
    tokens: int | None = None
    more: Callable[[int], Sequence[Row]] | None = None
    """Fetches the page at an offset, when `total` is more than the rows. It blocks."""


@dataclass(frozen=True)
class Mode:
    name: str
    operation: str
    argument: str
    """The operation's parameter that the box's text goes into."""
    hint: str
    about: str
    find: Callable[[EngineLink, str, Mapping[str, Any]], Found] = field(repr=False)
    """Takes the text and the bench's values. It blocks."""
