"""Ranked search, as `context_search` does it."""

import re
from collections.abc import Mapping
from typing import Any

from textual.content import Content

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import Hit, SearchResult
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.tokens import estimate_tokens
from ctxdeck.widgets.parts.lines import Notice
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.table import Column
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, GOOD, MUTED, WARNING, joined, one_line, path_text
from ctxdeck.widgets.search.results import Mode, Outcome, Row, staleness

FILTER_PARAMS = {"path": "path", "lang": "language", "kind": "kind"}
ROOM_FOR_COLUMNS = 74
BRIEF_SYMBOL_CELLS = 21
SHOWN = {
    "code": Content.styled("●", ACCENT),
    "pointer": Content.styled("○", MUTED),
    "part": Content.styled("↳", ACCENT),
    "hidden": Content.styled("·", FAINT),
}
CONFIDENCE = {
    "high": Content.styled("high confidence", GOOD),
    "medium": Content.styled("medium confidence", WARNING),
    "low": Content.styled("low: no good match", f"bold {BAD}"),
}


def split_filters(text: str, *names: str) -> tuple[str, dict[str, str]]:
    """The text without words such as `path:src`, and those as parameters."""
    word = re.compile(rf"(?:^| )({'|'.join(names)}):([^\s:]\S*)")
    filters = {FILTER_PARAMS[name]: value for name, value in word.findall(text)}
    rest = word.sub("", text).strip()
    return (rest, filters) if rest and filters else (text, {})


def place_cell(row: Row) -> Content:
    return path_text(row.place.path, f":{row.place.start_line}") if row.place else Content()


def _place_and_symbol(row: Row) -> Content:
    """In one cell, so that it is the folder that gives way, and not the names."""
    symbol = row.symbol.rpartition(" > ")[2]
    name = one_line(
        symbol if len(symbol) <= BRIEF_SYMBOL_CELLS else symbol.rpartition(".")[2] or symbol, ACCENT
    )
    return joined([place_cell(row), name.truncate(BRIEF_SYMBOL_CELLS, ellipsis=True)], " ")


COLUMNS: list[Column[Row]] = [
    Column("", lambda row: SHOWN[row.hit.shown if row.hit else "part"], 1),
    Column("", _place_and_symbol, align="path", hide_from=ROOM_FOR_COLUMNS),
    Column("", place_cell, align="path", hide_below=ROOM_FOR_COLUMNS),
    Column("", lambda row: one_line(row.symbol, ACCENT), align="path", hide_below=ROOM_FOR_COLUMNS),
    Column("", lambda row: one_line(f"{row.hit.score:.2f}" if row.hit else row.role, MUTED), 7, "right"),
]


def _place(hit: Hit) -> Span:
    """What the agent reads of a quoted hit is its whole definition."""
    return (hit.shown == "code" and hit.definition) or Span(hit.path, hit.start_line, hit.end_line)


def _find(link: EngineLink, text: str, tuning: Mapping[str, Any]) -> Outcome:
    query, filters = split_filters(text, *FILTER_PARAMS)
    result, answer = link.fetch(
        "context_search", {"query": query, "explain": True, **filters, **tuning}, SearchResult
    )
    words = tuple(result.highlights)
    hits = [Row(_place(hit), hit.symbol, words=words, hit=hit) for hit in result.hits]
    places = {place for row in hits for place in (row.place, row.hit and row.hit.definition)}
    parts = [
        Row(place, part.symbol, words=words, role=part.role)
        for part in result.parts
        if part.quoted
        and part.role != "hit"
        and (place := Span(part.path, part.start_line, part.end_line)) not in places
    ]
    quoted = max((at for at, hit in enumerate(result.hits, 1) if hit.shown == "code"), default=0)
    rows = [*hits[:quoted], *parts, *hits[quoted:]]
    summary = joined(
        [staleness(result.stale), CONFIDENCE[result.confidence], counted(estimate_tokens(answer), "token")]
    )
    advice = "Try it without the filters." if filters else "Try other words, or look for the exact text."
    nothing = Notice("no_match", f"Nothing matches “{query}”", advice, (("next_tab", "next mode"),))
    return Outcome(rows, COLUMNS, answer, summary, nothing)


ASK = Mode(
    "Ask",
    "context_search",
    "query",
    "A question, an identifier, a path or a pasted error",
    "Hits appear as you type, in an agent's order. Narrow them with path:src, lang:go or kind:tests.",
    _find,
)
