"""The outline and the call tree, which take the hits' place while one explores from a hit."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from textual.content import Content
from textual.message import Message

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.graph import Step
from ctxdeck.engine.api.structure import CodeMap
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.api.traces import Trace
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import LOADING, Notice
from ctxdeck.widgets.parts.link import EngineLink, Linked
from ctxdeck.widgets.parts.table import Column, Table
from ctxdeck.widgets.parts.text import ACCENT, MUTED, WARNING, joined, one_line, path_text
from ctxdeck.widgets.search.results import Row
from ctxdeck.widgets.search.symbols import symbol_row

MARKERS = {"leaf": "  ", "folded": "▸ ", "unfolded": "▾ "}
NO_SYMBOL = Notice(
    "no_match",
    "No function or class here",
    "Calls are traced from a definition in one of the parsed languages.",
    (("back", "go back"),),
)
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


def _indented(branch: Branch) -> Content:
    if not branch.key:
        return branch.text
    return Content.styled("  " * (len(branch.key) - 1) + MARKERS[branch.state], MUTED) + branch.text


class Explorer(Table[Branch], Linked):
    BINDINGS = [
        bind("left", "h,left", "fold", "fold", "Move left, or fold"),
        bind("right", "l,right", "unfold", "unfold", "Move right, or unfold"),
    ]

    class LeafOpened(Message):
        pass

    def __init__(self) -> None:
        super().__init__(
            [Column("", _indented, aside=lambda branch: branch.note)],
            key=lambda branch: (branch.key, branch.row.symbol),
            id="explorer",
        )
        self.trail: list[Tree] = []
        self.display = False

    def explore(self, tree: Tree) -> None:
        if self.trail:
            self.trail[-1].cursor = self.cursor
        self.trail.append(tree)
        self._arrive()

    def step_back(self) -> None:
        self.trail.pop()
        self._arrive()

    def leave(self) -> None:
        self.trail.clear()
        self._arrive()

    def reload(self) -> None:
        for tree in self.trail:
            tree.traces = {}
        if self.trail:
            self._grow()

    def action_open(self) -> None:
        if self.row and self.row.state != "leaf":
            self._toggle(self.row)
        elif self.row:
            self.post_message(self.LeafOpened())

    def action_unfold(self) -> None:
        if self.row and self.row.state == "folded":
            self._toggle(self.row)

    def action_fold(self) -> None:
        if (branch := self.row) and branch.state == "unfolded":
            self._toggle(branch)
        elif branch:
            self.select(lambda other: other.key == branch.key[:-1])

    def _toggle(self, branch: Branch) -> None:
        self.trail[-1].toggled ^= {branch.key}
        self._grow()

    def _arrive(self) -> None:
        self.display = bool(self.trail)
        self.tell(LOADING)
        if self.trail:
            self.label("Outline" if self.trail[-1].kind == "outline" else "Calls")
            self._grow()
        else:
            self.link.drop(self, "tree")

    def _grow(self) -> None:
        link, tree = self.link, replace(self.trail[-1])
        question = (tree.kind, tree.target, tree.toggled)
        link.latest(self, "tree", question, lambda: tree.branches(link), self._show, self.failing())

    def _show(self, branches: list[Branch]) -> None:
        if not branches:
            self.tell(NO_SYMBOL)
            return
        tree = self.trail[-1]
        if tree.kind == "calls":
            # Unlike a range of lines, a handle still names the symbol after an edit above it.
            tree.target = branches[0].row.handle
        arriving = self.notice is not None
        self.show(branches, cursor=_start(tree, branches) if arriving else None)
        if arriving:
            self.scroll_to(y=self.cursor - self.size.height // 2, animate=False, force=True)


def _start(tree: Tree, branches: list[Branch]) -> int:
    """Where the cursor was, else the innermost symbol at the line, else the top."""
    if tree.cursor is not None:
        return tree.cursor
    if tree.kind == "calls":
        return 0
    places = enumerate(branch.row.place for branch in branches)
    around = [at for at, place in places if place and 0 < place.start_line <= tree.line <= place.end_line]
    return around[-1] if around else 0
