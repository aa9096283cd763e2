"""The list of what was outcome, which runs the searches."""

from collections.abc import Mapping
from typing import Any

from textual.message import Message

from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.notice import Notice, failure
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.search.modes import Mode, Outcome, Row

SEARCHING = Notice("loading", "Searching…")
PATIENCE_SECONDS = 0.15
"""The last answer stays up this long before the list admits to waiting, so that typing does not flicker."""


class Results(Table[Row], Linked):
    class Answered(Message):
        """`outcome` has changed."""

        def __init__(self, again: bool) -> None:
            super().__init__()
            self.again = again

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
