"""Every line that holds a text or a pattern, as `search_code` finds them."""

import re
from collections.abc import Mapping
from typing import Any

from textual.content import Content

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import GrepResult
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts.lines import Notice
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.table import PAGE_ROWS, Column
from ctxdeck.widgets.parts.text import MATCH, WARNING, joined, one_line
from ctxdeck.widgets.search.ask import place_cell, split_filters
from ctxdeck.widgets.search.results import Mode, Outcome, Row, staleness

CHARS_BEFORE_MATCH = 16
CASE = re.compile(r"(?<=.) case:(yes|no)$")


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
    """`/pattern/` is a regular expression, and `case:yes` or `case:no` says whether case matters."""
    pattern, filters = split_filters(text, "path")
    if told := CASE.search(pattern):
        pattern = pattern[: told.start()]
    regex = _is_regex(pattern)
    pattern = pattern[1:-1] if regex else pattern
    return {
        "pattern": pattern,
        "regex": regex,
        "ignore_case": told[1] == "no" if told else not _has_capital(pattern, regex),
        "file_pattern": filters.get("path", ""),
    }


def as_typed(pattern: str, *, regex: bool, ignore_case: bool | None) -> str:
    """What to type for the same matches. None leaves case to the capitals."""
    if not regex and (_is_regex(pattern) or CASE.search(pattern)):
        pattern, regex = re.escape(pattern), True
    told = f" case:{'no' if ignore_case else 'yes'}" if ignore_case == _has_capital(pattern, regex) else ""
    return (f"/{pattern}/" if regex else pattern) + told


def _is_regex(text: str) -> bool:
    return len(text) > 2 and text[0] == text[-1] == "/"


def _has_capital(pattern: str, regex: bool) -> bool:
    """The letter of an escape such as `\\S` is not one."""
    letters = re.sub(r"\\.", "", pattern) if regex else pattern
    return letters != letters.lower()


def _find(link: EngineLink, text: str, _: Mapping[str, Any]) -> Outcome:
    params = _params(text)
    result, answer = link.fetch("search_code", params, GrepResult)

    def more(offset: int) -> list[Row]:
        return _rows(
            link.fetch("search_code", {**params, "offset": offset, "limit": PAGE_ROWS}, GrepResult)[0]
        )

    doubt = Content.styled("" if result.complete else "stopped at the deadline", WARNING)
    summary = joined([staleness(result.stale), doubt, counted(result.total, "line")])
    nothing = Notice("no_match", f"No line holds “{params['pattern']}”", "Skipped files are not searched.")
    return Outcome(_rows(result), COLUMNS, answer, summary, nothing, total=result.total, more=more)


EXACT = Mode(
    "Text",
    "search_code",
    "pattern",
    "Exact text, or /a regular expression/",
    "Lists every line that holds the text. A capital or case:yes makes case matter, and path:src narrows it.",
    _find,
    tabular=True,
)
