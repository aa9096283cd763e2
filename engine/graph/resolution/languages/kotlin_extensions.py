"""Kotlin's extension functions. One counts only where it is in scope, so two packages may each add a `select`."""

from collections.abc import Iterator

from ctxdeck.engine.graph.resolution.paths import is_test
from ctxdeck.engine.graph.resolution.project import MAX_NAMESAKES
from ctxdeck.engine.graph.resolution.rules import Evaluator
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Instance, Outside, Value
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.scopes import TYPE_KINDS

# Why an extension is in scope, in the order of the language's preference.
ENCLOSING, IMPORTED, OWN_FILE, OWN_PACKAGE, WILDCARD = range(5)
# How far an extension's receiver is from a type, past any number of bases.
_ANY_TYPE, _PERHAPS = 1000, 1001
# Scope tells namesakes apart here, so more of them are worth loading than for a guess.
_MAX_NAMESAKES = 4 * MAX_NAMESAKES

InScope = list[tuple[int, Def]]


class Extensions:
    def __init__(self, resolver: Evaluator) -> None:
        self._resolver = resolver
        self._project = resolver.project

    def companion(self, holder: Def) -> Value:
        """What a class's companion object extends. The query makes that a hidden field."""
        fields = [
            each for each in self._resolver.members.own(holder, "companion") if each.flags & facts.HIDDEN
        ]
        return self._resolver.value_of(fields[0]) if fields else None

    def named(self, name: str) -> list[Def]:
        return [each for each in self._namesakes(name) if each.symbol.owner]

    def has_rival(self, name: str) -> bool:
        """Whether some type of the project has a member of that name, which would win over an extension."""
        return any(not each.symbol.owner and not is_test(each.unit.path) for each in self._namesakes(name))

    def _namesakes(self, name: str) -> list[Def]:
        nodes = self._project.named(name, "jvm.")
        if not nodes or len(nodes) > _MAX_NAMESAKES:
            return []
        return self._project.remember(("namesakes", name), self._project.definitions, nodes) or []

    def in_scope(self, name: str, unit: Unit, scope: Def | None) -> InScope:
        """The preferred first."""
        key = ("extensions", unit, scope, name)
        return self._project.remember(key, self._in_scope, name, unit, scope) or []

    def _in_scope(self, name: str, unit: Unit, scope: Def | None) -> InScope:
        self._project.keys.update((f"{unit.path}:{name}", f"{unit.path}:{facts.WILDCARD}"))
        found = [(IMPORTED, each) for link in unit.links.get(name, ()) for each in self.imported_by(link)]
        if extensions := self.named(name):
            around = self._around(scope)
            whole = {".".join(link.value[1:]) for link in unit.links.get(facts.WILDCARD, ())}
            for each in extensions:
                if each.outer:
                    found += [(ENCLOSING, each)] * (each.outer in around)
                elif each.unit.package == unit.package:
                    found.append((OWN_FILE if each.unit is unit else OWN_PACKAGE, each))
                elif each.unit.package in whole:
                    found.append((WILDCARD, each))
        nearest: dict[Def, int] = {}
        for why, each in sorted(found, key=lambda entry: entry[0]):
            nearest.setdefault(each, why)
        return [(why, each) for each, why in nearest.items()]

    def imported_by(self, link: facts.Link) -> list[Def]:
        home = ".".join(link.value[1:-1])
        return [
            each
            for each in self.named(link.value[-1])
            if (each.outer.qualified if each.outer else each.unit.package) == home
        ]

    def _around(self, scope: Def | None) -> set[Def]:
        """The functions and types whose own extensions are in scope at a place."""
        around: set[Def] = set()
        for receiver in self.receivers(scope):
            if isinstance(receiver, Instance):
                around.update(each for each in self._lineage(receiver) if isinstance(each, Def))
        while scope:
            around.add(scope)
            scope = scope.outer
        return around

    def receivers(self, scope: Def | None) -> Iterator[Value]:
        """What `this` may mean at a place, from the nearest."""
        while scope:
            if scope.kind in TYPE_KINDS:
                yield Instance(scope)
                if companion := self.companion(scope):
                    yield companion
            elif scope.symbol.owner:
                yield self.extended(scope)
            scope = scope.outer

    def extended(self, extension: Def) -> Value:
        """The type of its receiver, or the bound if that is a type parameter."""
        self._project.keys.add(extension.key)
        return self._bound(self._resolver.types.of(extension.symbol.owner, extension.unit, extension))

    def fitting(self, found: InScope, receiver: Value) -> tuple[list[Def], bool]:
        """Those that extend a type, the preferred first, and whether they are known to."""
        lineage = self._lineage(self._bound(receiver))
        ranked = [
            (why, distance, each)
            for why, each in found
            if (distance := _distance(lineage, self.extended(each))) is not None
        ]
        known = [entry for entry in ranked if entry[1] != _PERHAPS]
        # An extension hides those with the same parameters that are less near, in scope or in type.
        best: dict[tuple[str, ...], tuple[int, int]] = {}
        return [
            each
            for why, distance, each in sorted(known or ranked, key=lambda entry: entry[:2])
            if best.setdefault(each.symbol.parameter_types, (why, distance)) == (why, distance)
        ], bool(known)

    def _lineage(self, value: Value) -> list[Def | Outside]:
        if isinstance(value, Instance):
            return self._resolver.members.lineage(value.of)
        return [value] if isinstance(value, Outside) else []

    def _bound(self, value: Value) -> Value:
        if isinstance(value, Instance) and value.of.kind == "type_parameter":
            return self._resolver.value_of(value.of)
        return value


def _distance(lineage: list[Def | Outside], extended: Value) -> int | None:
    if extended is None:
        return _ANY_TYPE
    if isinstance(extended, Instance):
        return lineage.index(extended.of) if extended.of in lineage else None
    names = [each.name if isinstance(each, Outside) else None for each in lineage]
    if isinstance(extended, Outside) and extended.name in names:
        return names.index(extended.name)
    # One outside type may well extend another.
    return _PERHAPS if any(names) else None
