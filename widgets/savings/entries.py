"""A figure opened: its formula, and the ledger's entries that add up to it."""

import time
from collections.abc import Sequence
from typing import Any

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from ctxdeck.engine.api.savings import Entries, LedgerEntry, dollars, period_name, signed
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts.lines import LOADING, Notice
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.table import PAGE_ROWS, Column, Table
from ctxdeck.widgets.parts.text import MUTED, joined, one_line, path_text, plain
from ctxdeck.widgets.savings.figures import Figure, amount


def _when(entry: LedgerEntry) -> Content:
    return Content.styled(time.strftime("%d %b %H:%M", time.localtime(entry.at)), MUTED)


COLUMNS: Sequence[Column[LedgerEntry]] = (
    Column("When", _when, 12, hide_below=70),
    Column("Session", lambda row: one_line(row.session, MUTED), 10, hide_below=130),
    Column("Bucket", lambda row: row.bucket.replace("_", " "), 13),
    Column("Tool", lambda row: row.tool, 14),
    Column("File", lambda row: path_text(row.path), align="path"),
    Column("Without", lambda row: one_line(f"{row.before:,}", MUTED), 8, "right", hide_below=100),
    Column("With", lambda row: one_line(f"{row.after:,}", MUTED), 8, "right", hide_below=100),
    Column("Tokens", lambda row: amount(row.tokens, tinted=False), 9, "right"),
    Column("Dollars", lambda row: one_line(dollars(row.usd), MUTED), 9, "right", hide_below=90),
)


class EntriesView(Vertical, Linked):
    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self.figure: Figure | None = None
        self.table: Table[LedgerEntry] = Table(COLUMNS, key=lambda row: row.id, classes="")
        self._formula = Static(id="formula")
        self._arithmetic = Static(id="arithmetic")
        self._days = 0

    def compose(self) -> ComposeResult:
        yield from (self._formula, self.table, self._arithmetic)

    def open(self, figure: Figure, days: int) -> None:
        self.figure, self._days = figure, days
        self.border_title = joined([figure.title, "" if "day" in figure.where else period_name(days)])
        self.border_subtitle = None
        self._formula.update(plain(figure.formula))
        self.table.tell(LOADING)
        self.reload(cursor=0)

    def reload(self, cursor: int | None = None) -> None:
        offset = self.table.page_offset if cursor is None else 0

        def show(page: Entries) -> None:
            self.border_subtitle = f"{counted(page.total, 'entry', 'entries')} = {signed(page.tokens)} tokens"
            if page.total:
                self.table.show(page.entries, total=page.total, offset=offset, cursor=cursor)
            else:
                self.table.tell(Notice("no_match", "Nothing is booked here", keys=(("back", "go back"),)))

        self.ask(
            "savings_entries", self._page(offset), Entries, show, self.table.failing("Cannot read the ledger")
        )

    def on_table_wanted(self, wanted: Table.Wanted) -> None:
        params = self._page(wanted.offset)
        self.ask("savings_entries", params, Entries, lambda page: wanted.fill(page.entries), slot="page")

    def on_table_highlighted(self) -> None:
        self._arithmetic.update(plain(self.table.row.formula if self.table.row else ""))

    def _page(self, offset: int) -> dict[str, Any]:
        where = self.figure.where if self.figure else {}
        return {**where, "days": self._days, "offset": offset, "limit": PAGE_ROWS}
