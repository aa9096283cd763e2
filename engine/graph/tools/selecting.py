"""Applying a symbol search's filters, a batch at a time, so that a large graph is never held whole."""

import heapq
import re
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ctxdeck.engine.api.graph import SymbolFilter
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.graph.tools.nodes import PLACES, USES, known_edge_type, known_label, sql_list
from ctxdeck.engine.graph.tools.view import EACH, View, listed

BATCH_ROWS = 20_000
PATTERN_SECONDS = 5.0
# Added to that for each text, since even a simple pattern takes seconds on a million of them.
SECONDS_PER_TEXT = 0.000_01

_PLAIN_PATTERN = re.compile(r"(?:\^|\.\*)*(\w+)(?:\$|\.\*)*", re.ASCII)


class Row(NamedTuple):
    path: str
    start: int
    name: str
    label: str
    qualified_name: str
    is_test: int
    id: int


def select(
    view: View, params: SymbolFilter, among: Collection[int] | None, first: int | None = None
) -> tuple[int, list[Row]]:
    """How many pass, and those or the first of them: by degree if that is asked about, tests last, by place."""
    total = 0
    kept: list[tuple[int, int, Any]] = []
    for rows in _filtered(view, params, among):
        ranked = [(-degree, row[5], row) for degree, row in _with_degrees(view, params, rows)]
        total += len(ranked)
        kept = kept + ranked if first is None else heapq.nsmallest(first, kept + ranked)
    return total, [Row._make(row) for *_, row in sorted(kept)]


def counted_types(params: SymbolFilter) -> Sequence[str]:
    return [known_edge_type(params.relationship)] if params.relationship else USES


def degrees(view: View, ids: list[int], types: Sequence[str], end: str) -> Counter[int]:
    """Neighbours are counted, not edges."""
    other = "source" if end == "target" else "target"
    query = f"SELECT {end}, count(DISTINCT {other}) FROM edges WHERE {end} IN {EACH} AND type IN {EACH} GROUP BY 1"
    return Counter(dict(view.rows(query, listed(ids), listed(types))))


class _Pattern:
    def __init__(self, view: View, pattern: str) -> None:
        self._pattern = pattern
        self._search = view.text.compile_pattern(pattern).search
        self._seconds_left = PATTERN_SECONDS

    def matching(self, texts: set[str]) -> set[str]:
        deadline = time.monotonic() + self._seconds_left + SECONDS_PER_TEXT * len(texts)
        try:
            found = {
                text for text in texts if self._search(text, timeout=max(0, deadline - time.monotonic()))
            }
        except TimeoutError:
            raise bad_argument(
                f"`{self._pattern[:200]}` took over {PATTERN_SECONDS:g} s. Simplify it."
            ) from None
        self._seconds_left = min(PATTERN_SECONDS, deadline - time.monotonic())
        return found


def _filtered(view: View, params: SymbolFilter, among: Collection[int] | None) -> Iterator[list[Any]]:
    condition, arguments = _condition(view, params, among)
    patterns = [
        (_Pattern(view, pattern), column)
        for pattern, column in ((params.name_pattern, 2), (params.qn_pattern, 4))
        if pattern
    ]
    cursor = view.db.execute(
        "SELECT file_path, ifnull(start_line, 0), name, label, qualified_name, is_test, id FROM nodes"
        f" WHERE {condition}",
        arguments,
    )
    while rows := cursor.fetchmany(BATCH_ROWS):
        for pattern, column in patterns:
            matching = pattern.matching({row[column] for row in rows})
            rows = [row for row in rows if row[column] in matching]
        yield rows


def _condition(view: View, params: SymbolFilter, among: Collection[int] | None) -> tuple[str, list[str]]:
    narrowing: dict[str, str] = {}
    if among is not None:
        narrowing[f"id IN {EACH}"] = listed(among)
    elif plain := _PLAIN_PATTERN.fullmatch(params.name_pattern):
        narrowing["id IN (SELECT id FROM nodes INDEXED BY nodes_by_name WHERE instr(name, ?))"] = plain[1]
    if params.file_pattern:
        places = view.rows("SELECT file_path FROM nodes WHERE label IN ('Project', 'Folder', 'File')")
        inside = filter(view.text.path_matcher(params.file_pattern), (path for (path,) in places))
        narrowing[f"{'+' * bool(narrowing)}file_path IN {EACH}"] = listed(inside)
    # The plus keeps SQLite from preferring the index of labels, which selects far less.
    label = "+label" if narrowing else "label"
    conditions = [
        f"{label} = '{known_label(params.label)}'" if params.label else f"{label} NOT IN {sql_list(PLACES)}",
        *["NOT is_entry_point"] * params.exclude_entry_points,
        *["NOT is_test"] * (not params.include_tests),
        *narrowing,
    ]
    return " AND ".join(conditions), list(narrowing.values())


def _with_degrees(view: View, params: SymbolFilter, rows: list[Any]) -> list[tuple[int, Any]]:
    least, most = params.min_degree, params.max_degree
    if least is None and most is None:
        if not params.relationship:
            return [(0, row) for row in rows]
        least = 1
    counts: Counter[int] = Counter()
    for end, opposite in (("target", "outbound"), ("source", "inbound")):
        if params.direction != opposite:
            counts += degrees(view, [row[6] for row in rows], counted_types(params), end)
    counted = ((counts.get(row[6], 0), row) for row in rows)
    return [(n, row) for n, row in counted if (least or 0) <= n and (most is None or n <= most)]
