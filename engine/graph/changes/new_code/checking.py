"""Each new use goes to the check of its kind. Those that may be a library's are judged together at the end."""

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.imports import ASSIGNS_EXPORTS
from ctxdeck.engine.graph.changes.new_code.calls import check_call
from ctxdeck.engine.graph.changes.new_code.doubts import check_quoted_names, judge_doubts
from ctxdeck.engine.graph.changes.new_code.members import check_access, check_member
from ctxdeck.engine.graph.changes.new_code.modules import check_import
from ctxdeck.engine.graph.changes.new_code.names import check_name
from ctxdeck.engine.graph.changes.new_code.uses import WORD, NewUse, is_found, new_uses
from ctxdeck.engine.graph.resolution.units import Unit
from ctxdeck.engine.graph.resolution.values import Choice
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Link


def check_new_code(findings: Findings) -> None:
    doubts: list[tuple[NewUse, str]] = []
    for use in new_uses(findings, doubts):
        _check_resolution(use)
        check_call(use)
        check_access(use)
    judge_doubts(findings, doubts)
    for file in findings.files:
        if not findings.is_late():
            check_quoted_names(findings, file)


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
