"""From a declared type to the value that it describes."""

from msgspec.structs import replace

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.rules import Evaluator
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
from ctxdeck.engine.syntax.scopes import TYPE_KINDS

_MAX_ALTERNATIVES = 8
_MAX_BASES = 8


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
                return Outside("Array", (self.of(written.parts[0], unit, scope),))
            case "function":
                result, *parameters = (self.of(part, unit, scope) for part in written.parts)
                return Returns(result, tuple(parameters))
            case "record":
                return Record(written.path, written.parts, unit, scope)
            case "typeof":
                return self._resolver.evaluate(written.path, unit, scope)
        return None

    def _either(self, parts: tuple[str, ...], is_union: bool, unit: Unit, scope: Def | None) -> Value:
        values = list(dict.fromkeys(self.of(part, unit, scope) for part in parts[:_MAX_ALTERNATIVES]))
        ours = [value for value in values if value and not isinstance(value, Outside)]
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
            if name == "Union":
                return self._either(not_null(parts), True, unit, scope)
            if name == "Callable":
                return Returns(self.of(parts[-1], unit, scope))
            if is_class:
                inner = self.of(parts[0], unit, scope)
                return inner.of if isinstance(inner, Instance) else inner
        if name in builtins.ANY_TYPES or is_class:
            return None
        return Outside(name, tuple(self.of(part, unit, scope) for part in parts))

    def instance(self, found: Value, arguments: tuple[Value, ...] = ()) -> Value:
        defs = defs_of(found)
        if not defs:
            return found if isinstance(found, Outside | Either) else None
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
        if isinstance(value, Instance):
            if value.own:
                if isinstance(receiver, Def) and receiver.kind in TYPE_KINDS:
                    return Instance(receiver)
                return receiver if isinstance(receiver, Instance | Either) else value
            if value.of.kind == "type_parameter":
                return self._argument(value.of, receiver) or value
        if isinstance(value, Returns) and value.parameters and isinstance(receiver, Instance):
            return replace(
                value, parameters=tuple(self.specialised(each, receiver) for each in value.parameters)
            )
        if isinstance(value, Instance | Outside) and value.arguments:
            return replace(
                value, arguments=tuple(self.specialised(each, receiver) for each in value.arguments)
            )
        return value

    def _argument(self, parameter: Def, receiver: Value, depth: int = 0) -> Value:
        generic = parameter.outer
        if not isinstance(receiver, Instance) or generic is None:
            return None
        self._project.keys.add(generic.key)
        if generic is not receiver.of and generic.kind != "extension":
            self._project.keys.add(receiver.of.value_key)
            for text in receiver.of.symbol.bases if depth < _MAX_BASES else ():
                base = self.of(text, receiver.of.unit, receiver.of)
                if isinstance(base, Instance) and generic in self._resolver.members.lineage(base.of):
                    own = tuple(self._passed_on(each, receiver) for each in base.arguments)
                    return self._argument(parameter, Instance(base.of, own), depth + 1)
            return None
        names = [name for name, each in generic.children.items() if each[0].kind == "type_parameter"]
        return dict(zip(names, receiver.arguments, strict=False)).get(parameter.name)

    def _passed_on(self, argument: Value, receiver: Instance) -> Value:
        """A base's type argument, which may be one of the subtype's own parameters."""
        if isinstance(argument, Instance) and argument.of.kind == "type_parameter":
            return self._argument(argument.of, receiver, _MAX_BASES) or argument
        return argument
