"""The list of changed files and symbols, and the list of what bears on a change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual.content import Content

from ctxdeck.engine.api.changes import SymbolImpact
from ctxdeck.engine.api.review import FileChange
from ctxdeck.widgets.parts.table import Column, Table
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, GOOD, MUTED, WARNING, joined, one_line, path_text
from ctxdeck.widgets.review.items import Item, ItemRow, item_rows

T = TypeVar("T")

LETTERS = {"added": ("A", GOOD), "modified": ("M", WARNING), "deleted": ("D", BAD), "renamed": ("R", ACCENT)}
SYMBOL_SIGNS = {"added": ("+", GOOD), "deleted": ("−", BAD)}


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
