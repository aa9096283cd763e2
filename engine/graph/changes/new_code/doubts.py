"""New names that lead nowhere, in places where a library may have them."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.new_code.uses import WORD, NewUse, closest
from ctxdeck.engine.graph.changes.versions import FileChange, Source
from ctxdeck.engine.graph.resolution.builtins import COMMON_FIELDS
from ctxdeck.engine.graph.resolution.paths import is_test
from ctxdeck.engine.graph.resolution.values import Outside, Returns, Space, Value
from ctxdeck.engine.graph.tools.accounting import Line
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.graph.tools.likelihood import is_distinctive
from ctxdeck.engine.graph.tools.mentions import files_with, mentions_in
from ctxdeck.engine.graph.tools.nodes import TYPES, sql_list
from ctxdeck.engine.index.terms import definition_key, parts_of
from ctxdeck.engine.syntax import facts

_QUOTED = re.compile(r"""["'](\w+)["']""")
_OF_TEST_LIBRARIES = re.compile(r"assert|refute|expect|must_|wont_|to(?:Be|Have|Match|Contain|Throw)")
_OF_PYTHONS_TYPES = {name for kind in (str, bytes, int, float, list, dict, set, Path) for name in dir(kind)}


def judge_doubts(findings: Findings, doubts: Sequence[tuple[NewUse, str]]) -> None:
    """Each comes with its cause, or with none if it resembles no name in its place."""
    reported = {(one.path, one.line) for one in findings.broken}
    for name, found in grouped(doubts, lambda one: one[0].site.name).items():
        first, lines = found[0][0], [use.line for use, _ in found]
        if name in first.rules.common_methods | COMMON_FIELDS or reported.issuperset(lines):
            continue
        if findings.is_late() or _occurs_elsewhere(findings, name, lines):
            continue
        if causes := [(use, cause) for use, cause in found if cause]:
            for use, cause in causes:
                use.report(cause, certain=False)
        elif replaced := closest(name, first.file.names_on_removed_lines):
            for use, _ in found:
                use.report(f"`{name}` occurs nowhere else, and `{replaced}` stood here", certain=False)
        elif _may_be_meant_as_ours(first) or _is_misspelt(first, name):
            reason = "New names that no other code has, so a library's or mistakes"
            findings.skip(reason, f"`{name}` ({lines[0][0]}:{lines[0][1]})")


def check_quoted_names(findings: Findings, file: FileChange) -> None:
    """Strings that named a symbol, and now differ from it by a slip."""
    named = {word for line in file.removed_lines for word in _QUOTED.findall(line)}
    if not named or not file.new.outline:
        return
    for number, line in enumerate(findings.view.index.lines(file.path), 1):
        for word in _QUOTED.findall(line) if findings.was_rewritten(file.path, number) else ():
            meant, place = closest(word, named) * (word not in named), (file.path, number)
            if meant and findings.namesakes(meant) and not _occurs_elsewhere(findings, word, [place]):
                cause = f"`{word}` occurs nowhere else, and `{meant}` stood here"
                findings.add([place], cause, Source(file.path))


def _may_be_meant_as_ours(use: NewUse) -> bool:
    name, language = use.site.name, use.unit.language
    if (is_test(use.unit.path) and _OF_TEST_LIBRARIES.match(name)) or name[0] == "$":
        return False
    if len(use.expr) == 1:
        view = use.findings.view
        if definition_key(name) in map(
            definition_key, WORD.findall(" ".join(view.index.outline(use.unit.path).imports))
        ):
            return False
        # Where all functions are methods, a bare call is of one that is built in.
        query = "SELECT 1 FROM nodes WHERE label = 'Function' AND language = ? AND NOT is_test LIMIT 1"
        return name[0].isupper() or language.implicit_this or bool(view.rows(query, language.name))
    if not is_distinctive(name) or name in _OF_PYTHONS_TYPES or name in use.rules.library_methods:
        return False
    resolver = use.resolver
    values = [resolver.settle(use.value_of(use.expr[:end])) for end in range(1, len(use.expr))]
    values = [resolver.types.unaliased(one) for one in values]
    if values[-1] is not None:
        return not _is_foreign(values[-1])
    if use.site.kind == facts.WRITE and not language.declares_fields:
        return False
    known = next(filter(None, reversed(values)), None)
    return bool(known and not _is_foreign(known)) or _is_named_after_a_type(use)


def _is_foreign(value: Value) -> bool:
    """A container may hold things of ours."""
    if isinstance(value, Returns):
        return _is_foreign(value.result)
    if isinstance(value, Outside):
        return all(one is None or _is_foreign(one) for one in value.arguments)
    return isinstance(value, Space)


def _is_named_after_a_type(use: NewUse) -> bool:
    """Whether the word before the dot ends as the name of one of the project's types does."""
    view = use.findings.view
    found = re.search(rf"(\w+)[?!&]?(?:\.|->){re.escape(use.site.name)}\b", view.source_line(*use.line))

    def last_words() -> set[str]:
        rows = view.rows(f"SELECT DISTINCT name FROM nodes WHERE label IN {sql_list(TYPES)} AND NOT is_test")
        return {word for (name,) in rows for word in parts_of(name)[-1:]}

    return any(
        one in view.memo.get("last words of types", last_words)
        for one in parts_of(found[1] if found else "")[-1:]
    )


def _occurs_elsewhere(findings: Findings, name: str, lines: Collection[Line]) -> bool:
    if findings.namesakes(name) or any(name in one.old.used_names for one in findings.files):
        return True
    index = findings.view.index
    paths = filter(findings.accountant.is_parsed, files_with(index, name))
    mentions = (one for path in paths for one in mentions_in(index, path, name))
    return any((one.path, one.line) not in lines and not one.has("comment") for one in mentions)


def _is_misspelt(use: NewUse, name: str) -> bool:
    query = "SELECT DISTINCT name FROM nodes WHERE name >= ? AND name < ? AND +label IN ('Method', 'Field')"
    rows = use.findings.view.rows(query, name[0], f"{name[0]}\U0010ffff")
    return bool(closest(name, [*(one for (one,) in rows), *use.file.old.used_names]))
