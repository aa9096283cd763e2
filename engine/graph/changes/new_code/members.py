"""New uses of a member that its type lacks, or keeps private."""

import re

from ctxdeck.engine.graph.changes.new_code.modules import check_in_module
from ctxdeck.engine.graph.changes.new_code.uses import NewUse, closest
from ctxdeck.engine.graph.changes.visibility import limit_of
from ctxdeck.engine.graph.resolution.builtins import NEUTRAL_BASES
from ctxdeck.engine.graph.resolution.units import Def, Unit, plain_name
from ctxdeck.engine.graph.resolution.values import Instance, Outside, Package, Space, Super, Value
from ctxdeck.engine.graph.tools.mentions import files_with
from ctxdeck.engine.graph.tools.walking import with_sources
from ctxdeck.engine.syntax import facts

# A type that makes members as it runs, or takes any.
_MAKES_MEMBERS = re.compile(
    r"__get(?:_|attr)|\bsetattr\(|__dict__|__slots__|metaclass=(?!(?:abc\.)?ABCMeta)|\bvars\(|\[\w+: \w+\]\??:"
    r"|Object\.(?:assign|defineProp)\w*\(this|method_missing|define_method|__(?:get|call)\("
)
_OF_ANY_TAG = ("key", "ref", "children")
_ASSIGNS = (
    r"""(?<!\bself)(?<!\bthis)\.NAME\b(?::[^=(\n]*| *)=(?!=)|(?:attr|patch|defineProp).*["'.]NAME["']"""
)


def check_member(use: NewUse, receiver: Value, name: str) -> None:
    language, is_key = use.unit.language, use.site.kind == facts.KEY
    is_argument = is_key and (language.named_arguments or not use.rules.predeclared or name in _OF_ANY_TAG)
    if name.endswith("__") or is_argument or (use.site.kind == facts.WRITE and _takes_any_field(use)):
        return
    holder = receiver.of if isinstance(receiver, Instance | Super) else receiver
    if len(use.expr) == 2 and dict(language.addresses).get(f"{use.expr[0]}."):
        use.report(f"`{'.'.join(use.expr)}` is not declared", certain=True)
    elif isinstance(receiver, Unit | Package) or (
        isinstance(receiver, Space) and use.rules.files_of(receiver)
    ):
        if not _is_assigned(use, name):
            check_in_module(use, receiver, name)
    elif re.fullmatch(use.rules.predeclared, name):
        return
    elif isinstance(holder, Def) and holder.kind in ("class", "interface", "enum"):
        _check_in_type(use, holder, name)
    elif not is_key and (not isinstance(receiver, Outside | Space) or closest(name, use.file.old.used_names)):
        use.doubt("")


def check_access(use: NewUse) -> None:
    used = use.site.value
    if not isinstance(used, Def) or used.unit is use.unit or used.flags & facts.HIDDEN:
        return
    if used.name == use.site.name and use.rules.predeclared:
        node = use.findings.view.node(used.id)
        if limit := limit_of(node, used.unit, use.unit):
            use.report(
                f"{node.title} is {limit}", certain=use.unit.language.checks_arity and len(use.expr) <= 2
            )


def _check_in_type(use: NewUse, holder: Def, name: str) -> None:
    findings, lineage = use.findings, use.resolver.members.lineage(holder)
    similar = closest(name, [each for one in lineage if isinstance(one, Def) for each in one.children])
    cause = f"{holder.name} has no member `{name}`" + f", but has `{similar}`" * bool(similar)
    rules = use.resolver.rules(holder.unit)
    is_closed = bool(rules.predeclared) and not rules.extends_outside_types
    if not is_closed:
        findings.unjudged.add(use.unit.language.name)
    # Of a union, only our own types are seen, and an empty class is there to be filled from outside.
    is_empty = _takes_any_field(use) and not any(isinstance(one, Def) and one.children for one in lineage)
    if (
        not is_closed
        or is_empty
        or "|" in use.expr[0]
        or not all(_shows_its_members(use, one) for one in lineage)
    ):
        use.doubt(cause * bool(similar))
        return
    # An embedded type is a member too.
    if any(one.name == name for one in lineage) or _is_assigned(use, name):
        return
    # A test of the value's type may have narrowed it, and a mixin uses what its subtypes bring.
    subtypes = with_sources(findings.view, findings.view.node(holder.id), "INHERITS", "IMPLEMENTS")
    bases = [one for node in subtypes for one in findings.meanings.bases(node)]
    owners = {one.parent_class for one in findings.namesakes(name) if one.parent_class}
    if any(isinstance(one, Outside) for one in bases):
        use.doubt(cause * bool(similar))
    elif owners.isdisjoint([*(one.name for one in subtypes), *(one.name for one in bases)]):
        # The longer the chain, the likelier that the type was misjudged.
        is_direct = len(use.expr) == 2 or use.expr[-3:-1] == (holder.name, facts.CALL)
        use.report(cause, certain=not owners and (is_direct or bool(similar)))


def _shows_its_members(use: NewUse, part: Def | Outside) -> bool:
    if isinstance(part, Outside) or part.kind == "alias" or part.flags & facts.HIDDEN:
        return False
    written = [text for text in part.symbol.bases if plain_name(text) not in NEUTRAL_BASES]
    view, has_its_bases = use.findings.view, len(use.resolver.members.bases(part)) >= len(written)
    return has_its_bases and not _MAKES_MEMBERS.search(view.source_of(view.node(part.id)))


def _takes_any_field(use: NewUse) -> bool:
    return not use.unit.language.declares_fields and not use.unit.language.namespaces


def _is_assigned(use: NewUse, name: str) -> bool:
    """From outside the type, where any code may give an object a field."""
    assigns = re.compile(_ASSIGNS.replace("NAME", re.escape(name)))
    paths = files_with(use.findings.view.index, name) if _takes_any_field(use) else ()
    return any(assigns.search(use.text_of(path)) for path in paths)
