"""The outline and the call tree, which take the hits' place while one explores from a hit."""

from dataclasses import replace

from textual.content import Content
from textual.message import Message

from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.notice import LOADING, Notice, failure
from ctxdeck.widgets.parts.table import Column, Table
from ctxdeck.widgets.parts.text import MUTED
from ctxdeck.widgets.search.trees import Branch, Tree

MARKERS = {"leaf": "  ", "folded": "▸ ", "unfolded": "▾ "}
NO_SYMBOL = Notice(
    "no_match",
    "No function or class here",
    "Calls are traced from a definition in one of the parsed languages.",
    (("back", "go back"),),
)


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
        link.latest(self, "tree", question, lambda: tree.branches(link), self._show, self._failed)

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

    def _failed(self, error: EngineError) -> None:
        self.tell(failure(error))


def _start(tree: Tree, branches: list[Branch]) -> int:
    """Where the cursor was, else the innermost symbol at the line, else the top."""
    if tree.cursor is not None:
        return tree.cursor
    if tree.kind == "calls":
        return 0
    places = enumerate(branch.row.place for branch in branches)
    around = [at for at, place in places if place and 0 < place.start_line <= tree.line <= place.end_line]
    return around[-1] if around else 0
