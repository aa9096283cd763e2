"""Calls that a diff wrote, and that do not fit what they call."""

import re

import msgspec

from ctxdeck.engine.graph.changes.fitting import misfit, signatures_of, wrong_literal
from ctxdeck.engine.graph.changes.new_code.uses import NewUse
from ctxdeck.engine.graph.changes.records import record_constructor
from ctxdeck.engine.graph.changes.versions import definitions_of
from ctxdeck.engine.graph.resolution.paths import is_test
from ctxdeck.engine.graph.resolution.units import Def
from ctxdeck.engine.graph.resolution.values import Choice, Outside, callee_of, defs_of
from ctxdeck.engine.graph.tools.formatting import shortened
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import with_sources
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call

# Any other decorator may give a function other parameters.
_KEEPS_PARAMETERS = re.compile(
    r"@[\w.]*(?:(?:static|class|abstract)method|overload|override|final|cache|contextmanager|deprecated)\b"
)
_OTHER_FIELDS = re.compile(r"alias|extra\b|validator|init=False|\b_\w+: ")


def check_call(use: NewUse) -> None:
    view, call, value = use.findings.view, use.site.use, use.site.value
    if not isinstance(value, Def | Choice) or (isinstance(value, Choice) and not value.sure):
        return
    if not isinstance(call, Call) or call.is_reference or call.name != call.callee[-1]:
        return
    callee, language = callee_of(value), use.unit.language
    nodes = _functions(view, use, callee)
    definitions = [one for node in nodes for one in definitions_of(view, node)]
    signatures = signatures_of(definitions)
    header = definitions[0].detail.signature if definitions else ""
    is_strict = language.checks_arity and callee.unit.language.checks_arity
    is_sure = is_strict and bool(use.rules.predeclared)
    if callee.kind == "class" and not nodes and _has_plain_fields(view, use, callee):
        signatures, header = record_constructor(view, view.node(callee.id))
        is_sure = not callee.symbol.bases
    arguments = msgspec.json.decode(call.arguments, type=list[str])
    if not signatures or not _shows_its_arguments(view, use, call, arguments):
        return
    if any(_takes_others(use, one) for one in nodes) or not (is_strict or use.rules.predeclared):
        return
    # Where parameters need types, a function without them has those of the place where it is written.
    is_typed_apart = any(not (each.type or each.optional) for one in signatures for each in one.parameters)
    if is_typed_apart and is_strict and use.rules.has_objects and callee.kind == "method":
        return
    # A method that is taken from its type may be given its object by hand.
    by_type = len(call.callee) > 1 and any(
        one.kind != "variable" for one in defs_of(use.value_of(call.callee[:-1]))
    )
    readings = [arguments, *[arguments[1:]] * (by_type and callee.kind == "method")]
    problems = [misfit(one, each, language) for each in readings for one in signatures]
    if all(problems):
        reads_any = any("arguments" in line for one in definitions for line in one.own_lines)
        if is_strict or not (reads_any or any(one and one.startswith("needs") for one in problems)):
            problem = (
                problems[0] if len(signatures) == 1 else f"has no overload for these {call.count} arguments"
            )
            use.report(f"{call.name} {problem}; it is `{shortened(header)}`", certain=is_sure)
    elif len(readings) == 1 and (problem := wrong_literal(signatures, arguments, language)):
        use.report(f"{call.name} {problem}", certain=is_strict and language.checks_types)


def _functions(view: View, use: NewUse, callee: Def) -> list[Node]:
    """All that the call may run: overloads, overrides, or a class's constructors. Empty if some are not known."""
    members = use.resolver.members
    if callee.kind == "class":
        for part in members.lineage(callee):
            if isinstance(part, Outside) or part.flags & facts.HIDDEN:
                break
            node = view.node(part.id)
            if constructors := [one for one in view.members(node) if one.is_constructor]:
                return [] if record_constructor(view, view.node(callee.id))[0] else constructors
            if part.unit.language.overloads:
                break
        return []
    defs = defs_of(use.site.value)
    if callee.name != use.site.name and len(use.expr) > 1:
        return []
    if any(
        one.kind not in ("function", "method") or one.flags & (facts.HIDDEN | facts.PROPERTY) for one in defs
    ):
        return []
    holder = members.holder(callee) if callee.unit.language.overloads else None
    is_universal = re.fullmatch(use.rules.predeclared or "|".join(use.rules.common_methods), callee.name)
    may_inherit = holder and not use.rules.predeclared and holder.symbol.bases
    if holder and (is_universal or may_inherit or members.has_outside_base(holder)):
        return []
    overloads = [
        one for each in defs for one in view.nodes("qualified_name = ?", view.node(each.id).qualified_name)
    ]
    return [one for node in dict.fromkeys(overloads) for one in with_sources(view, node, "OVERRIDE")]


def _has_plain_fields(view: View, use: NewUse, record: Def) -> bool:
    """Whether they are all in sight, and none goes by another name."""
    for part in use.resolver.members.lineage(record):
        if isinstance(part, Outside):
            if not re.fullmatch(use.rules.record_marker, part.name):
                return False
        elif part.flags & facts.HIDDEN or _OTHER_FIELDS.search(view.source_of(view.node(part.id))):
            return False
    return True


def _takes_others(use: NewUse, node: Node) -> bool:
    """Whether its parameters may not be those written: it is decorated, has a declared type, or is a stand-in."""
    decorators = (node.value_of("decorators") or ()) if use.rules.decorators_wrap else ()
    before, _, after = (node.signature or "").partition(node.name)
    is_declared_apart = "let " in before or re.match(r"[?!]?: |.*\)\(", after)
    is_stand_in = node.is_test and not is_test(use.unit.path) and node.file_path != use.unit.path
    return not all(map(_KEEPS_PARAMETERS.match, decorators)) or bool(is_declared_apart or is_stand_in)


def _shows_its_arguments(view: View, use: NewUse, call: Call, arguments: list[str]) -> bool:
    """Markup, literals, templates and the bodies of macros are calls too, with no list of arguments."""
    rest = view.source_line(use.unit.path, call.line).partition(call.name)[2]
    if not rest.startswith("(") or (not arguments and not rest.startswith("()")):
        return False
    # Where a function returns several values, they fill as many parameters.
    return not (use.rules.spreads_results and len(arguments) == 1 and "(" in arguments[0])
