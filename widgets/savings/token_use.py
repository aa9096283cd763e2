"""Where one session's tokens went, and the calls behind each kind."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from ctxdeck.engine.api.sessions import MAX_PAGE, Event
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.api.token_use import TokenUse, UseGroup
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.lines import LOADING, Notice, failure
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.table import Column, Table
from ctxdeck.widgets.parts.text import FAINT, MUTED, WARNING, bar, one_line, plain, short_number

BAR_CELLS = 10
CALL_COLUMNS: Sequence[Column[Event]] = (
    Column("Turn", lambda row: one_line(str(row.turn), MUTED), 4, "right"),
    Column("Tool", lambda row: row.name, 16),
    Column("Call", lambda row: row.summary),
    Column("Tokens", lambda row: f"{row.tokens:,}", 8, "right"),
)


def _kind(group: UseGroup) -> Content:
    return one_line(group.label, "" if group.tokens else FAINT) + Content.styled(
        " !" * bool(group.advice), WARNING
    )


class TokenUseTable(Table[UseGroup], Linked):
    def __init__(self, id: str) -> None:
        columns: Sequence[Column[UseGroup]] = (
            Column("Kind", _kind, 19),
            Column("", self._picture),
            Column("Calls", lambda row: one_line(f"{row.calls:,}", MUTED), 5, "right", hide_below=48),
            Column("Tokens", lambda row: short_number(row.tokens), 6, "right"),
        )
        super().__init__(columns, key=lambda row: row.name, id=id, classes="panel list")
        self.session = ""
        self._use = TokenUse(None)

    def follow(self, session: str) -> None:
        self.session = session
        self.ask("token_use", {"session_id": session, "limit": 1}, TokenUse, self._show, self._on_failure)

    def _show(self, use: TokenUse) -> None:
        self._use = use
        self.show(
            [*use.kinds, *(group for group in use.selections if group.name == "costliest" or use.searches)]
        )
        title = use.session.title or use.session.id if use.session else ""
        self.annotate(f"{short_number(use.tokens)} in {title}")

    def _on_failure(self, error: EngineError) -> None:
        forgotten = Notice("empty", "This session's timeline is not kept")
        self.tell(forgotten if error.code == "not_found" else failure(error, "Cannot read the timeline"))

    def _picture(self, group: UseGroup) -> Content:
        use = self._use
        if group.name == "not_enough":
            return Content.styled(f"{group.calls} of {use.searches}", MUTED)
        return bar(group.tokens / max(1, use.tokens), BAR_CELLS, FAINT if group in use.selections else MUTED)


class CallsView(Vertical, Linked):
    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self.group: UseGroup | None = None
        self.table: Table[Event] = Table(CALL_COLUMNS, key=lambda row: row.id, classes="")
        self.table.opens = "timeline"
        self._meaning = Static(id="formula")
        self._session = ""

    def compose(self) -> ComposeResult:
        yield from (self._meaning, self.table)

    def open(self, session: str, group: UseGroup) -> None:
        self.group, self._session = group, session
        self.border_title = group.label
        self._meaning.update(plain(group.meaning) + plain(f"\n{group.advice}" * bool(group.advice), WARNING))
        self.table.tell(LOADING)
        self.reload()

    def reload(self) -> None:
        def show(use: TokenUse) -> None:
            self.border_subtitle = counted(len(use.calls), "call")
            if use.calls:
                self.table.show(use.calls)
            else:
                self.table.tell(Notice("no_match", "No call is of this kind", keys=(("back", "go back"),)))

        if self.group:
            params = {"session_id": self._session, "group": self.group.name, "limit": MAX_PAGE}
            self.ask("token_use", params, TokenUse, show, self.table.failing("Cannot read the timeline"))
