"""A view whose figures stand side by side, with a cursor on one of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from ctxdeck.engine.api.savings import Savings
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Lines
from ctxdeck.widgets.savings.figures import Figure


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
