"""A diff as rows: coloured by syntax, with changed words marked, in one column or two. Long lines wrap."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Indel
from rich.cells import cell_len, chop_cells
from textual.content import Content, Span

from ctxdeck.engine.api.diffs import CONTEXT_LINES, Block, diff_lines, group_hunks, split_lines
from ctxdeck.widgets.parts.syntax import Document
from ctxdeck.widgets.parts.text import BAD, FAINT, GOOD, MAX_LINE_CHARS, MUTED, clipped

NO_LINE = -1
OLD, NEW = 0, 1
SIGNS = (("-", BAD), ("+", GOOD))
LINE_TINTS = ("on $error 12%", "on $success 12%")
WORD_TINTS = ("on $error 28%", "on $success 26%")
MIN_SIMILARITY, SURE_SIMILARITY = 0.5, 0.8
PAIRING_REACH = 8
MIN_SIDE_CELLS, ROOMY_SIDE_CELLS = 44, 80
NEAR_LINES = 12
WRAPPED_SHARE = 0.1

_WORD = re.compile(r"\w+|\s+|.")


class Row(NamedTuple):
    hunk: int
    old: int = NO_LINE
    new: int = NO_LINE
    changed: bool = False
    part: int = 0
    """Which piece of a wrapped line."""

    @property
    def is_code(self) -> bool:
        return max(self.old, self.new) != NO_LINE


class Diff:
    """Build a large one off the UI thread. `first_line` numbers the new text; 0 leaves the numbers out."""

    def __init__(
        self,
        old: str,
        new: str,
        language: str = "",
        blocks: Sequence[Block] | None = None,
        first_line: int = 1,
    ) -> None:
        self.sides = (Document(old, language), Document(new, language))
        self.lengths = (len(split_lines(old)), len(split_lines(new)))
        self.blocks = diff_lines(split_lines(old), split_lines(new)) if blocks is None else blocks
        self.hunks = group_hunks(self.blocks)
        self._first_line = first_line
        self._digits = len(str(first_line + max(self.lengths))) if first_line else 0
        self._pairs = {block: list(self._similar(block)) for block in self.blocks}
        pairs = [pair for found in self._pairs.values() for pair in found]
        self._partners = (dict(pairs), {new: old for old, new in pairs})
        self._widths = [
            [len(line) if line.isascii() else cell_len(line) for line in side.lines] for side in self.sides
        ]

    def fits_side_by_side(self, width: int) -> bool:
        """Whether there are two sides, and few lines in or near a hunk would wrap."""
        room = self._room(width, split=True)
        if not any(self._pairs.values()) or room < MIN_SIDE_CELLS:
            return False
        spans = (
            slice(max(0, hunk[0].new_start - NEAR_LINES), hunk[-1].new_end + NEAR_LINES)
            for hunk in self.hunks
        )
        widths = [cells for span in spans for cells in self._widths[NEW][span]]
        return room >= ROOMY_SIDE_CELLS or sum(cells > room for cells in widths) <= WRAPPED_SHARE * len(
            widths
        )

    def rows(
        self, width: int, *, split: bool = False, whole: bool = False, context: int = CONTEXT_LINES
    ) -> list[Row]:
        """Each hunk begins with a row that holds no code, for its heading."""
        room, rows = self._room(width, split), []
        old_widths, new_widths = self._widths
        for row in self._unwrapped(split, whole, context):
            rows.append(row)
            old_cells = old_widths[row.old] if row.old != NO_LINE else 0
            if old_cells > room or (row.new != NO_LINE and new_widths[row.new] > room):
                sides = (side for side in (OLD, NEW) if row[1 + side] != NO_LINE)
                parts = max(len(self._pieces(side, row[1 + side], room)) for side in sides)
                rows += [Row(*row[:4], part) for part in range(1, parts)]
        return rows

    def draw(self, row: Row, width: int, *, split: bool = False) -> Content:
        room = self._room(width, split)
        if split:
            halves = [self._number(row, side) + self._code(row, side, room) for side in (OLD, NEW)]
            return Content.styled("│", FAINT).join(halves)
        side = OLD if row.new == NO_LINE else NEW
        return self._number(row, side) + self._code(row, side, room)

    def lines(self, width: int, limit: int, *, whole: bool = False) -> list[Content]:
        """Drawn at once, for a diff that is part of a longer text."""
        split = self.fits_side_by_side(width)
        rows = [
            row
            for row in self.rows(width, split=split, whole=whole)
            if row.is_code or (row.hunk and not whole)
        ]
        gap = Content.styled(f"{'⋮':>{self._digits}}", FAINT)
        lines = [self.draw(row, width, split=split) if row.is_code else gap for row in rows[:limit]]
        rest = sum(row.is_code and not row.part for row in rows[limit:])
        return [*lines, Content.styled(f"… {rest:,} more lines", MUTED)] if rest else lines

    def _room(self, width: int, split: bool) -> int:
        return max(4, ((width - 1) // 2 if split else width) - self._digits - 3)

    def _unwrapped(self, split: bool, whole: bool, context: int) -> Iterator[Row]:
        old = new = 0
        for number, hunk in enumerate(self.hunks):
            lead = min(context, hunk[0].old_start - old)
            hidden = hunk[0].old_start - lead - old
            if whole:
                yield from (Row(max(0, number - 1), old + step, new + step) for step in range(hidden))
            old, new = old + hidden, new + hidden
            yield Row(number)
            for block in hunk:
                yield from (Row(number, old + step, new + step) for step in range(block.old_start - old))
                yield from (Row(number, *pair, True) for pair in self._changed(block, split))
                old, new = block.old_end, block.new_end
            last = number == len(self.hunks) - 1
            tail = min(
                context, self.lengths[OLD] - old if last else (self.hunks[number + 1][0].old_start - old) // 2
            )
            yield from (Row(number, old + step, new + step) for step in range(tail))
            old, new = old + tail, new + tail
        if whole:
            number = max(0, len(self.hunks) - 1)
            yield from (Row(number, old + step, new + step) for step in range(self.lengths[OLD] - old))

    def _changed(self, block: Block, split: bool) -> Iterator[tuple[int, int]]:
        if not split:
            yield from ((old, NO_LINE) for old in range(block.old_start, block.old_end))
            yield from ((NO_LINE, new) for new in range(block.new_start, block.new_end))
            return
        old, new = block.old_start, block.new_start
        for old_end, new_end in [*self._pairs[block], (block.old_end, block.new_end)]:
            yield from zip_longest(range(old, old_end), range(new, new_end), fillvalue=NO_LINE)
            old, new = old_end, new_end

    def _similar(self, block: Block) -> Iterator[tuple[int, int]]:
        """The old and new lines that are versions of one another."""
        start, after = block.new_start, self.sides[NEW].lines
        for old in range(block.old_start, block.old_end):
            line = self.sides[OLD].lines[old][:MAX_LINE_CHARS].strip()
            near = range(start, min(block.new_end, start + PAIRING_REACH))
            if near and _similarity(line, after[start]) >= SURE_SIMILARITY:
                near = near[:1]
            scores = [_similarity(line, after[new]) for new in near]
            if scores and (best := max(scores)) >= MIN_SIMILARITY:
                start += scores.index(best) + 1
                yield old, start - 1

    def _pieces(self, side: int, index: int, room: int) -> list[int]:
        """Where each piece of a wrapped line ends."""
        line = self.sides[side].lines[index][: MAX_LINE_CHARS + 1]
        ends = [0]
        while (start := ends[-1]) < len(line):
            end = start + (room if line.isascii() else len(chop_cells(line[start : start + room], room)[0]))
            # After a space, if one is near.
            space = line.rfind(" ", (start + end) // 2, end) if end < len(line) else -1
            ends.append(min(len(line), space + 1 or end))
        return ends[1:] or [0]

    def _number(self, row: Row, side: int) -> Content:
        index = row[1 + side]
        number = index + self._first_line if index != NO_LINE and self._digits and not row.part else ""
        return Content.styled(f"{number:>{self._digits}} ", MUTED if row.changed and side == NEW else FAINT)

    def _code(self, row: Row, side: int, room: int) -> Content:
        if (index := row[1 + side]) == NO_LINE:
            return Content(" " * (room + 2))
        line = clipped(self.sides[side].line(index))
        if (partner := self._partners[side].get(index)) is not None:
            words = _changed_words(line.plain, self.sides[1 - side].lines[partner][:MAX_LINE_CHARS])
            line = line.add_spans([Span(*span, WORD_TINTS[side]) for span in words])
        cuts = (
            [0, *self._pieces(side, index, room)] if row.part or line.cell_length > room else [0, len(line)]
        )
        piece = line[cuts[row.part] : cuts[row.part + 1]] if row.part + 1 < len(cuts) else Content()
        sign = ("↪" if piece else " ", FAINT) if row.part else SIGNS[side] if row.changed else (" ", FAINT)
        code = Content.assemble(sign, " ", piece.pad_right(max(0, room - piece.cell_length)))
        return code.stylize_before(LINE_TINTS[side]) if row.changed else code


def _similarity(stripped: str, line: str) -> float:
    return Indel.normalized_similarity(stripped, line[:MAX_LINE_CHARS].strip())


def _changed_words(line: str, other: str) -> list[tuple[int, int]]:
    """The stretches of `line` that `other` lacks. Two with only a space between them are one."""
    words, starts = _WORD.findall(line), [0]
    for word in words:
        starts.append(starts[-1] + len(word))
    spans: list[tuple[int, int]] = []
    for step in Indel.opcodes(words, _WORD.findall(other)):
        if step.tag == "delete":
            start, end = starts[step.src_start], starts[step.src_end]
            if spans and not line[spans[-1][1] : start].strip():
                start = spans.pop()[0]
            spans.append((start, end))
    return spans
