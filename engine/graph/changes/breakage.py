"""What a diff has broken in the working tree: all the checks, in the order of their claim on a line."""

import re
from collections.abc import Mapping, Sequence

from ctxdeck.engine.graph.changes.arguments import TYPE_CHARS, callee_of, check_calls
from ctxdeck.engine.graph.changes.bases import check_uses_as_base, lost_bases
from ctxdeck.engine.graph.changes.comparing import SymbolChange, new_names, nodes_of
from ctxdeck.engine.graph.changes.contracts import check_contracts
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.fitting import alternatives, is_unknown, renamed
from ctxdeck.engine.graph.changes.imports import check_imports
from ctxdeck.engine.graph.changes.new_calls import check_new_calls
from ctxdeck.engine.graph.changes.new_uses import new_uses
from ctxdeck.engine.graph.changes.records import check_records
from ctxdeck.engine.graph.changes.removals import Removals
from ctxdeck.engine.graph.changes.restoring import RestoredProject
from ctxdeck.engine.graph.changes.unresolved import Unresolved
from ctxdeck.engine.graph.changes.users import check_broken_types
from ctxdeck.engine.graph.changes.versions import Definition, FileChange, Source, current_version
from ctxdeck.engine.graph.tools.formatting import shortened, some
from ctxdeck.engine.graph.tools.meanings import Meanings
from ctxdeck.engine.graph.tools.walking import Walk
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.roles import role_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS

MAX_NAMED_FILES = 5


def find_breakage(findings: Findings, changes: Sequence[SymbolChange]) -> None:
    view, files = findings.view, findings.files
    project = RestoredProject(view, [file.old for file in files])
    before = Meanings(view, project)
    check_imports(findings, project, before, files)
    lost = list(lost_bases(findings, before, changes))
    Removals(findings, project, before).check(files, changes, lost)
    check_broken_types(findings)
    checked, renames = set(), new_names(changes)
    for change in changes:
        if findings.is_late():
            break
        check_contracts(findings, change)
        _check_declared_type(findings, change, renames)
        if change.old and change.new and change.old.header == change.new.header:
            continue
        file, key = change.file, change.definition.key
        if change.old and (file.path, key) not in checked:
            checked.add((file.path, key))
            old, new = file.old.by_key[change.old.key], current_version(view, file.path).by_key.get(key, [])
            if callee := callee_of(file, old, new, nodes_of(view, change), renames):
                check_calls(findings, callee)
    check_records(findings, changes)
    for one in lost:
        check_uses_as_base(findings, one)
    for change in changes:
        _check_visibility(findings, change)
        _check_overloads(findings, change)
        _check_accessors(findings, change)
        _check_setter(findings, change)
    _check_parsing(findings, files)
    unresolved = Unresolved(findings)
    for uses in new_uses(findings):
        unresolved.check(uses)
        check_new_calls(findings, uses)
    unresolved.finish()


def _check_declared_type(findings: Findings, change: SymbolChange, renames: Mapping[str, str]) -> None:
    """Of a field, a variable or an alias. An alias's members are symbols of their own, and a cut text says nothing."""
    if not (change.old and change.new) or change.new.symbol.kind in CALLABLE_KINDS:
        return
    was, now = (renamed(one.detail.declared_type, renames) for one in (change.old, change.new))
    if (
        is_unknown(was)
        or not now
        or re.search("[{…]|//|/\\*", was + now)
        or alternatives(was) == alternatives(now)
    ):
        return
    cause = f"{change.title} was `{shortened(was, TYPE_CHARS)}` and is `{shortened(now, TYPE_CHARS)}`"
    for hop in Walk(findings.view, True, ("CALLS", "REFERENCES")).run_once(nodes_of(findings.view, change)):
        uses = [(hop.path, line) for line, _, kind in hop.calls if kind not in (facts.IMPORT, facts.EXPORT)]
        lines = [one for one in uses if not findings.was_rewritten(*one)]
        findings.add(lines, f"{cause}, and these uses were not checked", change.source)


