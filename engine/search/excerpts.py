"""Choosing the lines of a definition that are worth their tokens."""

import bisect
import functools
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.index.records import Outline
from ctxdeck.engine.search.definitions import Definition
from ctxdeck.engine.search.phrases import shares_by_line
from ctxdeck.engine.search.quoting import numbered

CUT = "…"
FOLDED = f"{CUT} (comment)"
MAX_SIGNATURE_LINES = 12
MAX_LINE_CHARS = 400
LINE_OVERHEAD_CHARS = 8
MINIMAL_MATCHES = 3
MAX_COMMENT_LINES, MAX_DOCSTRING_LINES = 5, 12
FOLDED_MATCH = 0.4
SKELETON_SHARE = 0.12
# What a line is worth: for a match, which its neighbours share in; for lying in a likely chunk; for being named.
MATCH_WORTH, MATCH_REACH, PIECE_WORTH, NAMED_WORTH = 20.0, 8, 60.0, 200.0
COMMENT_WORTH = 0.3
LIKELY_PIECE, STRETCH_CHARS = 0.1, 1400
SPREAD_EXPONENT = 0.5
_LICENCE = re.compile(r"(?i)copyright|spdx-|@license|licensed under")


@dataclass(frozen=True)
class Focus:
    """What the query asks about. Empty when trimming is not query-aware."""

    words: Mapping[str, float]
    """Lower-case text to look for, with its share of the query."""
    lines: frozenset[tuple[str, int]] = frozenset()


