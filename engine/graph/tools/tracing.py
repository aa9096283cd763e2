"""The trees of a symbol's callers and callees."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from ctxdeck.engine.api.graph import Step, SymbolQuery
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.api.traces import Trace, TraceParams
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.graph.tools import caveats
from ctxdeck.engine.graph.tools.abbreviating import abbreviated
from ctxdeck.engine.graph.tools.dataflow import Flow
from ctxdeck.engine.graph.tools.formatting import (
    MAX_TEXT_CHARS,
    as_json,
    grouped,
    metadata_of,
    most_that_fit,
    shortened,
    step_line,
)
from ctxdeck.engine.graph.tools.lookup import Lookup, find
from ctxdeck.engine.graph.tools.nodes import VALUES, Node, known_edge_type
from ctxdeck.engine.graph.tools.uses import MAX_USES, Uses
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import CALL_EDGES, HTTP_EDGE, Hop, Walk, as_steps

DEFAULT_LIMIT = 100
NOTE_CHARS = 1000
RISKS = ("critical", "high", "medium", "low")


def trace(view: View, params: TraceParams) -> tuple[Trace, str]:
    types = _edge_types(params)
    found = find(view, SymbolQuery(params.function_name, params.file_path, params.parent_class))
    roots = _roots(view, found)
    if not roots:
        failure = Trace(found.status, candidates=found.candidates(view), suggestions=found.suggestions)
        return failure, found.explain(view)
    directions = {"inbound": [True], "outbound": [False], "both": [True, False]}[params.direction]
    sides = {inbound: _Direction(view, params, roots, types, inbound) for inbound in directions}
    symbol = view.cite(roots[0])
    lines = [symbol.handle + metadata_of(symbol) + f" ({len(roots)} overloads)" * (len(roots) > 1)]
    uses = sides[True].uses() if True in sides and not params.edge_types and not params.cursor else None
    for inbound, side in sides.items():
        budget = (MAX_TEXT_CHARS - NOTE_CHARS) // len(sides)
        more = uses.lines(budget // 2 if side.hops else budget) if uses and inbound else []
        side.fit(budget - sum(map(len, more)))
        if side.hops or side.walk.hidden_tests or not (roots[0].label in VALUES and uses):
            lines += [side.heading(), *side.lines()]
        if "CALLS" in types and not params.cursor:
            if inbound:
                lines += caveats.other_uses(view, roots[0])
            else:
                lines += [caveats.inner_calls(view, roots[0]), caveats.calls_without_edges(view, roots)]
        lines += more
    if params.mode == "cross_service":
        lines.append(
            "HTTP calls are matched by URL to this project's routes. Other repositories are not followed."
        )
    result = Trace(
        "ok",
        symbol,
        sides[True].steps if True in sides else [],
        sides[False].steps if False in sides else [],
        caveats.unresolved_calls(view, roots[0]) if "CALLS" in types else 0,
        sum(len(side.walk.hidden_tests) for side in sides.values()),
        any(side.left_out for side in sides.values()),
    )
    if uses:
        most = params.limit or MAX_USES
        result = replace(
            result,
            truncated=result.truncated or max(len(uses.references), len(uses.account.likely)) > most,
            uses=uses.references[:most],
            possible_uses=uses.possible,
            other_mentions=uses.account.counts,
        )
    text = "\n".join(filter(None, lines))
    return result, as_json(result) if params.format == "json" else abbreviated(view, text)


def risk_at(depth: int) -> str:
    return RISKS[min(depth, len(RISKS)) - 1]


def _edge_types(params: TraceParams) -> list[str]:
    types = [HTTP_EDGE if one.upper() == HTTP_EDGE else known_edge_type(one) for one in params.edge_types]
    if params.parameter_name and params.mode == "cross_service":
        raise bad_argument("`parameter_name` belongs to mode `data_flow`, not `cross_service`.")
    if params.mode == "data_flow":
        return types or ["CALLS"]
    return [*(types or CALL_EDGES), *[HTTP_EDGE] * (params.mode == "cross_service")]


def _roots(view: View, found: Lookup) -> list[Node]:
    """A function is meant sooner than a field of its name, overloads count as one, and a route is its handler."""
    nodes = [node for node in found.nodes if node.label != "Field"] or found.nodes
    if len({(node.qualified_name, node.file_path) for node in nodes}) != 1:
        return []
    return (view.sources(nodes[0], "HANDLES") if nodes[0].label == "Route" else []) or nodes


@dataclass
class _Direction:
    """One direction of a trace."""

    view: View
    params: TraceParams
    roots: list[Node]
    types: list[str]
    inbound: bool
    excluded: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        view, params = self.view, self.params
        flows = params.mode == "data_flow" or params.parameter_name
        self._flow = Flow(view, self.roots, params.parameter_name, inbound=self.inbound) if flows else None
        self._exclusions = [view.text.path_matcher(path) for path in params.exclude_paths if path.strip()]
        with_tests = params.include_tests or bool(self.roots[0].is_test)
        self.walk = Walk(view, self.inbound, self.types, with_tests, self._admits)
        end = params.cursor + (params.limit or DEFAULT_LIMIT)
        self.hops = self.walk.run(self.roots, params.depth, end)
        page = self.hops[params.cursor : end]
        self.steps = list(map(self._annotated, page, as_steps(view, page, inbound=self.inbound)))
        self._texts = list(map(self._text, self.steps))

    @property
    def left_out(self) -> int:
        return max(0, len(self.hops) - self.params.cursor - len(self.steps))

    def uses(self) -> Uses:
        callers = Walk(self.view, True, self.types).run_once(self.roots)
        return Uses(
            self.view,
            self.roots,
            {(hop.path, line) for hop in callers for line in hop.lines},
            with_tests=self.walk.include_tests,
            is_excluded=self._is_excluded,
            limit=self.params.limit,
        )

    def fit(self, budget: int) -> None:
        if self.params.limit is None:
            texts = [as_json(step) for step in self.steps] if self.params.format == "json" else self._texts
            count = most_that_fit(len(texts), lambda count: "\n   ".join(texts[:count]), budget)
            del self.steps[count:]

    def heading(self) -> str:
        noun = "caller" if self.inbound else "callee"
        if self.params.edge_types:
            noun = "inbound link" if self.inbound else "outbound link"
        direct = sum(hop.depth == 1 for hop in self.hops)
        heading = counted(direct, noun)
        if further := len(self.hops) - direct:
            bound = "" if self.walk.exhausted else "at least "
            heading += f", {bound}{further:,} more within depth {self.params.depth}"
        if hidden := len(self.walk.hidden_tests):
            heading += f"; {hidden:,} in tests not shown (include_tests=true)"
        return heading + f"; {len(self.excluded):,} in excluded paths" * bool(self.excluded)

    def lines(self) -> list[str]:
        children = grouped(range(len(self.steps)), lambda position: self.steps[position].parent)
        lines: list[str] = []
        roots = {root.handle for root in self.roots}
        # Parents come before their children, so one that is left over is a root or was on an earlier page.
        while children:
            parent = next(iter(children))
            lines += [f"from {parent}:"] * (parent not in roots)
            lines += self._subtree(parent, children, 1)
        if self.left_out:
            way = f'direction="{"inbound" if self.inbound else "outbound"}"'
            more = f"{'' if self.walk.exhausted else 'at least '}{self.left_out:,} more"
            lines.append(f"[{more}: pass {way}, cursor={self.params.cursor + len(self.steps)}]")
        return lines

    def _subtree(self, parent: str, children: dict[str, list[int]], indent: int) -> Iterator[str]:
        for position in children.pop(parent, ()):
            yield from (" " * indent + line for line in self._texts[position].split("\n"))
            yield from self._subtree(self.steps[position].symbol.handle, children, indent + 1)

    def _is_excluded(self, path: str) -> bool:
        return any(matches(path) for matches in self._exclusions)

    def _admits(self, hop: Hop) -> bool:
        if self._is_excluded(hop.place[0]):
            self.excluded.add(hop.id)
            return False
        return self._flow is None or self._flow.admits(hop)

    def _annotated(self, hop: Hop, step: Step) -> Step:
        if self._flow:
            step = replace(step, arguments=self._flow.arguments(hop))
        return replace(step, risk=risk_at(hop.depth)) if self.params.risk_labels else step

    def _text(self, step: Step) -> str:
        text = step_line(step, inbound=self.inbound)
        if self.params.include_evidence and step.lines:
            text += f"\n| {shortened(self.view.source_line(step.path, step.lines[0]))}"
        return text
