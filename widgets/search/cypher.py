"""The code graph, asked in Cypher through `query_graph`."""

import json
from collections.abc import Mapping
from typing import Any

from rich.cells import cell_len
from textual.content import Content

from ctxdeck.engine.api import structure
from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.lines import Notice
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.table import Column
from ctxdeck.widgets.parts.text import WARNING, joined
from ctxdeck.widgets.search.results import Mode, Outcome, Row, staleness

MAX_WEIGHT = 40
CHARS_AROUND_ERROR = 18
EXAMPLES = (
    "MATCH (f)<-[:CALLS]-(caller) RETURN f, count(caller) AS callers ORDER BY callers DESC LIMIT 20",
    "MATCH (child:Class)-[:INHERITS]->(base) RETURN child, base",
    "MATCH (f:Function) RETURN f, f.complexity ORDER BY f.complexity DESC LIMIT 20",
)


def _is_node(value: Any) -> bool:
    return isinstance(value, dict) and "handle" in value


def _cell(value: Any) -> str:
    if _is_node(value):
        return str(value.get("title") or value["name"])
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _row(columns: list[str], values: list[Any]) -> Row:
    """Its place is that of its first node, or else what its `file_path` and line columns say."""
    properties = {
        column.rpartition(".")[2]: value for column, value in zip(columns[::-1], values[::-1], strict=True)
    }
    node = next(filter(_is_node, values), properties)
    path, start = node.get("file_path"), node.get("start_line")
    start = start if isinstance(start, int) else 0
    end = end if isinstance(end := node.get("end_line"), int) else start
    place = Span(path, start, end) if path and isinstance(path, str) else None
    return Row(
        place, cells=tuple(map(_cell, values)), handle=node["handle"] if node is not properties else ""
    )


def _column(number: int, title: str, rows: list[Row], numeric: bool) -> Column[Row]:
    widest = max(1, len(title), *(len(row.cells[number]) for row in rows))
    if numeric:
        return Column(title, lambda row: row.cells[number], widest, "right")
    return Column(title, lambda row: row.cells[number], weight=min(widest, MAX_WEIGHT))


def _pointing(message: str, query: str) -> str:
    """The engine's caret sits under a line that a panel would wrap. This one's line is short."""
    if (position := structure.error_position(message)) is None:
        return message
    at = position[1] - 1
    before = query[max(0, at - CHARS_AROUND_ERROR) : at]
    return (
        f"{message.splitlines()[0]}\n{before}{query[at : at + CHARS_AROUND_ERROR]}\n{' ' * cell_len(before)}^"
    )


def _find(link: EngineLink, text: str, _: Mapping[str, Any]) -> Outcome:
    try:
        result, answer = link.fetch("query_graph", {"query": text}, structure.Table)
    except EngineError as error:
        raise EngineError(error.code, _pointing(error.message, text)) from None
    rows = [_row(result.columns, values) for values in result.rows]
    columns = [
        _column(number, title, rows, all(isinstance(values[number], int | float) for values in result.rows))
        for number, title in enumerate(result.columns)
    ]
    cut = Content.styled("cut short", WARNING) if result.truncated else ""
    summary = joined([staleness(result.stale), cut, counted(len(rows), "row")])
    return Outcome(rows, columns, answer, summary, Notice("no_match", "The query returns no rows"))


CYPHER = Mode(
    "Cypher",
    "query_graph",
    "query",
    "MATCH (f:Function)-[:CALLS]->(g) RETURN f, g",
    "Asks the code graph. Return a node to see its code. There are examples among the earlier searches.",
    _find,
    EXAMPLES,
    tabular=True,
)
