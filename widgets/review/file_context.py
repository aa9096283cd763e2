"""One file's diff, with all that bears on each of its hunks."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ctxdeck.engine.api.changes import DiffImpact, SymbolImpact
from ctxdeck.engine.api.diffs import CONTEXT_LINES, Block, new_position
from ctxdeck.engine.api.review import Attention, FileDiff, Note
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.diff import Diff
from ctxdeck.widgets.parts.notes import author_doubt, author_name
from ctxdeck.widgets.review.items import Item, breach_item, broken_items, decision_item, note_item, step_item

TOP_LEVEL = "(module)"
MAX_INLINE_BROKEN = 3
MAX_INLINE_CALLERS = 2
RECENT_NOTE_SECONDS = 8 * 3600


def recent_notes(attention: Attention) -> list[Note]:
    since = clock.now() - RECENT_NOTE_SECONDS
    return [note for note in attention.notes if not note.delivered or note.delivered > since]


@dataclass(frozen=True, eq=False)
class FileContext:
    data: FileDiff
    diff: Diff
    attention: Attention
    impact: DiffImpact | None
    pending: str = ""
    """Why there is no impact."""

    def line_now(self, new: int) -> int:
        """The number, in the file as it is now, of the line with this index in the diff's new text."""
        return new_position(self._since, new) + 1

    @cached_property
    def symbols(self) -> list[list[SymbolImpact]]:
        """Of each hunk, innermost first. The top level counts only where nothing else does."""
        found: list[list[SymbolImpact]] = [[] for _ in self.data.hunks]
        own = (self.data.file.path, self.data.file.old_path)
        changed = [
            each for each in (self.impact.symbols if self.impact else ()) if each.symbol.file_path in own
        ]
        top = [each for each in changed if each.symbol.title == TOP_LEVEL]
        for each in sorted(changed, key=lambda each: each.symbol.end_line - each.symbol.start_line):
            for hunk in () if each.symbol.title == TOP_LEVEL else self.hunks_of(each):
                found[hunk].append(each)
        return [symbols or top for symbols in found]

    def hunks_of(self, changed: SymbolImpact) -> list[int]:
        symbol, hunks = changed.symbol, self.diff.hunks
        side = 0 if symbol.change == "deleted" else 2
        first = bisect_left(hunks, symbol.start_line - 1, key=lambda hunk: hunk[-1][side + 1])
        last = bisect_left(hunks, symbol.end_line + 1, key=lambda hunk: hunk[0][side])
        near = range(first, last)
        inside = [
            at
            for at in near
            if any(b[side] < symbol.end_line and b[side + 1] >= symbol.start_line for b in hunks[at])
        ]
        return inside or list(near)

    def inline(self, hunk: int) -> Iterator[Item]:
        """What a reader of the diff must not miss. A prompt is given where it differs from the last hunk's."""
        authors = self.data.hunks[hunk].authors[:1]
        before = self.data.hunks[hunk - 1].authors[:1] if hunk else []
        for author in authors:
            if author.prompt and [author.prompt] != [each.prompt for each in before]:
                yield Item("prompt", author.prompt, author=author)
            if (doubt := author_doubt(author)) and [doubt] != list(map(author_doubt, before)):
                yield Item("doubt", doubt, author=author)
        yield from self._decisions(hunk)
        broken = self._broken(hunk)
        yield from broken[:MAX_INLINE_BROKEN]
        if rest := len(broken[MAX_INLINE_BROKEN:]):
            yield Item("remark", f"and {counted(rest, 'more cause')}")
        if (symbols := self.symbols[hunk]) and (not hunk or symbols != self.symbols[hunk - 1]):
            callers = {step.symbol.handle: step.symbol.title for each in symbols for step in each.callers}
            tests = {step.symbol.handle for each in symbols for step in each.tests}
            names = ", ".join(list(callers.values())[:MAX_INLINE_CALLERS]) + ", …" * (
                len(callers) > MAX_INLINE_CALLERS
            )
            reach = [f"{counted(len(callers), 'caller')}: {names}"] * bool(callers) + [
                counted(len(tests), "test")
            ] * bool(tests)
            yield from [Item("reach", " · ".join(reach))] if reach else ()
        yield from self._notes(hunk)

    def in_full(self, hunk: int) -> Iterator[Item]:
        for author in self.data.hunks[hunk].authors:
            yield Item("heading", f"{author_name(author)} · {clock.ago(author.at)}", author=author)
            yield Item("prompt", author.prompt or "No prompt was reported", author=author)
            yield from [Item("doubt", doubt, author=author)] if (doubt := author_doubt(author)) else ()
        if not self.data.hunks[hunk].authors:
            yield Item("heading", "No agent is known to have made this")
        callers = [step_item("caller", step) for each in self.symbols[hunk] for step in each.callers]
        tests = [step_item("test", step) for each in self.symbols[hunk] for step in each.tests]
        sections = {
            "Decisions": self._decisions(hunk),
            "Broken": self._broken(hunk, each_line=True),
            "Your notes": self._notes(hunk),
            "Callers": list(dict.fromkeys(callers)),
            "Tests": list(dict.fromkeys(tests)),
        }
        for title, items in sections.items():
            yield from (
                [Item("heading", f"{title} {len(items)}" if title in ("Callers", "Tests") else title), *items]
                if items
                else ()
            )
        yield from (Item("remark", remark) for remark in self._remarks(hunk, sections))

    def _remarks(self, hunk: int, sections: dict[str, list[Item]]) -> Iterator[str]:
        if self.impact is None:
            yield self.pending
            return
        names = {"Broken": "broken lines", "Callers": "callers", "Tests": "tests"}
        if self.symbols[hunk] and (missing := [name for title, name in names.items() if not sections[title]]):
            yield f"None known to the graph: {', '.join(missing)}"
        yield from (f"Not checked: {what}" for what in self.impact.unchecked)
        if self.impact.truncated or self.impact.stale:
            yield "Callers and tests may be missing"

    @cached_property
    def _since(self) -> list[Block]:
        return [Block(*block) for block in self.data.since]

    def _holds(self, hunk: int, path: str, line: int) -> bool:
        if path != self.data.file.path or not self.diff.hunks:
            return path == self.data.file.path
        blocks = self.diff.hunks[hunk]
        start, end = self.line_now(blocks[0].new_start), self.line_now(blocks[-1].new_end)
        return start - CONTEXT_LINES <= line < end + CONTEXT_LINES

    def _decisions(self, hunk: int) -> list[Item]:
        breaches = [each for each in self.attention.breaches if self._holds(hunk, each.path, each.line)]
        touched = set(self.data.hunks[hunk].decisions) - {each.decision.id for each in breaches}
        return [
            *map(breach_item, breaches),
            *(decision_item(one) for one in self.data.decisions if one.id in touched),
        ]

    def _broken(self, hunk: int, *, each_line: bool = False) -> list[Item]:
        return broken_items(
            (each for symbol in self.symbols[hunk] for each in symbol.broken), each_line=each_line
        )

    def _notes(self, hunk: int) -> list[Item]:
        return [note_item(note) for note in self._recent_notes if self._holds(hunk, note.path, note.line)]

    @cached_property
    def _recent_notes(self) -> list[Note]:
        return [note for note in recent_notes(self.attention) if note.path == self.data.file.path][::-1]
