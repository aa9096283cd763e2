"""A file as numbered lines, and the cutting of a run of them into pieces of a readable size."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate
from math import ceil

from ctxdeck.engine.syntax.model import Chunk, ChunkKind

TARGET_LINES = 40
MAX_LINES = 48
TARGET_CHARS = 2400
MAX_CHARS = 3200

# What a cut above a line costs. Cuts that the syntax tree offers cost their depth, which is less.
_AFTER_BLANK_COST = 12
_ANYWHERE_COST = 24
# What it costs to miss the even split by a whole piece.
_UNEVEN_COST = 6

Span = tuple[int, int]


class Lines:
    """Lines count from 1, and only a line feed ends one."""

    def __init__(self, text: str) -> None:
        self.text = ["", *text.removesuffix("\n").split("\n")] if text else [""]
        self.count = len(self.text) - 1
        self._chars = list(accumulate(map(len, self.text)))

    def blank(self, line: int) -> bool:
        return not self.text[line].strip()

    def trim(self, first: int, last: int) -> Span:
        """The span without blank lines at its ends; `first > last` if nothing is left."""
        text = self.text
        while first <= last and not text[first].strip():
            first += 1
        while first <= last and not text[last].strip():
            last -= 1
        return first, last

    def chars(self, first: int, last: int) -> int:
        return self._chars[last] - self._chars[first - 1]

    def fits(self, first: int, last: int) -> bool:
        return first >= last or (last - first < MAX_LINES and self.chars(first, last) <= MAX_CHARS)

    def split(self, first: int, last: int, cuts: Mapping[int, int] | None = None) -> Iterator[Span]:
        """Even pieces that fit. `cuts` gives the cost of starting a piece at each line that suits."""
        first, last = self.trim(first, last)
        while not self.fits(first, last):
            cut = self._best_cut(first, last, cuts or {})
            yield self.trim(first, cut - 1)
            first, last = self.trim(cut, last)
        if first <= last:
            yield first, last

    def _best_cut(self, first: int, last: int, cuts: Mapping[int, int]) -> int:
        length = last - first + 1
        pieces = max(ceil(length / TARGET_LINES), ceil(self.chars(first, last) / TARGET_CHARS))
        furthest = bisect_right(self._chars, self._chars[first - 1] + MAX_CHARS)
        furthest = max(first + 1, min(furthest, first + MAX_LINES, last))
        size = max(1, min(length // pieces, furthest - first))
        margin = max(1, size // 3)

        def cost(line: int) -> float:
            base = cuts.get(line)
            if base is None:
                base = _AFTER_BLANK_COST if self.blank(line - 1) else _ANYWHERE_COST
            return base + _UNEVEN_COST * abs(line - first - size) / size

        return min(range(first + margin, min(furthest, last + 1 - margin) + 1), key=cost)


def line_chunks(lines: Lines, kind: ChunkKind) -> list[Chunk]:
    """Chunks for a file of unknown structure, cut between paragraphs where it has any."""
    return [Chunk(first, last, kind) for first, last in lines.split(1, lines.count)]
