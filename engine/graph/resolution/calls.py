"""Decides what one call reaches: by resolution if it can, else by a guess on the name."""

from msgspec import Struct
from msgspec.structs import replace

from ctxdeck.engine.graph.resolution.builtins import ELEMENT_METHODS, WRAPPING_FUNCTIONS
from ctxdeck.engine.graph.resolution.guessing import MAX_GUESSES, Guesses
from ctxdeck.engine.graph.resolution.overloads import Overloads
from ctxdeck.engine.graph.resolution.project import MAX_NAMESAKES
from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import HOLDS_VALUE, Def, Unit
from ctxdeck.engine.graph.resolution.values import (
    Choice,
    Instance,
    Outside,
    Returns,
    Space,
    Super,
    Value,
    callee_of,
    defs_of,
)
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Expr
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS


class Targets(Struct, frozen=True):
    defs: tuple[Def, ...] = ()
    """Hidden ones too."""
    sure: bool = False
    external: bool = False
    indirect: bool = False
    through: Def | None = None
    """The variable, field or property that the call names, where that is not among `defs`."""
    wrapped: "Targets | None" = None
    """What the called variable was made from."""


_EXTERNAL = Targets(external=True)
_NONE = Targets()


class Calls:
    """For the calls of one file."""

    def __init__(self, resolver: Resolver, unit: Unit, imported: set[str]) -> None:
        self._resolver = resolver
        self._project = resolver.project
        self._unit = unit
        self._rules = resolver.rules(unit)
        # By identity, since hashing a choice takes as long as it is. Keeping it keeps its id unique.
        self._overloads: dict[int, tuple[Choice, Overloads]] = {}
        self._guesses = Guesses(resolver, unit, imported)

    def targets(self, call: Call, scope: Def | None) -> Targets:
        callee = call.callee
        value = self._rules.callee(call, self._unit, scope)
        found = _NONE if value is None else self._of_value(value, call, scope, 0)
        if found.defs:
            is_local = callee[-1] != call.name and callee[-1].isidentifier()
            is_local |= call.is_bare and len(callee) > 1 and found.defs[0].kind == "field"
            is_passed_on = call.name in self._rules.forwarding and found.defs[0].name != call.name
            return replace(found, indirect=True) if is_local or is_passed_on else found
        if table := self._table(callee, scope):
            return Targets((table,), True, indirect=True)
        if value is not None:
            return found
        is_member = len(call.callee) > 1 and call.callee[-1] == call.name
        if is_member or (call.callee == (call.name,) and self._rules.hidden_receivers):
            return Targets(tuple(self._guesses.targets(call, scope)))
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
                return Targets((base,), True) if isinstance(base, Def) else _EXTERNAL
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
        chosen = callee_of(value)
        self._project.keys.add(chosen.key)
        if chosen.is_read:
            return self._of_variable(chosen, call, scope, depth)
        if chosen.kind not in CALLABLE_KINDS and chosen.kind not in TYPE_KINDS:
            return _NONE
        if isinstance(value, Def):
            return Targets((value,), True)
        rivals, sure = value.functions or [chosen], value.sure
        if len(rivals) > 1 and self._unit.language.overloads:
            # They look each type up only once, for whichever call comes first.
            self._project.cuts += 1
            if id(value) not in self._overloads:
                self._overloads[id(value)] = value, Overloads(self._resolver, rivals)
            rivals = self._overloads[id(value)][1].best(call, self._unit, scope)
            sure = sure and len(rivals) == 1
        elif sure and len(rivals) > 1:
            # Trait methods of one name, or definitions under different build conditions.
            own = [each for each in rivals[:MAX_NAMESAKES] if each.outer and each.outer.kind == "extension"]
            sure = len(own) < 2 or not own[0].outer or not own[0].outer.symbol.bases
            rivals = rivals[:1] if sure else own
        return Targets(tuple(rivals[:MAX_GUESSES]), sure)

    def _of_variable(self, variable: Def, call: Call, scope: Def | None, depth: int) -> Targets:
        held = self._resolver.value_of(variable)
        is_declared = not variable.flags & (facts.HIDDEN | facts.ASSIGNED) and variable.kind in HOLDS_VALUE
        # What a factory made, as in `_ = lazy(gettext)`, is known by its variable's name.
        is_alias = variable.symbol.value[-1:] != (facts.CALL,) and (defs_of(held) or isinstance(held, Unit))
        if self._unit.language.bare_calls and not is_declared:
            return Targets((variable,), True)
        if is_alias or not is_declared:
            found = self._of_value(held, call, scope, depth + 1)
            if found.defs or variable.kind not in HOLDS_VALUE:
                return replace(found, indirect=True, through=variable)
        return Targets((variable,), True, wrapped=self._wrapped(variable, call, scope, depth))

    def _wrapped(self, variable: Def, call: Call, scope: Def | None, depth: int) -> Targets | None:
        """Any call may keep its argument to call it later, but only the well-known wrappers are sure to."""
        if not variable.symbol.wraps:
            return None
        inner = self._resolver.evaluate(variable.symbol.wraps, variable.unit, variable.outer)
        found = self._of_value(inner, call, scope, depth + 1) if defs_of(inner) else _NONE
        found = found.wrapped or found
        if not found.defs or found.defs[0].is_read:
            return None
        is_known = not WRAPPING_FUNCTIONS.isdisjoint(variable.symbol.value)
        return Targets(found.defs, found.sure and is_known, indirect=True)

    def _table(self, callee: Expr, scope: Def | None) -> Def | None:
        """The variable or field that the called function is taken out of."""
        if callee[-1] in (facts.INDEX, facts.ELEMENT):
            head = callee[:-1]
        elif callee[-1] == facts.CALL and len(callee) > 2 and callee[-2] in ELEMENT_METHODS:
            head = callee[:-2]
        else:
            return None
        found = self._resolver.evaluate(head, self._unit, scope)
        if not isinstance(found, Def):
            return None
        self._project.keys.add(found.key)
        return found if found.kind in HOLDS_VALUE else None
