"""The headline's figures, and each day's net as a column that rises from the axis or hangs below it."""

from datetime import date
from itertools import accumulate

from textual.content import Content

from ctxdeck.engine.api.savings import (
    TREND_DAYS,
    Savings,
    Totals,
    calls_text,
    dollar_range,
    share_text,
    signed,
    signed_range,
)
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, GOOD, MUTED, WARNING, fitted, joined, short_number
from ctxdeck.widgets.savings.figures import (
    HATCHED,
    NET_FORMULA,
    PART_STYLES,
    SOLID,
    Figure,
    FigureRow,
    amount,
    amount_range,
    split_at_zero,
)

SCALE_CELLS = 7
BORDER_CELLS = 2
WIDEST_DAY = 5
EIGHTHS = "▁▂▃▄▅▆▇"
HANGING = "▔▀▀"
DATED_EVERY = 7
WIDEST_KNOWN = 20
WIDEST_RANGE = 32
SHORT_BELOW = 90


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


class Headline(FigureRow):
    def picture(self, report: Savings, width: int, height: int) -> list[Content]:
        short, totals = width < SHORT_BELOW, report.totals
        names = [
            Content.assemble((glyph, colour), (f" {figure.title}", MUTED))
            for (glyph, colour), figure in zip(PART_STYLES.values(), self.figures, strict=False)
        ]
        values = [
            amount(totals.measured, short=short, tinted=False),
            amount(totals.costs, short=short, tinted=False),
            amount_range(*totals.estimate_range, short=short, tinted=False),
            amount_range(totals.low, totals.high, short=short).stylize("bold"),
        ]
        return [
            self._cells([*names, Content.styled("Net tokens", MUTED)]),
            self._cells(values),
            fitted(_notes(report, short).pad_left(1), width),
        ]

    def figure_at(self, x: int) -> int:
        return sum(x >= edge for edge in accumulate(self._widths()))

    def _widths(self) -> list[int]:
        known = min(WIDEST_KNOWN, self.size.width // 5)
        unsure = min(WIDEST_RANGE, (self.size.width - 2 * known) // 2)
        return [known, known, unsure, unsure]

    def _cells(self, contents: list[Content]) -> Content:
        cells = (fitted(one.pad_left(1), width) for one, width in zip(contents, self._widths(), strict=True))
        return Content().join(
            cell.stylize_before(tint) if (tint := self.cursor_tint(at)) else cell
            for at, cell in enumerate(cells)
        )


def _notes(report: Savings, short: bool) -> Content:
    totals, used = report.totals, report.reported
    notes = [f"{signed(totals.known)} known", dollar_range(totals), calls_text(totals.calls)]
    if used and not short:
        total = used.usage.total
        notes.append(f"{share_text(used.low, used.high, total)} of {short_number(total)} really used")
    unpriced = f"{report.unpriced_entries:,} unpriced" * bool(
        report.unpriced_entries and totals.usd is not None
    )
    return joined([*(Content.styled(note, MUTED) for note in notes), Content.styled(unpriced, WARNING)])
