"""Decides which symbol a name refers to, where it is not called."""

from ctxdeck.engine.graph.resolution.builtins import COMMON_FIELDS
from ctxdeck.engine.graph.resolution.calls import Targets
from ctxdeck.engine.graph.resolution.guessing import MAX_GUESSES
from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import FIELDS, Def, Unit
from ctxdeck.engine.graph.resolution.values import Choice, Outside, Returns, Space, Value, defs_of, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

_AS_TYPE = (facts.TYPE, facts.BASE, facts.CATCH)
_MAX_FIELDS = 8
_EXTERNAL = Targets(external=True)
_NONE = Targets()


class References:
    """For the references of one file."""

    def __init__(self, resolver: Resolver, unit: Unit) -> None:
        self._resolver = resolver
        self._project = resolver.project
        self._unit = unit
        self._rules = resolver.rules(unit)
        self._receivers: dict[tuple[Expr, Def | None], Value] = {}

    def value(self, expr: Expr, kind: str, scope: Def | None) -> Value:
        if scope and kind in (facts.BASE, facts.DECORATOR):
            # These are written outside what they belong to.
            scope = scope.outer
        receiver = None
        if len(expr) > 1 and expr[0] != facts.UNKNOWN:
            key = expr[:-1], scope
            if key not in self._receivers:
                self._receivers[key] = self._resolver.evaluate(key[0], self._unit, scope)
            receiver = self._receivers[key]
        is_type = kind in _AS_TYPE and not self._rules.types_are_values
        value = self._rules.referent(expr, facts.TYPE if is_type else kind, receiver, self._unit, scope)
        may_guess = self._rules.guesses_fields and len(expr) > 1 and kind in (facts.READ, facts.WRITE)
        if value is None and may_guess and self._resolver.settle(receiver) is None:
            return one_of(self._guess(expr), sure=False)
        return value

    def _guess(self, expr: Expr) -> list[Def]:
        """A member of what the step before is guessed to be; or else the only field of that name."""
        name = expr[-1]
        if len(expr) > 2 and expr[-2].isidentifier() and (holders := self._guess(expr[:-1])):
            member = self._resolver.select(holders[0], name, self._unit)[1]
            if member is not None:
                return list(defs_of(member)[:1])
        if name in COMMON_FIELDS or name in self._rules.common_methods:
            return []
        return self._project.remember(("field", self._unit.family, name), self._only_field, name) or []

    def _only_field(self, name: str) -> list[Def]:
        """A class's is meant sooner than those of the interfaces and options that mirror it."""
        nodes = self._project.named_in_code(name, self._unit.family + FIELDS)
        found = self._project.definitions(nodes) if len(nodes) <= _MAX_FIELDS else []
        found = [each for each in found if not self._rules.is_override(each)]
        found = [each for each in found if each.outer and each.outer.kind == "class"] or found
        return found[:1] if len({each.outer for each in found}) == 1 else []

    def targets(self, value: Value, kind: str) -> Targets:
        if isinstance(value, Def):
            self._project.keys.add(value.key)
            return Targets((value,), True) if self._suits(value, kind) else _NONE
        if not isinstance(value, Choice):
            return _EXTERNAL if isinstance(value, (Outside, Space, Returns)) else _NONE
        if kind in (facts.IMPORT, facts.EXPORT):
            defs = list(value.defs[:MAX_GUESSES])
        elif kind in _AS_TYPE:
            defs = [next((each for each in value.defs if each.kind in TYPE_KINDS), value.callee)]
        else:
            defs = [value.variable or value.callee]
        if not value.sure:
            defs = list(value.defs[:MAX_GUESSES])
        self._project.keys.update(each.key for each in defs)
        is_overloaded = (
            defs[0].kind in CALLABLE_KINDS and self._unit.language.overloads and len(value.functions) > 1
        )
        sure = value.sure and (not is_overloaded or kind == facts.IMPORT)
        return Targets(tuple(each for each in defs if self._suits(each, kind)), sure)

    def _suits(self, target: Def, kind: str) -> bool:
        if kind == facts.KEY:
            is_element = target.kind == "method" and not self._rules.functions_are_values
            return is_element or (target.is_read and not target.flags & facts.ASSIGNED)
        if target.kind in CALLABLE_KINDS and kind != facts.IMPORT and not target.flags & facts.PROPERTY:
            return self._rules.functions_are_values and kind != facts.TYPE
        return target.kind not in ("type_parameter", "namespace")
