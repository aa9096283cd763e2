"""The Savings pane: the net, where it comes from, and the entries behind any figure."""

from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from ctxdeck.engine.api.savings import Savings, period_name, signed_range
from ctxdeck.engine.api.sessions import MAX_PAGE
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Notice, failure
from ctxdeck.widgets.parts.pane import SETTINGS_SAVED, Go, Pane, Selection
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.parts.text import choices
from ctxdeck.widgets.savings.charts import Headline, Trend, day_figures, fitting_width
from ctxdeck.widgets.savings.entries import EntriesView
from ctxdeck.widgets.savings.figures import Figure, FigureRow, headline_figures
from ctxdeck.widgets.savings.lists import SESSION_COLUMNS, TOOL_COLUMNS, BucketBars, figure_of
from ctxdeck.widgets.savings.token_use import CallsView, TokenUseTable

PERIODS = {"All time": 0, "30 days": 30, "7 days": 7, "Today": 1}
LISTS = ("Buckets", "Tools", "Sessions", "Token use")
SHARING = 2
NOTHING_YET = Notice(
    "empty",
    "Nothing is booked yet",
    "Once an agent uses ctxdeck, what it saves and what it costs show here as they happen. "
    "Your own searches never count.",
    (("setup", "connect an agent"),),
)


