"""The lists of Home and Review: changed files and symbols, and the items that bear on a change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from textual.content import Content

from ctxdeck.engine.api.changes import Breakage, SymbolImpact
from ctxdeck.engine.api.graph import Step
from ctxdeck.engine.api.memory import Memory, visible
from ctxdeck.engine.api.review import Author, BrokenDecision, FileChange, Note
from ctxdeck.widgets.parts.table import Column, Table
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, GOOD, MUTED, WARNING, joined, one_line, path_text

MAX_TEXT_CHARS = 400
Kind = Literal[
    "heading", "remark", "prompt", "doubt", "decision", "agent_decision", "drift", "proposal", "breach",
    "broken", "unsure", "line", "reach", "caller", "test", "note", "delivered",
]  # fmt: skip
STYLES: dict[Kind, tuple[str, str, str]] = {
    "heading": ("", "", f"bold {MUTED}"),
    "remark": (" ", "", MUTED),
    "prompt": ("❯", f"bold {GOOD}", MUTED),
    "doubt": ("?", f"bold {WARNING}", MUTED),
    "decision": ("◆", ACCENT, ""),
    "agent_decision": ("◇", MUTED, MUTED),
    "drift": ("△", f"bold {WARNING}", ""),
    "proposal": ("!", f"bold {WARNING}", ""),
    "breach": ("✗", f"bold {BAD}", ""),
    "broken": ("✗", f"bold {BAD}", ""),
    "unsure": ("?", f"bold {WARNING}", ""),
    "line": (" ", BAD, MUTED),
    "reach": ("←", MUTED, MUTED),
    "caller": ("←", MUTED, ""),
    "test": ("·", MUTED, ""),
    "note": ("✎", WARNING, ""),
    "delivered": ("✎", GOOD, MUTED),
}
"""A symbol, its style, and the style of the text."""
T = TypeVar("T")

LETTERS = {"added": ("A", GOOD), "modified": ("M", WARNING), "deleted": ("D", BAD), "renamed": ("R", ACCENT)}
SYMBOL_SIGNS = {"added": ("+", GOOD), "deleted": ("−", BAD)}


@dataclass(frozen=True)
class Item:
    kind: Kind
    text: str
    label: str = ""
    """A few words before the text, in the symbol's colour."""
    path: str = ""
    line: int = 0
    decision: Memory | None = None
    author: Author | None = None
    note: Note | None = None
    quote: str = ""

    @property
    def content(self) -> Content:
        symbol, colour, style = STYLES[self.kind]
        head = "".join(f"{part} " for part in (symbol, self.label) if part)
        return one_line(head, colour) + one_line(self.text[:MAX_TEXT_CHARS], style)


class ItemRow(NamedTuple):
    hunk: int
    item: Item
    wrapped: Content | None = None
    """One row of an item that takes several."""

    @property
    def content(self) -> Content:
        return self.wrapped or self.item.content


def item_rows(hunk: int, item: Item, width: int, most: int) -> list[ItemRow]:
    if most == 1 or item.kind == "line" or len(item.label) + len(item.text) + 3 <= width or width < 12:
        return [ItemRow(hunk, item)]
    first, *rest = item.content.wrap(width - 2)
    lines = [first, *(line.pad_left(2) for line in rest)]
    if len(lines) > most:
        lines[most - 1 :] = [lines[most - 1].rstrip().truncate(width - 1) + Content.styled("…", MUTED)]
    return [ItemRow(hunk, item, line) for line in lines]


def digest_row(hunk: int, items: list[Item]) -> list[ItemRow]:
    """All of them on one row, the prompt last."""
    marks = [
        one_line(
            f"{STYLES[item.kind][0]} {item.label.rstrip(':') or item.text}",
            STYLES[item.kind][1] if item.label else MUTED,
        )
        for item in sorted(items, key=lambda item: not item.label)
        if item.kind not in ("reach", "remark")
    ]
    return [ItemRow(hunk, Item("remark", ""), joined(marks, "  "))] if marks else []


def decision_item(decision: Memory) -> Item:
    kind: Kind = "drift" if decision.review else "decision" if decision.by == "owner" else "agent_decision"
    label = {"drift": "#{} drifted:", "decision": "#{} yours:"}.get(kind, "#{} an agent's:")
    return Item(kind, visible(decision.text), label.format(decision.id), decision=decision)


def proposal_item(decision: Memory) -> Item:
    label = "asks you:" if decision.inbox == "asked" else "proposed:"
    return Item("proposal", visible(decision.text), f"#{decision.id} {label}", decision=decision)


def breach_item(broken: BrokenDecision) -> Item:
    decision = broken.decision
    label = f"{_place(broken.path, broken.line)} breaks #{decision.id}:"
    place = (broken.path, broken.line)
    return Item(
        "breach", visible(decision.text), label, *place, decision, broken.author, quote=f"+{broken.text}"
    )


