"""From a declared type to the value that it describes."""

from itertools import zip_longest

from msgspec.structs import replace

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.rules import Evaluator, first_of_ours
from ctxdeck.engine.graph.resolution.type_text import TypeText, not_null, read_type
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import (
    Either,
    Instance,
    Outside,
    Record,
    Returns,
    Space,
    Value,
    defs_of,
)
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

# Python declares a type parameter as a variable.
_PARAMETER_KINDS = ("type_parameter", "variable")
_MAX_ALTERNATIVES = 16
_MAX_ALIASES = 4
_MAX_BASES = 24


class Types:
    def __init__(self, resolver: Evaluator) -> None:
        self._resolver = resolver
        self._project = resolver.project

    def of(self, text: str, unit: Unit, scope: Def | None) -> Value:
        return self._project.remember(("type", unit, scope, text), self._of, read_type(text), unit, scope)

    def _of(self, written: TypeText, unit: Unit, scope: Def | None) -> Value:
        match written.form:
            case "name":
                return self._named(written, unit, scope)
            case "union" | "intersection":
                return self._either(written.parts, written.form == "union", unit, scope)
            case "array":
                return Outside("Array", tuple(self.of(part, unit, scope) for part in written.parts))
            case "function":
                result, *parameters = (self.of(part, unit, scope) for part in written.parts)
                return Returns(result, tuple(parameters))
            case "record":
                return Record(written.path, written.parts, unit, scope)
            case "indexed":
                whole = self.of(written.parts[0], unit, scope)
                return self._resolver.settle(
                    self._resolver.walk(whole, [written.path[0] or facts.INDEX], unit)
                )
            case "typeof":
                return self._resolver.evaluate(written.path, unit, scope)
        return None

    def _either(self, parts: tuple[str, ...], is_union: bool, unit: Unit, scope: Def | None) -> Value:
        values = list(dict.fromkeys(self.of(part, unit, scope) for part in parts[:_MAX_ALTERNATIVES]))
        ours: list[Value] = [value for value in values if value and not isinstance(value, Outside)]
        if (
            not ours
            and len(values) > 1
            and all(isinstance(each, Outside) and each.name == "Array" for each in values)
        ):
            # Tuples that differ in which item they have, as a result and an error do.
            columns = zip_longest(*(each.arguments for each in values if isinstance(each, Outside)))
            return Outside("Array", tuple(first_of_ours(list(column)) for column in columns))
        if ours and not is_union and None not in values:
            # What the project's parts lack, a library's may have.
            ours += [each for each in values if isinstance(each, Outside) and each.name[:1].isupper()][:1]
        if len(ours) > 1:
            return Either(tuple(ours), is_union)
        return ours[0] if ours else None if None in values or not values else values[0]

    def symbol(self, path: tuple[str, ...], unit: Unit, scope: Def | None) -> Value:
        """What the name of a type refers to, before any alias is followed."""
        resolver = self._resolver
        if not path[0]:
            return resolver.walk(Space(unit.language.name, ("",)), path[1:], unit)
        is_type = len(path) == 1 or unit.language.namespaces in ("declared", "global")
        return resolver.walk(resolver.rules(unit).find(path[0], unit, scope, is_type), path[1:], unit)

    def _named(self, written: TypeText, unit: Unit, scope: Def | None) -> Value:
        name, parts = written.path[-1], written.parts
        if name in builtins.OWN_TYPES:
            this = self._resolver.members.this(scope)
            return Instance(this, own=True) if this else None
        found = self.symbol(written.path, unit, scope)
        if found is None or isinstance(found, Outside | Space):
            # A lone capital is a type parameter that was declared out of sight.
            is_parameter = len(name) == 1 == len(written.path)
            return self._outside(name, parts, unit, scope) if found and not is_parameter else None
        if name in builtins.WRAPPERS and parts and all(each.kind == "alias" for each in defs_of(found)):
            return self.of(parts[0], unit, scope)
        return self._resolver.rules(unit).applied(found, parts, unit, scope)

    def _outside(self, name: str, parts: tuple[str, ...], unit: Unit, scope: Def | None) -> Value:
        is_class = name in self._resolver.rules(unit).class_types
        if parts:
            if name in builtins.WRAPPERS:
                return self.of(parts[0], unit, scope)
            if name in builtins.RESULT_TYPES:
                return self._resolver.result(self.of(parts[0], unit, scope))
            if name == "Union":
                return self._either(not_null(parts), True, unit, scope)
            if name == "Callable":
                return Returns(self.of(parts[-1], unit, scope))
            if is_class:
                inner = self.of(parts[0], unit, scope)
                if not isinstance(inner, Instance):
                    return inner
                return None if inner.of.kind == "variable" else inner.of
        if name in builtins.ANY_TYPES or is_class:
            return None
        return Outside(name, tuple(self.of(part, unit, scope) for part in parts))

    def instance(self, found: Value, arguments: tuple[Value, ...] = ()) -> Value:
        defs = defs_of(found)
        if not defs:
            return found if isinstance(found, Outside | Either | Returns) else None
        types = [each for each in defs if each.kind in TYPE_KINDS or each.kind == "type_parameter"]
        if not types:
            if defs[0].kind == "function":
                return Instance(defs[0]) if self._resolver.rules(defs[0].unit).has_objects else None
            held = self._resolver.settle(defs[0])
            is_settled = all(each.kind in TYPE_KINDS or each.kind == "function" for each in defs_of(held))
            return self.instance(held, arguments) if is_settled else None
        chosen = next((each for each in types if each.kind != "alias"), types[0])
        self._project.keys.add(chosen.key)
        if (
            chosen.kind == "alias"
            and not chosen.flags & facts.DISTINCT
            and not self._resolver.rules(chosen.unit).aliases_have_members
        ):
            return self._resolver.value_of(chosen)
        return Instance(chosen, arguments)

    def specialised(self, value: Value, receiver: Value) -> Value:
        """A member's value, given what it was reached through: `Self` and type parameters are filled in."""
        if value is None:
            return None
        if isinstance(value, Instance):
            if value.own:
                if isinstance(receiver, Def) and receiver.kind in TYPE_KINDS:
                    return Instance(receiver)
                return receiver if isinstance(receiver, Instance | Either) else value
            if value.of.kind in _PARAMETER_KINDS:
                return self._argument(value.of, receiver) or value
        if isinstance(value, Either):
            return replace(value, values=tuple(self.specialised(each, receiver) for each in value.values))
        if isinstance(value, Returns) and value.parameters and isinstance(receiver, Instance):
            return replace(
                value, parameters=tuple(self.specialised(each, receiver) for each in value.parameters)
            )
        if isinstance(value, Instance | Outside) and value.arguments:
            return replace(
                value, arguments=tuple(self.specialised(each, receiver) for each in value.arguments)
            )
        return value

    def unaliased(self, value: Value) -> Value:
        """What an alias stands for, or the constraint of a type parameter."""
        for _ in range(_MAX_ALIASES):
            if not isinstance(value, Instance) or value.of.kind not in ("alias", "type_parameter"):
                break
            value = self.specialised(self._resolver.value_of(value.of), value)
        return value

    def stands_for(self, alias: Instance) -> list[Value]:
        """Those of its arguments that an alias may be the same as, as `Maybe<Order>` may be an `Order`."""
        given = self._arguments(alias)
        same = self._project.remember(("same", alias.of), self._same_parameters, alias.of) or ()
        return [given[each] for each in same if given.get(each)]

    def _same_parameters(self, alias: Def) -> list[Def]:
        found, values = [], [self._resolver.value_of(alias)]
        for value in values:
            if isinstance(value, Either):
                values += value.values
            elif isinstance(value, Instance) and value.of.kind == "alias":
                values += self.stands_for(value)
            elif isinstance(value, Instance) and value.of.outer is alias:
                found.append(value.of)
        return list(dict.fromkeys(found))

    def _arguments(self, instance: Instance) -> dict[Def, Value]:
        rules = self._resolver.rules(instance.of.unit)
        parameters = self._project.remember(("parameters", instance.of), rules.type_parameters, instance.of)
        return dict(zip(parameters or (), instance.arguments, strict=False))

    def _argument(self, parameter: Def, receiver: Value) -> Value:
        """Looks in the receiver's type, then in its bases or what it is an alias of."""
        generic = parameter.outer
        if generic and generic.kind in CALLABLE_KINDS:
            return None
        if generic and generic.kind == "extension" and isinstance(receiver, Instance):
            return self._arguments(Instance(generic, receiver.arguments)).get(parameter)
        values, seen = [receiver], set[Def]()
        for value in values:
            if isinstance(value, Either):
                values += value.values
            elif isinstance(value, Instance) and value.of not in seen and len(seen) < _MAX_BASES:
                holder, given = value.of, self._arguments(value)
                if parameter in given or holder is generic:
                    return given.get(parameter)
                seen.add(holder)
                bases = [self.of(text, holder.unit, holder) for text in holder.symbol.bases]
                bases += [self._resolver.value_of(holder)] if holder.kind == "alias" else []
                values += [_filled(base, given) for base in bases]
        return None


def _filled(value: Value, given: dict[Def, Value]) -> Value:
    """Arguments are filled in only at the top, so that no type grows without end."""
    if isinstance(value, Either):
        return replace(value, values=tuple(_filled(each, given) for each in value.values))
    if not isinstance(value, Instance):
        return value
    arguments = (
        given.get(each.of) or each if isinstance(each, Instance) else each for each in value.arguments
    )
    return given.get(value.of) or replace(value, arguments=tuple(arguments))
