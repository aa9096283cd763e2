"""The tests worth running for a change. Many reach it through HTTP, fixtures or reflection, which no edge shows."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import asdict

from ctxdeck.engine.api.changes import FoundBy, RelatedTest
from ctxdeck.engine.api.graph import Step
from ctxdeck.engine.graph.changes.comparing import SymbolChange
from ctxdeck.engine.graph.changes.versions import TOP_LEVEL
from ctxdeck.engine.graph.tools.likelihood import family_of, is_distinctive
from ctxdeck.engine.graph.tools.mentions import files_with, mentions_in
from ctxdeck.engine.graph.tools.nodes import CALLABLES, Node
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.terms import joined, parts_of, stem, telling_name
from ctxdeck.engine.syntax.languages import LANGUAGES, PLAIN_TEXT

MAX_WORDS = 60
MAX_FILES_WITH_A_WORD = 12
SURROUNDINGS_WEIGHT = 0.25
_WEIGHTS: dict[FoundBy, float] = {"changed": 10, "call": 4, "name": 3, "text": 2, "import": 1}
_WORD = re.compile(r"[^\W\d]\w{3,}")
_AFFIXES = ("test", "tests", "spec", "unittest", "it")


@dataclass
class TestFile:
    path: str
    score: float = 0
    ways: dict[FoundBy, list[str]] = field(default_factory=dict)
    """How it was found, with the words that gave it away."""
    tests: dict[str, RelatedTest] = field(default_factory=dict)


class TestFinder:
    """For one answer."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._files: dict[str, TestFile] = {}
        self._tests_in = functools.cache(self._load_tests)
        self._with_word = functools.cache(self._test_files_with)

    def find(
        self, changes: Sequence[SymbolChange], paths: Sequence[str], reaching: Sequence[Step]
    ) -> list[TestFile]:
        """Likeliest first. `reaching` are the tests that changed, or that call the change."""
        self._files = {}
        for step in reaching:
            path = step.symbol.file_path
            how: FoundBy = "call" if step.depth else "changed"
            doubt = max(1, step.depth) * (2 if step.confidence == "guessed" else 1)
            file = self._add(path, how, 0 if path in self._files else 1 / doubt)
            file.tests[step.symbol.handle] = RelatedTest(**asdict(step), found_by=how)
        paths = [path for path in paths if not self._is_test(path)]
        changes = [one for one in changes if one.file.path in paths]
        self._by_text(changes)
        self._by_name(paths)
        self._by_import(paths)
        for file in self._files.values():
            if not file.tests:
                way, words = next(iter(file.ways.items()))
                modules = self._view.nodes("file_path = ? AND +label IN ('Module', 'File')", file.path)
                self._add_test(file, modules[-1:], way, words[0])
        return sorted(self._files.values(), key=lambda file: (-file.score, file.path))

    def _by_text(self, changes: Sequence[SymbolChange]) -> None:
        index = self._view.index
        words: dict[tuple[str, str], float] = {}
        for word, family, weight in _search_words(changes):
            words.setdefault((word, family), weight)
        for (word, family), weight in list(words.items())[:MAX_WORDS]:
            paths = [one for one in self._with_word(word) if family_of(index.files[one].language) == family]
            for path in paths if len(paths) <= MAX_FILES_WITH_A_WORD else ():
                tests, share = self._tests_in(path), weight / len(paths)
                if named := [node for node in tests if joined(parts_of(word)) in _run_together(node.name)]:
                    self._add_test(self._add(path, "name", share, word), named, "name", word)
                lines = [one.line for one in mentions_in(index, path, word) if not one.has("comment")]
                if lines and (weight == 1 or (tests and is_distinctive(word))):
                    holders = [n for n in tests if any(n.start_line <= at <= n.end_line for at in lines)]
                    self._add_test(self._add(path, "text", share, word), holders, "text", word)

    def _by_name(self, paths: Sequence[str]) -> None:
        by_subject = self._view.memo.get("tests by subject", self._tests_by_subject)
        for path in paths:
            family = (
                family_of(self._view.index.files[path].language) if path in self._view.index.files else ""
            )
            found = by_subject.get(_subject(telling_name(path)), ())
            found = [one for one in found if family in ("", family_of(self._view.index.files[one].language))]
            found = list(filter(self._tests_in, found[: 10 * MAX_FILES_WITH_A_WORD]))
            folders = set(path.split("/")[:-1])
            closeness = {one: len(folders.intersection(re.split("[/_]", one))) for one in found}
            closest = [one for one in found if closeness[one] == max(closeness.values())]
            for one in closest if len(closest) <= MAX_FILES_WITH_A_WORD else ():
                self._add(one, "name", 1 / math.sqrt(len(closest)), path.rpartition("/")[2])

    def _by_import(self, paths: Sequence[str]) -> None:
        rows = self._view.rows(
            "SELECT a.file_path, b.file_path FROM nodes b CROSS JOIN edges e ON e.target = b.id"
            " AND e.type IN ('IMPORTS', 'TESTS_FILE') CROSS JOIN nodes a ON a.id = e.source"
            f" WHERE b.file_path IN {EACH} AND +b.label = 'Module' AND a.is_test ORDER BY 1, 2",
            listed(paths),
        )
        importers = Counter(path for _, path in rows)
        for test, path in rows:
            if self._is_test(test) and self._tests_in(test):
                self._add(test, "import", 1 / math.sqrt(importers[path]), path.rpartition("/")[2])

    def _add(self, path: str, way: FoundBy, share: float, word: str = "") -> TestFile:
        file = self._files.setdefault(path, TestFile(path))
        file.score += _WEIGHTS[way] * share
        words = file.ways.setdefault(way, [])
        words += [word] * (word not in ("", *words))
        return file

    def _add_test(self, file: TestFile, nodes: Sequence[Node], way: FoundBy, word: str) -> None:
        for node in nodes:
            test = RelatedTest(
                self._view.cite(node), 1, "", "", "guessed", file.path, [], found_by=way, evidence=word
            )
            file.tests.setdefault(node.handle, test)

    def _is_test(self, path: str) -> bool:
        record = self._view.index.files.get(path)
        return record is not None and record.role == Role.TEST

    def _test_files_with(self, word: str) -> list[str]:
        return list(filter(self._is_test, files_with(self._view.index, word)))

    def _load_tests(self, path: str) -> list[Node]:
        """Not the groups that hold them."""
        nodes = [one for one in self._view.nodes("file_path = ?", path) if is_test_case(one, called=False)]
        tests = {one.id for one in nodes if " " in one.name}
        groups = {one.parent_id for one in nodes if one.id in tests}
        return [one for one in nodes if one.id not in groups and (one.id in tests or not tests)]

    def _tests_by_subject(self) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for path, record in self._view.index.files.items():
            if record.role == Role.TEST and record.indexed:
                *folders, name = path.split("/")
                subject = _subject(name.partition(".")[0]) or _subject("".join(folders[-1:]))
                grouped.setdefault(subject, []).append(path)
        return grouped


