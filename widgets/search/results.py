"""What any mode of the playground finds, in one shape, and the list that runs the searches."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from textual.content import Content
from textual.message import Message

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import Hit
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.lines import Notice, failure
from ctxdeck.widgets.parts.link import EngineLink, Linked
from ctxdeck.widgets.parts.table import Column, Table
from ctxdeck.widgets.parts.text import WARNING

SEARCHING = Notice("loading", "Searching…")
PATIENCE_SECONDS = 0.15
"""The last answer stays up this long before the list admits to waiting, so that typing does not flicker."""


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


class Results(Table[Row], Linked):
    @dataclass
    class Answered(Message):
        """`outcome` has changed."""

        again: bool

    def __init__(self) -> None:
        super().__init__([], "Hits", key=lambda row: row.identity, id="results")
        self.outcome: Outcome | None = None
        self._shown: tuple[str, str] | None = None
        self._awaited: object = None

    def search(self, mode: Mode, text: str, tuning: Mapping[str, Any]) -> None:
        link, question = self.link, (mode.name, text, tuning)

        def admit_waiting() -> None:
            if self._awaited is question and self.notice:
                self.tell(SEARCHING)
            elif self._awaited is question:
                self.annotate("◌ searching…")

        def show(outcome: Outcome) -> None:
            self._show(outcome, again=self._shown == (mode.name, text))
            self._shown = (mode.name, text)

        if self._shown and self._shown[0] != mode.name:
            self.stand_by(SEARCHING)
        self._awaited = question
        self.set_timer(PATIENCE_SECONDS, admit_waiting)
        link.latest(self, "search", question, lambda: mode.find(link, text, tuning), show, self.fail)

    def stand_by(self, notice: Notice) -> None:
        self.link.drop(self, "search")
        self.outcome = self._shown = self._awaited = None
        self.tell(notice)
        self.post_message(self.Answered(again=False))

    def fail(self, error: EngineError) -> None:
        if error.code in ("bad_query", "bad_argument"):
            self.stand_by(Notice("failed", "Not a valid query yet", error.message))
        else:
            self.stand_by(failure(error, "The search failed"))

    def on_table_wanted(self, wanted: Table.Wanted) -> None:
        if self.outcome and (more := self.outcome.more):
            question = (id(self.outcome), wanted.offset)
            self.link.latest(self, "page", question, lambda: more(wanted.offset), wanted.fill, self.complain)

    def _show(self, outcome: Outcome, *, again: bool) -> None:
        self.outcome, self.columns, self._awaited = outcome, outcome.columns, None
        if outcome.rows:
            self.show(outcome.rows, total=outcome.total, cursor=None if again else 0)
            self.annotate(outcome.summary)
        else:
            self.tell(outcome.nothing)
        self.post_message(self.Answered(again))
