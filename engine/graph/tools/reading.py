"""The source of symbols, alone or in batches that share one budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.graph import Neighbors, Step, SymbolQuery, SymbolSource, SymbolSources
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.graph.tools import caveats
from ctxdeck.engine.graph.tools.formatting import (
    MAX_TEXT_CHARS,
    fair_shares,
    metadata_of,
    most_that_fit,
    step_line,
)
from ctxdeck.engine.graph.tools.lookup import MAX_CANDIDATES, Lookup, find
from ctxdeck.engine.graph.tools.nodes import CALLABLES, TYPES, Node, sql_list
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import Walk, as_steps

DEFAULT_SYMBOL_LINES = 200
CLASS_TOP_LINES = 40
# Even what is asked for in full ends here, where clients begin to refuse a result.
MAX_ASKED_CHARS = 80_000
# What a heading and a cut mark add to a symbol's code, and a number to each line.
FRAME_CHARS = 250
NUMBER_CHARS = 5
MIN_SHARE_CHARS = 200
MIN_CANDIDATES = 4

Answer = tuple[SymbolSource, str]


@dataclass(frozen=True)
class Reader:
    view: View
    max_symbol_lines: int | None = None
    full_output: bool = False
    neighbors: Neighbors = "none"
    neighbor_limit: int = 10
    signature_only: bool = False

    def read(self, query: SymbolQuery) -> Answer:
        return self.read_found([find(self.view, query)])[0]

    def read_all(self, queries: Sequence[SymbolQuery]) -> tuple[SymbolSources, str]:
        """A fault in one query is that item's result."""
        found: list[Lookup | EngineError] = []
        for query in queries:
            try:
                found.append(find(self.view, query))
            except EngineError as error:
                found.append(error)
        read = iter(self.read_found([one for one in found if isinstance(one, Lookup)]))
        answers = [next(read) if isinstance(one, Lookup) else _failure(one.message) for one in found]
        return SymbolSources([result for result, _ in answers]), "\n\n".join(text for _, text in answers)

    def read_found(self, found: Sequence[Lookup]) -> list[Answer]:
        nodes = [self._holder(one.nodes[0]) if one.status == "ok" else None for one in found]
        is_asked = self.full_output or self.max_symbol_lines is not None
        sizes = [self._size(node) if node else 0 for node in nodes]
        shares = fair_shares(
            sizes, MAX_ASKED_CHARS if is_asked else MAX_TEXT_CHARS, FRAME_CHARS + MIN_SHARE_CHARS
        )
        return [
            self._answer(node, share)
            if node
            else self._refusal(one, max(MIN_CANDIDATES, MAX_CANDIDATES // len(found)))
            for one, node, share in zip(found, nodes, shares, strict=True)
        ]

    def _holder(self, node: Node) -> Node:
        """A route's code is its handler, and a file's is all its lines."""
        if node.label == "Route":
            return next(iter(self.view.sources(node, "HANDLES")), node)
        if node.label == "File" and (lines := len(self.view.index.lines(node.file_path))):
            return node._replace(start_line=1, end_line=lines)
        return node

    def _refusal(self, found: Lookup, candidates_shown: int) -> Answer:
        text = found.explain(self.view, candidates_shown)
        error = text.partition("\n")[0] if found.status == "not_found" else ""
        candidates = found.candidates(self.view)
        return SymbolSource(
            found.status, candidates=candidates, suggestions=found.suggestions, error=error
        ), text

    def _answer(self, node: Node, budget: int) -> Answer:
        view = self.view
        if not node.start_line:
            return _failure(f"{node.handle} has no source. code_map outlines a folder.")
        if not view.is_current(node.file_path):
            return _failure(
                f"{node.file_path} has changed and the graph is still catching up. Ask again soon."
            )
        symbol = view.cite(node)
        title = symbol.title + metadata_of(symbol)
        if self.signature_only:
            source = "\n".join([*(node.value_of("decorators") or ()), node.signature or node.name])
            parts, cut = [f"{node.location} {title}", source, node.docstring or ""], False
        else:
            source, parts, cut = self._body(node, title, budget)
        callers = self._neighbours(node, parts, inbound=True) if self.neighbors in ("callers", "both") else []
        callees = (
            self._neighbours(node, parts, inbound=False) if self.neighbors in ("callees", "both") else []
        )
        return SymbolSource("ok", source, [], symbol, cut, callers, callees), "\n".join(filter(None, parts))

    def _body(self, node: Node, title: str, budget: int) -> tuple[str, list[str], bool]:
        last = self._last_line(node, budget)
        members: list[str] = []
        is_default = self.max_symbol_lines is None and not self.full_output
        if last < node.end_line and is_default and (inner := self._members(node)):
            # The top of a large class and a list of its members say more than its first few methods.
            top = min(
                self._last_line(node, budget // 2), inner[0].start_line - 1, node.line + CLASS_TOP_LINES
            )
            last = max(node.line, top)
            entries = [f"{member.start_line}-{member.end_line} {member.name}" for member in inner]
            count = most_that_fit(len(entries), lambda count: ", ".join(entries[:count]), budget // 2)
            rest = f" and {len(entries) - count:,} more (code_map)" * (count < len(entries))
            members = [f"Members: {', '.join(entries[:count])}{rest}"]
        span = Span(node.file_path, node.start_line, last)
        source, text = self.view.text.quote(span, title)
        self.view.served.append(span)
        if last == node.start_line and len(source.source) > budget:
            kept = budget - FRAME_CHARS
            return (
                source.source[:kept],
                [
                    f"{text[:kept]}…",
                    f"[cut inside a long line{': pass full_output=true' * (not self.full_output)}]",
                ],
                True,
            )
        if last == node.end_line:
            return source.source, [text], False
        rest = f"{node.file_path}:{last + 1}-{node.end_line}"
        advice = "" if self.full_output else "pass full_output=true, or "
        mark = f'[cut, it ends at line {node.end_line}: {advice}expand_chunk id="{rest}"]'
        return source.source, [text, mark, *members], True

    def _members(self, node: Node) -> list[Node]:
        if node.label in CALLABLES:
            return []
        holder = node.parent_id if node.label == "Module" else node.id
        labels = sql_list((*CALLABLES, *TYPES))
        return self.view.nodes(
            f"file_path = ? AND +label IN {labels} AND parent_id = ?", node.file_path, holder
        )

    def _last_line(self, node: Node, budget: int) -> int:
        most = node.lines if self.full_output else self.max_symbol_lines or DEFAULT_SYMBOL_LINES
        last = min(node.end_line, node.start_line + most - 1)
        lines = self.view.index.lines(node.file_path)
        budget -= FRAME_CHARS
        for number in range(node.start_line, last + 1):
            budget -= len(lines[number - 1]) + NUMBER_CHARS
            if budget < 0:
                return max(node.start_line, number - 1)
        return last

    def _size(self, node: Node) -> int:
        lines = self.view.index.lines(node.file_path)[node.start_line - 1 : node.end_line]
        return FRAME_CHARS + sum(len(line) + NUMBER_CHARS for line in lines)

    def _neighbours(self, node: Node, parts: list[str], *, inbound: bool) -> list[Step]:
        hops = Walk(self.view, inbound).run([node], 1, self.neighbor_limit)
        steps = as_steps(self.view, hops[: self.neighbor_limit], inbound=inbound)
        heading = counted(len(hops), "caller" if inbound else "callee")
        if inbound and (words := caveats.beyond_callers(self.view, node, hops)):
            heading += f"; {words}"
        parts += [heading, *(f" {step_line(step, inbound=inbound)}" for step in steps)]
        if rest := len(hops) - len(steps):
            parts.append(f"[{rest:,} more: trace_path lists them]")
        return steps


def _failure(message: str) -> Answer:
    return SymbolSource("not_found", error=message), message
