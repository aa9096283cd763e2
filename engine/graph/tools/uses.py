"""What an inbound trace adds to the callers: the other uses by kind, the possible ones, and a count of the rest."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence

from ctxdeck.engine.api.graph import Use
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.tools.accounting import (
    Account,
    Accountant,
    Line,
    as_use,
    has_name,
    unsearched_files,
)
from ctxdeck.engine.graph.tools.formatting import most_that_fit, some, use_line
from ctxdeck.engine.graph.tools.nodes import NODE_COLUMNS, Node
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.index.records import Role

MAX_USES = 1000
MAX_POSSIBLE_USES = 10
LINES_OF_A_SYMBOL = 12
IMPORTS_ON_A_LINE = 5
_LAST_KINDS = ("import", "export")


class Uses:
    def __init__(
        self,
        view: View,
        roots: Sequence[Node],
        known: Collection[Line],
        *,
        with_tests: bool,
        is_excluded: Callable[[str], bool],
        limit: int | None,
    ) -> None:
        """`known` are the lines of the callers."""
        self._view = view
        self._root = roots[0]
        self._limit = limit
        self.account = Accountant(view).account(roots, known) if has_name(roots[0]) else Account("")
        files = view.index.files
        found = self._references(roots) + [
            (use, files[use.path].role == Role.TEST) for use in self.account.resolved
        ]
        found = [one for one in found if not is_excluded(one[0].path)]
        found.sort(
            key=lambda one: (one[0].kind in _LAST_KINDS, one[0].kind, one[1], one[0].path, one[0].line)
        )
        # A test that is counted as a caller need not be counted again for its import.
        counted_files = set() if with_tests else {path for path, _ in known}
        found = [
            (use, is_test)
            for use, is_test in found
            if not (is_test and use.kind == "import" and use.path in counted_files)
        ]
        self.references = [use for use, is_test in found if with_tests or not is_test]
        self.hidden_tests = len(found) - len(self.references)
        likely = [one for one in self.account.likely if not is_excluded(one.path)]
        self._possible = [one for one in likely if with_tests or files[one.path].role != Role.TEST]
        self._hidden_possible = len(self.account.likely) - len(self._possible)
        self.possible = [as_use(view, one.path, one.line) for one in self._possible[: limit or MAX_USES]]
        self._is_unused = not (found or known or self.account.likely)

    def lines(self, budget: int) -> list[str]:
        return [*self._reference_lines(budget), *self._possible_lines(), *self._closing_lines()]

    def _references(self, roots: Sequence[Node]) -> list[tuple[Use, bool]]:
        rows = self._view.rows(
            f"SELECT DISTINCT e.kind, e.line, e.confidence, {NODE_COLUMNS} FROM edges e"
            f" CROSS JOIN nodes n ON n.id = e.source WHERE e.target IN {EACH} AND e.type = 'REFERENCES'",
            listed(root.id for root in roots),
        )
        found = []
        for kind, line, confidence, *columns in rows:
            user = Node._make(columns)
            found.append(
                (Use(user.file_path, line, user.title, kind, confidence=confidence), bool(user.is_test))
            )
        return found

    def _reference_lines(self, budget: int) -> Iterator[str]:
        uses = self.references
        if not uses and not self.hidden_tests:
            return
        files = f" in {counted(len({use.path for use in uses}), 'file')}" * bool(uses)
        hidden = f"; {self.hidden_tests:,} in tests not shown (include_tests=true)" * bool(self.hidden_tests)
        yield f"{counted(len(uses), 'other use')}{files}{hidden}"
        by_kind = {
            kind: list(_rows(kind, group)) for kind, group in itertools.groupby(uses, lambda use: use.kind)
        }

        def render(most: int) -> str:
            lines = []
            for kind, rows in by_kind.items():
                lines += [
                    f" {kind} ({sum(count for count, _ in rows):,}):",
                    *(f"  {text}" for _, text in rows[:most]),
                ]
                if rest := sum(count for count, _ in rows[most:]):
                    lines.append(f'  [{rest:,} more: pass edge_types=["REFERENCES"], depth=1]')
            return "\n".join(lines)

        self._view.cited.update(use.path for use in uses[:MAX_USES])
        yield render(self._limit or most_that_fit(max(map(len, by_kind.values()), default=0), render, budget))

    def _possible_lines(self) -> Iterator[str]:
        if not self._possible and self._hidden_possible:
            yield f"{counted(self._hidden_possible, 'possible use')} in tests or excluded paths not shown"
        elif self._possible:
            hidden = f"; {self._hidden_possible:,} more in tests or excluded paths" * bool(
                self._hidden_possible
            )
            yield f"{counted(len(self._possible), 'possible use')}, not resolved{hidden}"
            shown = self.possible[: self._limit or MAX_POSSIBLE_USES]
            yield from (f" {use_line(use)}" for use in shown)
            if rest := len(self._possible) - len(shown):
                yield f"[{rest:,} more: raise limit]"

    def _closing_lines(self) -> Iterator[str]:
        root = self._root
        if self.account.name and (self.account.others or self.account.unread or self._is_unused):
            yield self.account.summary()
        if root.name.endswith("__") and not root.is_constructor:
            yield "The language itself uses it, where its name does not occur."
        if self._is_unused and (skipped := unsearched_files(self._view, root.language or "", minified=True)):
            yield f"Not searched, since the index skips them: {skipped}."


def _rows(kind: str, uses: Iterator[Use]) -> Iterator[tuple[int, str]]:
    """Each row of text, with the number of uses on it."""
    if kind in _LAST_KINDS:
        places = [f"{use.path}:{use.line}" for use in uses]
        for start in range(0, len(places), IMPORTS_ON_A_LINE):
            row = places[start : start + IMPORTS_ON_A_LINE]
            yield len(row), ", ".join(row)
        return
    grouped: dict[tuple[str, str, str], list[str]] = {}
    for use in uses:
        grouped.setdefault((use.path, use.symbol, use.confidence), []).append(str(use.line))
    for (path, symbol, confidence), lines in grouped.items():
        mark = " [guessed]" * (confidence == "guessed")
        yield len(lines), f"{path}:{some(lines, LINES_OF_A_SYMBOL, ',')} {symbol}{mark}"
