"""Each new use goes to the check of its kind. Those that may be a library's are judged together at the end."""

from collections.abc import Collection

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.imports import ASSIGNS_EXPORTS
from ctxdeck.engine.graph.changes.new_code.calls import check_call
from ctxdeck.engine.graph.changes.new_code.members import check_access, check_member
from ctxdeck.engine.graph.changes.new_code.modules import check_import
from ctxdeck.engine.graph.changes.new_code.names import check_name
from ctxdeck.engine.graph.changes.new_code.uses import WORD, NewUse, closest, is_found, new_uses
from ctxdeck.engine.graph.resolution.builtins import COMMON_FIELDS
from ctxdeck.engine.graph.resolution.units import Unit
from ctxdeck.engine.graph.resolution.values import Choice
from ctxdeck.engine.graph.tools.accounting import Line
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.graph.tools.likelihood import is_distinctive
from ctxdeck.engine.graph.tools.mentions import files_with, mentions_in
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Link


def check_new_code(findings: Findings) -> None:
    doubts: list[tuple[NewUse, str]] = []
    for use in new_uses(findings, doubts):
        _check_resolution(use)
        check_call(use)
        check_access(use)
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
        elif len(first.expr) == 1 or is_distinctive(name) or _is_misspelt(first, name):
            reason = "New names that no other code has, so a library's or mistakes"
            findings.skip(reason, f"`{name}` ({lines[0][0]}:{lines[0][1]})")


def _check_resolution(use: NewUse) -> None:
    site, (*owner, name) = use.site, use.expr
    is_guess = isinstance(site.value, Choice) and not site.value.sure
    if isinstance(site.value, Unit) and isinstance(site.use, Link) and name == facts.DEFAULT:
        if not ASSIGNS_EXPORTS.search(use.text_of(site.value.path)):
            use.report(f"{site.value.path} has no default export", certain=True)
    elif is_found(site.value) and not is_guess:
        return
    elif isinstance(site.use, Link):
        if site.use.exported and not owner and name.isidentifier() and not use.unit.language.relative_paths:
            check_name(use, name)
        elif not is_guess:
            check_import(use, site.use)
    elif name == site.name and WORD.fullmatch(name) and site.kind != facts.INJECTED:
        if not owner:
            check_name(use, name)
        elif (receiver := use.resolver.settle(use.value_of(tuple(owner)))) is None or not is_guess:
            check_member(use, receiver, name)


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
