"""The text of an exhaustive search."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import GrepParams, GrepResult, Match
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.tools.formatting import most_that_fit
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.search.blocks import MAX_SYMBOL_CHARS
from ctxdeck.engine.search.excerpts import CUT
from ctxdeck.engine.search.grep import DEADLINE_SECONDS, MAX_LINE_CHARS, enclosing_extent
from ctxdeck.engine.search.quoting import cells_of
from ctxdeck.engine.search.traits import role_at

MAX_READ_CHARS = 24_000
MAX_LISTED_MATCHES = 2000
MAX_SYMBOL_LINES = 500
MAX_NAMED_SKIPS = 4


@dataclass
class GrepText:
    """The result as a model reads it: grouped by file, and within that by enclosing symbol."""

    index: Index
    params: GrepParams
    max_chars: int = MAX_READ_CHARS
    advice: Callable[[list[Match]], str] | None = None
    """From the matches that were listed, what to say of the rest. Without it they are paged."""
    quoted_above: int = 0
    """Matches that were taken out of the result, since the same answer quotes their lines."""
    whole_lines: int = 0
    """A match in code comes with its whole definition, or the block that it opens, if that is no longer."""
    lines: list[str] = field(default_factory=list)
    served: list[Span] = field(default_factory=list)
    _heading: str = ""

    def render(self, result: GrepResult) -> str:
        found = f"{counted(result.total, 'matching line')} in {counted(len(result.files), 'file')}"
        if not result.complete:
            found = f"At least {found}: stopped after {DEADLINE_SECONDS:g} s. Simplify or narrow the pattern"
        found += f", {self.quoted_above:,} quoted above" * bool(self.quoted_above)
        found = f"{found}." if result.total or not result.complete else "No matches."
        offset = self.params.offset
        if self.params.mode == "files":
            listed = [
                f"{file.path} ({file.count})" for file in result.files[offset : offset + self.params.limit]
            ]
            shown = most_that_fit(len(listed), lambda count: "\n".join(listed[:count]), self.max_chars)
            self.lines += listed[:shown]
            rest, is_full = len(result.files) - offset - shown, shown < len(listed)
        else:
            matches = result.matches[:MAX_LISTED_MATCHES]
            shown = most_that_fit(len(matches), lambda count: self._listing(matches[:count]), self.max_chars)
            self._listing(matches[:shown])
            rest, is_full = result.total - self.quoted_above - offset - shown, shown < len(result.matches)
        if rest > 0:
            paging = f"pass offset={offset + shown}{'' if is_full else ', or a higher limit'}"
            advice = self.advice(result.matches[:shown]) if self.advice else paging
            self.lines.append(f"[{rest:,} more: {advice}]")
        return "\n".join(
            [found + _unsearched_note(result, named=not (self.advice and result.total)), *self.lines]
        )

    def _listing(self, matches: list[Match]) -> str:
        self.lines, self.served = [], []
        for path, own in itertools.groupby(matches, lambda match: match.path):
            self._add_file(path, list(own))
        return "\n".join(self.lines)

    def _add_file(self, path: str, matches: list[Match]) -> None:
        source, record = self.index.lines(path), self.index.files[path]
        self.lines.append(
            f"{path} ({record.language}, {record.lines} lines)" if self.params.include_metadata else path
        )
        by_line = {match.line: match for match in matches}
        shown_to, self._heading = 0, ""
        extents = {match.line: self._extent(match, len(source)) for match in matches}
        # Outermost first: a class begins before a method of it that matched on an earlier line.
        for match in sorted(matches, key=lambda match: extents[match.line][0]):
            first, last, cut = extents[match.line]
            if match.line > shown_to:
                self._name_place(match)
            for number in range(max(first, shown_to + 1), last + 1):
                if number in by_line:
                    # One match's context can reach a match in the next symbol. A whole symbol stays unbroken.
                    if self.params.mode != "full":
                        self._name_place(by_line[number])
                    self.lines.append(f"{number}: {by_line[number].text.rstrip()}")
                elif text := source[number - 1].rstrip():
                    self.lines.append(
                        f"{number}- {text[:MAX_LINE_CHARS]}{'…' * (len(text) > MAX_LINE_CHARS)}"
                    )
            if last > shown_to and (self.params.mode == "full" or self.params.context):
                self.served.append(Span(path, first, last))
                self.lines += [cut] if cut else []
            shown_to = max(shown_to, last)

    def _name_place(self, match: Match) -> None:
        cells = cells_of(self.index, Span(match.path, match.line, match.line))
        place = (
            f"{CUT * (len(match.symbol) > MAX_SYMBOL_CHARS)}{match.symbol[-MAX_SYMBOL_CHARS:]}{cells}".strip()
        )
        if match.symbol:
            first, last, _ = enclosing_extent(self.index, match.path, match.line)
            place += f" :{first}-{last}" * (last > first)
        if place != self._heading:
            self._heading = place
            self.lines.append(f" in {place or 'the top level'}")

    def _extent(self, match: Match, total: int) -> tuple[int, int, str]:
        """The lines to show around a match, and a marker if its symbol had to be cut."""
        params = self.params
        if self.whole_lines and role_at(self.index.contents, match.path, match.line) == Role.CODE:
            extent = self.index.contents.innermost_extent(match.path, match.line)
            if extent and 0 < extent.end - extent.start < self.whole_lines:
                return extent.start, extent.end, ""
            if last := _block_end(self.index.lines(match.path), match.line, self.whole_lines):
                return (
                    max(1, match.line - params.context),
                    min(total, max(last, match.line + params.context)),
                    "",
                )
        if params.mode != "full":
            return max(1, match.line - params.context), min(total, match.line + params.context), ""
        first, last, _ = enclosing_extent(self.index, match.path, match.line)
        most = MAX_SYMBOL_LINES if params.full_output else min(params.max_symbol_lines, MAX_SYMBOL_LINES)
        if last - first < most:
            return first, last, ""
        start = max(first, min(match.line - most // 2, last - most + 1))
        advice = (
            "expand_chunk reads on"
            if most == MAX_SYMBOL_LINES
            else "pass full_output=true, or a higher max_symbol_lines"
        )
        return start, start + most - 1, f"[cut from lines {first}-{last}: {advice}]"


def _block_end(lines: Sequence[str], first: int, most: int) -> int:
    """The last line of the indented block that a line opens, or 0 if it opens none that short."""
    depths = [
        (number, len(line) - len(line.lstrip()))
        for number, line in enumerate(lines[first - 1 : first + most], first)
        if line.strip()
    ]
    inner = list(itertools.takewhile(lambda one: one[1] > depths[0][1], depths[1:]))
    is_closed = len(inner) + 1 < len(depths) or first + most >= len(lines)
    return inner[-1][0] if inner and is_closed else 0


def _unsearched_note(result: GrepResult, *, named: bool) -> str:
    """Beside matches, binary files go unmentioned: nobody takes a count of lines to cover them."""
    texts = [(path, reason) for path, reason in result.unsearched.items() if reason != "binary"]
    binary = len(result.unsearched) - len(texts)
    if texts and not named:
        reasons = ", ".join(dict.fromkeys(re.split("[:,.]", reason)[0] for _, reason in texts))
        return f" Not searched: {counted(result.unsearched_total, 'file')} ({reasons}{', binary' * bool(binary)})."
    others = result.unsearched_total - len(texts[:MAX_NAMED_SKIPS])
    if not texts and (result.total or not binary):
        return ""
    parts = [f"{path} ({reason.partition(':')[0].rstrip('.')})" for path, reason in texts[:MAX_NAMED_SKIPS]]
    parts += [counted(others, "other skipped file" if texts else "binary file")] * bool(others)
    return f" Not searched: {', '.join(parts)}."
