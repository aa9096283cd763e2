"""Go's types implement an interface by having its methods, without saying so."""

import re

from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import ANY_OWNER, Def
from ctxdeck.engine.graph.resolution.values import defs_of

_MAX_CANDIDATES = 500
# The methods of an embedded interface from outside are unknown, so the rest must be too many to match by chance.
_TELLING_METHODS = 3
_PACKAGE_PREFIX = re.compile(r"\w+\.")


def implementers(resolver: Resolver, interface: Def) -> list[Def]:
    """The types that have all the interface's methods, with the same parameter types."""
    members, project = resolver.members, resolver.project
    wanted: list[Def] = []
    for each in members.lineage(interface):
        if isinstance(each, Def):
            project.keys.add(each.key)
            wanted += [found[0] for found in each.children.values() if found[0].kind == "method"]
    if len(wanted) < (_TELLING_METHODS if members.has_outside_base(interface) else 1):
        return []
    rarest = min(wanted, key=lambda method: len(project.named(method.name, "go.")))
    declared_only = set(project.named(rarest.name, f"go.{ANY_OWNER}"))
    nodes = [node for node in project.named(rarest.name, "go.") if node not in declared_only]
    holders = dict.fromkeys(map(members.holder, project.definitions(nodes[:_MAX_CANDIDATES])))
    return [
        holder
        for holder in holders
        if holder and all(_matches(defs_of(members.find(holder, each.name)), each) for each in wanted)
    ]


def _matches(found: tuple[Def, ...], wanted: Def) -> bool:
    return bool(found) and found[0].kind == "method" and _parameters(found[0]) == _parameters(wanted)


def _parameters(method: Def) -> list[str]:
    return [
        _PACKAGE_PREFIX.sub("", text).replace("interface{}", "any") for text in method.symbol.parameter_types
    ]
