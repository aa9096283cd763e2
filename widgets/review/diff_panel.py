"""A file's diff with a cursor. Above each hunk stands what bears on it."""

from collections.abc import Collection

from textual.content import Content
from textual.strip import Strip

from ctxdeck.engine.api.diffs import CONTEXT_LINES, diff_lines, new_position
from ctxdeck.engine.api.review import MAX_QUOTED_LINES, Note
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts.diff import NEW, NO_LINE, OLD, Diff, Row
from ctxdeck.widgets.parts.lines import Notice
from ctxdeck.widgets.parts.notes import author_name
from ctxdeck.widgets.parts.table import CURSOR
from ctxdeck.widgets.parts.text import (
    ACCENT,
    FAINT,
    GOOD,
    MUTED,
    WARNING,
    fitted,
    joined,
    one_line,
    path_text,
)
from ctxdeck.widgets.review.file_context import TOP_LEVEL, FileContext
from ctxdeck.widgets.review.items import Item, ItemRow, Tracked, digest_row, item_rows, line_counts

MARGIN_AND_SCROLLBAR = 2
BORDER_CELLS = 6
ITEM_ROWS = 3
CRAMPED_ROWS, ROOMY_ROWS = 14, 22
ROWS_ABOVE_HUNK = 6
MAX_CONTEXT_LINES = 12
Line = Row | ItemRow