def is_test_case(node: Node, *, called: bool) -> bool:
    if node.label not in CALLABLES or not node.is_test:
        return False
    named = node.name.lower().startswith(("test", "benchmark", "example", "fuzz"))
    return named or not (called or LANGUAGES[node.language or PLAIN_TEXT].named_tests)


def _subject(name: str) -> str:
    return stem("".join(part for part in parts_of(name) if part not in _AFFIXES))


def _run_together(name: str) -> str:
    return "".join(parts_of(name))


def _search_words(changes: Sequence[SymbolChange]) -> Iterator[tuple[str, str, float]]:
    """Each with its family of languages and its weight.

    First the symbols' names, then the rare words of the lines that came and went, then what surrounds those.
    """
    outlines = [one.file.new.outline or one.file.old.outline for one in changes]
    known = [(one, family_of(each.language)) for one, each in zip(changes, outlines, strict=True) if each]
    for change, family in known:
        names = change.definition.key[-2:][::-1]
        yield from ((name, family, 1) for name in names if name != TOP_LEVEL and not name.endswith("__"))
    for change, family in known:
        if change.old and change.new:
            lines = sorted(set(change.old.own_lines) ^ set(change.new.own_lines))
            yield from ((word, family, 1) for word in _rare_words(lines))
    for change, family in known:
        body = change.new.own_lines if change.old and change.new and change.title != TOP_LEVEL else []
        words = (telling_name(change.file.path), *_rare_words(body))
        yield from ((word, family, SURROUNDINGS_WEIGHT) for word in words)


def _rare_words(lines: Sequence[str]) -> Iterator[str]:
    return (word for word in _WORD.findall("\n".join(lines)) if len(parts_of(word)) > 1)
