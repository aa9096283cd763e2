"""The Search pane."""

from collections.abc import Mapping
from typing import Any

import msgspec
from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widget import Widget

from ctxdeck.engine.api.base import MAX_QUERY_CHARS, Span
from ctxdeck.engine.api.index import IndexStatus
from ctxdeck.engine.api.settings import SettingsResult
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.index.states import BUILD, unready
from ctxdeck.widgets.parts.box import FilterBox
from ctxdeck.widgets.parts.dialogs import Option, Picker
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.notice import Notice, failure
from ctxdeck.widgets.parts.pane import SETTINGS_SAVED, Pane, Selection
from ctxdeck.widgets.parts.settings import save_settings
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.parts.text import choices, one_line
from ctxdeck.widgets.search.ask import ASK, FILTER_PARAMS
from ctxdeck.widgets.search.bench import Bench
from ctxdeck.widgets.search.details import ANSWER, Details
from ctxdeck.widgets.search.exact import EXACT
from ctxdeck.widgets.search.found import Found, Row
from ctxdeck.widgets.search.history import History, Past
from ctxdeck.widgets.search.score import ScoreView

MODES = (ASK, EXACT)
CONTENT_CHANGED = "content_changed"


class SearchPane(Pane):
    ABOUT = (
        "Ask what an agent would ask, and see exactly what it would get. ● marks a hit that is sent as code, "
        "○ one sent as a pointer, and · one left out. Nothing here counts towards sessions or savings."
    )
    FOLLOWS = (CONTENT_CHANGED, SETTINGS_SAVED)
    BINDINGS = [
        bind("filter", "slash", "filter", "search", "Type in the search box"),
        bind("next_tab", "right_square_bracket,ctrl+t", "step_mode(1)", "mode", "Search in the next mode"),
        bind(
            "previous_tab",
            "left_square_bracket",
            "step_mode(-1)",
            "mode",
            "Search in the previous mode",
            show=False,
        ),
        bind("search_view", "v", "step_view", "view", "Show the code, the agent's text or the score"),
        bind("search_tune", "t", "tune", "tune", "Tune top_k, budget, compression, ranking and reranking"),
        bind("search_save", "s", "save", "save", "Save the bench's values to the settings"),
        bind("search_untune", "u", "untune", "undo", "Put the bench back to the saved settings"),
        bind("search_history", "ctrl+r", "history", "history", "Search again for something earlier"),
        BUILD,
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.results: Table[Row] = Table([], "Hits", key=lambda row: row.identity, id="results")
        self.box = FilterBox(self.results, id="query")
        self.bench = Bench()
        self.frame = Vertical(self.box, self.bench, id="question", classes="panel")
        self.score = ScoreView("Score", id="score-beside")
        self.details = Details(self.score)
        self.mode = ASK
        self.found: Found | None = None
        self._status: IndexStatus | None = None
        self._asked: object = None

    @property
    def text(self) -> str:
        return self.box.value[:MAX_QUERY_CHARS] if self.box.value.strip() else ""

    def compose(self) -> ComposeResult:
        yield self.frame
        with Container(id="findings"):
            yield Vertical(self.results, self.score, id="lists")
            yield self.details

    def on_mount(self) -> None:
        self.details.show_row(None)
        self.action_show_mode(0)

    def home(self) -> Widget:
        return self.results

    def enter(self) -> None:
        super().enter()
        if not self.text and not (self._status and unready(self._status)):
            self.screen.set_focus(self.box)

    def hear(self, kind: str, data: Any) -> None:
        super().hear(kind, data)
        if kind == "index":
            before, self._status = self._status, msgspec.convert(data, IndexStatus)
            if before is None or _content(before) != _content(self._status):
                super().hear(CONTENT_CHANGED, None)

    def reload(self) -> None:
        self.ask(
            "settings", {}, SettingsResult, lambda result: self.bench.use(result.settings), lambda _: None
        )
        self.ask("index_status", {}, IndexStatus, self._on_status, self._on_failure)

    def visit(self, request: Mapping[str, Any]) -> None:
        """Takes a `path` to show, or an agent's `operation` and `params` to replay."""
        self.screen.set_focus(self.results)
        if "path" in request:
            self.details.show_row(Row(Span(request["path"], request.get("line", 0), request.get("line", 0))))
            return
        params = request["params"]
        mode = next((mode for mode in MODES if mode.operation == request["operation"]), ASK)
        text = str(params.get(mode.argument, ""))
        if mode is ASK:
            self.bench.try_out(params)
            text += "".join(
                f" {word}:{params[name]}" for word, name in FILTER_PARAMS.items() if params.get(name)
            )
        self._recall(Past(mode.name, f"/{text}/" if params.get("regex") else text))

    def selection(self) -> Selection | None:
        row = self.results.row
        place = row.place if row else None
        path, line = (place.path, max(1, place.start_line)) if place else ("", 1)
        if self.found and self.details.showing_answer:
            return Selection(self.found.answer, "the agent's text", path, line)
        if place and self.details.code.has_focus:
            lines = self.details.code.document.text.split("\n")[line - 1 : place.end_line or None]
            return Selection("\n".join(lines), f"the code at {path}:{line}", path, line)
        return (
            Selection(f"{path}:{line}", "", path, line)
            if place
            else Selection("\t".join(row.cells))
            if row
            else None
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("save", "untune"):
            return bool(self.bench.changes)
        if action == "build":
            return bool(self._status and self._status.state != "ready")
        return super().check_action(action, parameters)

    def why_not(self, action: str) -> str:
        if action == "tune" and self.mode is not ASK:
            return f"The bench tunes the {ASK.name} mode only."
        if action == "step_view" and self.screen.has_class("-wide"):
            return "All three views are on screen."
        return super().why_not(action)

    def on_input_changed(self) -> None:
        self.search()

    def on_input_submitted(self) -> None:
        self._remember()

    def on_bench_changed(self) -> None:
        self.search()
        self.refresh_bindings()

    @on(Table.Highlighted)
    def _follow_cursor(self) -> None:
        self.details.show_row(self.results.row)
        self.refresh_bindings()

    def on_table_opened(self) -> None:
        self._remember()
        self.details.focus_view()

    def on_table_wanted(self, wanted: Table.Wanted) -> None:
        if (found := self.found) and (more := found.more):

            def fill(rows: Any) -> None:
                if self.found is found:
                    self.results.fill(wanted.offset, rows)

            self.link.latest(
                self, "page", (id(found), wanted.offset), lambda: more(wanted.offset), fill, self.complain
            )

    def action_step_mode(self, step: int) -> None:
        self.action_show_mode((MODES.index(self.mode) + step) % len(MODES))

    def action_show_mode(self, number: int) -> None:
        self.mode = MODES[number]
        self.box.placeholder = self.mode.hint
        self.bench.display = self.mode is ASK
        self.frame.border_title = choices((mode.name for mode in MODES), number, "show_mode")
        self.search()

    def action_step_view(self) -> None:
        self.details.step()

    def action_show_view(self, view: int) -> None:
        self.details.choose(view)

    def action_tune(self) -> None:
        self.screen.set_focus(self.results if self.bench.has_focus else self.bench)
        self.details.choose(ANSWER)

    def action_save(self) -> None:
        save_settings(self, self.bench.as_settings)

    def action_untune(self) -> None:
        self.bench.try_out({})

    def action_build(self) -> None:
        self.send("reindex", {"wait": False}, object)

    def action_edit(self) -> None:
        self._remember()
        super().action_edit()

    def action_history(self) -> None:
        def offer(searches: list[Past]) -> None:
            options = [Option(past, one_line(past.text), past.mode) for past in searches]
            if not options:
                self.notify("No searches yet. One is kept each time you press Enter.")
            elif self.screen.is_active:
                self.app.push_screen(Picker("Earlier searches", options), self._recall)

        self.link.in_order(self, History(self.link.client).read, offer, self.complain)

    def search(self) -> None:
        link, mode, text, tuning = self.link, self.mode, self.text, dict(self.bench.changes)
        notice = unready(self._status) if self._status else None
        if notice or not text:
            link.drop(self, "search")
            keys = (("next_tab", "next mode"), ("search_history", "earlier searches"))
            self._show_nothing(notice or Notice("empty", "Type to search", mode.about, keys))
            return
        if self.results.notice:
            self.results.tell(Notice("loading", "Searching…"))
        question = (mode.name, text, tuning)
        link.latest(
            self,
            "search",
            question,
            lambda: mode.find(link, text, tuning),
            lambda found: self._show(found, question[:2]),
            self._on_failure,
        )

    def _show(self, found: Found, asked: object) -> None:
        again, self._asked, self.found = asked == self._asked, asked, found
        self.results.columns = found.columns
        if found.rows:
            self.results.show(found.rows, total=found.total, cursor=None if again else 0)
            self.results.annotate(found.summary)
            self._follow_cursor()
        else:
            self.results.tell(found.nothing)
        self.details.show_answer(found, keep_place=again)

    def _show_nothing(self, notice: Notice) -> None:
        self.found = None
        self.results.tell(notice)
        self.details.show_answer(None)

    def _on_failure(self, error: EngineError) -> None:
        self._show_nothing(failure(error, "The search failed"))

    def _on_status(self, status: IndexStatus) -> None:
        self._status = status
        self.search()

    def _remember(self) -> None:
        if self.text:
            history, search = History(self.link.client), Past(self.mode.name, self.text)
            self.link.in_order(self, lambda: history.add(search), lambda _: None, self.complain)

    def _recall(self, past: Past | None) -> None:
        if past:
            self.box.value = one_line(past.text).plain
            self.box.cursor_position = len(self.box.value)
            self.action_show_mode(next((at for at, mode in enumerate(MODES) if mode.name == past.mode), 0))


def _content(status: IndexStatus) -> object:
    """Differs whenever the same search might give another answer."""
    return (status.pid, status.revision, status.state, status.vector_state, unready(status))
