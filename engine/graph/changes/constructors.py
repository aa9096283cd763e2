"""Classes that have lost their constructor, and so take the arguments of a base's."""

from ctxdeck.engine.graph.changes.arguments import Callee, check_calls
from ctxdeck.engine.graph.changes.comparing import SymbolChange
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.fitting import signatures_of
from ctxdeck.engine.graph.changes.records import record_constructor
from ctxdeck.engine.graph.changes.users import first_uses
from ctxdeck.engine.graph.changes.versions import definitions_of
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.resolution.units import Def
from ctxdeck.engine.graph.resolution.values import Outside
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import closure, with_sources
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.engine.syntax.model import Signature


def check_lost_constructor(findings: Findings, change: SymbolChange, owner: Node) -> None:
    view, cause = findings.view, f"{owner.title} lost its constructor"
    made = first_uses(view, with_sources(view, owner, "INHERITS"), "CALLS")
    before, (after, header) = signatures_of([change.definition]), _successor(findings, owner)
    if not before or not after:
        findings.add(made, cause, change.source)
        return
    heirs = closure(
        owner, lambda one: [each for each in view.sources(one, "INHERITS") if not _own(view, each)]
    )
    check_calls(findings, Callee([owner, *heirs], change.source, header, before, after))
    # Calls that still fit no longer run its code, and nor do the constructors that extend it.
    extending = [_own(view, each) for one in (owner, *heirs) for each in view.sources(one, "INHERITS")]
    lines = [owner.site] * bool(made) + [one.site for found in extending for one in found]
    findings.add(lines, cause, change.source)


def _own(view: View, node: Node) -> list[Node]:
    return [one for one in view.members(node) if one.is_constructor]


def _successor(findings: Findings, owner: Node) -> tuple[list[Signature], str]:
    """What the class takes now, and how to show that. Empty if that is not known."""
    view, language = findings.view, LANGUAGES[owner.language or ""]
    if language.overloads or not rules_of(language.name).predeclared:
        return [], ""
    if (record := record_constructor(view, owner))[0]:
        return record
    for base in (owner, *findings.meanings.bases(owner)):
        if isinstance(base, Outside) or (isinstance(base, Def) and base.flags & facts.HIDDEN):
            return [], ""
        node = view.node(base.id)
        if node.decorators or any(one.name == "__new__" for one in view.members(node)):
            return [], ""
        for constructor in _own(view, node):
            return signatures_of(definitions_of(view, constructor)), constructor.signature or ""
    return [Signature(owner.name, owner.line, [], "", False)], f"{owner.name}()"
