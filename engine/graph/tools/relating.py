"""The code around a symbol or file, hubs first."""

from collections.abc import Iterator

from ctxdeck.engine.api.graph import SymbolQuery
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.api.traces import Related, RelatedCode, RelatedParams
from ctxdeck.engine.graph.tools.abbreviating import abbreviated
from ctxdeck.engine.graph.tools.centrality import centrality
from ctxdeck.engine.graph.tools.formatting import described, more, most_that_fit
from ctxdeck.engine.graph.tools.lookup import find
from ctxdeck.engine.graph.tools.nodes import PLACES, Node
from ctxdeck.engine.graph.tools.view import EACH, View, listed

MAX_FRONTIER = 50
# What the far end of an edge is to its source, and to its target.
_RELATIONS = {
    "CALLS": ("callee", "caller"),
    "CALL_REFERENCE": ("passed by it", "passes it"),
    "INHERITS": ("base", "subtype"),
    "IMPLEMENTS": ("interface", "implementation"),
    "OVERRIDE": ("overridden", "override"),
    "USES_TYPE": ("type used", "uses the type"),
    "REFERENCES": ("used", "user"),
    "DECORATES": ("decorated", "decorator"),
    "HANDLES": ("route", "handler"),
    "IMPORTS": ("imported", "importer"),
    "DEFINES_METHOD": ("member", "owner"),
    "DEFINES": ("member", "owner"),
}
_ORDER = list(_RELATIONS)


def related(view: View, params: RelatedParams, name: str) -> tuple[RelatedCode, str]:
    found = find(view, SymbolQuery(name))
    if found.status != "ok":
        return RelatedCode(found.status, candidates=found.candidates(view)), found.explain(view)
    root = found.nodes[0]
    # A file's neighbours are those of all that it defines.
    frontier = view.nodes("file_path = ?", root.file_path) if root.label in PLACES else [root]
    seen = {node.id for node in frontier}
    with_tests = params.include_tests or bool(root.is_test)
    entries: list[tuple[Node, str, str, int, float]] = []
    hidden = 0
    for depth in range(1, params.depth + 1):
        links = {other: rest for other, *rest in reversed(list(_links(view, frontier))) if other not in seen}
        seen.update(links)
        nodes = [node for node in view.by_id(links).values() if node.label != "File"]
        kept = [node for node in nodes if with_tests or not node.is_test]
        hidden += len(nodes) - len(kept)
        scores = centrality(view, (node.id for node in kept))
        kept.sort(key=lambda node: (-scores[node.id], node.place))
        entries += [(node, links[node.id][0], links[node.id][1], depth, scores[node.id]) for node in kept]
        frontier = kept[:MAX_FRONTIER]
    entries.sort(key=lambda entry: -entry[4])
    shown = [Related(view.cite(entry[0]), *entry[1:]) for entry in entries[: params.limit]]
    heading = f"{root.handle}: {counted(len(entries), 'related symbol')}, most central first"
    heading += f"; {hidden:,} in tests not shown (include_tests=true)" * bool(hidden)

    def render(count: int) -> str:
        return "\n".join([heading, *map(_line, shown[:count]), *more(len(entries) - count, "raise limit")])

    text = abbreviated(view, render(most_that_fit(len(shown), render)))
    return RelatedCode("ok", view.cite(root), len(entries), shown), text


def _links(view: View, frontier: list[Node]) -> Iterator[tuple[int, str, str]]:
    """Each neighbour with its relation and confidence, the surest and most telling first."""
    rows = []
    for side, (near, far) in enumerate((("source", "target"), ("target", "source"))):
        query = f"SELECT DISTINCT confidence, type, {side}, {far} FROM edges WHERE {near} IN {EACH} AND type IN {EACH}"
        query += " AND ifnull(kind, '') NOT IN ('import', 'export')"
        rows += view.rows(query, listed(node.id for node in frontier), listed(_RELATIONS))
    rows.sort(key=lambda row: (row[0] == "guessed", _ORDER.index(row[1]), row[2]))
    return ((other, _RELATIONS[kind][side], confidence) for confidence, kind, side, other in rows)


def _line(entry: Related) -> str:
    marks = ", guessed" * (entry.confidence == "guessed") + f", {entry.depth} away" * (entry.depth > 1)
    return f"{described(entry.symbol)} <{entry.relation}{marks}>"
