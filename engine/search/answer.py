"""The text that an agent reads: the slice as code, who uses it, and pointers to the rest, within a budget."""

import itertools
from collections import Counter, defaultdict

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import Part, PartForm, PartRole
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.index.definitions import MAX_WHOLE_LINES
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.search.blocks import Block, BlockWriter, Style, cost_of, heading
from ctxdeck.engine.search.excerpts import CUT, FOLDED
from ctxdeck.engine.search.imports import import_lines
from ctxdeck.engine.search.mentions import Mentions
from ctxdeck.engine.search.neighbours import MAX_EDGES, Symbol, Use, distinct
from ctxdeck.engine.search.slicing import Slice, Wanted

WHOLE_NOTE = "The code above is whole and current"
# The share of the budget that code leaves for the lines around it, and the most that they get.
MARGIN_SHARE, MAX_MARGIN_TOKENS = 0.2, 220
CLOSING_TOKENS, POINTER_TOKENS = 36, 90
MAX_MENTIONS, MAX_IMPORTING, IMPORTING_SHARE = 5, 2, 0.7
MIN_BUDGET_FOR_NOTE = 180
ORDER_EXPONENT = 0.05
FIRST_HIT_LEAD = 1.2
SMALL_LINES, SMALL_NEED = 15, 0.08
MIN_LINE_TOKENS = 7
MAX_RIVALS, RIVAL_SHARE, RIVAL_LINES = 2, 0.3, 40
MAX_CALLERS, MAX_TESTS, MAX_UNQUOTED = 3, 2, 4
MIN_ANNOTATED_NEED, SHORT_SHARE = 0.25, 0.5
MAX_CALL_CHARS = 110
_ORDER: tuple[PartRole, ...] = ("hit", "path", "related", "helper", "caller", "state")