def _check_setter(findings: Findings, change: SymbolChange) -> None:
    key, view = change.definition.key, findings.view
    setter = re.compile(rf"\.setter\b|\bset {re.escape(key[-1])}\(")
    had, has = (
        [
            bool(setter.search(one.detail.decorators + one.detail.signature))
            for one in version.by_key.get(key, ())
        ]
        for version in (change.file.old, change.file.new)
    )
    if any(had) and has and not any(has) and change.file.new.by_key[key][0].symbol.flags & facts.PROPERTY:
        cause, nodes = f"{change.title} can no longer be set", nodes_of(view, change)
        assigns = re.compile(rf"\.{re.escape(key[-1])} *[-+*/|&]?=(?!=)")
        for hop in Walk(view, True).run_once(nodes):
            lines = [one for one in hop.sites if assigns.search(view.source_line(*one))]
            findings.add(lines, cause, change.source, certain=hop.confidence == "resolved")
        possible = findings.accountant.account(nodes) if nodes else None
        for one in possible.likely if possible else ():
            findings.add([(one.path, one.line)] * bool(assigns.search(one.text)), cause, change.source)
        # A base may promise that it can.
        inherited = [one.site for one in nodes if findings.meanings.bases(view.node(one.parent_id))]
        findings.add(inherited, cause, change.source)


def _check_visibility(findings: Findings, change: SymbolChange) -> None:
    """The resolver finds a private member as readily as a public one."""
    old, new = change.old, change.new
    if not (old and new and old.detail.visibility != new.detail.visibility == "private"):
        return
    if "private" in new.detail.signature.split():
        types = ("CALLS", "CALL_REFERENCE", "REFERENCES")
        for hop in Walk(findings.view, True, types).run_once(nodes_of(findings.view, change)):
            if hop.path != change.file.path:
                cause, is_sure = f"{change.title} is now private", hop.confidence == "resolved"
                findings.add(hop.sites, cause, change.source, certain=is_sure)


def _check_overloads(findings: Findings, change: SymbolChange) -> None:
    old, new, before = change.old, change.new, change.file.old
    if not new or not before.outline or not _lacks_body(new) or (old and _lacks_body(old)):
        return
    # Among declarations, as in a stub or an interface, one more is no fault.
    siblings = [one for one in before.definitions if one.key[:-1] == new.key[:-1] and one.signatures]
    if any(len(one.signatures) > 1 and not _lacks_body(one) for one in siblings):
        lines = [node.site for node in nodes_of(findings.view, change)]
        findings.add(lines, f"{change.title} has overloads and no implementation", change.source)


def _lacks_body(function: Definition) -> bool:
    """A definition has the decorators and the signature of its last part."""
    last = function.signatures[-1:]
    is_declared = (
        any(one.is_declaration for one in last) and "abstract" not in function.detail.signature.split()
    )
    return is_declared or 'overload"' in function.detail.decorators


def _check_accessors(findings: Findings, change: SymbolChange) -> None:
    """`@name.setter` needs the getter above it, and keeps the name defined when that has gone."""
    key, file = change.definition.key, change.file
    before, after = (version.by_key.get(key, [])[:1] for version in (file.old, file.new))
    was, is_now = (
        any(f'"@{key[-1]}.' in one.detail.decorators for one in first) for first in (before, after)
    )
    if before and is_now and not was:
        for node in nodes_of(findings.view, change)[:1]:
            cause = f"{change.title} has lost the definition that its decorator extends"
            findings.add([(file.path, node.start_line)], cause, change.source, certain=True)


def _check_parsing(findings: Findings, files: Sequence[FileChange]) -> None:
    unparsed = []
    for file in files:
        old, new, language = file.old, file.new, language_of(file.path)
        line = current_version(findings.view, file.path).error_line if new.error_line else 0
        if line and not old.error_line:
            cause = f"{file.path} has a syntax error, or syntax new to us"
            findings.add([(file.path, line)], cause, Source(file.path))
        packages = {one.outline.package for one in (old, new) if one.outline}
        if len(packages) > 1 and file.change == "modified":
            findings.skip(f"{file.path} is in another package now, and its users were not checked.")
        is_code = LANGUAGES[language].content == "code" and role_of(file.path, language) != Role.DOCS
        has_no_outline = old.failure or new.failure or not (old.outline or LANGUAGES[language].grammar)
        if is_code and has_no_outline and (old.failure or not set(old.lines) <= set(new.lines)):
            unparsed.append(file.path)
    if unparsed:
        findings.skip(f"Not parsed, so what they lost is not known: {some(unparsed, MAX_NAMED_FILES)}.")
