"""A list with columns and a cursor. Its cost depends on the rows in view, not on how many there are."""

import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Lines, Notice
from ctxdeck.widgets.parts.text import ACCENT, FAINT, MUTED, Align, fitted, one_line, spread

T = TypeVar("T")

PAGE_ROWS = 500
GAP = 2
MEASURED_ROWS = 100
CURSOR = Content.styled("▌", ACCENT)


@dataclass(frozen=True)
class Column(Generic[T]):
    title: str
    cell: Callable[[T], Content | str]
    """A string is drawn as plain text."""
    width: int = 0
    """0: a share of what the fixed columns leave, by `weight`. What its cells do not need goes to the others."""
    align: Align = "left"
    weight: int = 1
    hide_below: int = 0
    """Left out when the table is narrower than this."""
    hide_from: int = sys.maxsize
    """Left out from this width up, where other columns say the same."""
    aside: Callable[[T], Content] | None = None
    """Drawn at the cell's right end, in the room that this row leaves."""
    figures: Callable[[T], Content] | None = None
    """Drawn whole at the cell's right end. The cell gives way."""

    def content(self, row: T) -> Content:
        return one_line(cell) if isinstance(cell := self.cell(row), str) else cell

    def need(self, rows: Sequence[T | None]) -> int:
        return max([len(self.title), *(self.content(row).cell_length for row in rows if row is not None)])


@dataclass
class _TableMessage(Message):
    table: "Table[Any]"


