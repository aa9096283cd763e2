"""Following edges outward from some symbols, nearest first."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from ctxdeck.engine.api.graph import Certainty, Step
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.graph.tools.http import requests_in
from ctxdeck.engine.graph.tools.nodes import TYPES, VALUES, Node
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.syntax import lombok
from ctxdeck.engine.syntax.languages import LANGUAGES

CALL_EDGES = ("CALLS", "CALL_REFERENCE")
HTTP_EDGE = "HTTP_CALLS"
MAX_RELATIVES = 200


@dataclass(slots=True)
class Hop:
    """All the edges that lead from one node to one neighbour."""

    origin: Node
    id: int
    place: tuple[str, int, str]
    is_test: bool
    type: str
    confidence: Certainty
    path: str
    via: str
    calls: list[tuple[int, str, str]] = field(default_factory=list)
    """Each edge's line, its arguments as JSON, and its kind."""
    depth: int = 1

    @property
    def lines(self) -> list[int]:
        return sorted({line for line, _, _ in self.calls if line})

    @property
    def sites(self) -> list[tuple[str, int]]:
        return [(self.path, line) for line in self.lines]


@dataclass(frozen=True)
class _End:
    """A node whose edges count as those of `origin`."""

    origin: Node
    node: Node
    overridden: bool = False
    certain: bool = True


@dataclass
class Walk:
    view: View
    inbound: bool
    types: Collection[str] = CALL_EDGES
    include_tests: bool = True
    admits: Callable[[Hop], bool] = lambda hop: True
    with_uses_of_roots: bool = False
    """Whether to follow references to any root. Those to a variable or field further on always are."""
    hidden_tests: set[int] = field(default_factory=set)
    exhausted: bool = True
    """False if it stopped early, with more to find."""

    def run(self, roots: Sequence[Node], depth: int, enough: int) -> list[Hop]:
        """Each node once, at its least depth. A level is always whole, but none is begun after `enough`."""
        seen, reached, frontier = {root.id for root in roots}, list[Hop](), list(roots)
        for level in range(1, depth + 1):
            fresh = []
            for hop in self._hops(frontier, at_root=level == 1):
                if hop.is_test and not self.include_tests:
                    self.hidden_tests.add(hop.id)
                elif (hop.id not in seen or (level == 1 and hop.id == hop.origin.id)) and self.admits(hop):
                    hop.depth = level
                    seen.add(hop.id)
                    fresh.append(hop)
            reached += fresh
            if not fresh or level == depth:
                break
            if len(reached) > enough:
                self.exhausted = False
                break
            nodes = self.view.by_id(hop.id for hop in fresh)
            frontier = [nodes[hop.id] for hop in fresh if hop.id != hop.origin.id]
        return reached

    def run_once(self, roots: Sequence[Node]) -> list[Hop]:
        """Every edge of the roots, where `run` gives each neighbour only once."""
        return self._hops(list(roots), at_root=True)

    def _hops(self, frontier: list[Node], *, at_root: bool) -> list[Hop]:
        ends = grouped(self._ends(frontier, at_root=at_root), lambda end: end.node.id)
        near, far = ("target", "source") if self.inbound else ("source", "target")
        query = (
            f"SELECT e.{near}, n.id, n.file_path, ifnull(n.start_line, 0), n.name, n.is_test, e.type, e.confidence,"
            f" ifnull(e.line, 0), ifnull(e.args, '[]'), ifnull(e.kind, '') FROM edges e"
            f" CROSS JOIN nodes n ON n.id = e.{far} WHERE e.{near} IN {EACH} AND e.type IN {EACH}"
        )
        rows = self.view.rows(query, listed(ends), listed(self.types))
        if self.inbound and "CALL_REFERENCE" in self.types and "REFERENCES" not in self.types:
            # A function that is kept in a variable is reached by whatever reads that.
            held = [
                node.id for node in frontier if (self.with_uses_of_roots if at_root else node.label in VALUES)
            ]
            uses = f"{query} AND e.kind NOT IN ('import', 'export')"
            rows += self.view.rows(uses, listed(held), listed(["REFERENCES"])) if held else []
        to_super = self._overriding(
            [at for at, group in ends.items() if any(end.overridden for end in group)]
        )
        hops: dict[tuple[int, int, str, str, str], Hop] = {}
        for at, other, path, start, name, is_test, kind, confidence, line, arguments, how in rows:
            for end in ends[at]:
                # Another override that calls the base's method means the base's.
                if end.overridden and (other, at) in to_super:
                    continue
                # What a class calls of its own is no dependency of it.
                if at_root and end.origin.label in TYPES and other in ends:
                    continue
                via = end.node.title if end.node.id != end.origin.id else ""
                certainty: Certainty = confidence if end.certain else "guessed"
                key = (end.origin.id, other, kind, certainty, via)
                if key not in hops:
                    site = path if self.inbound else end.node.file_path
                    hops[key] = Hop(
                        end.origin, other, (path, start, name), is_test, kind, certainty, site, via
                    )
                hops[key].calls.append((line, arguments, how))
        found = [*hops.values(), *(self._over_http(frontier) if HTTP_EDGE in self.types else ())]
        return self._in_order(found, frontier)

    def _overriding(self, bases: list[int]) -> set[tuple[int, int]]:
        """Each method with the ones among `bases` that it overrides, directly or not.

        An interface's are left out: an implementation that calls one is passing the call on to another.
        """
        query = (
            f"WITH RECURSIVE below(id, base) AS (SELECT m.id, m.id FROM nodes m WHERE m.id IN {EACH}"
            " AND NOT EXISTS (SELECT 1 FROM nodes WHERE id = m.parent_id AND label = 'Interface')"
            " UNION SELECT source, base FROM below CROSS JOIN edges ON target = id AND type = 'OVERRIDE')"
            " SELECT id, base FROM below"
        )
        return set(self.view.rows(query, listed(bases))) if bases else set()

    def _in_order(self, hops: list[Hop], frontier: list[Node]) -> list[Hop]:
        """Sure edges come first, so that a node is never shown as a guess when it is known to be reached."""
        rank = {node.id: position for position, node in enumerate(frontier)}
        return sorted(
            hops,
            key=lambda hop: (
                hop.confidence == "guessed",
                hop.type != "CALLS",
                hop.is_test,
                rank[hop.origin.id],
                0 if self.inbound else min(hop.calls)[0],
                hop.place,
                hop.type,
                hop.via,
            ),
        )

    def _ends(self, frontier: list[Node], *, at_root: bool) -> Iterator[_End]:
        """Constructing a class runs its constructor, a call may land in an override, and an accessor uses its field."""
        yield from (_End(node, node) for node in frontier)
        if "CALLS" not in self.types:
            return
        view = self.view
        if not self.inbound:
            for node in frontier:
                methods = view.targets(node, "DEFINES_METHOD") if node.label in TYPES else []
                yield from (_End(node, method) for method in methods if at_root or method.is_constructor)
            return
        query = f"SELECT source FROM edges WHERE source IN {EACH} AND type = 'OVERRIDE'"
        overriding = {source for (source,) in view.rows(query, listed(node.id for node in frontier))}
        for node in frontier:
            if node.is_constructor:
                # The edge leads to the class, and does not say which of its overloads is meant.
                alone = len(view.nodes("qualified_name = ?", node.qualified_name)) == 1
                yield from (_End(node, owner, certain=alone) for owner in self._constructed_by(node))
            elif node.id in overriding:
                bases = with_targets(view, node, "OVERRIDE")[1:]
                yield from (_End(node, base, overridden=True, certain=False) for base in bases)
            elif node.label == "Field" and LANGUAGES[node.language or ""].generator:
                users = view.sources(node, "REFERENCES")
                yield from (_End(node, one) for one in users if one.docstring == lombok.DOC)

    def _constructed_by(self, constructor: Node) -> list[Node]:
        view = self.view

        def subtypes(node: Node) -> list[Node]:
            if node is constructor:
                return view.sources(node, "DEFINES_METHOD")
            return view.nodes(
                "id IN (SELECT source FROM edges WHERE target = ? AND type = 'INHERITS') AND NOT EXISTS (SELECT 1"
                " FROM edges e CROSS JOIN nodes m ON m.id = e.target WHERE e.source = n.id"
                " AND e.type = 'DEFINES_METHOD' AND m.name IN (?, n.name))",
                node.id,
                constructor.name,
            )

        return closure(constructor, subtypes)

    def _over_http(self, frontier: list[Node]) -> list[Hop]:
        origins = {node.id: node for node in frontier}
        links = [
            (one.handler, one.source, one) if self.inbound else (one.source, one.handler, one)
            for one in requests_in(self.view)
        ]
        links = [link for link in links if link[0] in origins]
        others = self.view.by_id(other for _, other, _ in links)
        hops: dict[tuple[int, int], Hop] = {}
        for at, other, request in links:
            origin, node = origins[at], others[other]
            place = node.file_path, node.start_line, node.name
            site = (node if self.inbound else origin).file_path
            hop = Hop(origin, other, place, bool(node.is_test), HTTP_EDGE, "guessed", site, request.route)
            hops.setdefault((at, other), hop).calls.append((request.line, "[]", ""))
        return list(hops.values())


