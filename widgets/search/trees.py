"""A file's outline and a symbol's callers and callees, flattened into rows. Building them blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from textual.content import Content

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.graph import Step
from ctxdeck.engine.api.structure import CodeMap
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.api.traces import Trace
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.text import ACCENT, MUTED, WARNING, joined, one_line, path_text
from ctxdeck.widgets.search.modes import Row
from ctxdeck.widgets.search.symbols import symbol_row

WHOLE_OUTLINE_TOKENS = 1_000_000
MAX_STEPS = 500
SIDES = {"callers": "←", "callees": "→"}

Key = tuple[str, ...]
"""The names on the way from the root, which survive edits as line numbers do not."""


@dataclass(frozen=True)
class Branch:
    key: Key
    text: Content
    row: Row
    state: Literal["leaf", "folded", "unfolded"] = "leaf"
    note: Content = field(default_factory=Content)


@dataclass
class Tree:
    """One stop on the explorer's trail."""

    kind: Literal["outline", "calls"]
    target: str
    """A path, or anything that names a symbol."""
    line: int = 0
    """Of an outline, where the cursor starts."""
    toggled: frozenset[Key] = frozenset()
    cursor: int | None = None
    traces: dict[str, Trace] = field(default_factory=dict)

    def branches(self, link: EngineLink) -> list[Branch]:
        """Empty if the target names no single symbol."""
        return list(self._outline(link) if self.kind == "outline" else self._calls(link))

    def _outline(self, link: EngineLink) -> Iterator[Branch]:
        params = {"path": self.target, "max_tokens": WHOLE_OUTLINE_TOKENS}
        entries = [
            entry for file in link.fetch("code_map", params, CodeMap)[0].files for entry in file.symbols
        ]
        yield Branch(
            (), path_text(self.target.rpartition("/")[2]).stylize("bold"), Row(Span(self.target, 0, 0))
        )
        key: Key = ()
        for entry, following in zip(entries, [*entries[1:], None], strict=False):
            symbol = entry.symbol
            key = (*key[: entry.depth], symbol.name)
            if any(key[:length] in self.toggled for length in range(1, len(key))):
                continue
            text = joined([one_line(symbol.name, ACCENT), one_line(symbol.label.lower(), MUTED)], " ")
            branch = Branch(key, text, symbol_row(symbol), note=one_line(str(symbol.start_line), MUTED))
            has_members = following is not None and following.depth > entry.depth
            yield (
                replace(branch, state="folded" if key in self.toggled else "unfolded")
                if has_members
                else branch
            )

    def _calls(self, link: EngineLink) -> Iterator[Branch]:
        trace = self._trace(link, self.target)
        if trace.symbol is None:
            return
        root = symbol_row(trace.symbol)
        yield Branch((), one_line(trace.symbol.title, f"bold {ACCENT}"), root, note=_where(root))
        for side in SIDES:
            key = (side,)
            heading = Content.assemble(
                (side.capitalize(), "bold"), (f" {len(getattr(trace, side)):,}", MUTED)
            )
            yield Branch(key, heading, root, "folded" if key in self.toggled else "unfolded")
            if key not in self.toggled:
                yield from self._steps(link, trace, key, root, {trace.symbol.handle})

    def _steps(
        self, link: EngineLink, trace: Trace, above: Key, parent: Row, seen: set[str]
    ) -> Iterator[Branch]:
        side = above[0]
        steps: list[Step] = getattr(trace, side)
        for step in steps:
            key, row = (*above, step.symbol.qualified_name), _step_row(step, side, parent)
            repeats = step.symbol.handle in seen
            branch = Branch(
                key, _step_text(step, side, repeats), row, "leaf" if repeats else "folded", _where(row)
            )
            if repeats or key not in self.toggled:
                yield branch
                continue
            yield replace(branch, state="unfolded")
            deeper = self._trace(link, step.symbol.handle)
            yield from self._steps(link, deeper, key, symbol_row(step.symbol), {*seen, step.symbol.handle})
        if remark := _remark(trace, side):
            yield Branch((*above, ""), Content.styled(remark, f"italic {MUTED}"), parent)

    def _trace(self, link: EngineLink, name: str) -> Trace:
        traces = self.traces
        if name not in traces:
            params = {"function_name": name, "depth": 1, "include_tests": True, "limit": MAX_STEPS}
            traces[name] = link.fetch("trace_path", params, Trace)[0]
        return traces[name]


def _step_row(step: Step, side: str, parent: Row) -> Row:
    """A caller is shown at its call, and a callee at its definition."""
    row = symbol_row(step.symbol)
    if side == "callers" and step.lines:
        return replace(row, place=Span(step.path, step.lines[0], step.lines[0]), words=parent.words)
    return row


def _step_text(step: Step, side: str, repeats: bool) -> Content:
    guessed = step.confidence == "guessed"
    parts = [
        Content.styled(SIDES[side], MUTED),
        Content.styled("guessed", WARNING) if guessed else "",
        one_line(step.symbol.title, "italic" if guessed else ACCENT),
        Content.styled(f"×{len(step.lines)}", MUTED) if len(step.lines) > 1 else "",
        Content.styled("↺", MUTED) if repeats else "",
    ]
    return joined(parts, " ")


def _remark(trace: Trace, side: str) -> str:
    """What the list does not show, so that a short one is not taken for the whole truth."""
    steps = getattr(trace, side)
    if trace.truncated and len(steps) >= MAX_STEPS:
        return f"only the first {MAX_STEPS}"
    doubts = (
        (trace.unresolved_calls, "unresolved call"),
        (len(trace.uses), "other use"),
        (len(trace.possible_uses), "possible use"),
    )
    if side == "callers" and (said := [counted(count, noun) for count, noun in doubts if count]):
        return ", ".join(said)
    return "" if steps else f"no {side} in the project"


def _where(row: Row) -> Content:
    if row.place is None:
        return Content()
    return one_line(f"{row.place.path.rpartition('/')[2]}:{row.place.start_line}", MUTED)
