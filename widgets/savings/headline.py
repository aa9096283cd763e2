"""The net, and the three figures that add up to it."""

from itertools import accumulate

from textual.content import Content

from ctxdeck.engine.api.savings import Savings, dollars, signed
from ctxdeck.widgets.parts.text import MUTED, WARNING, fitted, joined, short_number
from ctxdeck.widgets.savings.figures import PART_STYLES, amount
from ctxdeck.widgets.savings.row import FigureRow

WIDEST_PART = 22
NET_CELLS = 32
SHORT_BELOW = 72


class Headline(FigureRow):
    def picture(self, report: Savings, width: int, height: int) -> list[Content]:
        short = width < SHORT_BELOW
        net = amount(report.net_tokens, short=short).stylize("bold")
        worth = Content.styled(dollars(report.totals.usd), MUTED if report.totals.usd is None else "bold")
        names = [Content.styled("Net tokens", MUTED)]
        values = [Content.assemble(net, "  ", worth)]
        for (glyph, colour), figure in zip(PART_STYLES.values(), self.figures[1:], strict=True):
            names.append(Content.assemble((glyph, colour), (f" {figure.title}", MUTED)))
            values.append(amount(figure.tokens, short=short, tinted=False))
        return [self._cells(names), self._cells(values), fitted(_caveats(report, short).pad_left(1), width)]

    def figure_at(self, x: int) -> int:
        return sum(x >= edge for edge in accumulate(self._widths()))

    def _widths(self) -> list[int]:
        part = min(WIDEST_PART, self.size.width * 2 // 9)
        return [min(NET_CELLS, self.size.width - 3 * part), part, part, part]

    def _cells(self, contents: list[Content]) -> Content:
        cells = (fitted(one.pad_left(1), width) for one, width in zip(contents, self._widths(), strict=True))
        return Content().join(
            cell.stylize_before(tint) if (tint := self.cursor_tint(at)) else cell
            for at, cell in enumerate(cells)
        )


def _caveats(report: Savings, short: bool) -> Content:
    certain = report.totals.measured + report.totals.costs
    notes = [Content.styled(f"{signed(certain)} without estimates", MUTED)]
    if used := report.reported:
        usage = f"{used.share:+.1%} of {short_number(used.usage.total)} {'used' if short else 'really used'}"
        notes.append(Content.styled(usage, MUTED))
    if report.unpriced_entries and report.totals.usd is not None:
        notes.append(Content.styled(f"{report.unpriced_entries:,} unpriced", WARNING))
    return joined(notes)