class Excerpt:
    def __init__(self, lines: Sequence[str], outline: Outline, definition: Definition, focus: Focus) -> None:
        self._lines = lines
        self._outline = outline
        self._definition = definition
        self._focus = focus
        self.whole = list(range(definition.start, definition.end + 1))

    def size(self, numbers: Iterable[int]) -> int:
        lengths = [len(self._lines[number - 1].lstrip()[:MAX_LINE_CHARS]) for number in numbers]
        return sum(lengths) + LINE_OVERHEAD_CHARS * len(lengths)

    def code(self) -> list[int]:
        """All but licences, and what follows the opening of a long doc comment."""
        return self._folded(self.whole)

    def members(self) -> list[int]:
        """Of a type: its own lines, and the first line of each member."""
        own, first = self._definition, self._outline.chunks[self._definition.chunk]
        kept: set[int] = set()
        for chunk in itertools.takewhile(lambda one: one.start <= own.end, self._outline.chunks[own.chunk :]):
            if chunk.head == first.head:
                kept.update(range(max(chunk.start, own.start), min(chunk.end, own.end) + 1))
            elif chunk.parent == own.chunk:
                kept.add(chunk.head)
        return self._folded(sorted(kept) or self.whole)

    def _folded(self, numbers: list[int]) -> list[int]:
        folded: set[int] = set()
        for first, last in runs(sorted(self._comments.intersection(numbers))):
            opening = self._lines[first - 1]
            is_docstring = opening.lstrip(" \tr").startswith(('"""', "'''"))
            is_long = last - first >= (MAX_DOCSTRING_LINES if is_docstring else MAX_COMMENT_LINES)
            if first < 5 and _LICENCE.search(" ".join(self._lines[first - 1 : last][:5])):
                folded.update(range(first, last + 1))
            elif is_long and (
                is_docstring or last < self._definition.head or self._definition.kind == "type"
            ):
                inner = range(first + 2 + (len(opening.strip()) < 5), last + (not is_docstring))
                folded.update(inner)
                shares = shares_by_line(
                    "\n".join(self._lines[inner.start - 1 : inner.stop - 1]), self._focus.words
                )
                if shares and shares[best := max(shares, key=shares.__getitem__)] >= FOLDED_MATCH:
                    folded.remove(inner.start + best)
        return [number for number in numbers if number not in folded] or numbers

    def within(self, size: float, pieces: Mapping[tuple[int, int], float], among: list[int]) -> list[int]:
        """The essentials, the best few stretches, and the skeleton: scattered lines cannot be read as code."""
        kept: set[int] = set()
        for number in self._essentials():
            size -= self.size([number])
            if size < 0 and kept:
                return sorted(kept)
            kept.add(number)
        stretches = max(
            1, min(round(size / STRETCH_CHARS), sum(one >= LIKELY_PIECE for one in pieces.values()))
        )
        for _ in range(stretches):
            kept.update(self._best_stretch((1 - SKELETON_SHARE) * size / stretches, pieces, among, kept))
        size *= SKELETON_SHARE
        for number in self._skeleton(kept):
            if (size := size - self.size([number])) < 0:
                break
            kept.add(number)
        return self._without_small_gaps(kept or {self._definition.start})

    def minimal(self) -> list[int]:
        """The signature, the first line of its description and the best matches."""
        matches = sorted(self._matches, key=lambda number: (-self._matches[number], number))[:MINIMAL_MATCHES]
        return self._without_small_gaps({*self._essentials(), *matches} or {self._definition.start})

    def has_all_code(self, numbers: Iterable[int]) -> bool:
        missing = set(self.whole).difference(numbers, self._comments)
        return not any(self._lines[number - 1].strip() for number in missing)

    def render(self, numbers: list[int], *, context: bool) -> list[str]:
        """Every gap is marked. `context` adds the lines that open its class or section."""
        opening = self._enclosing_lines() if context else []
        rendered = [self._clipped(f"{number} {self._lines[number - 1]}") for number in opening]
        previous = opening[-1] if opening else self._definition.start - 1
        for first, last in [*runs(numbers), (self._definition.end + 1, 0)]:
            if first > previous + 1:
                rendered.append(FOLDED if self._is_comment(range(previous + 1, first)) else CUT)
            rendered += [self._clipped(line) for line in numbered(self._lines, range(first, last + 1))]
            previous = last
        return rendered

    def _is_comment(self, gap: range) -> bool:
        is_wordless = (number in self._comments or not self._lines[number - 1].strip() for number in gap)
        return all(is_wordless) and not self._comments.isdisjoint(gap)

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
        chunk = self._outline.chunks[self._definition.chunk]
        heads = {chunk.head}
        while chunk.parent >= 0 and len(heads) < 4:
            chunk = self._outline.chunks[chunk.parent]
            heads.add(chunk.head)
        return sorted(head for head in heads if 0 < head < self._definition.start)

    @functools.cached_property
    def _comments(self) -> set[int]:
        own, comments = self._definition, self._outline.comments
        first = bisect.bisect_left(comments, own.start, key=lambda comment: comment[1])
        inside = itertools.takewhile(lambda comment: comment[0] <= own.end, comments[first:])
        return {n for start, end in inside for n in range(max(start, own.start), min(end, own.end) + 1)}

    @functools.cached_property
    def _matches(self) -> dict[int, float]:
        """By line, how well it matches the query, as a share of the best line."""
        own = self._definition
        text = "\n".join(self._lines[own.start - 1 : own.end]).lower()
        # A word that is all over the definition does not say where to look in it.
        words = {
            word: share / count**SPREAD_EXPONENT
            for word, share in self._focus.words.items()
            if (count := text.count(word))
        }
        shares = shares_by_line(text, words)
        best = max(shares.values(), default=0.0) or 1.0
        return {own.start + offset: share / best for offset, share in shares.items()}

    @functools.cached_property
    def _named(self) -> list[int]:
        return sorted(line for path, line in self._focus.lines if self._definition.holds(path, line))

    def _essentials(self) -> list[int]:
        """Lines that the query names, the signature, and the first line of the description."""
        signature = self._signature()
        worded = (n for n in sorted(self._comments) if len(self._lines[n - 1].strip()) > 8)
        described = [n for n in itertools.islice(worded, 1) if signature and n <= signature.stop + 1]
        return list(dict.fromkeys([*self._named, *signature, *described]))

    def _best_stretch(
        self, size: float, pieces: Mapping[tuple[int, int], float], among: list[int], kept: set[int]
    ) -> list[int]:
        """A match counts by the square of its share, so that one line with the whole query beats many with a word."""
        numbers, is_new = np.array(among), np.array([number not in kept for number in among])
        matches = np.array([self._matches.get(n, 0.0) ** 2 * MATCH_WORTH for n in among])
        matches *= np.where(np.isin(numbers, list(self._comments)), COMMENT_WORTH, 1)
        matches += NAMED_WORTH * np.isin(numbers, self._named)
        spread = np.bartlett(2 * MATCH_REACH + 1) / MATCH_REACH
        worths = np.convolve(matches, spread)[MATCH_REACH:-MATCH_REACH] + matches
        for (first, last), share in pieces.items() if self._focus.words else ():
            worths += PIECE_WORTH * share / (last - first + 1) * ((first <= numbers) & (numbers <= last))
        spent = np.cumsum([0, *(self.size([number]) for number in among)] * np.append(1, is_new))
        gained = np.cumsum(np.append(0, worths * is_new))
        ends = np.searchsorted(spent, spent[:-1] + size, side="right") - 1
        start = int((gained[ends] - gained[:-1]).round(6).argmax())
        return among[start : ends[start]]

    def _skeleton(self, kept: set[int]) -> list[int]:
        """The lines that open the blocks around what is kept, then the outermost blocks nearest to it."""
        code = [n for n in self.whole if n not in self._comments and self._lines[n - 1].strip()]
        depths = {n: len(self._lines[n - 1]) - len(self._lines[n - 1].lstrip()) for n in code}
        around: list[int] = []
        for first, last in runs(sorted(kept)):
            depth = next((depths[n] for n in range(first, last + 1) if n in depths), 0)
            for number in reversed(code[: bisect.bisect_left(code, first)]):
                if depths[number] < depth:
                    around.append(number)
                    depth = depths[number]
        openers = [
            number
            for number, following in itertools.pairwise(code)
            if depths[following] > depths[number] and number >= self._signature().stop
        ]
        outermost = min((depths[number] for number in openers), default=0)
        middle = sorted(kept)[len(kept) // 2] if kept else 0
        near = sorted((n for n in openers if depths[n] == outermost), key=lambda n: abs(n - middle))
        return [number for number in dict.fromkeys([*around, *near]) if number not in kept]

    def _signature(self) -> range:
        head, depth = self._definition.head, 0
        if not self._definition.start <= head <= self._definition.end:
            return range(0)
        for number in range(head, min(head + MAX_SIGNATURE_LINES, self._definition.end + 1)):
            depth += self._lines[number - 1].count("(") - self._lines[number - 1].count(")")
            if depth <= 0:
                return range(head, number + 1)
        return range(head, head + 1)

    def _without_small_gaps(self, kept: set[int]) -> list[int]:
        """A marker costs as much as a blank line or a closing brace."""
        filled, previous = set(kept), self._definition.start - 1
        for number in [*sorted(kept), self._definition.end + 1]:
            between = range(previous + 1, number)
            if len(between) < 5 and sum(len(self._lines[one - 1].strip()) for one in between) <= 6:
                filled.update(between)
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
