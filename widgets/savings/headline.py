"""What is measured, then what is estimated, then the net that they give."""

from itertools import accumulate

from textual.content import Content

from ctxdeck.engine.api.savings import Savings, calls_text, dollar_range, share_text, signed
from ctxdeck.widgets.parts.text import MUTED, WARNING, fitted, joined, short_number
from ctxdeck.widgets.savings.figures import PART_STYLES, amount, amount_range
from ctxdeck.widgets.savings.row import FigureRow

WIDEST_KNOWN = 20
WIDEST_RANGE = 32
SHORT_BELOW = 90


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
