"""Every line that holds a text or a pattern, as `search_code` finds them."""

from collections.abc import Mapping
from typing import Any

from textual.content import Content

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import GrepResult
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.notice import Notice
from ctxdeck.widgets.parts.table import PAGE_ROWS, Column
from ctxdeck.widgets.parts.text import MATCH, WARNING, joined, one_line
from ctxdeck.widgets.search.ask import place_cell, split_filters
from ctxdeck.widgets.search.found import Found, Mode, Row, staleness

CHARS_BEFORE_MATCH = 16


def _line_cell(row: Row) -> Content:
    """The line, begun late enough for its match to be seen."""
    line, match = one_line(row.text.strip()), one_line(row.words[0]).plain
    start = max(0, line.plain.find(match))
    line = line.stylize(MATCH, start, start + len(match)) if match in line.plain else line
    return Content("…") + line[start - CHARS_BEFORE_MATCH :] if start > 2 * CHARS_BEFORE_MATCH else line


COLUMNS: list[Column[Row]] = [
    Column("", place_cell, align="path", weight=2),
    Column("", _line_cell, weight=3),
]


def _rows(result: GrepResult) -> list[Row]:
    return [
        Row(
            Span(each.path, each.line, each.line),
            each.symbol,
            each.text,
            (each.text[each.start_column : each.end_column],),
        )
        for each in result.matches
    ]


def _params(text: str) -> dict[str, Any]:
    """`/pattern/` is a regular expression. Case matters only once the text has a capital."""
    pattern, filters = split_filters(text, "path")
    params = {"file_pattern": filters.get("path", "")}
    regex = len(pattern) > 2 and pattern[0] == pattern[-1] == "/"
    pattern = pattern[1:-1] if regex else pattern
    return {**params, "pattern": pattern, "regex": regex, "ignore_case": pattern == pattern.lower()}


def _find(link: EngineLink, text: str, _: Mapping[str, Any]) -> Found:
    params = _params(text)
    result, answer = link.fetch("search_code", params, GrepResult)

    def more(offset: int) -> list[Row]:
        return _rows(
            link.fetch("search_code", {**params, "offset": offset, "limit": PAGE_ROWS}, GrepResult)[0]
        )

    doubt = Content.styled("" if result.complete else "stopped at the deadline", WARNING)
    summary = joined([staleness(result.stale), doubt, counted(result.total, "line")])
    nothing = Notice("no_match", f"No line holds “{params['pattern']}”", "Skipped files are not searched.")
    return Found(_rows(result), COLUMNS, answer, summary, nothing, total=result.total, more=more)


EXACT = Mode(
    "Text",
    "search_code",
    "pattern",
    "Exact text, or /a regular expression/",
    "Lists every line that holds the text. A capital letter makes case matter, and path:src narrows it.",
    _find,
    tabular=True,
)
