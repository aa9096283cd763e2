"""What the change of one definition breaks, other than by its name or its parameters."""

import re
from collections.abc import Mapping

from ctxdeck.engine.graph.changes.comparing import SymbolChange, nodes_of
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.fitting import alternatives, instead_of, is_unknown, renamed
from ctxdeck.engine.graph.changes.versions import Definition
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.walking import Walk
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS

_CONDITIONAL = re.compile(r"^(?://go:build|// \+build|# *if(?:n?def)?\b)", re.MULTILINE)


def check_definition(findings: Findings, change: SymbolChange, renames: Mapping[str, str]) -> None:
    _check_declared_type(findings, change, renames)
    _check_duplicate(findings, change)
    _check_overloads(findings, change)
    _check_accessors(findings, change)
    _check_setter(findings, change)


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
    cause = f"{change.title} is now {instead_of(now, was)}"
    for hop in Walk(findings.view, True, ("CALLS", "REFERENCES")).run_once(nodes_of(findings.view, change)):
        uses = [(hop.path, line) for line, _, kind in hop.calls if kind not in (facts.IMPORT, facts.EXPORT)]
        lines = [one for one in uses if not findings.was_rewritten(*one)]
        findings.add(lines, cause, change.source)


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
        for site in possible.without_edges if possible else ():
            findings.add([site] * bool(assigns.search(view.source_line(*site))), cause, change.source)
        # A base may promise that it can, and a renamed setter still hangs on it.
        inherited = [
            one.site for one in nodes if change.successor or findings.meanings.bases(view.node(one.parent_id))
        ]
        findings.add(inherited, cause, change.source)


def _check_duplicate(findings: Findings, change: SymbolChange) -> None:
    """A second definition of one name is refused, or hides the first. A condition or a decorator may allow it."""
    new, view, outline = change.new, findings.view, change.file.new.outline
    if change.old or not new or not outline or new.symbol.kind not in ("function", "method", "class"):
        return
    language = LANGUAGES[outline.language]
    if (
        language.overloads
        or new.symbol.flags & (facts.UNBOUND | facts.OPEN)
        or re.match(r"_\Z|init\Z", new.key[-1])
    ):
        return

    def is_plain(node: Node) -> bool:
        lines, parent = view.index.lines(node.file_path), view.node(node.parent_id)
        depth = len(lines[node.start_line - 1]) - len(lines[node.start_line - 1].lstrip())
        above = next((one for one in lines[: node.start_line - 1][::-1] if one[:depth].strip()), "")
        is_direct = not depth or (parent.label == "Class" and parent.name in above)
        is_accessor = bool(new.symbol.flags & facts.PROPERTY) or "static " in (node.signature or "")
        return is_direct and not (node.decorators or is_accessor or _CONDITIONAL.search("\n".join(lines)))

    for node in nodes_of(view, change)[-1:]:
        in_folder = language.namespaces == "folder"
        others = [
            one
            for one in findings.accountant.namesakes(node.name)
            if (one.label, one.title) == (node.label, node.title)
            and one.id != node.id
            and (one.parent_id == node.parent_id or (in_folder and _share_a_package(findings, one, node)))
        ]
        if others and is_plain(node) and is_plain(others[0]):
            cause = f"{node.title} is also defined at {others[0].file_path}:{others[0].line}"
            findings.add(
                [node.site], cause, change.source, certain=language.checks_types and language.checks_arity
            )


def _share_a_package(findings: Findings, one: Node, other: Node) -> bool:
    """Files whose names differ only after an underscore may be for different platforms."""
    units = [findings.meanings.project.unit(each.file_path) for each in (one, other)]
    stems = {re.sub(r"(?:_[^/]*)?\.\w+\Z", "", each.file_path) for each in (one, other)}
    return len({unit and unit.package for unit in units}) == 1 and len(stems) == 2


def _check_overloads(findings: Findings, change: SymbolChange) -> None:
    old, new, before = change.old, change.new, change.file.old
    if not new:
        return
    # Among declarations, as in a stub or an interface, one more is no fault.
    overloaded = [one for one in before.definitions if one.key[:-1] == new.key[:-1] and one.signatures[1:]]
    if not overloaded:
        return
    lines = [node.site for node in nodes_of(findings.view, change)]
    is_marked = any("@" in one and "overload" in one for one in new.own_lines)
    if old and is_marked and len(old.signatures) > len(new.signatures) == 2:
        findings.add(lines, f"{change.title} has one overload left, which checkers refuse", change.source)
    if _lacks_body(new) and not (old and _lacks_body(old)) and not all(map(_lacks_body, overloaded)):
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