class Answer:
    def __init__(self, index: Index, style: Style, program: Slice, hits: list[Wanted]) -> None:
        """`hits` are those that the text may name, best first."""
        self.parts: list[Part] = []
        self._index = index
        self._style = style
        self._slice = program
        self._hits = hits
        self._needs = {(one.path, one.head): other.need for one, other in program.wanted.items()}
        self._taken: dict[str, set[int]] = defaultdict(set)
        self._left = 0

    def write(self, opening: list[str], weak: int, hint: str) -> str:
        """`weak` hits were left out by score."""
        limit = budget = self._style.max_tokens
        while (excess := cost_of(text := self._attempt(budget, opening, weak, hint)) - 1 - limit) > 0:
            if budget <= 0:
                return text[: len(text) * limit // (limit + 2 * excess + 4)] + CUT
            budget -= max(excess, 10)
        return text

    def _attempt(self, budget: int, opening: list[str], weak: int, hint: str) -> str:
        self.parts = []
        self._taken.clear()
        self._left = budget - cost_of("\n".join(opening)) - min(CLOSING_TOKENS, budget // 3)
        paths = [line for path in self._slice.paths if (line := self._path_line(path))]
        blocks = self._choose_blocks(min(int(self._left * MARGIN_SHARE), MAX_MARGIN_TOKENS))
        # What is said about the code must leave room to name the next best hits.
        self._left -= (kept := min(POINTER_TOKENS, self._left // 3))
        imports = self._imports(blocks) if self._style.imports else []
        annotated = sorted(filter(self._is_annotated, blocks), key=lambda block: -block.wanted.need)
        notes = {
            block.wanted: self._users(block.wanted, MAX_TESTS * (not position))
            for position, block in enumerate(annotated)
        }
        mentions = [line for one in self._slice.mentions for line in self._mention_lines(one)]
        self._left += kept
        pointers, unnamed = self._pointers({block.wanted for block in blocks})
        for wanted, lines in notes.items():
            lines[:0] = [
                *self._listed("overridden by", "related", wanted.overrides, wanted),
                *self._listed("calls", "helper", self._unquoted(wanted), wanted),
            ]
        closing = []
        if blocks and self._style.level != "minimal" and budget >= MIN_BUDGET_FOR_NOTE:
            closing.append(_closing_note(blocks))
        quoted_hits = sum(block.wanted.role == "hit" for block in blocks)
        weak += len(self._hits) - quoted_hits - len(pointers) - unnamed
        pointers[:0] = ["Other hits:"] * bool(pointers and blocks)
        if unnamed:
            closing.append(f"[{counted(unnamed + weak, 'more hit')}: raise max_tokens]")
        elif weak:
            closing.append(f"[{counted(weak, 'weak hit')} not shown]")
        closing += [hint] if hint and self._spend(hint) else []
        sections = [[*opening, *paths], *self._sections(blocks, notes), imports, mentions, pointers + closing]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def _choose_blocks(self, margin: int) -> list[Block]:
        """The likeliest hit, then whatever gives the most need for its tokens."""
        waiting = [one for one in self._slice.wanted.values() if one.may_quote]
        # The order of hits is for finding a file. One further down may be far likelier to need the change.
        leaders = [hit for hit in self._hits if hit.may_quote]
        top = max(
            leaders, key=lambda hit: hit.need * (FIRST_HIT_LEAD if hit is leaders[0] else 1), default=None
        )
        waiting.sort(key=lambda one: -one.need / (one.definition.lines + 3) ** ORDER_EXPONENT)
        # Values come last, since a type that is quoted has its fields. What is small may use the margin.
        waiting.sort(key=lambda one: (one is not top, one.role == "state"))
        if top and top.definition.lines > MAX_WHOLE_LINES:
            # It will be cut anyway, and would otherwise take all the room.
            rivals = [
                one
                for one in waiting
                if one.need >= RIVAL_SHARE * top.need and one.definition.lines <= RIVAL_LINES
            ]
            waiting.sort(key=lambda one: one not in rivals[:MAX_RIVALS])
        blocks: list[Block] = []
        for wanted in waiting:
            own = wanted.definition
            least = MIN_LINE_TOKENS * min(own.end - max(own.head, own.start) + 3, 60)
            is_orphan = wanted.role == "state" and not self._is_quoted(wanted.anchor)
            if wanted is not top and (is_orphan or not self._style.affords(wanted.need, least, wanted.role)):
                continue
            is_small = wanted.role == "state" or (own.lines <= SMALL_LINES and wanted.need >= SMALL_NEED)
            room = self._left - (margin // 2 if is_small else margin)
            writer = BlockWriter(self._index, self._style, wanted, self._taken[own.path])
            if block := writer.block(room, is_top=wanted is top):
                blocks.append(block)
                self._left -= block.cost
                for span in block.spans:
                    self._taken[own.path].update(range(span.start_line, span.end_line + 1))
        return blocks

    def _sections(self, blocks: list[Block], notes: dict[Wanted, list[str]]) -> list[list[str]]:
        """The best hit comes first. A file's other code stays with it, in the order of its lines."""
        rank = {wanted: position for position, wanted in enumerate(self._hits)}
        blocks = sorted(blocks, key=lambda one: (_ORDER.index(one.wanted.role), rank.get(one.wanted, 0)))
        files = list(dict.fromkeys(block.wanted.definition.path for block in blocks))
        best = next(iter(blocks), None)
        blocks.sort(
            key=lambda one: (
                files.index(one.wanted.definition.path),
                _section_key(one)[1],
                one is not best,
                one.wanted.definition.start,
            )
        )
        sections = []
        for (path, is_state), group in itertools.groupby(blocks, _section_key):
            own = list(group)
            for block in own:
                self._note(block.wanted, block.wanted.role, block.form, block.spans)
            if is_state:
                sections.append(
                    [f"{path} (values used above)", *(line for block in own for line in block.body)]
                )
            else:
                sections += [[block.heading, *block.body, *notes.get(block.wanted, ())] for block in own]
        return sections

    def _is_quoted(self, wanted: Wanted | None) -> bool:
        if wanted is None:
            return False
        own = wanted.definition
        return (own.head or own.start) in self._taken[own.path] or own.end in self._taken[own.path]

    def _is_annotated(self, block: Block) -> bool:
        """Where the code is short, there is room for the users of lesser hits."""
        wanted, is_short = block.wanted, self._left > self._style.max_tokens * SHORT_SHARE
        least = MIN_ANNOTATED_NEED / 3 if is_short and wanted.role == "hit" else MIN_ANNOTATED_NEED
        return wanted is self._hits[0] or wanted.need >= least

    def _imports(self, blocks: list[Block]) -> list[str]:
        """Of the files in which an edit is likely."""
        needs = Counter[str]()
        for block in blocks:
            needs[block.wanted.definition.path] += round(100 * block.wanted.need)
        least = IMPORTING_SHARE * max(needs.values(), default=0)
        likely = [path for path, need in needs.most_common(MAX_IMPORTING) if need >= least]
        listed = (import_lines(self._index, path) for path in likely)
        return [line for lines in listed if self._spend("\n".join(lines)) for line in lines]

    def _users(self, wanted: Wanted, tests: int) -> list[str]:
        """A line each for its first callers and tests. Those that the search also found come first."""
        # A caller that is cut may use it again in the part that is left out.
        unseen_first = sorted(wanted.users, key=lambda use: use.line in self._taken[use.symbol.path])
        users = sorted(
            distinct(unseen_first),
            key=lambda use: (
                use.is_guess,
                -self._needs.get((use.symbol.path, use.symbol.line), 0.0),
                use.symbol.path != wanted.definition.path,
                use.symbol.path,
                use.line,
            ),
        )
        quoted = [use for use in users if use.line in self._taken[use.symbol.path] and not use.is_guess]
        names = (
            f"{use.symbol.path}:{use.line}" if use.symbol.label == "Module" else use.symbol.title[:80]
            for use in quoted
        )
        in_view = f"  used by {', '.join(names)} (quoted)"
        lines, left_out = [in_view] if quoted and self._spend(in_view) else [], 0
        groups: tuple[tuple[PartRole, int], ...] = (("caller", MAX_CALLERS), ("test", tests))
        for role, most in groups:
            own = [use for use in users if bool(use.symbol.is_test) == (role == "test") and use not in quoted]
            shown = [line for use in own[:most] if (line := self._user_line(role, use, wanted))]
            lines += shown
            left_out += len(own) - len(shown)
        if left_out:
            more = f"  and {'over ' * (len(wanted.users) >= MAX_EDGES)}{counted(left_out, 'more user')}"
            lines += [more] if lines and self._spend(more) else []
        return lines

    def _user_line(self, role: PartRole, use: Use, used: Wanted) -> str:
        symbol = use.symbol
        span = _span(symbol) if symbol.label != "Module" else Span(symbol.path, use.line, use.line)
        verb = ("perhaps " * use.is_guess) + ("tested" if role == "test" else "used")
        line = f"  {verb} by {_place(span, used.definition.path)} {symbol.title[:80]}"
        if quotes := role == "caller" and use.line not in self._taken[symbol.path]:
            line += f", line {use.line}: {self._code(symbol.path, use.line)}"
            later = sorted({one.line for one in used.users if one.symbol == symbol} - {use.line})
            listed = ", ".join(map(str, later[:MAX_CALLERS])) + CUT * (len(later) > MAX_CALLERS)
            line += f" (also at {listed})" * bool(later)
        if not self._spend(line):
            return ""
        self.parts.append(
            Part(
                role, span.path, span.start_line, span.end_line, symbol.title, "line" if quotes else "pointer"
            )
        )
        return line

    def _code(self, path: str, line: int) -> str:
        code = self._index.lines(path)[line - 1].strip()
        return code[:MAX_CALL_CHARS] + CUT * (len(code) > MAX_CALL_CHARS)

    def _mention_lines(self, mentions: Mentions) -> list[str]:
        """What a grep for the name would add. If that is much, the first few lines would say little."""
        others = [(path, line) for path, line in mentions.places if line not in self._taken[path]]
        rest = f" ({mentions.outside_code} in tests, docs or data)" * bool(mentions.outside_code)
        count = counted(len(others), "more line") if others else "no other line"
        lines = [
            f"{mentions.name} is on {count} of indexed code{rest}",
            *(f"  {path}:{line}: {self._code(path, line)}" for path, line in others),
        ]
        if len(others) > MAX_MENTIONS or not self._spend("\n".join(lines)):
            return []
        self.parts += [Part("mention", path, line, line, "", "line") for path, line in others]
        return lines

    def _unquoted(self, wanted: Wanted) -> list[Symbol]:
        """The functions that it calls and the answer lacks, the likeliest first."""
        symbols = [
            use.symbol
            for use in wanted.uses
            if use.symbol.kind == "function"
            and not use.is_guess
            and use.symbol.line not in self._taken[use.symbol.path]
        ]
        return sorted(symbols, key=lambda symbol: -self._needs.get((symbol.path, symbol.line), 0.0))

    def _listed(self, verb: str, role: PartRole, symbols: list[Symbol], under: Wanted) -> list[str]:
        named = symbols[:MAX_UNQUOTED]
        places = (f"{_place(_span(one), under.definition.path)} {one.title[:60]}" for one in named)
        line = f"  {verb} {', '.join(places)}"
        line += f" and {len(symbols) - len(named)} more" * (len(symbols) > len(named))
        if not named or not self._spend(line):
            return []
        self.parts += [Part(role, one.path, one.start, one.end, one.title, "pointer") for one in named]
        return [line]

    def _path_line(self, path: list[Symbol]) -> str:
        # The ends are what was asked for, so they have headings or pointers of their own.
        steps = (
            one.title[:80] + f" ({_place(_span(one))})" * (0 < position < len(path) - 1)
            for position, one in enumerate(path)
        )
        line = "call path: " + " → ".join(steps)
        if cost_of(line) > self._left // 4 or not self._spend(line):
            return ""
        self.parts += [Part("path", one.path, one.start, one.end, one.title, "pointer") for one in path]
        return line

    def _pointers(self, quoted: set[Wanted]) -> tuple[list[str], int]:
        """The lines, and the number of hits for which there was no room."""
        waiting, lines = [hit for hit in self._hits if hit not in quoted], list[str]()
        if self._style.max_pointers < len(self._hits):
            is_telling = [hit for hit in waiting if hit.definition.kind != "imports" or not quoted]
            waiting = sorted(is_telling, key=lambda hit: -hit.need)[: self._style.max_pointers]
        for hit in waiting:
            summary = self._style.summarise(hit.definition)
            line = heading(self._index, hit.definition, hit.label) + f" summary: {summary}" * bool(summary)
            own = hit.definition
            line += " (within the code above)" * self._taken[own.path].issuperset(
                range(own.start, own.end + 1)
            )
            if not self._spend(line):
                break
            lines.append(line)
            self._note(hit, "hit", "pointer", [])
        return lines, len(waiting) - len(lines)

    def _note(self, wanted: Wanted, role: PartRole, form: PartForm, spans: list[Span]) -> None:
        own = wanted.definition
        self.parts.append(Part(role, own.path, own.start, own.end, own.symbol, form, spans))

    def _spend(self, text: str) -> bool:
        if (cost := cost_of(text)) > self._left:
            return False
        self._left -= cost
        return True


def _closing_note(blocks: list[Block]) -> str:
    marks = ["(cut)"] * any(block.form == "cut" for block in blocks)
    marks += ["(comment)"] * any(FOLDED in block.body for block in blocks)
    gaps = f", except where marked {' or '.join(marks)}: expand_chunk reads any range"
    return f"[{WHOLE_NOTE}{gaps * bool(marks)}]"


def _section_key(block: Block) -> tuple[str, bool]:
    return block.wanted.definition.path, block.wanted.role == "state" and block.form == "whole"


def _span(symbol: Symbol) -> Span:
    return Span(symbol.path, symbol.start, symbol.end)


def _place(span: Span, under: str = "") -> str:
    """Under a file's code, a place in that file goes without its path."""
    return f"{span.path * (span.path != under)}:{span.start_line}-{span.end_line}"