def broken_items(broken: Iterable[Breakage], *, each_line: bool = False) -> list[Item]:
    """One for each cause, the certain ones first. With `each_line`, its lines follow it."""
    by_cause: dict[tuple[bool, str], list[Breakage]] = {}
    for one in sorted(set(broken), key=lambda one: (not one.certain, one.path, one.line)):
        by_cause.setdefault((one.certain, one.cause), []).append(one)
    items = []
    for (certain, cause), lines in by_cause.items():
        first, verb = lines[0], "broken" if certain else "may be broken"
        label = f"{len(lines)} lines {verb}:" if lines[1:] else f"{_place(first.path, first.line)} {verb}:"
        quote = "\n".join(f" {one.path}:{one.line} {one.text.strip()}" for one in lines)
        items.append(
            Item("broken" if certain else "unsure", cause, label, first.path, first.line, quote=quote)
        )
        for one in lines if each_line else ():
            place = (one.path, one.line)
            items.append(Item("line", one.text.strip(), _place(*place), *place, quote=f" {one.text}"))
    return items


def step_item(kind: Kind, step: Step) -> Item:
    symbol = step.symbol
    line = step.lines[0] if kind == "caller" and step.lines else symbol.start_line
    guessed = " (guessed)" if step.confidence == "guessed" else ""
    return Item(kind, f"{symbol.title}{guessed}", _place(symbol.file_path, line), symbol.file_path, line)


def note_item(note: Note) -> Item:
    state = f"delivered to {note.delivered_to}" if note.delivered else "not delivered yet"
    label = f"{state}, now #{note.became}:" if note.became else f"{state}:"
    return Item("delivered" if note.delivered else "note", note.text, label, note.path, note.line, note=note)


def _place(path: str, line: int) -> str:
    return f"{path.rpartition('/')[2]}:{line}"


class Tracked(Table[T], Generic[T]):
    """Knows whether the user has moved in it, after which live changes leave it alone."""

    moved = False

    def action_move(self, step: int) -> None:
        self.moved = True
        super().action_move(step)

    def on_click(self, event: object) -> None:
        self.moved = True

    def on_mouse_scroll_up(self) -> None:
        self.moved = True

    def on_mouse_scroll_down(self) -> None:
        self.moved = True


@dataclass(frozen=True)
class ChangeRow:
    file: FileChange
    symbol: SymbolImpact | None = None
    seen: int = 0
    """Of the file's hunks."""
    broken: int = 0

    @property
    def key(self) -> object:
        return self.file.path, self.symbol and (self.symbol.symbol.title, self.symbol.symbol.change)


def line_counts(added: int, removed: int) -> Content:
    counts = ((f"+{added:,}", GOOD, added), (f"−{removed:,}", BAD, removed))
    return joined((Content.styled(text, style) for text, style, count in counts if count), " ")


def _marks(row: ChangeRow) -> Content:
    if row.symbol:
        return Content()
    seen = ("✓", GOOD) if row.seen == len(row.file.hunks) else ("◐" if row.seen else "●", ACCENT)
    return Content.assemble(seen, " ", LETTERS[row.file.change])


def _name(row: ChangeRow) -> Content:
    if not row.symbol:
        return path_text(row.file.path)
    symbol = row.symbol.symbol
    sign = SYMBOL_SIGNS.get(symbol.change, ("~", FAINT))
    return Content.assemble(sign, " ", one_line(symbol.title, ACCENT))


def _figures(row: ChangeRow) -> Content:
    broken = Content.styled(f"✗{row.broken}" if row.broken else "", f"bold {BAD}")
    if row.symbol:
        return broken or Content.styled("signature" * row.symbol.symbol.signature_changed, MUTED)
    doubt = Content.styled("?" * row.file.uncertain, f"bold {WARNING}")
    return joined([broken, doubt, line_counts(row.file.added, row.file.removed)], " ")


CHANGE_COLUMNS: list[Column[ChangeRow]] = [
    Column("", _marks, 3),
    Column("", _name, align="path", figures=_figures),
]


class ItemList(Table[ItemRow]):
    """An item takes up to `most_rows` rows."""

    always_marks_cursor = False
    wraps = True

    def __init__(self, title: str, most_rows: int, id: str) -> None:
        super().__init__([Column("", lambda row: row.content)], title, key=lambda row: row.item.text, id=id)
        self._most_rows = most_rows
        self.items: Sequence[Item] = ()

    def show_items(self, items: Sequence[Item], *, cursor: int | None = None) -> None:
        self.items, width = items, self.size.width - 3
        most = self._most_rows if self.wraps else 1
        self.show([row for item in items for row in item_rows(0, item, width, most)], cursor=cursor)

    def on_resize(self) -> None:
        if self.notice is None:
            self.show_items(self.items)
