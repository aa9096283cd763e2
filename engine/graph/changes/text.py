"""The text of a change's impact. What is broken comes first, and is the last to be cut."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from ctxdeck.engine.api.changes import Breakage, ChangedSymbol, Changes, ChangesParams, Verdict
from ctxdeck.engine.api.graph import Step
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.changes.impact import DELETED
from ctxdeck.engine.graph.changes.related_tests import TestFile
from ctxdeck.engine.graph.changes.versions import TOP_LEVEL
from ctxdeck.engine.graph.tools.accounting import Account
from ctxdeck.engine.graph.tools.formatting import grouped, more, shortened, some, step_line, use_line

NAMES_ON_A_LINE = 3
MAX_QUOTED_LINES = 8
LINES_OF_A_FILE = 30
MIN_BROKEN_FILES = 40
MAX_POSSIBLE_USES = 8
MAX_TEST_FILES = 10
MAX_ACCOUNTS = 3
NAME_CHARS = 40
CLEAR = (
    "Nothing found broken in names, imports and signatures."
    " Not checked: types of expressions, members of untyped values, other packages' names, behaviour."
)
_LOCATION = re.compile(r".*?:[\d-]+ (?!\(module\))")
_LISTS = ("files", "symbols", "impacted", "possible_uses", "dependencies", "tests", "test_helpers")


@dataclass
class Report:
    changes: Changes
    params: ChangesParams
    against: str
    stopped_early: bool = False
    test_files: Sequence[TestFile] = ()
    accounts: Sequence[Account] = ()
    """Of the names that went."""
    unjudged: Sequence[str] = ()
    modified_accounts: list[Account] = field(default_factory=list)

    @property
    def _names_on_a_line(self) -> int:
        return max(NAMES_ON_A_LINE, self.params.limit or 0)

    def trimmed(self, limit: int) -> Changes:
        lists = {name: getattr(self.changes, name) for name in _LISTS}
        broken = self.changes.broken
        cut = self.changes.truncated or any(len(entries) > limit for entries in (broken, *lists.values()))
        return replace(
            self.changes,
            truncated=cut,
            broken=_from_every_file(broken, limit),
            **{name: entries[:limit] for name, entries in lists.items()},
        )

    def text(self, limit: int) -> str:
        changes, params = self.changes, self.params
        if not changes.files and not changes.unchecked:
            hint = " For committed work, pass since or base_branch." * (
                not (params.since or params.base_branch)
            )
            return f"No changes against {self.against}.{hint}\nindex_freshness: {changes.index_freshness}"
        most_broken = params.limit or max(limit, MIN_BROKEN_FILES)
        lines = breakage_lines(changes.verdict, changes.broken, changes.unchecked, most_broken)
        if self.unjudged and changes.verdict == "clear":
            lines[0] += f" New {' and '.join(self.unjudged)} names were checked only for occurring elsewhere."
        lines += _accounts(self.accounts, with_prose=True)
        lines += [
            f"{counted(len(changes.files), 'file')} changed against {self.against}",
            *self._files(limit),
        ]
        if changes.symbols:
            if params.direction != "outbound" and any(one.change == "modified" for one in changes.symbols):
                lines += self._callers(limit)
            if params.direction != "inbound":
                lines += self._by_distance("Callees", changes.dependencies, limit, inbound=False) or [
                    "Callees: none."
                ]
        if changes.symbols or self.test_files:
            lines += self._tests(limit)
        if helpers := [step.symbol.handle for step in changes.test_helpers]:
            lines.append(f"Fixtures and helpers that reach it: {some(helpers, self._names_on_a_line)}")
        if self.stopped_early:
            lines.append(
                "[the change reaches thousands of symbols, so the search ended early: there are more]"
            )
        return "\n".join([*lines, f"index_freshness: {changes.index_freshness}"])

    def _files(self, limit: int) -> Iterator[str]:
        changes = self.changes
        successors = {
            (one.moved_to or one.file_path, one.renamed_to or one.title): one
            for one in changes.symbols
            if one.renamed_to or one.moved_to
        }
        # What came or went as a whole stands for its members.
        wholes = {
            (one.file_path, one.name, one.change) for one in changes.symbols if one.change != "modified"
        }
        # Changed tests are listed with the others.
        tests = {one.path for one in self.test_files if "changed" in one.ways}
        tests = tests if any(one.file_path not in tests for one in changes.symbols) else set()
        symbols = [
            one
            for one in changes.symbols
            if not (one.change == "added" and (one.file_path, one.title) in successors)
            and (one.file_path, one.title.rpartition(".")[0], one.change) not in wholes
            and not (one.file_path in tests and one.change != "deleted")
        ]
        # What was there before matters more than what is new, since only it can have callers to break.
        kept = set(sorted(symbols, key=lambda one: one.change == "added")[:limit])
        by_file = grouped(filter(kept.__contains__, symbols), lambda one: one.file_path)
        for file in sorted(changes.files, key=lambda file: file.path not in by_file)[:limit]:
            yield f"{file.path} {file.change}" + f" from {file.old_path}" * bool(file.old_path)
            yield from map(_symbol_line, by_file.get(file.path, ()))
        yield from _more(len(changes.files) - limit, "file")
        yield from _more(len(symbols) - limit, "changed symbol")

    def _callers(self, limit: int) -> Iterator[str]:
        # The users of what went are listed as broken.
        steps = [step for step in self.changes.impacted if not step.parent.endswith(DELETED)]
        yield from self._by_distance("Callers", steps, limit, inbound=True)
        if not steps and self.modified_accounts:
            yield "Callers: none resolved, outside the tests and the change itself."
        uses, most = self.changes.possible_uses, self.params.limit or min(limit, MAX_POSSIBLE_USES)
        if total := sum(len(one.without_edges) for one in self.modified_accounts):
            yield f"Possible uses of what changed, not resolved ({total:,}):"
            yield from (f" {use_line(use)}" for use in uses[:most])
            yield from _more(total - len(uses[:most]), "possible use")
        yield from _accounts(self.modified_accounts, with_prose=False)

    def _by_distance(self, title: str, steps: Sequence[Step], limit: int, *, inbound: bool) -> list[str]:
        lines = []
        for depth, group in itertools.groupby(steps[:limit], lambda step: step.depth):
            lines.append(f"{title} at distance {depth} ({sum(step.depth == depth for step in steps):,}):")
            for parent, reached in grouped(group, lambda step: step.parent).items():
                lines.append(f" of {_LOCATION.sub('', parent, 1)}:")
                lines += [f"  {step_line(replace(step, risk=''), inbound=inbound)}" for step in reached]
        return lines + _more(len(steps) - limit, title[:-1].lower())

    def _tests(self, limit: int) -> Iterator[str]:
        files, most = self.test_files, self.params.limit or min(limit, MAX_TEST_FILES)
        if not files:
            yield "Tests: none found by call, name, text or import. Some may still reach it in other ways."
            return
        yield f"Tests in {counted(len(files), 'file')}, likeliest first [how found]. Others may reach it too."
        for file in files[:most]:
            ways = "; ".join(f"{way} {', '.join(words[:2])}".strip() for way, words in file.ways.items())
            names = [
                test.symbol.title + " (guessed)" * (test.found_by == "call" and test.confidence == "guessed")
                for test in file.tests.values()
                if test.symbol.label not in ("Module", "File")
            ]
            names = list(dict.fromkeys(names))
            yield f" {file.path} [{ways}]" + f": {some(names, self._names_on_a_line)}" * bool(names)
        yield from _more(len(files) - most, "test file")


def breakage_lines(
    verdict: Verdict, broken: Sequence[Breakage], unchecked: Sequence[str], limit: int
) -> list[str]:
    """`limit` is the most rows, each of one file and one cause."""
    if verdict == "clear":
        return [CLEAR]
    lines = ["Nothing found broken, but not all could be checked."] * (verdict == "unsure" and not broken)
    for title, is_certain in (("BROKEN", True), ("MAY BE BROKEN", False)):
        if found := [one for one in broken if one.certain == is_certain]:
            files = counted(len({one.path for one in found}), "file")
            lines += [f"{title}: {counted(len(found), 'line')} in {files}", *_by_cause(found, limit)]
    shown = [f"Not checked: {reason}" for reason in unchecked[: min(limit, MAX_POSSIBLE_USES)]]
    return lines + shown + _more(len(unchecked) - len(shown), "thing not checked", "things not checked")


def _by_cause(broken: Sequence[Breakage], limit: int) -> Iterator[str]:
    rows = grouped(broken, lambda one: (one.cause, one.path))
    # Each file gets a row before any gets a second.
    firsts = {path: (cause, path) for cause, path in sorted(rows, reverse=True)}
    ranked = sorted(rows, key=lambda row: (firsts[row[1]] != row, row))
    for cause, group in itertools.groupby(sorted(ranked[:limit]), lambda row: row[0]):
        yield f" {cause}:"
        for row in group:
            if len(broken) <= MAX_QUOTED_LINES:
                yield from (f"  {one.path}:{one.line} {one.symbol} | {one.text}" for one in rows[row])
            else:
                numbers = some([str(one.line) for one in rows[row]], max(limit, LINES_OF_A_FILE), ",")
                symbols = list(dict.fromkeys(one.symbol for one in rows[row] if one.symbol != TOP_LEVEL))
                names = some([shortened(one, NAME_CHARS) for one in symbols], NAMES_ON_A_LINE)
                yield f"  {row[1]}:{numbers} {names}".rstrip()
    if left := [f"{row[1]}:{rows[row][0].line}" for row in ranked[limit : len(firsts)]]:
        yield f" Also: {some(left, limit)}"
    yield from _more(len(rows) - limit, "row")


def _from_every_file(broken: list[Breakage], limit: int) -> list[Breakage]:
    """Where there are too many, each file keeps its first lines."""
    files = grouped(broken, lambda one: one.path).values()
    ranks = {one: rank for lines in files for rank, one in enumerate(lines)}
    kept = set(sorted(broken, key=ranks.__getitem__)[:limit])
    return [one for one in broken if one in kept]


def _accounts(accounts: Sequence[Account], *, with_prose: bool) -> list[str]:
    """A name that went is worth mending in docs and comments too, so those get their places."""
    accounts = list({one.name: one for one in accounts if one.others or one.unread}.values())
    if len(accounts) > MAX_ACCOUNTS:
        merged = Account("")
        for one in accounts:
            merged.unread += one.unread
            for judgement, lines in one.others.items():
                merged.others.setdefault(judgement, []).extend(lines)
        return [merged.summary((), f"these {len(accounts):,} names")]
    return [one.summary(("docs", "comments", "strings") if with_prose else ()) for one in accounts]


def _symbol_line(symbol: ChangedSymbol) -> str:
    lines = f"{symbol.start_line}" + f"-{symbol.end_line}" * (symbol.end_line > symbol.start_line)
    if symbol.renamed_to or symbol.moved_to:
        verb = "renamed" if symbol.renamed_to else "moved"
        return f" {verb} {symbol.title} to {symbol.renamed_to or symbol.moved_to}"
    if symbol.change == "deleted":
        return f" deleted {symbol.title} (was {lines})"
    return f" {symbol.change} {lines} {symbol.title}" + " (signature too)" * symbol.signature_changed


def _more(count: int, *nouns: str) -> list[str]:
    return more(count, "raise limit", *nouns)
