"""From changed symbols to the code and the tests that reach them."""

from collections.abc import Sequence

from ctxdeck.engine.api.changes import ChangedSymbol, ChangesParams
from ctxdeck.engine.graph.changes.comparing import TOP_LEVEL
from ctxdeck.engine.graph.tools.nodes import CALLABLES, Node
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.graph.tools.walking import CALL_EDGES, HTTP_EDGE, Hop, Walk
from ctxdeck.engine.index.terms import telling_name
from ctxdeck.engine.workspace.listing import parent_of

TEST_DEPTH = 6
ENOUGH_SYMBOLS = 3000
# With so few unresolved calls of a deleted name, each is worth a look wherever it is.
FEW_CALLS = 5
_DEPENDENCE = (*CALL_EDGES, "INHERITS", "IMPLEMENTS")


class Impact:
    def __init__(self, view: View, params: ChangesParams, symbols: Sequence[ChangedSymbol]) -> None:
        self._view = view
        self.changed = self._nodes_of(symbols)
        orphans = [hop for one in symbols if one.change == "deleted" for hop in self._still_calling(one)]
        self.affected: list[Hop] = [hop for hop in orphans if not hop.is_test]
        self.exhausted = True
        callers = self._callers(orphans, max(params.depth, TEST_DEPTH))
        self.tests, self.helpers = self._tests_among([hop for hop in (*orphans, *callers) if hop.is_test])
        if params.direction == "outbound":
            self.affected = []
        else:
            self.affected += [hop for hop in callers if not hop.is_test and hop.depth <= params.depth]
        self.dependencies: list[Hop] = []
        if params.direction != "inbound":
            walk = Walk(view, False, _DEPENDENCE, include_tests=False)
            self.dependencies = walk.run(self.changed, params.depth, ENOUGH_SYMBOLS)
            self.exhausted &= walk.exhausted

    def _nodes_of(self, symbols: Sequence[ChangedSymbol]) -> list[Node]:
        wanted = {(one.file_path, one.start_line, one.name) for one in symbols if one.change != "deleted"}
        nodes = self._view.nodes(f"file_path IN {EACH}", listed({path for path, _, _ in wanted}))
        return [
            node
            for node in nodes
            if (node.file_path, node.start_line, TOP_LEVEL if node.label == "Module" else node.name) in wanted
        ]

    def _callers(self, orphans: list[Hop], depth: int) -> list[Hop]:
        """Those of the changed symbols, and one step further off, those of whatever calls a deleted one."""
        found: dict[int, Hop] = {}
        stranded = sorted(self._view.by_id(hop.id for hop in orphans).values(), key=lambda node: node.place)
        for roots, head_start in ((self.changed, 0), (stranded, 1)):
            walk = Walk(self._view, True, (*_DEPENDENCE, HTTP_EDGE))
            hops = walk.run(roots, depth - head_start, ENOUGH_SYMBOLS)
            self.exhausted &= walk.exhausted
            # These are listed by distance, not as a tree, so each must carry the doubt of its whole way.
            doubtful = {node.id for node in roots} if head_start else set()
            for hop in hops:
                hop.depth += head_start
                if hop.confidence == "guessed" or hop.origin.id in doubtful:
                    hop.confidence = "guessed"
                    doubtful.update({hop.id} - {hop.origin.id})
                if hop.id != hop.origin.id and (hop.id not in found or hop.depth < found[hop.id].depth):
                    found[hop.id] = hop
        for known in (*(hop.id for hop in orphans), *(node.id for node in self.changed)):
            found.pop(known, None)
        return sorted(found.values(), key=lambda hop: hop.depth)

    def _tests_among(self, hops: list[Hop]) -> tuple[list[Hop], list[Hop]]:
        """The tests, and the other test code that nothing is known to call."""
        nodes = self._view.by_id(hop.id for hop in hops)
        query = (
            f"SELECT target FROM edges WHERE target IN {EACH} AND type = 'CALLS' AND confidence = 'resolved'"
        )
        called = {target for (target,) in self._view.rows(query, listed(nodes))}
        tests = {one for one, node in nodes.items() if _is_test_case(node, called=one in called)}
        return [hop for hop in hops if hop.id in tests], [
            hop for hop in hops if hop.id not in tests and hop.id not in called
        ]

    def changed_tests(self) -> list[Node]:
        return [node for node in self.changed if _is_test_case(node, called=False)]

    def _still_calling(self, gone: ChangedSymbol) -> list[Hop]:
        """Calls that now lead nowhere, in files that could have meant the deleted symbol."""
        view, stem = self._view, telling_name(gone.file_path)
        rows = view.rows("SELECT source, line, external FROM unresolved WHERE name = ?", gone.name)
        callers = view.by_id(source for source, _, _ in rows)
        blank = Node._make([None] * len(Node._fields))
        origin = blank._replace(
            label="Function",
            name=f"{gone.title} (deleted)",
            file_path=gone.file_path,
            start_line=gone.start_line,
            end_line=gone.end_line,
        )
        hops: dict[int, Hop] = {}
        for source, line, external in rows:
            node = callers[source]
            imports_it = any(stem in module for module in view.index.outline(node.file_path).imports)
            nearby = parent_of(node.file_path) == parent_of(gone.file_path) or len(rows) <= FEW_CALLS
            # An import of a deleted file looks like one of another package.
            file_is_gone = gone.file_path not in view.index.files
            if (imports_it and file_is_gone) if external else (imports_it or nearby):
                place = node.file_path, node.start_line, node.name
                hop = Hop(
                    origin,
                    source,
                    place,
                    bool(node.is_test),
                    "CALLS",
                    "guessed",
                    node.file_path,
                    "",
                )
                hops.setdefault(source, hop).calls.append((line, "[]"))
        return sorted(hops.values(), key=lambda hop: hop.place)


def _is_test_case(node: Node, *, called: bool) -> bool:
    if node.label not in CALLABLES or not node.is_test:
        return False
    named = node.name.lower().startswith(("test", "benchmark", "example", "fuzz"))
    return named or not (called or node.language in ("python", "go"))