class Table(Lines, Generic[T]):
    """Columns without titles get no header. `key` identifies a row, so that the cursor can stay on it."""

    BINDINGS = [bind("open", "enter", "open", "", "Open the selected row")]

    always_marks_cursor = True
    """Off for a list whose selection shows nowhere else."""

    class Highlighted(_TableMessage):
        """`table.row` is another row, or None."""

    class Opened(_TableMessage):
        """Enter or a double click on `table.row`."""

    @dataclass
    class Wanted(_TableMessage):
        """Rows that were counted in `total` came into view: `fill` in `PAGE_ROWS` of them from `offset`."""

        offset: int
        gaps_in: list[Any]

        def fill(self, rows: Sequence[Any]) -> None:
            """Does nothing if the table has gone on to other rows."""
            if self.table.rows is self.gaps_in:
                self.table._fill(self.offset, rows)

    def __init__(
        self,
        columns: Sequence[Column[T]],
        title: str = "",
        *,
        key: Callable[[T], Hashable] | None = None,
        id: str | None = None,
        classes: str = "panel",
    ) -> None:
        super().__init__(title, id=id, classes=classes)
        self.columns = columns
        self.rows: list[T | None] = []
        self.cursor = 0
        self.opens = ""
        """The footer's word for what Enter does."""
        self._key = key
        self._announced: T | None = None
        self._wanted: set[int] = set()
        self._layout: tuple[object, list[tuple[Column[T], int]]] = (None, [])

    @property
    def row(self) -> T | None:
        return self.rows[self.cursor] if self.cursor < len(self.rows) else None

    @property
    def page_offset(self) -> int:
        """Where a page around the cursor starts, for a reload that keeps the user's place."""
        return max(0, self.cursor - PAGE_ROWS // 2)

    def show(self, rows: Sequence[T], *, total: int = 0, offset: int = 0, cursor: int | None = None) -> None:
        """Replace the rows. With `total`, they are a page of that many. A `cursor` of -1 is the last row."""
        before, height_on_screen = self.row, self.cursor - self.scroll_offset.y
        self.rows = [None] * max(total, len(rows))
        self._place(offset, rows)
        self._wanted.clear()
        self.notice, self._layout = None, (None, [])
        self.virtual_size = Size(0, len(self.rows) + self._header_rows)
        if cursor is not None:
            self.move_to(cursor if cursor >= 0 else len(self.rows) - 1)
            return
        if before is not None and (key := self._key):
            wanted = key(before)
            # Keys can repeat, as those of a property and its setter do.
            alike = (offset + at for at, row in enumerate(rows) if key(row) == wanted)
            found = min(alike, key=lambda at: abs(at - self.cursor), default=self.cursor)
            if found != self.cursor:
                self.scroll_to(y=found - height_on_screen, animate=False, force=True)
            self.cursor = found
        self._set_cursor(self.cursor)

    def tell(self, notice: Notice) -> None:
        super().tell(notice)
        self.rows = []
        self._announce()

    def move_to(self, index: int) -> None:
        self._set_cursor(index)
        self._reveal()

    def select(self, wanted: Callable[[T], bool]) -> bool:
        """Move to the first row that fits, if there is one."""
        found = next((at for at, row in enumerate(self.rows) if row is not None and wanted(row)), None)
        if found is not None:
            self.move_to(found)
        return found is not None

    def label_for(self, id: str) -> str:
        return self.opens if id == "open" and self.row is not None else ""

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_open(self) -> None:
        if self.row is not None:
            self.post_message(self.Opened(self))

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot is None or spot.y < self._header_rows:
            return
        if (index := spot.y - self._header_rows + self.scroll_offset.y) < len(self.rows):
            self.move_to(index)
            if event.chain == 2:
                self.action_open()

    def on_resize(self) -> None:
        self._reveal()

    def draw(self, y: int, width: int) -> Strip:
        if y < self._header_rows:
            return self.strip(self._cells(width, None, Content(" ")), width, MUTED)
        index = y - self._header_rows + self.scroll_offset.y
        if index >= len(self.rows):
            return self.strip(Content(), width)
        if (row := self.rows[index]) is None:
            self._want(index - index % PAGE_ROWS)
            return self.strip(Content(" …"), width, FAINT)
        if index != self.cursor or not (self.has_focus or self.always_marks_cursor):
            return self.strip(self._cells(width, row, Content(" ")), width)
        tint = "on $primary 25%" if self.has_focus else "on $primary 12%"
        return self.strip(self._cells(width, row, CURSOR), width, tint)

    @property
    def _header_rows(self) -> int:
        return int(any(column.title for column in self.columns))

    def _cells(self, width: int, row: T | None, margin: Content) -> Content:
        """A row, or the header."""
        if self._layout[0] != (key := (width, id(self.columns))):
            self._layout = (key, self._lay_out(width))
        cells = []
        for column, room in self._layout[1]:
            cell = one_line(column.title) if row is None else column.content(row)
            if column.aside and row is not None:
                cell = spread(cell, column.aside(row), room)
            if column.figures and row is not None and (figures := column.figures(row)):
                cell = fitted(cell, room - figures.cell_length - 1, column.align).pad_right(1) + figures
            cells.append(fitted(cell, room, column.align))
        return margin + Content(" " * GAP).join(cells)

    def _lay_out(self, width: int) -> list[tuple[Column[T], int]]:
        columns = [column for column in self.columns if column.hide_below <= width < column.hide_from]
        rooms = [column.width for column in columns]
        spare = width - 2 - GAP * (len(columns) - 1) - sum(rooms)
        shared = [at for at, room in enumerate(rooms) if not room]
        # Rows that were not measured may need any width.
        measured = len(shared) > 1 and len(self.rows) <= MEASURED_ROWS and None not in self.rows
        needs = {at: columns[at].need(self.rows) if measured else spare for at in shared}
        weights = sum(columns[at].weight for at in shared)
        for at in sorted(shared, key=lambda at: needs[at] / columns[at].weight):
            rooms[at] = min(needs[at], spare * columns[at].weight // weights)
            spare, weights = spare - rooms[at], weights - columns[at].weight
        for at in shared[-1:]:
            rooms[at] += spare
        return list(zip(columns, rooms, strict=True))

    def _place(self, offset: int, rows: Sequence[T]) -> None:
        fitting = rows[: max(0, len(self.rows) - offset)]
        self.rows[offset : offset + len(fitting)] = fitting

    def _fill(self, offset: int, rows: Sequence[T]) -> None:
        self._place(offset, rows)
        self._wanted.clear()
        self._set_cursor(self.cursor)

    def _want(self, offset: int) -> None:
        if offset not in self._wanted:
            self._wanted.add(offset)
            self.post_message(self.Wanted(self, offset, self.rows))

    def _set_cursor(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.rows) - 1))
        self._announce()
        self.refresh()

    def _reveal(self) -> None:
        if (room := self.size.height - self._header_rows) > 0:
            top = min(max(self.scroll_offset.y, self.cursor - room + 1), self.cursor)
            self.scroll_to(y=top, animate=False, force=True)

    def post_message(self, message: Message) -> bool:
        # A message stops bubbling at whoever was running when it was made, which may be any ancestor.
        return super().post_message(
            message.set_sender(self) if isinstance(message, _TableMessage) else message
        )

    def _announce(self) -> None:
        if self.row != self._announced:
            self._announced = self.row
            self.post_message(self.Highlighted(self))
