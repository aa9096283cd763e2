"""Definitions by name, as `search_graph` finds them."""

from collections.abc import Mapping
from typing import Any

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.graph import Symbol, SymbolMatches
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts.lines import Notice
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.table import PAGE_ROWS, Column
from ctxdeck.widgets.parts.text import ACCENT, MUTED, joined, one_line
from ctxdeck.widgets.search.ask import place_cell, split_filters
from ctxdeck.widgets.search.results import Mode, Outcome, Row, staleness

COLUMNS: list[Column[Row]] = [
    Column("", lambda row: one_line(row.text, MUTED), 9, hide_below=64),
    Column("", lambda row: one_line(row.symbol, ACCENT), aside=place_cell),
]


def symbol_row(symbol: Symbol) -> Row:
    place = Span(symbol.file_path, symbol.start_line, symbol.end_line) if symbol.file_path else None
    return Row(place, symbol.title, symbol.label.lower(), (symbol.name,), handle=symbol.handle)


def _find(link: EngineLink, text: str, _: Mapping[str, Any]) -> Outcome:
    query, filters = split_filters(text, "path")
    params = {"query": query, "file_pattern": filters.get("path", "")}
    result, answer = link.fetch("search_graph", params, SymbolMatches)

    def more(offset: int) -> list[Row]:
        page, _ = link.fetch("search_graph", {**params, "offset": offset, "limit": PAGE_ROWS}, SymbolMatches)
        return [symbol_row(match.symbol) for match in page.results]

    rows = [symbol_row(match.symbol) for match in result.results]
    summary = joined([staleness(result.stale), counted(result.total, "symbol")])
    nothing = Notice("no_match", f"No symbol matches “{query}”", keys=(("next_tab", "next mode"),))
    return Outcome(rows, COLUMNS, answer, summary, nothing, total=result.total, more=more)


SYMBOLS = Mode(
    "Symbols",
    "search_graph",
    "query",
    "Words of a name, a signature or a doc",
    "Lists functions, classes and other definitions. The start of a word is enough.",
    _find,
)
