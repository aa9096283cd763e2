"""Ranked search, as `context_search` does it."""

import re
from collections.abc import Mapping
from typing import Any

from textual.content import Content

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import SearchResult
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.notice import Notice
from ctxdeck.widgets.parts.table import Column
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, GOOD, MUTED, WARNING, joined, one_line, path_text
from ctxdeck.widgets.search.found import Found, Mode, Row

FILTER = re.compile(r"(?<!\S)(path|lang|kind):(\S+)")
FILTER_PARAMS = {"path": "path", "lang": "language", "kind": "kind"}
SHOWN = {
    "code": Content.styled("●", ACCENT),
    "pointer": Content.styled("○", MUTED),
    "hidden": Content.styled("·", FAINT),
}
CONFIDENCE = {
    "high": Content.styled("high confidence", GOOD),
    "medium": Content.styled("medium confidence", WARNING),
    "low": Content.styled("low: no good match", f"bold {BAD}"),
}


def split_filters(text: str) -> tuple[str, dict[str, str]]:
    """The text without its `path:`, `lang:` and `kind:` words, and those as parameters."""
    filters = {FILTER_PARAMS[name]: value for name, value in FILTER.findall(text)}
    rest = FILTER.sub("", text).strip()
    return (rest, filters) if rest else (text, {})


def place_cell(row: Row) -> Content:
    return path_text(row.place.path, f":{row.place.start_line}") if row.place else Content()


COLUMNS: list[Column[Row]] = [
    Column("", lambda row: SHOWN[row.hit.shown] if row.hit else "", 1),
    Column("", place_cell, align="path"),
    Column("", lambda row: one_line(row.symbol, ACCENT), align="path", hide_below=44),
    Column("", lambda row: one_line(f"{row.hit.score:.2f}" if row.hit else "", MUTED), 4, "right"),
]


def _find(link: EngineLink, text: str, tuning: Mapping[str, Any]) -> Found:
    query, filters = split_filters(text)
    result, answer = link.fetch(
        "context_search", {"query": query, "explain": True, **filters, **tuning}, SearchResult
    )
    rows = [
        Row(Span(hit.path, hit.start_line, hit.end_line), hit.symbol, words=tuple(result.highlights), hit=hit)
        for hit in result.hits
    ]
    stale = Content.styled("may be stale", WARNING) if result.stale else ""
    summary = joined([stale, CONFIDENCE[result.confidence], counted(result.tokens, "token")])
    advice = "Try it without the filters." if filters else "Try other words, or look for the exact text."
    nothing = Notice("no_match", f"Nothing matches “{query}”", advice, (("next_tab", "next mode"),))
    return Found(rows, COLUMNS, answer, summary, nothing, tokens=result.tokens)


ASK = Mode(
    "Ask",
    "context_search",
    "query",
    "A question, an identifier, a path or a pasted error",
    "Hits appear as you type, in an agent's order. Narrow them with path:src, lang:go or kind:tests.",
    _find,
)
