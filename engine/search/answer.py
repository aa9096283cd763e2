"""The text that an agent reads: the best hits as code, the rest as pointers, within a budget."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.settings import CompressionLevel
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.passages import context_header
from ctxdeck.engine.search.excerpts import CUT, Excerpt, Focus, runs
from ctxdeck.engine.search.quoting import location
from ctxdeck.engine.syntax.model import Chunk
from ctxdeck.engine.tokens import estimate_tokens

CUT_NOTE = f"[{CUT} marks a cut; expand_chunk gives a hit whole]"
POINTER_SHARE = 0.25
MIN_CODE_TOKENS = 110
MARKER_TOKENS = 32
SMALL_CHUNK_LINES = 8
MAX_NEIGHBOUR_TOKENS = 200
MAX_SYMBOL_CHARS = 80
MAX_SIBLING_HEADINGS = 8


@dataclass
class Entry:
    """A hit on its way into the text."""

    id: str
    path: str
    chunk: Chunk
    score: float
    points: float
    focus: Focus
    heading: str
    shown: Literal["code", "pointer", "hidden"] = "hidden"


@dataclass(frozen=True)
class Style:
    max_tokens: int
    level: CompressionLevel
    expand_context: bool
    headers: bool
    summarise: Callable[[Entry], str]


@dataclass
class Answer:
    index: Index
    style: Style
    served: list[Span] = field(default_factory=list)
    _has_cuts: bool = False

    def write(self, opening: list[str], best: list[Entry], rest: list[Entry], weak: int, hint: str) -> str:
        """`best` deserve code and `rest` a pointer, as far as the budget goes. `weak` were left out by score."""
        budget = self.style.max_tokens
        while True:
            text = self._attempt(budget, opening, best, rest, weak, hint)
            excess = estimate_tokens(text) - self.style.max_tokens
            if excess <= 0:
                return text
            if budget <= 0:
                return (
                    text[: len(text) * self.style.max_tokens // (self.style.max_tokens + 2 * excess + 4)]
                    + CUT
                )
            budget -= max(excess, 10)

    def _attempt(
        self, budget: int, opening: list[str], best: list[Entry], rest: list[Entry], weak: int, hint: str
    ) -> str:
        self.served, self._has_cuts = [], False
        entries = [*best, *rest]
        for entry in entries:
            entry.shown = "hidden"
        left = budget - _cost(opening) - min(MARKER_TOKENS, budget // 4)
        reserved = min(int(left * POINTER_SHARE), _cost([*(entry.heading for entry in rest), hint]))
        blocks = self._code_blocks(best, left - reserved)
        left -= _cost(blocks)
        pointers = self._pointers([entry for entry in entries if entry.shown == "hidden"], left)
        left -= _cost(pointers)
        closing = [CUT_NOTE] if self._has_cuts else []
        if overflow := sum(entry.shown == "hidden" for entry in entries):
            closing.append(f"[{counted(overflow + weak, 'more hit')}: raise max_tokens]")
        elif weak:
            closing.append(f"[{counted(weak, 'weak hit')} not shown]")
        if hint and _cost([hint]) <= left:
            closing.append(hint)
        return "\n\n".join(
            part for part in ("\n".join(opening), *blocks, "\n".join(pointers + closing)) if part
        )

    def _code_blocks(self, entries: list[Entry], budget: int) -> list[str]:
        """Each hit has a share by its likelihood, and what it leaves unspent goes to those after it."""
        entries = entries[: max(1, budget // (MIN_CODE_TOKENS + 40))]
        shares = [math.exp((entry.points - entries[0].points) / 2) for entry in entries]
        blocks = []
        for position, entry in enumerate(entries):
            kept_back = 0 if self.style.level == "full" else MIN_CODE_TOKENS * (len(entries) - position - 1)
            fair = (
                budget
                if self.style.level == "full"
                else int(budget * shares[position] / sum(shares[position:]))
            )
            if block := self._block(
                entry, min(max(fair, MIN_CODE_TOKENS), budget - kept_back), budget - kept_back, position == 0
            ):
                entry.shown = "code"
                blocks.append(block)
                budget -= estimate_tokens(block) + 1
        if entries and entries[0].shown == "code" and (neighbour := self._neighbour(entries[0], budget)):
            blocks.insert(1, neighbour)
        return blocks

    def _block(self, entry: Entry, share: int, limit: int, is_top: bool) -> str:
        excerpt, level = self._excerpt(entry), self.style.level
        top = [entry.heading, *self._surroundings(entry)]
        numbers = excerpt.minimal() if level == "minimal" else excerpt.whole
        # Uncut code can be used as it is, which is worth going somewhat over a share.
        allowed = min(limit, share * 3 // 2 if is_top else share)
        while (cost := estimate_tokens(block := "\n".join(top + excerpt.render(numbers)))) > allowed:
            if len(numbers) == 1 or (level == "full" and not is_top):
                return ""
            allowed = share
            fewer = excerpt.within(
                excerpt.size(numbers) * (allowed - _cost(top) - 8) / (cost - _cost(top) + 1)
            )
            numbers = fewer if len(fewer) < len(numbers) else numbers[:-1]
        self.served += [Span(entry.path, first, last) for first, last in runs(numbers)]
        self._has_cuts |= CUT in block
        if len(numbers) < len(excerpt.whole) and (summary := self.style.summarise(entry)):
            return block.replace("\n", f"\nsummary: {summary}\n", 1)
        return block

    def _excerpt(self, entry: Entry) -> Excerpt:
        lines, outline = self.index.lines(entry.path), self.index.outline(entry.path)
        return Excerpt(lines, outline, entry.chunk, entry.focus, context=self.style.expand_context)

    def _surroundings(self, entry: Entry) -> list[str]:
        """At the full level, the context header; and for a section, the outline of its parent."""
        outline, chunk = self.index.outline(entry.path), entry.chunk
        lines = [context_header(entry.path, chunk, outline)] * (
            self.style.headers and self.style.level == "full"
        )
        if chunk.kind == "section" and self.style.expand_context and self.style.level != "minimal":
            siblings = [
                one for one in outline.chunks if one.parent == chunk.parent and one.symbol and not one.part
            ]
            near = sorted(
                sorted(siblings, key=lambda one: abs(one.start - chunk.start))[:MAX_SIBLING_HEADINGS],
                key=lambda one: one.start,
            )
            if len(near) > 1:
                lines.append(
                    "outline: "
                    + " | ".join(f"{one.symbol.rpartition(' > ')[2][:40]} :{one.start}" for one in near)
                )
        return lines

    def _neighbour(self, entry: Entry, budget: int) -> str:
        """What follows a hit that is small or is cut off in mid-definition, if there is room for all of it."""
        chunks = self.index.outline(entry.path).chunks
        following = next((one for one in chunks if one.start > entry.chunk.end), None)
        if following is None or not self.style.expand_context or self.style.level == "minimal":
            return ""
        span = Span(entry.path, following.start, following.end)
        is_needed = following.part or entry.chunk.end - entry.chunk.start < SMALL_CHUNK_LINES
        if not is_needed or any(
            one.path == span.path and span.start_line <= one.start_line <= span.end_line
            for one in self.served
        ):
            return ""
        excerpt = Excerpt(
            self.index.lines(entry.path),
            self.index.outline(entry.path),
            following,
            entry.focus,
            context=False,
        )
        block = "\n".join(
            [
                heading(self.index, entry.path, following, "(follows)"),
                *excerpt.render(excerpt.whole),
            ]
        )
        if estimate_tokens(block) > (
            budget if self.style.level == "full" else min(budget, MAX_NEIGHBOUR_TOKENS)
        ):
            return ""
        self.served.append(span)
        return block

    def _pointers(self, entries: list[Entry], budget: int) -> list[str]:
        pointers = []
        for entry in entries:
            summary = self.style.summarise(entry)
            pointer = f"{entry.heading} summary: {summary}" if summary else entry.heading
            budget -= _cost([pointer])
            if budget < 0:
                break
            entry.shown = "pointer"
            pointers.append(pointer)
        return pointers


def heading(index: Index, path: str, chunk: Chunk, suffix: str) -> str:
    symbol = CUT + chunk.symbol[-MAX_SYMBOL_CHARS:] if len(chunk.symbol) > MAX_SYMBOL_CHARS else chunk.symbol
    return f"{location(index, Span(path, chunk.start, chunk.end))} {symbol}".rstrip() + f" {suffix}"


def _cost(lines: list[str]) -> int:
    return estimate_tokens("\n".join(lines)) + 1 if lines else 0