class SavingsPane(Pane):
    ABOUT = (
        "Tokens and dollars saved, net of ctxdeck's own costs. Solid bars are measured, and hatched ones are "
        "estimates. Token use shows where the selected session's tokens went, with `!` where a setting "
        "would help. Enter opens any figure, day or row."
    )
    # A session's reports change its model and its real usage.
    FOLLOWS = ("savings", "session", SETTINGS_SAVED)
    BINDINGS = [
        bind("savings_period", "p", "step_period", "period", "Show the next period"),
        bind("next_tab", "right_square_bracket,ctrl+t", "step_list(1)", "next list", "Show the next list"),
        bind("previous_tab", "left_square_bracket", "step_list(-1)", "", "Show the previous list"),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="-bare")
        self.headline = Headline(id="headline")
        self.trend = Trend("Net by day, last 30", id="trend")
        self.use = TokenUseTable("token-use")
        self.sessions = Table(SESSION_COLUMNS, key=lambda row: row.id, id="by-session", classes="panel list")
        self.lists: tuple[Table[Any], ...] = (
            BucketBars("buckets"),
            Table(TOOL_COLUMNS, key=lambda row: row.name, id="by-tool", classes="panel list"),
            self.sessions,
            self.use,
        )
        for table in self.lists:
            table.opens = "calls" if table is self.use else "formula"
        self.overview = Container(self.headline, self.trend, *self.lists, id="overview")
        self.entries = EntriesView("entries")
        self.calls = CallsView("calls")
        self.period = 0
        self.upper = 0
        """Which of the first two lists has the place beside the trend."""
        self.current = 0
        self._opened_from: Widget | None = None

    @property
    def days(self) -> int:
        return list(PERIODS.values())[self.period]

    def compose(self) -> ComposeResult:
        yield from (self.overview, self.entries, self.calls)

    def on_mount(self) -> None:
        self._name_periods()
        self._name_lists()

    def on_resize(self) -> None:
        # A day is a whole number of cells wide, so the trend can use only certain widths.
        width = fitting_width(self.size.width * 3 // 5)
        columns = f"{width} 1fr" if width * 5 > self.size.width * 2 else "1fr"
        self.overview.set_styles(f"grid-columns: {columns};")
        self._name_lists()

    def home(self) -> Widget:
        if self.entries.figure:
            return self.entries.table
        if self.calls.group:
            return self.calls.table
        return self.headline if self.has_class("-bare") else self.lists[self.current]

    def reload(self) -> None:
        self.ask("savings", {"days": self.days, "limit": MAX_PAGE}, Savings, self._show, self._on_failure)
        if self.entries.figure:
            self.entries.reload()
        self.calls.reload()

    def selection(self) -> Selection | None:
        if self.entries.figure:
            entry = self.entries.table.row
            return Selection(entry.formula, "the entry", entry.path) if entry else None
        view = self.screen.focused
        if view is self.calls.table and (event := self.calls.table.row):
            return Selection(f"{event.name} {event.summary}", "the call")
        if view is self.use and (group := self.use.row):
            return Selection(
                f"{group.label}: {group.tokens:,} tokens. {group.meaning} {group.advice}".strip(),
                "the figure",
            )
        figure = view.figure if isinstance(view, FigureRow) else None
        if isinstance(view, Table) and view in self.lists and view is not self.use and view.row:
            figure = figure_of(view.row)
        if figure is None:
            return None
        return Selection(
            f"{figure.title}: {signed_range(*figure.tokens)} tokens. {figure.formula}", "the figure"
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return (action != "edit" or bool(self.entries.figure)) and super().check_action(action, parameters)

    def why_not(self, action: str) -> str:
        if action == "step_list" and (self.can_go_back() or self.has_class("-bare")):
            return "No lists are on screen."
        return super().why_not(action)

    def can_go_back(self) -> bool:
        return bool(self.entries.figure or self.calls.group)

    def go_back(self) -> None:
        self.entries.figure = self.calls.group = None
        self.screen.minimize()
        self.remove_class("-opened", "-calls")
        self.screen.set_focus(self.home() if self.has_class("-bare") else self._opened_from)

    def on_figure_row_opened(self, opened: FigureRow.Opened) -> None:
        self._open(opened.figure)

    def on_table_opened(self, opened: Table.Opened) -> None:
        if opened.table.row is None:
            return
        if opened.table is self.entries.table:
            self.post_message(Go("sessions", {"session": opened.table.row.session}))
        elif opened.table is self.calls.table:
            self.post_message(Go("sessions", {"event": opened.table.row.id}))
        elif opened.table is self.use:
            self._opened_from = self.use
            self.screen.minimize()
            self.add_class("-calls")
            self.calls.open(self.use.session, opened.table.row)
            self.screen.set_focus(self.calls.table)
        else:
            self._open(figure_of(opened.table.row))

    def on_table_highlighted(self, highlighted: Table.Highlighted) -> None:
        if highlighted.table is self.sessions and (row := self.sessions.row) and row.id != self.use.session:
            self.use.follow(row.id)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget in self.lists and event.widget.has_focus:
            self.current = self.lists.index(event.widget)
            self._name_lists()

    def action_step_period(self) -> None:
        self.action_show_period((self.period + 1) % len(PERIODS))

    def action_show_period(self, period: int) -> None:
        self.period = period
        self._name_periods()
        if self.entries.figure:
            self.entries.open(self.entries.figure, self.days)
        self.reload()

    def action_step_list(self, step: int) -> None:
        self.action_show_list((self.current + step) % len(LISTS))

    def action_show_list(self, number: int) -> None:
        self.current = number
        self.screen.minimize()
        self._name_lists()
        self.screen.set_focus(self.lists[number])

    def _open(self, figure: Figure) -> None:
        self._opened_from = self.screen.focused
        self.screen.minimize()
        self.add_class("-opened")
        self.entries.open(figure, self.days)
        self.screen.set_focus(self.entries.table)

    def _show(self, report: Savings) -> None:
        if not report.session_count:
            title = f"Nothing is booked {'for the ' * (report.days > 1)}{period_name(report.days)}"
            elsewhere = Notice("no_match", title, keys=(("savings_period", "change the period"),))
            self._tell(elsewhere if report.days else NOTHING_YET)
            return
        self.headline.show(report, headline_figures(report))
        self.headline.annotate(_priced_as(report))
        self.trend.show(report, day_figures(report))
        buckets, tools, sessions, _ = self.lists
        buckets.show([one for one in report.buckets if one.entries])
        sessions.show(report.sessions)
        self.use.follow(sessions.row.id if sessions.row else "")
        tools.show(report.tools)
        sessions.annotate(counted(report.session_count, "session"))
        idle = sum(not tool.used for tool in report.tools)
        tools.annotate(f"{idle} never used" if idle else "")
        if self.has_class("-bare"):
            self.remove_class("-bare")
            if self.headline.has_focus:
                self.screen.set_focus(self.home())

    def _on_failure(self, error: EngineError) -> None:
        self._tell(failure(error, "Cannot read the ledger"))

    def _tell(self, notice: Notice) -> None:
        self.headline.tell(notice)
        self.add_class("-bare")
        if self.has_focus_within and not self.can_go_back():
            self.screen.minimize()
            self.screen.set_focus(self.headline)

    def _name_periods(self) -> None:
        self.headline.label(choices(PERIODS, self.period, "show_period"))

    def _name_lists(self) -> None:
        """Where there is room for only one list, its title holds the tabs for all."""
        tabbed = self.screen.has_class("-narrow") or self.screen.has_class("-short")
        self.upper = self.current if self.current < SHARING else self.upper
        for number, table in enumerate(self.lists):
            table.set_class(number == self.current, "-current")
            table.set_class(number < SHARING and number != self.upper, "-behind")
            tabs = LISTS if tabbed else LISTS[:SHARING]
            table.label(choices(tabs, number, "show_list") if number < len(tabs) else Content(LISTS[number]))


def _priced_as(report: Savings) -> str:
    if len(report.prices) != 1:
        return f"at the prices of {len(report.prices)} models"
    (price,) = report.prices
    if price.input is None:
        return f"no known price for {price.model}"
    name = {"own_rate": "your rate", "setting": f"{price.listed_as}, assumed"}.get(
        price.source, price.listed_as
    )
    return f"at ${price.input:g}/M: {name}"
