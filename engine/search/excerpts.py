"""Choosing the lines of a chunk that are worth their tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ctxdeck.engine.index.records import Outline
from ctxdeck.engine.search.quoting import numbered
from ctxdeck.engine.syntax.model import Chunk

CUT = "…"
MAX_SIGNATURE_LINES = 5
MAX_LINE_CHARS = 400
LINE_OVERHEAD_CHARS = 8
MINIMAL_MATCHES = 3
_SIGNATURE, _NAMED, _MATCH, _DOC, _BESIDE_MATCH, _CODE, _COMMENT = 100.0, 90.0, 20.0, 15.0, 10.0, 5.0, 1.0


@dataclass(frozen=True)
class Focus:
    """What the query asks about. Empty when trimming is not query-aware."""

    words: Mapping[str, float]
    """Lower-case text to look for, with its share of the query."""
    lines: frozenset[int] = frozenset()


class Excerpt:
    def __init__(
        self, lines: Sequence[str], outline: Outline, chunk: Chunk, focus: Focus, *, context: bool
    ) -> None:
        self._lines = lines
        self._outline = outline
        self._chunk = chunk
        self._focus = focus
        self._context = self._enclosing_lines() if context else []
        self.whole = list(range(chunk.start, chunk.end + 1))

    def size(self, numbers: Sequence[int]) -> int:
        return sum(
            min(len(self._lines[number - 1].lstrip()), MAX_LINE_CHARS) + LINE_OVERHEAD_CHARS
            for number in numbers
        )

    def within(self, size: float) -> list[int]:
        """The most useful lines that fit a size, in order."""
        worth, kept = self._worth(), set[int]()
        for number in sorted(worth, key=lambda number: -worth[number]):
            size -= self.size([number])
            if size < 0 and kept:
                break
            kept.add(number)
        return self._without_small_gaps(kept)

    def minimal(self) -> list[int]:
        """The signature, the first line of its description and the best matches."""
        worth = self._worth()
        matches = sorted(
            (number for number in worth if _MATCH <= worth[number] < _NAMED), key=lambda n: -worth[n]
        )
        essential = {number for number, value in worth.items() if value >= _NAMED or value == _DOC}
        return self._without_small_gaps({*essential, *matches[:MINIMAL_MATCHES]} or {self._chunk.start})

    def render(self, numbers: list[int]) -> list[str]:
        """Every gap within the chunk is marked."""
        rendered = [self._line(number) for number in self._context]
        previous = self._context[-1] if self._context else self._chunk.start - 1
        for first, last in runs(numbers):
            if first > previous + 1:
                rendered.append(CUT)
            rendered += [self._clipped(line) for line in numbered(self._lines, range(first, last + 1))]
            previous = last
        return [*rendered, CUT] if previous < self._chunk.end else rendered

    def _line(self, number: int) -> str:
        return self._clipped(f"{number} {self._lines[number - 1]}")

    def _clipped(self, line: str) -> str:
        if len(line) <= MAX_LINE_CHARS or ("\n" in line and len(line) < 5 * MAX_LINE_CHARS):
            return line
        number, _, text = line.partition(" ")
        lowered = text.lower()
        best = max(
            self._focus.words, key=lambda word: (word in lowered) * self._focus.words[word], default=""
        )
        start = max(0, lowered.find(best) - MAX_LINE_CHARS // 3)
        end = start + MAX_LINE_CHARS
        return f"{number} {CUT * bool(start)}{text[start:end]}{CUT * (end < len(text))}"

    def _enclosing_lines(self) -> list[int]:
        """The headings of what the chunk lies in: its class or section, and its own if it is a later piece."""
        chunk, heads = self._chunk, {self._chunk.head}
        while chunk.parent >= 0 and len(heads) < 4:
            chunk = self._outline.chunks[chunk.parent]
            heads.add(chunk.head)
        return sorted(head for head in heads if 0 < head < self._chunk.start)

    def _worth(self) -> dict[int, float]:
        chunk = self._chunk
        comments = {
            number
            for start, end in self._outline.comments
            if start <= chunk.end and end >= chunk.start
            for number in range(max(start, chunk.start), min(end, chunk.end) + 1)
        }
        texts = {number: text for number in self.whole if (text := self._lines[number - 1].strip().lower())}
        worth = {number: _COMMENT if number in comments else _CODE for number in texts}
        for number, text in texts.items():
            if share := sum(share for word, share in self._focus.words.items() if word in text):
                # Code that matches is worth more than a comment that does, and is read with its neighbours.
                worth[number] = _MATCH + 10 * share if number not in comments else _CODE - 2 + 30 * share
                for beside in (number - 1, number + 1) if number not in comments else ():
                    if beside in worth and beside not in comments:
                        worth[beside] = max(worth[beside], _BESIDE_MATCH + 4 * share)
        described = next((number for number in sorted(comments) if len(texts.get(number, "")) > 8), None)
        if described and described <= chunk.head + MAX_SIGNATURE_LINES + 2 and worth[described] < _MATCH:
            worth[described] = _DOC
        for line in self._focus.lines:
            worth.update(
                {near: _NAMED + 2 - abs(near - line) for near in range(line - 2, line + 3) if near in worth}
            )
        worth.update({number: _SIGNATURE for number in self._signature() if number in worth})
        return worth

    def _signature(self) -> range:
        head, depth = self._chunk.head, 0
        if head < self._chunk.start:
            return range(0)
        for number in range(head, min(head + MAX_SIGNATURE_LINES, self._chunk.end + 1)):
            depth += self._lines[number - 1].count("(") - self._lines[number - 1].count(")")
            if depth <= 0:
                return range(head, number + 1)
        return range(head, head + 1)

    def _without_small_gaps(self, kept: set[int]) -> list[int]:
        """A marker costs as much as a blank line or a closing brace."""
        filled, previous = set(kept), self._chunk.start - 1
        for number in [*sorted(kept), self._chunk.end + 1]:
            if sum(len(self._lines[between - 1].strip()) for between in range(previous + 1, number)) <= 6:
                filled.update(range(previous + 1, number))
            previous = number
        return sorted(filled)


def runs(numbers: Sequence[int]) -> list[tuple[int, int]]:
    """First and last of each unbroken stretch."""
    found: list[tuple[int, int]] = []
    for number in numbers:
        if found and found[-1][1] == number - 1:
            found[-1] = (found[-1][0], number)
        else:
            found.append((number, number))
    return found
