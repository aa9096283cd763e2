"""Finding symbols by words, meaning, patterns and degree."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.graph import (
    MatchesRead,
    SearchAndReadParams,
    SearchGraphParams,
    SymbolFilter,
    SymbolMatch,
    SymbolMatches,
)
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.graph.tools.abbreviating import abbreviated
from ctxdeck.engine.graph.tools.lookup import Found, nodes_at, similar
from ctxdeck.engine.graph.tools.nodes import (
    METADATA,
    PLACES,
    USES,
    VALUES,
    Node,
    known_edge_type,
    known_label,
    sql_list,
)
from ctxdeck.engine.graph.tools.reading import Reader
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.graph.tools.word_index import WordIndex
from ctxdeck.engine.graph.tools.wording import as_json, described, metadata_of, most_that_fit, some
from ctxdeck.engine.index.terms import definition_key

PATTERN_SECONDS = 5.0
MAX_CONNECTED = 8
FIELDS = (*METADATA, "qualified_name", "signature", "visibility", "is_test", "parent_class")
EXACT_NAME_BOOST = 4.0
TEST_WEIGHT = 0.4
# Of several words, one alone is rarely what was meant.
MIN_SHARE_OF_BEST = 0.5
VALUE_WEIGHT = 0.7
# Reciprocal rank fusion, for a query in words together with queries by meaning.
FUSION_OFFSET = 10
SMALL_SYMBOL_LINES = 40


class _Row(NamedTuple):
    path: str
    start: int
    name: str
    label: str
    qualified_name: str
    is_test: int
    id: int


@dataclass(frozen=True)
class SymbolSearch:
    view: View
    words: WordIndex
    by_meaning: Callable[[str], list[Span]]
    """The project's ranked search."""

    def search(self, params: SearchGraphParams) -> tuple[SymbolMatches, str]:
        for name in params.fields:
            if name not in FIELDS:
                raise bad_argument(
                    f"There is no field `{name}`.{did_you_mean(name, FIELDS)} Valid: {', '.join(FIELDS)}."
                )
        total, nodes = self._page(params, params.limit)
        types = _counted_types(params)
        ids = [node.id for node in nodes]
        inward, outward = self._degrees(ids, types, "target"), self._degrees(ids, types, "source")
        matches = [
            SymbolMatch(
                self.view.cite(node, params.fields),
                inward[node.id],
                outward[node.id],
                self._connected(node, types) if params.include_connected else [],
            )
            for node in nodes
        ]
        result = SymbolMatches(total, matches, params.offset + len(matches) < total)

        def render(count: int) -> str:
            if params.format == "json":
                return as_json(SymbolMatches(total, matches[:count], params.offset + count < total))
            lines = [f"{counted(total, 'symbol')}.", *(_line(match, params) for match in matches[:count])]
            if (rest := total - params.offset - count) > 0:
                lines.append(f"[{rest:,} more: pass offset={params.offset + count}]")
            return abbreviated(self.view, "\n".join(lines))

        return result, render(most_that_fit(len(matches), render)) if total else self._nothing(params)

    def search_and_read(self, params: SearchAndReadParams) -> tuple[MatchesRead, str]:
        total, nodes = self._page(params, max(params.limit, params.read_limit))
        chosen: list[Node] = []
        for node in nodes:
            if len(chosen) < params.read_limit and not any(
                _holds(one, node) or _holds(node, one) for one in chosen
            ):
                chosen.append(node)
        reader = Reader(self.view, params.max_symbol_lines, params.full_output)
        answers = reader.read_found([Found(node.name, [node]) for node in chosen])
        unread = [self.view.cite(node) for node in nodes if node not in chosen]
        parts = [text for _, text in answers]
        closing = ["Other matches:", *(symbol.handle for symbol in unread)] if unread else []
        if (rest := total - params.offset - len(nodes)) > 0:
            closing.append(f"[{rest:,} more: pass offset={params.offset + len(nodes)}]")
        text = "\n\n".join(filter(None, [*parts, "\n".join(closing)])) or self._nothing(params)
        return MatchesRead(total, [result for result, _ in answers], unread), text

    def _nothing(self, params: SymbolFilter) -> str:
        word = (params.query or params.name_pattern).strip()
        close = similar(self.view, word, word).suggestions if word.isidentifier() else []
        return "No symbols match." + f" Similar names: {', '.join(close)}." * bool(close)

    def _page(self, params: SymbolFilter, limit: int) -> tuple[int, list[Node]]:
        rankings = [self._hits(phrase) for phrase in params.semantic_query if phrase.strip()]
        scores = self.words.scores(self.view, params.query) if params.query.strip() else None
        ranked = scores is not None or bool(rankings)
        rows = self._filtered(
            params, {*(scores or ()), *(one for hits in rankings for one in hits)} if ranked else None
        )
        rows.sort(key=lambda row: (row.is_test, row))
        rows = self._by_degree(params, rows)
        if scores is not None:
            if len(params.query.split()) > 1 and not rankings:
                floor = MIN_SHARE_OF_BEST * max((scores[row.id] for row in rows), default=0)
                rows = [row for row in rows if scores[row.id] >= floor]
            wanted = definition_key(params.query.strip().rpartition(".")[2].replace(" ", ""))
            rows.sort(key=lambda row: -_boosted(row, scores.get(row.id, 0), wanted))
        if rankings:
            fused: dict[int, float] = dict.fromkeys((row.id for row in rows), 0.0)
            for ranking in (*rankings, [row.id for row in rows if row.id in (scores or ())]):
                for rank, one in enumerate(ranking):
                    fused[one] = fused.get(one, 0) + 1 / (FUSION_OFFSET + rank)
            rows.sort(key=lambda row: -fused[row.id])
        page = [row.id for row in rows[params.offset : params.offset + limit]]
        nodes = self.view.by_id(page)
        return len(rows), [nodes[one] for one in page]

    def _hits(self, phrase: str) -> list[int]:
        spans = self.by_meaning(phrase)
        found = (nodes_at(self.view, span.path, span.start_line, span.end_line) for span in spans)
        return list(dict.fromkeys(node.id for nodes in found for node in nodes))

    def _filtered(self, params: SymbolFilter, among: set[int] | None) -> list[_Row]:
        if params.label:
            conditions = [f"label = '{known_label(params.label)}'"]
        else:
            conditions = [f"label NOT IN {sql_list(PLACES)}"]
        conditions += ["NOT is_entry_point"] * params.exclude_entry_points + ["NOT is_test"] * (
            not params.include_tests
        )
        conditions += [f"id IN {EACH}"] * (among is not None)
        found = self.view.rows(
            "SELECT file_path, ifnull(start_line, 0), name, label, qualified_name, is_test, id FROM nodes"
            f" WHERE {' AND '.join(conditions)}",
            *([] if among is None else [listed(among)]),
        )
        if params.file_pattern:
            inside = self.view.text.path_matcher(params.file_pattern)
            paths = set(filter(inside, {row[0] for row in found}))
            found = [row for row in found if row[0] in paths]
        for pattern, column in ((params.name_pattern, 2), (params.qn_pattern, 4)):
            if pattern:
                matching = self._matching(pattern, {row[column] for row in found})
                found = [row for row in found if row[column] in matching]
        return list(map(_Row._make, found))

    def _matching(self, pattern: str, texts: set[str]) -> set[str]:
        search, deadline = self.view.text.compile_pattern(pattern).search, time.monotonic() + PATTERN_SECONDS
        try:
            return {text for text in texts if search(text, timeout=max(0, deadline - time.monotonic()))}
        except TimeoutError:
            raise bad_argument(f"`{pattern[:200]}` took over {PATTERN_SECONDS:g} s. Simplify it.") from None

    def _by_degree(self, params: SymbolFilter, rows: list[_Row]) -> list[_Row]:
        least, most = params.min_degree, params.max_degree
        if least is None and most is None:
            if not params.relationship:
                return rows
            least = 1
        degrees: Counter[int] = Counter()
        for end, barred in (("target", "outbound"), ("source", "inbound")):
            if params.direction != barred:
                degrees += self._degrees([row.id for row in rows], _counted_types(params), end)
        kept = [
            row
            for row in rows
            if (least or 0) <= degrees[row.id] and (most is None or degrees[row.id] <= most)
        ]
        return sorted(kept, key=lambda row: -degrees[row.id])

    def _degrees(self, ids: list[int], types: Sequence[str], end: str) -> Counter[int]:
        """Neighbours are counted, not edges."""
        other = "source" if end == "target" else "target"
        query = f"SELECT {end}, count(DISTINCT {other}) FROM edges WHERE {end} IN {EACH} AND type IN {EACH} GROUP BY 1"
        return Counter(dict(self.view.rows(query, listed(ids), listed(types))))

    def _connected(self, node: Node, types: Sequence[str]) -> list[str]:
        others = dict.fromkeys([*self.view.sources(node, *types), *self.view.targets(node, *types)])
        self.view.cited.update(other.file_path for other in others)
        return [other.handle for other in sorted(others, key=lambda other: other.is_test)]


