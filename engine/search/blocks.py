"""One definition as quoted code under its heading, at the length that its need is worth."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import PartForm, PartRole
from ctxdeck.engine.api.settings import CompressionLevel
from ctxdeck.engine.index.definitions import MAX_WHOLE_LINES
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.records import context_header
from ctxdeck.engine.search.definitions import Definition
from ctxdeck.engine.search.excerpts import CUT, Excerpt, Focus, runs
from ctxdeck.engine.search.quoting import location
from ctxdeck.engine.search.slicing import Wanted
from ctxdeck.engine.tokens import estimate_tokens

# Clients limit a tool's output by characters, and deeply indented code has many for each token.
CHARS_PER_TOKEN = 4
MAX_CHARS_PER_TOKEN = 4.5
TYPICAL_TOKENS = 400
# What a block of code costs the reader beyond its length, so that accessors do not get in merely by being small.
ATTENTION_TOKENS = 100
MAX_REPEATED_LINES = 12
# Twice the code needs less than twice the need, since half a definition is of little use.
SIZE_EXPONENT = 0.8
ALWAYS_WHOLE_TOKENS = 1100
MAX_WHOLE_TYPE_TOKENS = 700
MIN_CUT_LINES = 110
TOP_CUT_TOKENS, CUT_TOKENS = 1000, 560
MIN_CALLER_LINES, CALLER_TOKENS = 40, 380
CUT_WORTH = 0.9
PIECE_MARGIN, MAX_CUT_TOKENS = 1.5, 1900
MAX_SYMBOL_CHARS = 80
MAX_SIBLING_HEADINGS = 8


@dataclass(frozen=True)
class Style:
    max_tokens: int
    level: CompressionLevel
    price: float
    """The need that earns a definition of typical size its code."""
    max_pointers: int
    expand_context: bool
    headers: bool
    imports: bool
    focus: Focus
    summarise: Callable[[Definition], str]
    is_held: Callable[[Span], bool]
    """Whether the conversation has these lines already."""

    def affords(self, need: float, tokens: float, role: PartRole = "hit") -> bool:
        tokens += ATTENTION_TOKENS * (role != "state")
        return bool(need >= self.price * (tokens / TYPICAL_TOKENS) ** SIZE_EXPONENT)


@dataclass(frozen=True)
class Block:
    wanted: Wanted
    heading: str
    body: list[str]
    spans: list[Span]
    form: PartForm
    cost: int


def cost_of(text: str) -> int:
    return max(estimate_tokens(text), len(text) // CHARS_PER_TOKEN) + 1 if text else 0


def heading(index: Index, definition: Definition, label: str) -> str:
    symbol = definition.symbol
    symbol = CUT + symbol[-MAX_SYMBOL_CHARS:] if len(symbol) > MAX_SYMBOL_CHARS else symbol
    return " ".join(filter(None, (location(index, definition.span), symbol, label)))


class BlockWriter:
    def __init__(self, index: Index, style: Style, wanted: Wanted, taken: set[int]) -> None:
        """`taken` are the lines of its file that the answer has already."""
        self._index = index
        self._style = style
        self._wanted = wanted
        self._taken = taken
        self._own = own = wanted.definition
        self._outline = index.outline(own.path)
        focus = replace(style.focus, lines=style.focus.lines | {(own.path, line) for line in wanted.calls})
        self._excerpt = Excerpt(index.lines(own.path), self._outline, own, focus)

    def block(self, room: int, *, is_top: bool) -> Block | None:
        """Whole if that is worth its tokens. Only the top hit, long callers and very long definitions are ever cut."""
        style, excerpt, need, role = self._style, self._excerpt, self._wanted.need, self._wanted.role
        numbers = self._at_level()
        new = [number for number in numbers if number not in self._taken]
        if not new:
            return None
        # A few lines twice are better than a hole in a definition.
        numbers = new if len(numbers) - len(new) > MAX_REPEATED_LINES else numbers
        least_tokens = excerpt.size(numbers) / MAX_CHARS_PER_TOKEN
        if least_tokens < room and (is_top or style.affords(need, least_tokens, role)):
            whole = self._written(numbers)
            is_due = is_top and (whole.cost <= ALWAYS_WHOLE_TOKENS or style.level == "full")
            if whole.cost <= room and (is_due or style.affords(need, whole.cost, role)):
                return whole
        likely = self._likely_tokens()
        if is_top:
            sure = int(need * MAX_CUT_TOKENS)
            tokens = min(room, max(likely, sure, TOP_CUT_TOKENS)) if style.level == "standard" else room
            return self._cut(numbers, tokens)
        # Of a caller, the lines around its call are enough.
        least, tokens = (
            (MIN_CALLER_LINES, CALLER_TOKENS) if self._wanted.calls else (MIN_CUT_LINES, CUT_TOKENS)
        )
        # A large type's members are candidates in their own right.
        is_long = (
            len(numbers) >= least
            and self._own.kind != "type"
            and style.level == "standard"
            and room >= tokens
        )
        if is_long and (likely or style.affords(CUT_WORTH * need, tokens)):
            return self._cut(numbers, min(room, max(likely, tokens)))
        return None

    def _likely_tokens(self) -> int:
        """The size of those of its chunks that would be worth quoting if each stood alone."""
        sizes = (
            (share, self._excerpt.size(range(first, last + 1)) // CHARS_PER_TOKEN)
            for (first, last), share in self._wanted.pieces.items()
        )
        worth = sum(size for share, size in sizes if self._style.affords(share * self._wanted.need, size))
        return min(int(PIECE_MARGIN * worth), MAX_CUT_TOKENS)

    def _at_level(self) -> list[int]:
        excerpt, level = self._excerpt, self._style.level
        if level != "standard":
            return excerpt.minimal() if level == "minimal" else excerpt.whole
        if self._own.kind != "type":
            return excerpt.code()
        code = excerpt.code() if self._own.lines <= MAX_WHOLE_LINES else []
        return (
            code if 0 < excerpt.size(code) <= CHARS_PER_TOKEN * MAX_WHOLE_TYPE_TOKENS else excerpt.members()
        )

    def _cut(self, among: list[int], tokens: int) -> Block | None:
        size, count = 3.6 * (tokens - 30), len(among) + 1
        while count > 1:
            numbers = self._excerpt.within(size, self._wanted.pieces, among)
            block = self._written(numbers, summarised=True)
            if block.cost <= tokens:
                return block
            if size <= 0:
                break
            size, count = min(size * tokens / block.cost, self._excerpt.size(numbers)) - 30, len(numbers)
        return None

    def _written(self, numbers: list[int], *, summarised: bool = False) -> Block:
        style, wanted = self._style, self._wanted
        is_whole = self._excerpt.has_all_code(self._taken.union(numbers))
        summary = (
            style.summarise(self._own) if not is_whole and (summarised or style.level == "minimal") else ""
        )
        context = style.expand_context and wanted.role == "hit" and not self._taken
        body = [*[f"summary: {summary}"] * bool(summary), *self._surroundings()]
        body += self._excerpt.render(numbers, context=context)
        title = heading(self._index, self._own, "" if wanted.role == "hit" else wanted.label)
        spans = [Span(self._own.path, first, last) for first, last in runs(numbers)]
        # Code that is held counts in full, or ever weaker hits would take its place.
        cost = cost_of("\n".join([title, *body]))
        if is_whole and all(map(style.is_held, spans)):
            return Block(wanted, f"{title} (sent earlier, unchanged)", [], spans, "held", cost)
        return Block(
            wanted, title if is_whole else f"{title} (cut)", body, spans, "whole" if is_whole else "cut", cost
        )

    def _surroundings(self) -> list[str]:
        """At the full level, the context header; and for a section, the outline of its parent."""
        style, outline = self._style, self._outline
        chunk = outline.chunks[self._own.chunk]
        if style.headers and style.level == "full" and self._wanted.role == "hit":
            lines = [context_header(self._own.path, chunk, outline)]
        else:
            lines = []
        if chunk.kind == "section" and style.expand_context and style.level != "minimal":
            siblings = [
                one for one in outline.chunks if one.parent == chunk.parent and one.symbol and not one.part
            ]
            siblings.sort(key=lambda one: abs(one.start - chunk.start))
            near = sorted(siblings[:MAX_SIBLING_HEADINGS], key=lambda one: one.start)
            if len(near) > 1:
                names = (f"{one.symbol.rpartition(' > ')[2][:40]} :{one.start}" for one in near)
                lines.append(f"outline: {' | '.join(names)}")
        return lines
