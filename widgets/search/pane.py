"""The Search pane."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical

from ctxdeck.engine.api.graph import SymbolMatches
from ctxdeck.engine.api.index import IndexStatus
from ctxdeck.engine.api.settings import SettingsResult
from ctxdeck.widgets.index.states import BUILD, unready
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Notice
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.pane import CONTENT_CHANGED, OVERVIEW, SETTINGS_SAVED, Jump, Pane, Selection
from ctxdeck.widgets.parts.settings import save_settings
from ctxdeck.widgets.search.ask import ASK
from ctxdeck.widgets.search.details import ANSWER, CODE, Details, ScoreView
from ctxdeck.widgets.search.explorer import Explorer, Tree
from ctxdeck.widgets.search.question import Question
from ctxdeck.widgets.search.results import Results, Row

MAX_JUMPS = 12


class SearchPane(Pane):
    ABOUT = (
        "Ask what an agent would ask, and see exactly what it would get. ● marks a hit that is sent as code, "
        "↳ code sent along with it, ○ a hit sent as a pointer, and · one left out. "
        "Nothing here counts towards sessions or savings."
    )
    FOLLOWS = (CONTENT_CHANGED, SETTINGS_SAVED)
    BINDINGS = [
        bind("filter", "slash", "filter", "search", "Type in the search box"),
        bind("search_save", "s", "save", "save", "Save the tuned values to the settings"),
        bind("search_untune", "u", "untune", "undo", "Put the tuned values back to the saved settings"),
        bind("search_view", "v", "step_view", "view", "Show the code, the agent's text or the score"),
        bind(
            "search_outline", "o", "explore('outline')", "outline", "Show the outline of the selection's file"
        ),
        bind("search_calls", "c", "explore('calls')", "calls", "Show the selection's callers and callees"),
        bind("search_tune", "t", "tune", "tune", "Tune top_k, budget, compression, ranking and reranking"),
        bind("next_tab", "right_square_bracket,ctrl+t", "step_mode(1)", "mode", "Search in the next mode"),
        bind("previous_tab", "left_square_bracket", "step_mode(-1)", "", "Search in the previous mode"),
        bind("search_history", "ctrl+r", "history", "history", "Search again for something earlier"),
        BUILD,
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.results = Results()
        self.explorer = Explorer()
        self.question = Question(self.results)
        self.score = ScoreView("Score", id="score-beside")
        self.details = Details(self.score)
        self._visit_depth = 0
        self._status: IndexStatus | None = None
        self._asked: tuple[object, ...] | None = None

    @classmethod
    def jumps(cls, link: EngineLink, words: str) -> Sequence[Jump]:
        matches, _ = link.fetch("search_graph", {"query": words, "limit": MAX_JUMPS}, SymbolMatches)
        return [
            Jump(
                "symbol",
                symbol.title,
                symbol.file_path,
                "search",
                {"path": symbol.file_path, "line": symbol.start_line},
            )
            for symbol in (match.symbol for match in matches.results)
            if symbol.start_line
        ]

    @property
    def row(self) -> Row | None:
        if self.explorer.trail:
            return self.explorer.row.row if self.explorer.row else None
        return self.results.row

    def compose(self) -> ComposeResult:
        yield self.question
        with Container(id="findings"):
            yield Vertical(self.results, self.explorer, self.score, id="lists")
            yield self.details

    def home(self) -> Results | Explorer:
        return self.explorer if self.explorer.trail else self.results

    def enter(self) -> None:
        super().enter()
        if not (self.question.text or self.explorer.trail or (self._status and unready(self._status))):
            self.screen.set_focus(self.question.box)

    def hear(self, kind: str, data: Any) -> None:
        super().hear(kind, data)
        if kind == OVERVIEW and data.index:
            self._status = data.index

    def reload(self) -> None:
        self.ask("settings", {}, SettingsResult, self._on_settings, self.results.fail)
        self._search()
        self.explorer.reload()
        self.on_table_highlighted()

    def visit(self, request: Mapping[str, Any]) -> None:
        """Takes a `path` and perhaps a `line` to show, or an agent's `operation` and `params` to replay."""
        self.explorer.leave()
        if "path" in request:
            self.explorer.explore(Tree("outline", request["path"], request.get("line", 0)))
        else:
            self.question.replay(request["operation"], request["params"])
        self._visit_depth = len(self.explorer.trail)
        self._arrange(focus=True)

    def can_go_back(self) -> bool:
        return self.explorer.is_focused

    def go_back(self) -> None:
        self.explorer.step_back()
        self._arrange(focus=True)

    def is_where_opened(self) -> bool:
        return self.home().is_focused and len(self.explorer.trail) == self._visit_depth

    def end_visit(self) -> None:
        self.explorer.leave()
        self._arrange(focus=False)

    def selection(self) -> Selection | None:
        row, outcome = self.row, self.results.outcome
        path, line = (row.place.path, max(1, row.place.start_line)) if row and row.place else ("", 1)
        if outcome and self.details.showing_answer:
            return Selection(outcome.answer, "the agent's text", path, line)
        if row and row.place and self.details.code.is_focused:
            lines = self.details.code.document.text.split("\n")[line - 1 : row.place.end_line or None]
            return Selection("\n".join(lines), f"the code at {path}:{line}", path, line)
        return Selection("\t".join(row.cells) or f"{path}:{line}", "", path, line) if row else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("save", "untune"):
            return bool(self.question.tuning.changes)
        if action == "build":
            return bool(self._status and self._status.state not in ("ready", "indexing"))
        return super().check_action(action, parameters)

    def why_not(self, action: str) -> str:
        if action == "tune" and self.question.mode is not ASK:
            return f"Only the {ASK.name} mode can be tuned."
        if action == "step_view" and self.screen.has_class("-wide"):
            return "All three views are on screen."
        if action == "explore" and not (self.row and self.row.place):
            return "Select a hit first."
        return super().why_not(action)

    def on_question_changed(self) -> None:
        asked = (self.question.mode, self.question.text, self.question.tuning.changes)
        if asked == self._asked:
            return
        if self._asked and self.explorer.trail:
            had_focus = self.explorer.is_focused
            self.explorer.leave()
            self._arrange(focus=had_focus)
        if self._asked is None or self._asked[::2] != asked[::2]:
            self.set_class(self.question.mode.tabular, "-tabular")
            self.refresh_bindings()
        self._asked = asked
        self._search()

    def on_paste(self, paste: events.Paste) -> None:
        """An error pasted anywhere in the pane is a search."""
        self.action_filter()
        self.question.put(paste.text)

    def on_results_answered(self, answered: Results.Answered) -> None:
        self.details.show_answer(self.results.outcome, keep_place=answered.again)

    def on_table_highlighted(self) -> None:
        self.details.show_row(self.row)

    def on_table_opened(self) -> None:
        self.question.remember()
        self.details.focus_view()

    def on_explorer_leaf_opened(self) -> None:
        self.details.focus_view()

    def action_explore(self, kind: Literal["outline", "calls"]) -> None:
        if (row := self.row) and (place := row.place):
            lines = f":{place.start_line}-{place.end_line}" if place.start_line else ""
            target = place.path if kind == "outline" else row.handle or place.path + lines
            self.question.remember()
            self.explorer.explore(
                Tree(kind, target, (place.start_line + place.end_line) // 2 if row.hit else place.start_line)
            )
            self._arrange(focus=True)

    def action_step_mode(self, step: int) -> None:
        self.question.step_mode(step)

    def action_show_mode(self, number: int) -> None:
        self.question.choose_mode(number)

    def action_step_view(self) -> None:
        self.details.step()

    def action_show_view(self, view: int) -> None:
        self.details.choose(view)

    def action_tune(self) -> None:
        tuning = self.question.tuning
        self.details.choose(CODE if tuning.is_focused else ANSWER)
        self.screen.set_focus(self.home() if tuning.is_focused else tuning)

    def action_save(self) -> None:
        save_settings(self, self.question.tuning.as_settings)

    def action_untune(self) -> None:
        self.question.tuning.try_out({})

    def action_build(self) -> None:
        self.send("reindex", {"wait": False}, object)

    def action_edit(self) -> None:
        self.question.remember()
        super().action_edit()

    def action_history(self) -> None:
        self.question.offer_history()

    def _search(self) -> None:
        question = self.question
        if self._status and (notice := unready(self._status)):
            self.results.stand_by(notice)
        elif question.text:
            self.results.search(question.mode, question.text, question.tuning.changes)
        else:
            keys = (("next_tab", "next mode"), ("search_history", "earlier searches"))
            self.results.stand_by(Notice("empty", "Type to search", question.mode.about, keys))
        self.set_class(question.mode is ASK and not self.explorer.trail, "-scored")

    def _arrange(self, *, focus: bool) -> None:
        """The explorer takes the hits' place for as long as it has a trail."""
        exploring = bool(self.explorer.trail)
        self.results.display = not exploring
        self.question.box.table = self.home()
        self.set_class(self.question.mode is ASK and not exploring, "-scored")
        if exploring:
            self.details.choose(CODE)
        if focus:
            self.screen.minimize()
            self.screen.set_focus(self.home())
        self.on_table_highlighted()

    def _on_settings(self, result: SettingsResult) -> None:
        self.question.tuning.use(result.settings)
