"""What the checks for breakage have found, and what they could not look at."""

import functools
from collections.abc import Iterable, Sequence

from ctxdeck.engine.api.changes import Breakage, Verdict
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.changes.versions import FileChange, Source
from ctxdeck.engine.graph.tools.accounting import Account, Accountant, Line, as_use
from ctxdeck.engine.graph.tools.formatting import some
from ctxdeck.engine.graph.tools.view import View

SECONDS = 8.0
MAX_ITEMS = 6


class Findings:
    def __init__(self, view: View, files: Sequence[FileChange]) -> None:
        self.view = view
        self.files = files
        self.accountant = Accountant(view, SECONDS)
        self.meanings = self.accountant.meanings
        self.namesakes = functools.cache(self.accountant.namesakes)
        self._unchecked: dict[str, list[str]] = {}
        self.unjudged: set[str] = set()
        """The languages in which a new name that leads nowhere may have been a library's."""
        self.accounts: list[Account] = []
        """Where else the names that went still occur."""
        self._by_line: dict[tuple[str, int], Breakage] = {}

    def add(self, lines: Iterable[Line], cause: str, source: Source, *, certain: bool = False) -> None:
        """A line keeps its first certain cause."""
        for path, line in lines:
            earlier = self._by_line.get((path, line))
            if line and (earlier is None or (certain and not earlier.certain)):
                use = as_use(self.view, path, line)
                self._by_line[path, line] = Breakage(
                    path, line, use.symbol, use.text, cause, certain, source.path, source.title
                )

    def skip_unknown_receivers(self, name: str, title: str, lines: Sequence[Line]) -> None:
        if lines:
            item = f"`{name}` on {counted(len(lines), 'line')} far from {title}"
            self.skip("Uses on values of unknown type, which search_code lists", item)

    def skip(self, reason: str, *items: str) -> None:
        """The items of one reason share a line."""
        known = self._unchecked.setdefault(reason, [])
        known += [one for one in items if one not in known]

    @property
    def unchecked(self) -> list[str]:
        return [
            f"{why}: {some(items, MAX_ITEMS)}." if items else why for why, items in self._unchecked.items()
        ]

    def was_rewritten(self, path: str, line: int) -> bool:
        """Whoever wrote the line with the change is taken to have minded it."""
        return path in self._old_lines and self.view.source_line(path, line) not in self._old_lines[path]

    @functools.cached_property
    def _old_lines(self) -> dict[str, set[str]]:
        return {one.path: set(map(str.strip, one.old.lines)) for one in self.files}

    def is_late(self) -> bool:
        """Asked before a piece of work, which is then noted as not done."""
        if is_late := self.accountant.is_late:
            self.skip(f"The checks stopped after {SECONDS:g} s. Compare with a nearer ref.")
        return is_late

    @property
    def broken(self) -> list[Breakage]:
        return sorted(self._by_line.values(), key=lambda one: (not one.certain, one.path, one.line))

    @property
    def verdict(self) -> Verdict:
        if any(one.certain for one in self._by_line.values()):
            return "broken"
        return "unsure" if self._by_line or self.unchecked else "clear"
