"""The side of the playground that shows the selection: its code, the agent's text, and its score."""

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from ctxdeck.engine.api.search import Hit, Signal
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.tokens import estimate_tokens
from ctxdeck.widgets.parts.lines import Lines, Notice
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, MUTED, answer_text, bar, choices, fitted, one_line
from ctxdeck.widgets.parts.viewer import SourceView, TextView
from ctxdeck.widgets.search.results import Outcome, Row

CODE, ANSWER = range(2)
HANGING_CELLS = 6
TITLES = ("Code", "Agent's text", "Score")
MAX_LABEL_CELLS = 44
MIN_BAR_CELLS = 9
MAX_BAR_CELLS = 40
NUMBER_CELLS = 7
SMALLEST_SHOWN = 0.005
IN_ANSWER = {"code": "● sent as code", "pointer": "○ sent as a pointer", "hidden": "· not sent"}


class ScoreView(TextView):
    _hit: Hit | None = None

    def explain(self, hit: Hit | None) -> None:
        self._hit = hit
        if hit is None:
            self.tell(Notice("empty", "A ranked hit's signals show here"))
            return
        signals = [signal for signal in hit.signals if abs(signal.contribution) >= SMALLEST_SHOWN]
        signals.sort(key=lambda signal: -signal.contribution)
        self.show(Content("\n").join(self._bars(signals)))
        self.annotate(f"{hit.points:.2f} points · {IN_ANSWER[hit.shown]}")

    def on_resize(self) -> None:
        self.explain(self._hit)

    def _bars(self, signals: list[Signal]) -> list[Content]:
        """Gains grow right from the axis, and losses left."""
        room = self.size.width - 3 - NUMBER_CELLS
        label_cells = min(
            MAX_LABEL_CELLS, room - MIN_BAR_CELLS, max((len(signal.label) for signal in signals), default=0)
        )
        gain = max([0, *(signal.contribution for signal in signals)])
        loss = max([0, *(-signal.contribution for signal in signals)])
        cells = max(2, min(MAX_BAR_CELLS, room - label_cells - 1))
        left = min(cells - 1, max(1, round(cells * loss / (gain + loss)))) if loss else 0
        lines = []
        for signal in signals:
            amount = signal.contribution
            lost = "╍" * max(1, round(left * -amount / loss)) if amount < 0 else ""
            lines.append(
                Content.assemble(
                    fitted(one_line(signal.label), label_cells),
                    (f"{amount:>+{NUMBER_CELLS}.2f} ", MUTED),
                    (lost.rjust(left), BAD),
                    ("│", FAINT),
                    bar(amount / gain if amount > 0 else 0, cells - left, ACCENT),
                )
            )
        return lines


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
            self.answer.annotate(counted(estimate_tokens(outcome.answer), "token"))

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
