"""How amounts are drawn, and what stands behind each."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from textual.content import Content

from ctxdeck.engine.api.savings import Part, Savings, price_text, signed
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
