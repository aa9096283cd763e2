"""New names that lead nowhere, in places where a library may have them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.new_code.uses import NewUse, closest
from ctxdeck.engine.graph.resolution.builtins import COMMON_FIELDS
from ctxdeck.engine.graph.resolution.paths import is_test
from ctxdeck.engine.graph.resolution.values import Instance, Outside, Returns, Space, Value
from ctxdeck.engine.graph.tools.accounting import Line
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.graph.tools.likelihood import is_distinctive
from ctxdeck.engine.graph.tools.mentions import files_with, mentions_in
from ctxdeck.engine.graph.tools.nodes import TYPES, sql_list
from ctxdeck.engine.index.terms import parts_of
from ctxdeck.engine.syntax import facts

_OF_TEST_LIBRARIES = re.compile(r"assert|refute|expect|must_|wont_|to(?:Be|Have|Match|Contain|Throw)")
_OF_BUILT_IN_TYPES = {name for kind in (str, bytes, int, float, list, dict, set) for name in dir(kind)}


def judge_doubts(findings: Findings, doubts: Sequence[tuple[NewUse, str]]) -> None:
    """Each comes with its cause, or with none if it resembles no name in its place."""
    reported, unexplained = {(one.path, one.line) for one in findings.broken}, []
    for name, found in grouped(doubts, lambda one: one[0].site.name).items():
        first, lines = found[0][0], [use.line for use, _ in found]
        if name in first.rules.common_methods | COMMON_FIELDS or reported.issuperset(lines):
            continue
        if findings.is_late() or _occurs_elsewhere(findings, name, lines):
            continue
        if causes := [(use, cause) for use, cause in found if cause]:
            for use, cause in causes:
                use.report(cause, certain=False)
        else:
            unexplained.append(first)
    receivers = Counter(map(_receiver, unexplained))
    for use in unexplained:
        name, (path, line) = use.site.name, use.line
        is_telling = len(use.expr) == 1 or is_distinctive(name)
        if (is_telling and not _is_a_librarys(use, receivers[_receiver(use)])) or _is_misspelt(use, name):
            reason = "New names that no other code has, so a library's or mistakes"
            findings.skip(reason, f"`{name}` ({path}:{line})")


def _is_a_librarys(use: NewUse, new_members: int) -> bool:
    """`new_members` counts the names on its receiver that no other code has."""
    name, language = use.site.name, use.unit.language
    if (is_test(use.unit.path) and _OF_TEST_LIBRARIES.match(name)) or not name.isidentifier():
        return True
    if len(use.expr) == 1:
        query = "SELECT 1 FROM nodes WHERE label = 'Function' AND language = ? AND NOT is_test LIMIT 1"
        is_function = name[0].islower() and not language.implicit_this
        return is_function and not use.findings.view.rows(query, language.name)
    values = [use.resolver.settle(use.value_of(use.expr[:end])) for end in range(1, len(use.expr))]
    if isinstance(values[-1], Instance) and values[-1].of.kind != "type_parameter":
        return False
    if (use.site.kind == facts.WRITE and not language.checks_types) or name in _OF_BUILT_IN_TYPES:
        return True
    known = next(filter(None, reversed(values)), None)
    return (_is_foreign(known) or new_members > 1) and not _is_named_after_a_type(use)


def _is_foreign(value: Value) -> bool:
    """A container may hold things of ours."""
    if isinstance(value, Returns):
        return _is_foreign(value.result)
    if isinstance(value, Outside):
        is_literal = value.name in ("Collection", "Array") and not value.arguments
        return not is_literal and all(map(_is_foreign, value.arguments))
    return isinstance(value, Space)


def _receiver(use: NewUse) -> tuple[str, int, str]:
    return use.unit.path, use.site.use.scope, _word_before(use) or use.site.name


def _word_before(use: NewUse) -> str:
    found = re.search(
        rf"(\w+)\W?(?:\.|->){re.escape(use.site.name)}\b", use.findings.view.source_line(*use.line)
    )
    return found[1] if found else ""


def _is_named_after_a_type(use: NewUse) -> bool:
    view = use.findings.view

    def last_words() -> set[str]:
        rows = view.rows(f"SELECT DISTINCT name FROM nodes WHERE label IN {sql_list(TYPES)} AND NOT is_test")
        return {word for (name,) in rows for word in parts_of(name)[-1:]}

    return not view.memo.get("last words of types", last_words).isdisjoint(parts_of(_word_before(use))[-1:])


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
