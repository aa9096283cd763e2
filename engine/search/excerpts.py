"""Choosing the lines of a chunk that are worth their tokens."""

import bisect
import functools
import itertools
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
MATCH_WORTH = 20.0
COMMENT_WORTH = 0.3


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
        return sum(map(self._sizes.__getitem__, numbers))

    @functools.cached_property
    def _sizes(self) -> dict[int, int]:
        return {
            n: min(len(self._lines[n - 1].lstrip()), MAX_LINE_CHARS) + LINE_OVERHEAD_CHARS for n in self.whole
        }

    def within(self, size: float) -> list[int]:
        """The essentials, then the best unbroken stretch that fits: scattered lines cannot be read as code."""
        kept: set[int] = set()
        for number in self._essentials():
            size -= self._sizes[number]
            if size < 0 and kept:
                return sorted(kept)
            kept.add(number)
        return self._without_small_gaps(kept.union(self._best_stretch(size, kept)) or {self._chunk.start})

    def minimal(self) -> list[int]:
        """The signature, the first line of its description and the best matches."""
        matches = sorted(self._matches, key=lambda number: -self._matches[number])[:MINIMAL_MATCHES]
        return self._without_small_gaps({*self._essentials(), *matches} or {self._chunk.start})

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

    @functools.cached_property
    def _comments(self) -> set[int]:
        chunk, comments = self._chunk, self._outline.comments
        first = bisect.bisect_left(comments, chunk.start, key=lambda comment: comment[1])
        inside = itertools.takewhile(lambda comment: comment[0] <= chunk.end, comments[first:])
        return {n for start, end in inside for n in range(max(start, chunk.start), min(end, chunk.end) + 1)}

    @functools.cached_property
    def _matches(self) -> dict[int, float]:
        """By line, its share of the query."""
        shares: dict[int, float] = {}
        lowered = [self._lines[number - 1].lower() for number in self.whole]
        for word, share in self._focus.words.items():
            for number in [number for number, text in enumerate(lowered, self._chunk.start) if word in text]:
                shares[number] = shares.get(number, 0.0) + share
        return shares

    def _essentials(self) -> list[int]:
        """Lines that the query names, the signature, and the first line of the description."""
        named = sorted(line for line in self._focus.lines if line in self._sizes)
        signature = self._signature()
        worded = (number for number in sorted(self._comments) if len(self._lines[number - 1].strip()) > 8)
        described = [
            number for number in itertools.islice(worded, 1) if signature and number <= signature.stop + 1
        ]
        return list(dict.fromkeys([*named, *signature, *described]))

    def _best_stretch(self, size: float, kept: set[int]) -> range:
        """A match counts by the square of its share, so that one line with the whole query beats many with a word."""
        costs = [0 if number in kept else self._sizes[number] for number in self.whole]
        worths = [
            (MATCH_WORTH * self._matches.get(number, 0.0) ** 2 + cost / 50)
            * (COMMENT_WORTH if number in self._comments else 1)
            if cost
            else MATCH_WORTH * (number in self._focus.lines)
            for number, cost in zip(self.whole, costs, strict=True)
        ]
        best, best_worth, first, spent, worth = range(0), 0.0, 0, 0, 0.0
        for last, cost in enumerate(costs):
            spent, worth = spent + cost, worth + worths[last]
            while spent > size and first <= last:
                spent, worth, first = spent - costs[first], worth - worths[first], first + 1
            # A later stretch must be clearly better, since reading on from the signature needs no cut.
            if worth > best_worth * (1.0 if self._chunk.start + first == best.start else 1.15):
                best, best_worth = range(self._chunk.start + first, self._chunk.start + last + 1), worth
        return best

    def _signature(self) -> range:
        head, depth = self._chunk.head, 0
        if not self._chunk.start <= head <= self._chunk.end:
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