def _counted_types(params: SymbolFilter) -> Sequence[str]:
    return [known_edge_type(params.relationship)] if params.relationship else USES


def _boosted(row: _Row, score: float, wanted: str) -> float:
    # BM25 gives nothing for a word that most symbols have, as happens in a small project.
    score += 0.01
    score *= EXACT_NAME_BOOST if definition_key(row.name) == wanted else 1
    return round(
        score * (TEST_WEIGHT if row.is_test else 1) * (VALUE_WEIGHT if row.label in VALUES else 1), 6
    )


def _holds(outer: Node, inner: Node) -> bool:
    """Whether reading `outer` whole would repeat `inner`. A large class is cut to a list of its members."""
    inside = outer.start_line <= inner.start_line and inner.end_line <= outer.end_line
    return outer.file_path == inner.file_path and inside and outer.lines <= SMALL_SYMBOL_LINES


def _line(match: SymbolMatch, params: SearchGraphParams) -> str:
    if params.detail == "ids":
        return match.symbol.qualified_name + metadata_of(match.symbol)
    by_degree = params.relationship or params.min_degree is not None or params.max_degree is not None
    degrees = f" in={match.in_degree} out={match.out_degree}" * bool(by_degree or params.include_metadata)
    connected = f"\n linked to {some(match.connected, MAX_CONNECTED)}" * bool(match.connected)
    return f"{described(match.symbol)}{degrees}{connected}"