def closure(start: Node, following: Callable[[Node], list[Node]]) -> list[Node]:
    reached, seen = [start], {start.id}
    for node in reached:
        if len(reached) > MAX_RELATIVES:
            break
        fresh = [other for other in following(node) if other.id not in seen]
        seen.update(other.id for other in fresh)
        reached += fresh
    return reached[1:]


def as_steps(view: View, hops: Sequence[Hop], *, inbound: bool) -> list[Step]:
    nodes = view.by_id(hop.id for hop in hops)
    query = (
        "SELECT target, count(*) FROM edges CROSS JOIN nodes n ON n.id = source"
        f" WHERE target IN {EACH} AND type = 'OVERRIDE' AND NOT n.is_test GROUP BY 1"
    )
    replaceable = (one for one, node in nodes.items() if not node.is_constructor)
    overrides = {} if inbound else dict(view.rows(query, listed(replaceable)))
    view.cited.update(hop.path for hop in hops)
    return [
        Step(
            view.cite(nodes[hop.id]),
            hop.depth,
            hop.origin.handle,
            hop.type,
            hop.confidence,
            hop.path,
            hop.lines,
            hop.via,
            overrides=overrides.get(hop.id, 0),
            kinds=sorted({kind for _, _, kind in hop.calls if kind}),
        )
        for hop in hops
    ]


def with_sources(view: View, node: Node, *types: str) -> list[Node]:
    """The node, then all that lead to it over such edges."""
    return [node, *closure(node, lambda one: view.sources(one, *types))]


def with_targets(view: View, node: Node, *types: str) -> list[Node]:
    return [node, *closure(node, lambda one: view.targets(one, *types))]