class DiffPanel(Tracked[Line]):
    def __init__(self) -> None:
        super().__init__([], "Diff", id="diff")
        self.context: FileContext | None = None
        self.seen: Collection[str] = ()
        self.remark = Content()
        """Goes in the bottom border, before the count of hunks."""
        self.whole = False
        self.split: bool | None = None
        """None leaves it to the room."""
        self.is_split = False
        self._code: tuple[object, list[Row]] = (None, [])
        self._headings: list[int] = []

    @property
    def hunk(self) -> int:
        return self.row.hunk if self.row else 0

    @property
    def item(self) -> Item | None:
        return (
            self.row.item
            if isinstance(self.row, ItemRow) and self.row.item.kind not in ("reach", "remark")
            else None
        )

    def present(self, context: FileContext) -> None:
        """A newer diff of the same file keeps the reader's lines where they are on screen."""
        before, old_rows = self.context, self.rows
        cursor, top = self.cursor, self.scroll_offset.y
        self.context = context
        rows = self._arranged(context)
        self.show(rows, cursor=0)
        if before and old_rows and before.data.file.path == context.data.file.path:
            in_view = top <= cursor < top + self.size.height
            self._set_cursor(_same_place(old_rows, cursor, before, rows, context))
            anchored = (
                self.cursor - cursor + top if in_view else _same_place(old_rows, top, before, rows, context)
            )
            self.scroll_to(y=anchored, animate=False, force=True, immediate=True)
        self.relabel()

    def tell(self, notice: Notice) -> None:
        self.context = None
        self.label("Diff")
        super().tell(notice)

    def rearrange(self) -> None:
        if self.context:
            self.present(self.context)

    def go_to_hunk(self, hunk: int) -> None:
        if self._headings:
            self._set_cursor(start := self._headings[hunk])
            end = [*self._headings[1:], len(self.rows)][hunk]
            if not self.scroll_offset.y <= start <= end <= self.scroll_offset.y + self.size.height:
                self.scroll_to(y=start, animate=False, force=True, immediate=True)

    def go_to_line(self, line: int) -> None:
        """Or the nearest after it that the diff shows. `line` is of the file as it is now."""
        if context := self.context:
            self.select(
                lambda row: isinstance(row, Row) and row.new != NO_LINE and context.line_now(row.new) >= line
            )
            self.scroll_to(y=self.cursor - self.size.height // 2, animate=False, force=True, immediate=True)

    def place(self) -> tuple[int, str]:
        """The cursor's line in the file as it is now, and the changed lines around it as a quotation."""
        context, row = self.context, self.row
        if context is None or row is None or not context.diff.hunks:
            return 1, ""
        old, new = (side.lines for side in context.diff.sides)
        lines: list[tuple[int, int, int, str]] = []
        for block in context.diff.hunks[row.hunk]:
            lines += [(at, NO_LINE, block.new_start, f"-{old[at]}") for at in range(*block[:2])]
            lines += [(NO_LINE, at, at, f"+{new[at]}") for at in range(*block[2:])]
        here = 0
        if isinstance(row, Row) and row.is_code:
            if not row.changed:
                return context.line_now(row.new), f" {new[row.new]}"
            side = OLD if row.new == NO_LINE else NEW
            here = next(at for at, line in enumerate(lines) if line[side] == row[1 + side])
        start = max(0, min(here - MAX_QUOTED_LINES // 2, len(lines) - MAX_QUOTED_LINES))
        quote = "\n".join(line[3] for line in lines[start : start + MAX_QUOTED_LINES])
        return min(context.line_now(lines[here][2]), context.line_now(len(new) - 1)), quote

    def draft_note(self, item: Item | None, session: str) -> tuple[Note, str]:
        """For whoever made the change, else for `session`. Also a line on what it is about."""
        decision = item.decision if item else None
        number, about = (decision.id, f"#{decision.id} {decision.text}") if decision else (0, "")
        context = self.context
        if item and (item.path or item is not self.item or context is None):
            anchor = decision.anchors[0] if decision and decision.anchors and not item.path else None
            path, symbol = (anchor.path, anchor.symbol) if anchor else (item.path, "")
            if path or decision or context is None:
                session = item.author.session if item.author else session
                return Note(
                    "", path, item.line, symbol, item.quote, session, decision=number
                ), about or item.text
        assert context is not None
        file, (line, quote) = context.data.file, self.place()
        authors = context.data.hunks[self.hunk].authors
        symbols = [each.symbol for each in context.symbols[self.hunk] if each.symbol.title != TOP_LEVEL]
        around = (
            each.title
            for each in symbols
            if context.line_now(each.start_line - 1) <= line <= context.line_now(each.end_line - 1)
        )
        session = authors[0].session if authors else session
        return Note("", file.path, line, next(around, ""), quote, session, file.worktree, number), about

    def patch(self) -> str:
        """The current hunk, as a unified diff has it."""
        if self.context is None:
            return ""
        old, new = (side.text.split("\n") for side in self.context.diff.sides)
        rows = (row for row in self.context.diff.rows(10**6) if row.hunk == self.hunk and row.is_code)
        return "\n".join(
            f"-{old[row.old]}" if row.new == NO_LINE else f"{'+' if row.changed else ' '}{new[row.new]}"
            for row in rows
        )

    def relabel(self) -> None:
        if context := self.context:
            file = context.data.file
            moved = one_line(f"{file.old_path} → " if file.old_path else "", MUTED)
            counts = line_counts(file.added, file.removed)
            title = joined([moved + path_text(file.path).stylize("bold"), counts], "  ")
            self.label(
                fitted(title, min(title.cell_length, self.size.width - BORDER_CELLS), "path"),
                joined([self.remark, f"{self.hunk + 1} of {counted(len(context.data.hunks), 'hunk')}"]),
            )

    def on_resize(self) -> None:
        self.rearrange()

    def draw(self, y: int, width: int) -> Strip:
        index = y + self.scroll_offset.y
        if self.context is None or index >= len(self.rows) or (row := self.rows[index]) is None:
            return self.strip(Content(), width)
        room, tint = self._room, ""
        if isinstance(row, ItemRow):
            line, tint = fitted(row.content, room - 1).pad_left(1), "on $foreground 4%"
        elif row.is_code:
            line = self.context.diff.draw(row, room, split=self.is_split)
        else:
            line, tint = self._heading(self.context, row.hunk, room), "on $foreground 8%"
        if index == self.cursor:
            return self.strip(CURSOR + line, width, "on $primary 20%" if self.has_focus else tint)
        return self.strip(Content.styled("▏" if row.hunk == self.hunk else " ", ACCENT) + line, width, tint)

    @property
    def _room(self) -> int:
        return max(10, (self.size.width or self.app.size.width // 2) - MARGIN_AND_SCROLLBAR)

    def _heading(self, context: FileContext, hunk: int, width: int) -> Content:
        data, symbols = context.data.hunks[hunk], context.symbols[hunk]
        titles = [each.symbol.title for each in symbols if each.symbol.title != TOP_LEVEL]
        name = one_line(", ".join(dict.fromkeys(titles)), f"bold {ACCENT}") or one_line(
            f"line {data.line}" if context.diff.hunks else context.data.file.change, MUTED
        )
        mark = Content.styled(" ✓ ", GOOD) if data.id in self.seen else Content.styled(" ● ", ACCENT)
        by = [
            one_line(author_name(each), MUTED if each.evidence == "named" else WARNING)
            for each in data.authors[:1]
        ]
        right = joined(
            [*by, Content.styled(f"+{len(data.authors) - 1}" if data.authors[1:] else "", FAINT)], " "
        )
        right = fitted(right, min(right.cell_length, width // 2))
        return fitted(mark + name, width - right.cell_length - 1).pad_right(1) + right

    def _code_rows(self, diff: Diff, room: int, height: int) -> list[Row]:
        """A short diff gets more of the code around it, for as long as all of it stays on screen."""
        least = CONTEXT_LINES if height >= ROOMY_ROWS else int(height >= CRAMPED_ROWS)
        rows = diff.rows(room, split=self.is_split, whole=self.whole, context=least)
        spare = height - ROWS_ABOVE_HUNK * len(diff.hunks)
        for around in range(least + 1, MAX_CONTEXT_LINES + 1) if len(rows) < spare else ():
            if len(longer := diff.rows(room, split=self.is_split, context=around)) <= spare:
                rows = rows if self.whole else longer
        return rows

    def _arranged(self, context: FileContext) -> list[Line]:
        diff, room = context.diff, self._room
        self.is_split = diff.fits_side_by_side(room) if self.split is None else self.split
        height = self.size.height or ROOMY_ROWS
        if self._code[0] != (key := (diff, room, height, self.is_split, self.whole)):
            self._code = (key, self._code_rows(diff, room, height) if diff.hunks else [Row(0)])
        rows: list[Line] = []
        self._headings = []
        for row in self._code[1]:
            rows.append(row)
            if row.old == row.new == NO_LINE:
                self._headings.append(len(rows) - 1)
                if height < CRAMPED_ROWS:
                    rows += digest_row(row.hunk, list(context.inline(row.hunk)))
                    continue
                for item in context.inline(row.hunk):
                    rows += item_rows(row.hunk, item, room - 1, ITEM_ROWS if height >= ROOMY_ROWS else 1)
        if withheld := context.data.file.withheld:
            rows += item_rows(0, Item("remark", f"No diff: {withheld}."), room - 1, ITEM_ROWS)
        return rows


def _same_place(
    old_rows: list[Line | None], index: int, before: FileContext, rows: list[Line], now: FileContext
) -> int:
    """Where the row at `index` has gone. One that holds no code goes by the code below it."""
    asked = old_rows[min(index, len(old_rows) - 1)]
    code = next((row for row in old_rows[index:] if isinstance(row, Row) and row.is_code), None)
    if code is None:
        return min(index, len(rows) - 1)
    side = OLD if code.new == NO_LINE else NEW
    line = int(code[1 + side])
    if before.diff is not now.diff:
        line = new_position(diff_lines(before.diff.sides[side].lines, now.diff.sides[side].lines), line)
    later = (at for at, row in enumerate(rows) if isinstance(row, Row) and row[1 + side] >= line)
    found = next(later, len(rows) - 1)
    if asked is code:
        return found
    hunk = rows[found].hunk
    own = [
        at for at, row in enumerate(rows) if row.hunk == hunk and not (isinstance(row, Row) and row.is_code)
    ]
    item = asked.item if isinstance(asked, ItemRow) else None
    return next((at for at in own if isinstance(row := rows[at], ItemRow) and row.item == item), own[0])
