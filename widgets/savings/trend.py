"""Each day's net as a column: gains rise from the axis, and losses hang below it."""

from datetime import date

from textual.content import Content

from ctxdeck.engine.api.savings import TREND_DAYS, Savings, Totals, dollar_range, signed_range
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, GOOD, MUTED, short_number
from ctxdeck.widgets.savings.figures import HATCHED, NET_FORMULA, SOLID, Figure, split_at_zero
from ctxdeck.widgets.savings.row import FigureRow

SCALE_CELLS = 7
BORDER_CELLS = 2
WIDEST_DAY = 5
EIGHTHS = "▁▂▃▄▅▆▇"
HANGING = "▔▀▀"
DATED_EVERY = 7


def day_figures(report: Savings) -> list[Figure]:
    return [
        Figure(day_name(one.day), (one.totals.low, one.totals.high), NET_FORMULA, {"day": one.day})
        for one in report.trend
    ]


def fitting_width(most: int) -> int:
    """The widest panel, up to `most` cells, that the trend fills."""
    return most - (most - SCALE_CELLS - BORDER_CELLS) % TREND_DAYS


def day_name(day: str) -> str:
    parsed = date.fromisoformat(day)
    return f"{parsed.day} {parsed:%b}"


class Trend(FigureRow):
    cursor = TREND_DAYS - 1

    def redraw(self) -> None:
        super().redraw()
        if self.report and self.figure:
            totals = self.report.trend[self.cursor].totals
            worth = "" if totals.usd is None else f", {dollar_range(totals)}"
            self.annotate(f"{self.figure.title}: {signed_range(totals.low, totals.high)}{worth}")

    def picture(self, report: Savings, width: int, height: int) -> list[Content]:
        days = [day.totals for day in report.trend]
        lowest, highest = min(day.net for day in days), max(day.net for day in days)
        # One row is the axis. Where there are few, the dates in the border must do.
        dated = height > 6
        rows = max(2, height - 1 - dated)
        below, step = split_at_zero(rows, lowest, highest)
        above = rows - below
        lines = []
        for level in reversed(range(above)):
            scale = f"+{short_number(above * step)}" if level == above - 1 and highest > 0 else ""
            lines.append(self._line(scale, "│", [_rising(day, level, step) for day in days]))
        marks = [("┴" if at == self.cursor and self.has_focus else "─", FAINT) for at in range(len(days))]
        lines.append(self._line("0", "┼", marks, gap="─"))
        for level in range(below):
            scale = short_number(-below * step) if level == below - 1 else ""
            lines.append(self._line(scale, "│", [_hanging(day, level, step) for day in days]))
        return [*lines, self._dates()] if dated else lines

    def figure_at(self, x: int) -> int:
        return (x - SCALE_CELLS) // self._day_cells

    @property
    def _day_cells(self) -> int:
        return max(1, min(WIDEST_DAY, (self.size.width - SCALE_CELLS) // TREND_DAYS))

    def _line(self, scale: str, edge: str, marks: list[tuple[str, str]], gap: str = " ") -> Content:
        cells = self._day_cells
        columns = (
            ((glyph * max(1, cells - 1)).ljust(cells, gap), f"{colour} {self.cursor_tint(at)}".strip())
            for at, (glyph, colour) in enumerate(marks)
        )
        return Content.assemble((scale.rjust(SCALE_CELLS - 1), MUTED), (edge, FAINT), *columns)

    def _dates(self) -> Content:
        """Each name ends under its day."""
        line = ""
        for at in range((len(self.figures) - 1) % DATED_EVERY, len(self.figures), DATED_EVERY):
            line += self.figures[at].title.rjust(SCALE_CELLS + (at + 1) * self._day_cells - len(line))
        return Content.styled(line, MUTED)


def _rising(day: Totals, level: int, step: float) -> tuple[str, str]:
    """Solid as far as the day is a gain without any estimate."""
    filled = min(1, day.net / step - level)
    if filled <= 0:
        return " ", FAINT
    certain = min(day.known, day.low) / step >= level + filled / 2
    if filled * 8 < len(EIGHTHS):
        return EIGHTHS[int(filled * 8)], GOOD if certain else f"{ACCENT} 55%"
    return (SOLID, GOOD) if certain else (HATCHED, ACCENT)


def _hanging(day: Totals, level: int, step: float) -> tuple[str, str]:
    filled = -day.net / step - level
    if filled <= 0:
        return " ", FAINT
    return HANGING[int(filled * 4)] if filled * 4 < len(HANGING) else SOLID, BAD
