"""From changed symbols to the code and the tests that reach them."""

from collections.abc import Sequence

from msgspec.structs import replace

from ctxdeck.engine.api.changes import Breakage
from ctxdeck.engine.api.graph import Certainty, Step
from ctxdeck.engine.graph.changes.related_tests import is_test_case
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.tracing import risk_at
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.graph.tools.walking import CALL_EDGES, HTTP_EDGE, Hop, Walk, as_steps

TEST_DEPTH = 6
ENOUGH_SYMBOLS = 3000
DELETED = " (deleted)"
_DEPENDENCE = (*CALL_EDGES, "INHERITS", "IMPLEMENTS")


class Impact:
    def __init__(
        self,
        view: View,
        changed: Sequence[Node],
        broken: Sequence[Breakage],
        depth: int,
        enough: int = ENOUGH_SYMBOLS,
    ) -> None:
        """`broken` holds the uses of what no longer exists, which have no edges to follow."""
        self._view = view
        self._changed = changed
        self._depth = depth
        self._enough = enough
        self.exhausted = True
        remaining = self._remaining_users(broken)
        self.reached = [*remaining, *self._callers(remaining, max(depth, TEST_DEPTH))]

    def callers(self) -> list[Step]:
        return self._steps([hop for hop in self.reached if not hop.is_test and hop.depth <= self._depth])

    def callees(self) -> list[Step]:
        walk = Walk(self._view, False, _DEPENDENCE, include_tests=False)
        hops = walk.run(self._changed, self._depth, self._enough)
        self.exhausted &= walk.exhausted
        return self._steps(hops, inbound=False)

    def tests(self) -> tuple[list[Step], list[Step]]:
        """The tests, the changed ones first, and the other test code that nothing is known to call."""
        view, hops = self._view, [hop for hop in self.reached if hop.is_test]
        nodes = view.by_id(hop.id for hop in hops)
        query = (
            f"SELECT target FROM edges WHERE target IN {EACH} AND type = 'CALLS' AND confidence = 'resolved'"
        )
        called = {target for (target,) in view.rows(query, listed(nodes))}
        tests = {one for one, node in nodes.items() if is_test_case(node, called=one in called)}
        edited = [
            Step(view.cite(node), 0, "", "CALLS", "resolved", node.file_path, [])
            for node in self._changed
            if is_test_case(node, called=False)
        ]
        helpers = [hop for hop in hops if hop.id not in tests and hop.id not in called]
        return [*edited, *self._steps([hop for hop in hops if hop.id in tests])], self._steps(helpers)

    def _steps(self, hops: list[Hop], *, inbound: bool = True) -> list[Step]:
        return [
            replace(step, risk=risk_at(step.depth)) for step in as_steps(self._view, hops, inbound=inbound)
        ]

    def _callers(self, remaining: list[Hop], depth: int) -> list[Hop]:
        """Those of the changed symbols, and one step further off, those of whatever uses a deleted one."""
        found: dict[int, Hop] = {}
        users = sorted(self._view.by_id(hop.id for hop in remaining).values(), key=lambda node: node.place)
        for roots, head_start in ((self._changed, 0), (users, 1)):
            walk = Walk(self._view, True, (*_DEPENDENCE, HTTP_EDGE), with_uses_of_roots=not head_start)
            hops = walk.run(roots, depth - head_start, self._enough)
            self.exhausted &= walk.exhausted
            # These are listed by distance, not as a tree, so each must carry the doubt of its whole way.
            doubtful = {hop.id for hop in remaining if head_start and hop.confidence == "guessed"}
            for hop in hops:
                hop.depth += head_start
                if hop.confidence == "guessed" or hop.origin.id in doubtful:
                    hop.confidence = "guessed"
                    doubtful.update({hop.id} - {hop.origin.id})
                if hop.id != hop.origin.id and (hop.id not in found or hop.depth < found[hop.id].depth):
                    found[hop.id] = hop
        for known in (*(hop.id for hop in remaining), *(node.id for node in self._changed)):
            found.pop(known, None)
        return sorted(found.values(), key=lambda hop: hop.depth)

    def _remaining_users(self, broken: Sequence[Breakage]) -> list[Hop]:
        blank = Node._make([None] * len(Node._fields))._replace(label="Function", start_line=0)
        hops: dict[int, Hop] = {}
        for one in broken:
            node = next(iter(self._view.around(one.path, one.line)), None)
            if node and node.label != "Module":
                origin = blank._replace(name=one.changed_title + DELETED, file_path=one.changed_path)
                place = node.file_path, node.start_line, node.name
                confidence: Certainty = "resolved" if one.certain else "guessed"
                hop = Hop(origin, node.id, place, bool(node.is_test), "CALLS", confidence, one.path, "")
                hops.setdefault(node.id, hop).calls.append((one.line, "[]", ""))
        return sorted(hops.values(), key=lambda hop: hop.place)
