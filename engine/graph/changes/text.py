"""The text of a change's impact."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ctxdeck.engine.api.changes import ChangedSymbol, Changes, ChangesParams
from ctxdeck.engine.api.graph import Step
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.changes.impact import TEST_DEPTH
from ctxdeck.engine.graph.tools.formatting import some, step_line

NAMES_ON_A_LINE = 3
_LOCATION = re.compile(r".*?:[\d-]+ (?!\(module\))")
_LISTS = ("files", "symbols", "impacted", "dependencies", "tests", "test_helpers")


@dataclass
class Report:
    changes: Changes
    params: ChangesParams
    against: str
    unparsed: int = 0
    stopped_early: bool = False
    variables: Sequence[str] = ()
    """Those that were modified."""

    @property
    def _names_on_a_line(self) -> int:
        return max(NAMES_ON_A_LINE, self.params.limit or 0)

    def trimmed(self, limit: int) -> Changes:
        lists = {name: getattr(self.changes, name) for name in _LISTS}
        cut = self.changes.truncated or any(len(entries) > limit for entries in lists.values())
        return replace(
            self.changes, truncated=cut, **{name: entries[:limit] for name, entries in lists.items()}
        )

    def text(self, limit: int) -> str:
        changes, params = self.changes, self.params
        if not changes.files:
            hint = (
                ""
                if params.since or params.base_branch
                else " For committed work, pass since or base_branch."
            )
            return f"No changes against {self.against}.{hint}\nindex_freshness: {changes.index_freshness}"
        lines = [f"{counted(len(changes.files), 'file')} changed against {self.against}", *self._files(limit)]
        if self.unparsed:
            lines.append(
                f"[too large a diff: the symbols of the last {self.unparsed:,} files are missing. Use a nearer ref]"
            )
        if changes.symbols:
            if params.direction != "outbound":
                lines += self._by_distance("Callers", changes.impacted, limit, inbound=True)
            if params.direction != "inbound":
                lines += self._by_distance("Callees", changes.dependencies, limit, inbound=False)
            lines += self._tests(limit)
            if helpers := [step.symbol.handle for step in changes.test_helpers]:
                lines.append(f"Fixtures and helpers that reach it: {some(helpers, self._names_on_a_line)}")
        if self.variables:
            names = some(self.variables, self._names_on_a_line)
            lines.append(f"Reads of variables are not in the graph: search_code finds those of {names}.")
        if self.stopped_early:
            lines.append(
                "[the change reaches thousands of symbols, so the search ended early: there are more]"
            )
        return "\n".join([*lines, f"index_freshness: {changes.index_freshness}"])

    def _files(self, limit: int) -> Iterator[str]:
        changes = self.changes
        # What was there before matters more than what is new, since only it can have callers to break.
        shown = sorted(changes.symbols, key=lambda one: one.change == "added")[:limit]
        kept, by_file = set(shown), dict[str, list[ChangedSymbol]]()
        for symbol in changes.symbols:
            if symbol in kept:
                by_file.setdefault(symbol.file_path, []).append(symbol)
        for file in sorted(changes.files, key=lambda file: file.path not in by_file)[:limit]:
            yield f"{file.path} {file.change}" + f" from {file.old_path}" * bool(file.old_path)
            yield from map(_symbol_line, by_file.get(file.path, ()))
        yield from _more(len(changes.files) - limit, "file")
        yield from _more(len(changes.symbols) - limit, "changed symbol")

    def _by_distance(self, title: str, steps: Sequence[Step], limit: int, *, inbound: bool) -> Iterator[str]:
        if not steps:
            yield f"{title}: none known, outside the tests and the change itself."
        for depth, group in itertools.groupby(steps[:limit], lambda step: step.depth):
            yield f"{title} at distance {depth} ({sum(step.depth == depth for step in steps):,}):"
            by_parent: dict[str, list[Step]] = {}
            for step in group:
                by_parent.setdefault(step.parent, []).append(step)
            for parent, reached in by_parent.items():
                yield f" of {_LOCATION.sub('', parent, 1)}:"
                yield from (f"  {step_line(replace(step, risk=''), inbound=inbound)}" for step in reached)
        yield from _more(len(steps) - limit, title[:-1].lower())

    def _tests(self, limit: int) -> Iterator[str]:
        tests = self.changes.tests
        by_file: dict[str, list[str]] = {}
        for step in sorted(tests, key=lambda step: step.depth):
            mark = " (changed)" if step.depth == 0 else " (guessed)" * (step.confidence == "guessed")
            by_file.setdefault(step.symbol.file_path, []).append(step.symbol.title + mark)
        if not tests:
            yield f"Tests: none is known to reach the change within {max(self.params.depth, TEST_DEPTH)} calls."
            return
        yield f"Tests that reach it, nearest first ({len(tests):,} in {counted(len(by_file), 'file')}):"
        for path, names in itertools.islice(by_file.items(), limit):
            yield f" {path}: {some(names, self._names_on_a_line)}"
        yield from _more(len(by_file) - limit, "test file")


def _symbol_line(symbol: ChangedSymbol) -> str:
    lines = f"{symbol.start_line}" + f"-{symbol.end_line}" * (symbol.end_line > symbol.start_line)
    if symbol.change == "deleted":
        return f" deleted {symbol.title} (was {lines})"
    return f" {symbol.change} {lines} {symbol.title}" + " (signature too)" * symbol.signature_changed


def _more(count: int, noun: str) -> list[str]:
    return [f"[{counted(count, f'more {noun}')}: raise limit]"] if count > 0 else []
