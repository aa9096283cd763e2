"""Decides what one call reaches: by resolution if it can, else by a guess on the name."""

from typing import NamedTuple

from ctxdeck.engine.graph.resolution.overloads import best_overloads
from ctxdeck.engine.graph.resolution.paths import is_test, shared_depth
from ctxdeck.engine.graph.resolution.resolver import Resolver, preferred_callee
from ctxdeck.engine.graph.resolution.units import HOLDS_VALUE, Def, Unit
from ctxdeck.engine.graph.resolution.values import (
    Choice,
    Instance,
    Outside,
    Returns,
    Space,
    Super,
    Value,
    defs_of,
)
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

MAX_GUESSES = 3
_NEVER_GUESSED = facts.HIDDEN | facts.PROPERTY | facts.UNBOUND


class Targets(NamedTuple):
    nodes: tuple[int, ...] = ()
    sure: bool = False
    external: bool = False


_EXTERNAL = Targets(external=True)
_NONE = Targets()


class Calls:
    """For the calls of one file."""

    def __init__(self, resolver: Resolver, unit: Unit, imported: set[str]) -> None:
        self._resolver = resolver
        self._project = resolver.project
        self._unit = unit
        self._rules = resolver.rules(unit)
        self._imported = imported
        self._guesses: dict[tuple[str, int], Targets] = {}
        self._own_methods: dict[str, list[Def]] = {}
        for each in unit.defs:
            if each.kind == "method" and not each.flags & _NEVER_GUESSED:
                self._own_methods.setdefault(each.name, []).append(each)

    def targets(self, call: Call, scope: Def | None) -> Targets:
        value = self._rules.callee(call, self._unit, scope)
        if value is not None:
            return self._of_value(value, call, scope, 0)
        is_member = len(call.callee) > 1 and call.callee[-1] == call.name
        if is_member or (call.callee == (call.name,) and self._rules.hidden_receivers):
            key = call.name, call.count if self._rules.exact_arity else 0
            if key not in self._guesses:
                self._guesses[key] = self._guess(*key)
            return self._guesses[key]
        return _NONE

    def _of_value(self, value: Value, call: Call, scope: Def | None, depth: int) -> Targets:
        resolver = self._resolver
        if depth > MAX_GUESSES:
            return _NONE
        match value:
            case Def() | Choice():
                return self._of_symbols(value, call, scope, depth)
            case Unit():
                default = resolver.rules(value).in_module(value, facts.DEFAULT)
                return _NONE if default is value else self._of_value(default, call, scope, depth + 1)
            case Super():
                if self._rules.calls_instances:
                    return _EXTERNAL
                base = next(iter(resolver.members.bases(value.of)), None)
                return Targets((base.id,), True) if isinstance(base, Def) else _EXTERNAL
            case Instance():
                if value.own and not self._rules.calls_instances:
                    return self._of_symbols(value.of, call, scope, depth)
                if self._rules.calls_instances:
                    return self._of_value(resolver.members.find(value.of, "__call__"), call, scope, depth + 1)
            case Outside() | Space():
                return _EXTERNAL
            case Returns():
                return Targets(external=len(call.callee) > 1)
        return _NONE

    def _of_symbols(self, value: Def | Choice, call: Call, scope: Def | None, depth: int) -> Targets:
        defs = defs_of(value)
        chosen = preferred_callee(defs)
        self._project.keys.add(chosen.key)
        if chosen.is_read:
            held = self._resolver.value_of(chosen)
            is_shown = not chosen.flags & facts.HIDDEN and chosen.kind in HOLDS_VALUE
            # What a factory made, as in `_ = lazy(gettext)`, is known by its variable's name.
            is_alias = chosen.symbol.value[-1:] != (facts.CALL,) and (defs_of(held) or isinstance(held, Unit))
            if is_alias or not is_shown:
                return self._of_value(held, call, scope, depth + 1)
            return Targets((chosen.id,), True)
        sure = not isinstance(value, Choice) or value.sure
        rivals = [chosen]
        if chosen.kind in CALLABLE_KINDS and len(defs) > 1:
            rivals = [each for each in defs if each.kind in CALLABLE_KINDS]
            if self._unit.language.overloads:
                rivals = best_overloads(self._resolver, rivals, call, self._unit, scope)
                sure = sure and len(rivals) == 1
            elif sure:
                # Trait methods of one name, or definitions under different build conditions.
                own = [each for each in rivals if each.outer and each.outer.kind == "extension"]
                sure = len(own) < 2 or not own[0].outer or not own[0].outer.symbol.bases
                rivals = rivals[:1] if sure else own
        elif chosen.kind not in CALLABLE_KINDS and chosen.kind not in TYPE_KINDS:
            return _NONE
        nodes = tuple(each.id for each in rivals[:MAX_GUESSES] if not each.flags & facts.HIDDEN)
        return Targets(nodes, sure)

    def _guess(self, name: str, count: int) -> Targets:
        """The few methods of that name; or if there are many, those in the nearest files."""
        family = self._unit.family
        if name in self._rules.common_methods:
            return _NONE
        found = self._project.remember(("guess", family, name), self._candidates, name, family) or []
        found = [
            *(each for each in self._rules.namesakes_in_scope(name, self._unit) if each not in found),
            *found,
        ]
        own = [each for each in self._own_methods.get(name, ()) if each not in found]
        # Helpers among the tests are candidates only within their own file, as are very common names.
        found = found + [each for each in own if not found or is_test(self._unit.path)]
        found = [each for each in found if count <= each.symbol.allowed]
        return Targets(
            tuple(each.id for each in (found if len(found) <= MAX_GUESSES else self._nearest(found)))
        )

    def _candidates(self, name: str, family: str) -> list[Def]:
        found = [each for each in self._rules.namesakes(name, family) if _may_be_meant(each)]
        found = [each for each in found if each.kind != "function"] or found
        if len(found) <= MAX_GUESSES:
            return found
        # A call through an unknown receiver is best described by the method that the others override.
        return [each for each in found if not self._rules.is_override(each)] or found

    def _nearest(self, found: list[Def]) -> list[Def]:
        def closeness(each: Def) -> tuple[bool, bool, int]:
            other = each.unit.path
            return other == self._unit.path, other in self._imported, shared_depth(other, self._unit.path)

        ranked = sorted(found, key=closeness, reverse=True)
        cut = closeness(ranked[MAX_GUESSES])
        return [each for each in ranked[:MAX_GUESSES] if closeness(each) > cut]


def _may_be_meant(definition: Def) -> bool:
    is_callable = definition.kind in CALLABLE_KINDS or definition.kind == "field"
    return is_callable and not definition.flags & (_NEVER_GUESSED | facts.TEST)
