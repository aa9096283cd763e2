"""How amounts are drawn, and what stands behind each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from textual import events
from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from ctxdeck.engine.api.savings import Part, Savings, price_text, signed
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Lines
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, GOOD, short_number

SOLID, HATCHED = "█", "▒"
PART_STYLES: dict[Part, tuple[str, str]] = {
    "measured": (SOLID, GOOD),
    "costs": (SOLID, BAD),
    "estimated": (HATCHED, ACCENT),
}
NET_FORMULA = "Net = measured savings + estimated savings − ctxdeck's own costs."


@dataclass(frozen=True)
class Figure:
    """An amount on screen: its name, its formula, and the arguments that list its entries."""

    title: str
    tokens: tuple[int, int]
    """Its range."""
    formula: str
    where: Mapping[str, str] = field(default_factory=dict)


def headline_figures(report: Savings) -> list[Figure]:
    prices = "; ".join(map(price_text, report.prices))
    totals, figures = report.totals, []
    for part in PART_STYLES:
        formulas = (f"{one.label}: {one.formula}" for one in report.buckets if one.part == part)
        formula = report.baseline if part == "estimated" else " ".join(formulas)
        tokens = totals.estimate_range if part == "estimated" else (getattr(totals, part),) * 2
        figures.append(Figure(part.capitalize(), tokens, formula, {"part": part}))
    return [
        *figures,
        Figure("Net", (totals.low, totals.high), f"{NET_FORMULA} {report.pricing} Prices: {prices}."),
    ]


def amount(tokens: int, *, short: bool = False, tinted: bool = True) -> Content:
    text = "+" * (tokens > 0) + short_number(tokens) if short else signed(tokens)
    if not tokens:
        return Content.styled(text, FAINT)
    return Content.styled(text, GOOD if tokens > 0 else BAD) if tinted else Content(text)


def amount_range(low: int, high: int, *, short: bool = False, tinted: bool = True) -> Content:
    """Tinted only if both ends lie on one side of zero."""
    if low == high:
        return amount(low, short=short, tinted=tinted)
    text = " to ".join(amount(end, short=short).plain for end in (low, high))
    return Content.styled(text, GOOD if low > 0 else BAD) if tinted and low * high > 0 else Content(text)


def split_at_zero(cells: int, lowest: int, highest: int) -> tuple[int, float]:
    """How many of the cells lie below zero, and the tokens to a cell. Both sides share the scale."""
    lowest, highest = min(lowest, 0), max(highest, 0)
    if lowest == highest or cells < 2:
        return 0, float(max(highest, 1))
    below = min(max(round(cells * -lowest / (highest - lowest)), lowest < 0), cells - (highest > 0))
    return below, max(-lowest / max(below, 1), highest / max(cells - below, 1))


class FigureRow(Lines):
    BINDINGS = [
        bind("left", "h,left", "sideways(-1)", "left", "Move left, or fold", show=False),
        bind("right", "l,right", "sideways(1)", "right", "Move right, or unfold", show=False),
        bind("open", "enter", "open", "open", "Open the selected row", show=False),
    ]

    @dataclass
    class Opened(Message):
        figure: Figure

    report: Savings | None = None
    figures: Sequence[Figure] = ()
    cursor = 0
    _drawn: list[Content] | None = None

    @property
    def figure(self) -> Figure | None:
        return self.figures[self.cursor] if self.figures and self.notice is None else None

    def show(self, report: Savings, figures: Sequence[Figure]) -> None:
        self.report, self.figures, self.notice = report, figures, None
        self.redraw()

    def picture(self, report: Savings, width: int, height: int) -> list[Content]:
        raise NotImplementedError

    def figure_at(self, x: int) -> int:
        raise NotImplementedError

    def redraw(self) -> None:
        self._drawn = None
        self.refresh()

    def draw(self, y: int, width: int) -> Strip:
        if self._drawn is None:
            self._drawn = self.picture(self.report, width, self.size.height) if self.report else []
        return self.strip(self._drawn[y] if y < len(self._drawn) else Content(), width)

    def cursor_tint(self, index: int) -> str:
        return "on $primary 25%" if index == self.cursor and self.has_focus else ""

    def on_resize(self) -> None:
        self.redraw()

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if (spot := event.get_content_offset(self)) is not None:
            self.action_sideways(self.figure_at(spot.x) - self.cursor)
            if event.chain == 2:
                self.action_open()

    def action_sideways(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self.figures) - 1))
        self.redraw()

    def action_open(self) -> None:
        if self.figure:
            self.post_message(self.Opened(self.figure))
