"""The side of the playground that shows the selection: its code, the agent's text, and its score."""

from textual.app import ComposeResult
from textual.containers import Container

from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts.lines import Lines
from ctxdeck.widgets.parts.notice import Notice
from ctxdeck.widgets.parts.source import SourceView
from ctxdeck.widgets.parts.text import answer_text, choices, one_line
from ctxdeck.widgets.parts.viewer import TextView
from ctxdeck.widgets.search.modes import Outcome, Row
from ctxdeck.widgets.search.score import ScoreView

CODE, ANSWER = range(2)
HANGING_CELLS = 6
TITLES = ("Code", "Agent's text", "Score")


class Details(Container):
    """Shows one view at a time, and more of them as the terminal allows."""

    def __init__(self, score_beside: ScoreView) -> None:
        super().__init__(id="details")
        self.code = SourceView(id="code")
        self.answer = TextView(id="answer")
        self.answer.hanging = HANGING_CELLS
        self.score = ScoreView(id="score")
        self._score_beside = score_beside
        self._view = CODE

    @property
    def showing_answer(self) -> bool:
        return self.answer.is_focused or (self._view == ANSWER and len(self._tabs) > 1)

    def compose(self) -> ComposeResult:
        yield from self._views

    def on_resize(self) -> None:
        self.choose(self._view)

    def show_answer(self, outcome: Outcome | None, *, keep_place: bool = False) -> None:
        if outcome is None:
            self.answer.tell(Notice("empty", "The exact text that an agent gets shows here"))
        else:
            self.answer.show(answer_text(outcome.answer), keep_place=keep_place)
            self.answer.annotate(counted(outcome.tokens, "token"))

    def show_row(self, row: Row | None) -> None:
        for view in (self.score, self._score_beside):
            view.explain(row.hit if row else None)
        if row and (place := row.place):
            self.code.open(
                place.path, (place.start_line, place.end_line) if place.start_line else None, row.pattern
            )
        else:
            self.code.tell(Notice("empty", "The selection's code shows here"))

    def step(self) -> None:
        self.choose((self._view + 1) % len(self._tabs))

    def choose(self, view: int) -> None:
        tabs = self._tabs
        self._view = view = view if view < len(tabs) else CODE
        had_focus = self.screen.focused in self._views
        for number, each in enumerate(self._views):
            each.display = number == view or (number == ANSWER and len(tabs) == 1)
            each.label(choices(tabs, view, "show_view") if len(tabs) > 1 else one_line(TITLES[number]))
        if had_focus and len(tabs) > 1:
            self.screen.set_focus(self._views[view])
            if self.screen.maximized:
                self.screen.maximized = self._views[view]

    def focus_view(self) -> None:
        self.screen.set_focus(self._views[self._view])

    @property
    def _views(self) -> tuple[Lines, ...]:
        return (self.code, self.answer, self.score)

    @property
    def _tabs(self) -> tuple[str, ...]:
        return TITLES[: 1 if self.screen.has_class("-wide") else 2 if self.screen.has_class("-medium") else 3]
