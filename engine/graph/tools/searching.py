"""Finding symbols by words, meaning, patterns and degree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
from ctxdeck.engine.graph.tools.formatting import as_json, described, metadata_of, more, most_that_fit, some
from ctxdeck.engine.graph.tools.lookup import Lookup, nodes_at, similar
from ctxdeck.engine.graph.tools.nodes import METADATA, VALUES, Node
from ctxdeck.engine.graph.tools.reading import Reader
from ctxdeck.engine.graph.tools.selecting import Row, counted_types, degrees, select
from ctxdeck.engine.graph.tools.unused import closing_note, doubt_lines, doubts_about
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.word_index import WordIndex
from ctxdeck.engine.index.terms import definition_key

HITS_FOR_A_PHRASE = 30
LIKELY_FILES = 100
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
_ONLY_SEARCHED = "\n[a large project, so only the {} were searched: name_pattern looks everywhere]"


@dataclass(frozen=True)
class SymbolSearch:
    view: View
    words: WordIndex
    ranked_search: Callable[[str, str, int], list[Span]]
    """The project's own, given a query, a path to stay within and how many hits."""

    def search(self, params: SearchGraphParams) -> tuple[SymbolMatches, str]:
        for name in params.fields:
            if name not in FIELDS:
                raise bad_argument(
                    f"There is no field `{name}`.{did_you_mean(name, FIELDS)} Valid: {', '.join(FIELDS)}."
                )
        total, nodes, caveat = self._page(params, params.limit)
        types = counted_types(params)
        ids = [node.id for node in nodes]
        inward, outward = degrees(self.view, ids, types, "target"), degrees(self.view, ids, types, "source")
        asks_for_unused = params.max_degree == 0 and params.direction != "outbound"
        doubts = doubts_about(self.view, nodes) if asks_for_unused else {}
        closing = [closing_note(self.view, nodes)] if doubts else []
        matches = [
            SymbolMatch(
                self.view.cite(node, params.fields),
                inward[node.id],
                outward[node.id],
                self._connected(node, types) if params.include_connected else [],
                doubts.get(node.id, ""),
            )
            for node in nodes
        ]

        def first(count: int) -> SymbolMatches:
            return SymbolMatches(total, matches[:count], params.offset + count < total, partial=bool(caveat))

        def render(count: int) -> str:
            if params.format == "json":
                return as_json(first(count))
            lines = [f"{counted(total, 'symbol')}.", *(_line(match, params) for match in matches[:count])]
            lines += _next_page(total, params.offset + count)
            return abbreviated(self.view, "\n".join(lines + closing)) + caveat

        text = render(most_that_fit(len(matches), render)) if total else self._nothing(params) + caveat
        return first(len(matches)), text

    def search_and_read(self, params: SearchAndReadParams) -> tuple[MatchesRead, str]:
        total, nodes, caveat = self._page(params, max(params.limit, params.read_limit))
        chosen: list[Node] = []
        for node in nodes:
            if len(chosen) < params.read_limit and not any(
                _holds(one, node) or _holds(node, one) for one in chosen
            ):
                chosen.append(node)
        reader = Reader(self.view, params.max_symbol_lines, params.full_output)
        answers = reader.read_found([Lookup(node.name, [node]) for node in chosen])
        unread = [self.view.cite(node) for node in nodes if node not in chosen]
        parts = [text for _, text in answers]
        closing = ["Other matches:", *(symbol.handle for symbol in unread)] if unread else []
        closing += _next_page(total, params.offset + len(nodes))
        if params.max_degree == 0 and params.direction != "outbound":
            closing += doubt_lines(self.view, nodes, doubts_about(self.view, nodes))
        text = "\n\n".join(filter(None, [*parts, "\n".join(closing)])) or self._nothing(params)
        read = [result for result, _ in answers]
        return MatchesRead(total, read, unread, partial=bool(caveat)), text + caveat

    def _nothing(self, params: SymbolFilter) -> str:
        word = (params.query or params.name_pattern).strip()
        close = similar(self.view, word, word).suggestions if word.isidentifier() else []
        return "No symbols match." + f" Similar names: {', '.join(close)}." * bool(close)

    def _page(self, params: SymbolFilter, limit: int) -> tuple[int, list[Node], str]:
        """How many match, the page, and a note if only a part was searched."""
        rankings = [self._hits(phrase) for phrase in params.semantic_query if phrase.strip()]
        end = params.offset + limit
        if not params.query.strip() and not rankings:
            total, rows = select(self.view, params, None, end)
            return total, self._nodes(rows[params.offset :]), ""
        scores, caveat = None, ""
        if params.query.strip():
            paths = self._likely_files(params) if self.view.is_large else None
            scores = self.words.scores(self.view, params.query, paths)
            caveat = "" if paths is None else _ONLY_SEARCHED.format(counted(len(paths), "likeliest file"))
        _, rows = select(self.view, params, {*(scores or ()), *(one for hits in rankings for one in hits)})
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
        return len(rows), self._nodes(rows[params.offset : end]), caveat

    def _nodes(self, rows: list[Row]) -> list[Node]:
        nodes = self.view.by_id(row.id for row in rows)
        return [nodes[row.id] for row in rows]

    def _likely_files(self, params: SymbolFilter) -> set[str]:
        """Those of the ranked search's hits, and those with a name that begins as the query does."""
        start = params.query.strip().rpartition(".")[2]
        query = "SELECT file_path FROM nodes WHERE name >= ? AND name < ? ORDER BY name LIMIT ?"
        named = self.view.rows(query, start, f"{start}\U0010ffff", LIKELY_FILES)
        hits = self.ranked_search(params.query, params.file_pattern, LIKELY_FILES)
        return {*(path for (path,) in named), *(hit.path for hit in hits)}

    def _hits(self, phrase: str) -> list[int]:
        spans = self.ranked_search(phrase, "", HITS_FOR_A_PHRASE)
        found = (nodes_at(self.view, span.path, span.start_line, span.end_line) for span in spans)
        return list(dict.fromkeys(node.id for nodes in found for node in nodes))

    def _connected(self, node: Node, types: Sequence[str]) -> list[str]:
        others = dict.fromkeys([*self.view.sources(node, *types), *self.view.targets(node, *types)])
        self.view.cited.update(other.file_path for other in others)
        return [other.handle for other in sorted(others, key=lambda other: other.is_test)]


def _next_page(total: int, offset: int) -> list[str]:
    return more(total - offset, f"pass offset={offset}")


def _boosted(row: Row, score: float, wanted: str) -> float:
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
    doubt = f" ? {match.doubt}" * bool(match.doubt)
    if params.detail == "ids":
        return match.symbol.qualified_name + metadata_of(match.symbol) + doubt
    by_degree = params.relationship or params.min_degree is not None or params.max_degree is not None
    counts = f" in={match.in_degree} out={match.out_degree}" * bool(by_degree or params.include_metadata)
    connected = f"\n linked to {some(match.connected, MAX_CONNECTED)}" * bool(match.connected)
    return f"{described(match.symbol)}{counts}{doubt}{connected}"
