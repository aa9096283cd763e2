"""Evaluates expressions as far as declarations allow."""

from collections.abc import Sequence

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.resolution.members import Members
from ctxdeck.engine.graph.resolution.project import Project
from ctxdeck.engine.graph.resolution.refining import awaited, narrowed
from ctxdeck.engine.graph.resolution.rules import MemberLookup, Rules, TypeLookup
from ctxdeck.engine.graph.resolution.types import Types
from ctxdeck.engine.graph.resolution.units import HOLDS_VALUE, Def, Unit, joined
from ctxdeck.engine.graph.resolution.values import (
    OUTSIDE,
    Choice,
    Either,
    Instance,
    Outside,
    Package,
    Record,
    Returns,
    Space,
    Super,
    Value,
    Written,
    callee_of,
    defs_of,
    one_of,
)
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

_ABSENT = tuple((facts.TYPED + name,) for name in builtins.ABSENT_TYPES)
_STAND_INS = ("alias", "type_parameter")
_REFINING = facts.NARROWED + facts.AWAIT
_OBJECT = Outside("Collection")


class Resolver:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.members: MemberLookup = Members(self)
        self.types: TypeLookup = Types(self)
        self._rules: dict[str, Rules] = {}

    def rules(self, unit: Unit) -> Rules:
        return self._rules.get(unit.language.name) or self._load_rules(unit.language.name)

    def _load_rules(self, language: str) -> Rules:
        return self._rules.get(language) or self._rules.setdefault(language, rules_of(language)(self))

    def evaluate(self, expr: Expr, unit: Unit, scope: Def | None, is_callee: bool = False) -> Value:
        rules, root = self.rules(unit), expr[0]
        value = rules.find(root, unit, scope) if root.isidentifier() else self._root(root, unit, scope)
        return rules.evaluate(value, expr, unit, scope, is_callee)

    def _root(self, root: str, unit: Unit, scope: Def | None) -> Value:
        match root[0]:
            case facts.TYPED:
                return self.types.of(root[1:], unit, scope)
            case facts.MODULE:
                return self.rules(unit).module(root[1:], unit)
            case facts.LITERAL:
                return None if root == "!null" else Outside(root[1:].capitalize())
            case facts.UNKNOWN:
                return None
            case facts.FIXTURE:
                fixture = self.rules(unit).referent((root[1:],), facts.INJECTED, None, unit, scope)
                given = self.value_of(fixture) if isinstance(fixture, Def) else None
                return (
                    _element(given)
                    if isinstance(given, Outside) and given.name in builtins.GENERATORS
                    else given
                )
            case facts.OBJECT:
                return scope and Written(scope)
            case facts.THIS | facts.SUPER:
                this = self.members.this(scope)
                if this is None or root == facts.THIS_TYPE:
                    return this
                return Super(this) if root == facts.SUPER else Instance(this, own=True)
        return self.rules(unit).find(root, unit, scope)

    def walk(
        self,
        value: Value,
        steps: Sequence[str],
        unit: Unit,
        is_callee: bool = False,
        scope: Def | None = None,
    ) -> Value:
        if steps and steps[-1] == self.rules(unit).class_literal:
            return Outside("Class")
        receiver: Value = None
        callee: Value = None
        for step in steps:
            if step[0] in _REFINING:
                value, receiver = self.types.specialised(self.settle(value), receiver), None
                is_awaited = step == facts.AWAIT
                value = awaited(self, value) if is_awaited else narrowed(self, value, step[1:], unit, scope)
            elif step[0] == facts.ITEM:
                unpacked = self.types.unaliased(self.types.specialised(self.settle(value), receiver))
                value = self.rules(unit).item(unpacked, int(step[1:]), callee)
            elif value is None and not callee:
                continue
            elif step == facts.CALL:
                value, callee = self.types.specialised(self.result(value, receiver), receiver), value
                continue
            elif step in (facts.INDEX, facts.ELEMENT, facts.ENTER):
                value = self._inner(value, step, receiver)
            elif step[0] == facts.PARAMETER:
                value = self.types.specialised(self._parameter(value, int(step[1:])), receiver)
            else:
                receiver, value = self.select(value, step, unit, receiver)
            callee = None
        if isinstance(receiver, Instance | Either) and isinstance(value, Def) and value.is_read:
            held = self.value_of(value)
            filled = self.types.specialised(held, receiver)
            return value if filled == held or (is_callee and not defs_of(filled)) else filled
        return value

    def select(self, value: Value, name: str, unit: Unit, receiver: Value = None) -> tuple[Value, Value]:
        """What a member is looked for in, and the member. `receiver` is what `value` was reached through."""
        if isinstance(value, (Def, Choice)):
            if own := self._own_member(value, name):
                return value, own
            value = self.types.specialised(self.settle(value), receiver)
        return value, self.member(value, name, unit)

    def _own_member(self, value: Value, name: str) -> Value:
        """A member given to a variable itself, as JavaScript does with `app.use = function`."""
        for each in defs_of(value):
            if (
                each.kind == "variable"
                and self.rules(each.unit).has_objects
                and (own := self.members.own(each, name))
            ):
                return one_of(own)
        return None

    def value_of(self, definition: Def) -> Value:
        """What a variable holds, an alias stands for, or a function returns."""
        return self.project.remember(definition, self._value_of, definition)

    def _value_of(self, definition: Def) -> Value:
        self.project.keys.update((definition.key, definition.value_key))
        expr, outer = definition.symbol.value, definition.outer
        if definition.kind == "field" and outer and outer.kind == "enum" and expr == facts.NOTHING_KNOWN:
            return Instance(outer)
        if not expr:
            return None
        scope = outer if definition.kind in HOLDS_VALUE else definition
        rules = self.rules(definition.unit)
        if definition.flags & facts.ASSIGNED and rules.class_body_scope:
            # It was assigned inside a method, where the names of the class body are out of sight.
            scope = definition
        value = self.evaluate(expr, definition.unit, scope)
        held = self.settle(value)
        if held is None and outer and definition.kind == "field" and rules.class_body_scope:
            # An assignment or `x = None` in a subclass may say less than the base does.
            return self.settle(self.members.find(outer, definition.name, True))
        is_object = isinstance(value, Def) and value.kind == "variable" and rules.has_objects
        # Such an object has its members on the variable that it was written into.
        return value if is_object and held in (None, _OBJECT) else held

    def settle(self, value: Value) -> Value:
        """Reads a variable, field or property; anything else is itself."""
        if isinstance(value, Def):
            return self.value_of(value) if value.is_read else value
        if not isinstance(value, Choice) or not value.variable:
            return value
        # Of a union's members, some declare a field only to say that they lack it.
        fields = [value.variable] if value.sure else [each for each in value.defs if each.is_read]
        return next(filter(None, map(self.value_of, fields)), None)

    def member(self, value: Value, name: str, user: Unit | None = None) -> Value:
        match value:
            case Instance():
                return self._of_instance(value, name)
            case Unit():
                return self.rules(value).in_module(value, name)
            case Package():
                return self._load_rules(value.language).in_module(value, name)
            case Def() | Choice():
                return self._of_symbols(value, name)
            case Outside():
                return self._of_outside(value, name, user)
            case Space():
                inner = Space(value.language, tuple(joined(each, name) for each in value.names))
                rules = self.rules(user) if user else self._load_rules(value.language)
                return rules.in_space(value, name, user) or inner
            case Super():
                return self.members.find(value.of, name, True) or self._missing(value.of, name, certain=True)
            case Either():
                return self._of_either(value, name, user)
            case Record() if name in value.names:
                return self.types.of(value.types[value.names.index(name)], value.unit, value.scope)
            case Written():
                return self._of_written(value, name)
        return None

    def _of_written(self, value: Written, name: str) -> Value:
        """A function of that name counts too, since `{ name }` is how one is handed out."""
        self.project.keys.add(f"{value.scope.unit.path}:{name}")
        for around in value.scope.outward():
            found = [each for each in around.children.get(name, ()) if each.kind in ("method", "function")]
            if found and around.kind not in TYPE_KINDS:
                return one_of(found, len(found) == 1)
        return None

    def _of_instance(self, instance: Instance, name: str) -> Value:
        holder = instance.of
        if holder.kind != "type_parameter" and (found := self.members.find(holder, name)):
            return found
        if holder.kind == "alias" and instance.arguments:
            members = (self.member(each, name) for each in self.types.stands_for(instance))
            if found := next(filter(defs_of, members), None):
                return found
        if holder.kind in ("type_parameter", "alias", "variable"):
            return self._behind(holder, name)
        return self.rules(holder.unit).special_member(instance, name) or self._missing(holder, name)

    def _behind(self, holder: Def, name: str) -> Value:
        return self.project.remember(
            ("behind", holder, name), lambda: self.member(self.value_of(holder), name)
        )

    def _missing(self, holder: Def, name: str, certain: bool = False) -> Value:
        if self.members.has_outside_base(holder) or (certain and name.startswith("__")):
            return OUTSIDE
        return None

    def _of_symbols(self, value: Def | Choice, name: str) -> Value:
        for each in sorted(
            defs_of(value), key=lambda each: (each.kind in ("interface", "alias"), not each.symbol.bases)
        ):
            rules = self.rules(each.unit)
            found: Value
            if each.kind == "namespace":
                found = rules.in_module(each, name)
            elif special := rules.special_member(each, name):
                found = special
            elif each.kind in HOLDS_VALUE:
                found = self._own_member(each, name) or self._behind(each, name)
            elif each.kind in CALLABLE_KINDS:
                found = self.members.find(each, name) if rules.has_objects else None
            else:
                found = self._of_instance(Instance(each), name)
            if found:
                return found
        return None

    def _of_outside(self, value: Outside, name: str, user: Unit | None) -> Value:
        family = user.family if user and value.name and self.rules(user).extends_outside_types else ""
        if family and (added := self.members.extensions(family, value.name, name)):
            return added
        if value.arguments and (found := _of_container(value, name, user)):
            return found
        if name in builtins.TEXT_METHODS:
            return Returns(Outside("String"))
        is_open = name in builtins.UNTRACEABLE or name in builtins.ELEMENT_METHODS
        return Outside(name) if is_open and (not user or self.rules(user).libraries_return_ours) else OUTSIDE

    def _of_either(self, value: Either, name: str, user: Unit | None) -> Value:
        found = [self.member(each, name, user) for each in value.values]
        options = [
            each.defs if isinstance(each, Choice) and not each.sure else defs_of(each)[:1] for each in found
        ]
        firsts = list(dict.fromkeys(each for defs in options for each in defs))
        if not firsts:
            records = (self.member(each, name) for each in value.values if isinstance(each, Record))
            return next(filter(None, records), None if value.is_union or OUTSIDE not in found else OUTSIDE)
        if not value.is_union:
            firsts = list(next(filter(None, options)))
        elif len(firsts) > 1:
            # Some of a union's types declare a field only to say that they lack it.
            self.project.keys.update(each.value_key for each in firsts)
            firsts = [each for each in firsts if each.symbol.value not in _ABSENT] or firsts
        return one_of(firsts, len(firsts) == 1)

    def result(self, callee: Value, receiver: Value = None) -> Value:
        """What calling something gives."""
        match callee:
            case Def() | Choice():
                return self._result_of_symbols(callee)
            case Returns():
                return callee.result
            case Outside():
                untraceable = callee.name in builtins.UNTRACEABLE or callee.name in builtins.ELEMENT_METHODS
                return None if untraceable else Outside(callee.name if callee.name[:1].isupper() else "")
            case Space():
                return Outside(callee.names[0].rpartition(".")[2])
            case Unit():
                default = self.rules(callee).in_module(callee, facts.DEFAULT)
                return None if isinstance(default, Unit) else self.result(default)
            case Either():
                return next(filter(None, map(self.result, callee.values)), None)
            case Instance():
                if callee.own and not self.rules(callee.of.unit).calls_instances:
                    return callee
                return self.project.remember(("result", callee), self._result_of_instance, callee)
        return None

    def _result_of_instance(self, callee: Instance) -> Value:
        if method := defs_of(self.members.find(callee.of, "__call__")):
            return self.types.specialised(self.value_of(method[0]), callee)
        if callee.of.kind in _STAND_INS:
            result = self.project.remember(("behind", callee.of), self.result, self.value_of(callee.of))
            return self.types.specialised(result, callee)
        return None

    def _result_of_symbols(self, callee: Def | Choice) -> Value:
        chosen = callee_of(callee)
        if chosen.kind in TYPE_KINDS:
            return self.types.instance(chosen)
        return self.rules(chosen.unit).result(chosen, defs_of(callee))

    def _parameter(self, function: Value, position: int) -> Value:
        """What a function, or a value of a function's type, is declared to take."""
        function = self.settle(function)
        if isinstance(function, Returns):
            return function.parameters[position] if position < len(function.parameters) else None
        if isinstance(function, Instance):
            inner = self.project.remember(
                ("parameter", function.of, position), self._call_parameter, function.of, position
            )
            return self.types.specialised(inner, function)
        if isinstance(function, Either):
            return next(filter(None, (self._parameter(each, position) for each in function.values)), None)
        if isinstance(function, Outside):
            return _element(function) if function.name in builtins.COMPONENT_TYPES and not position else None
        if not isinstance(function, Def | Choice):
            return None
        chosen = callee_of(function)
        if chosen.unit.language.overloads and (chosen is not function or chosen.kind in TYPE_KINDS):
            return None
        self.project.keys.update((chosen.key, chosen.value_key))
        if chosen.kind == "class":
            names = chosen.unit.language.constructors.split()
            return self._parameter(self.members.find(chosen, names[0]), position) if names else None
        types = chosen.symbol.parameter_types
        rest = types[-1] if types and types[-1].endswith(facts.ELEMENT_TYPE) else ""
        text = types[position] if position < len(types) else rest
        return self.types.of(text, chosen.unit, chosen) if text else None

    def _call_parameter(self, holder: Def, position: int) -> Value:
        signature = self.members.find(holder, "__call__")
        return self._parameter(
            signature or (self.value_of(holder) if holder.kind in _STAND_INS else None), position
        )

    def _inner(self, value: Value, step: str, receiver: Value) -> Value:
        """Subscripts, iterates over or enters a value."""
        value = self.types.unaliased(self.types.specialised(self.settle(value), receiver))
        if isinstance(value, Outside):
            if step == facts.ENTER and not value.arguments:
                return value
            if step == facts.ELEMENT and value.name in builtins.PAIRS and len(value.arguments) == 2:
                return Outside("Array", value.arguments)
            is_keys = step == facts.ELEMENT and value.name in builtins.MAPPINGS
            return value.arguments[0] if is_keys and value.arguments else _element(value)
        if not isinstance(value, Instance):
            # Type arguments, as in `Stack[int]()`.
            return value if step == facts.INDEX and defs_of(value) else None
        for name in _PROTOCOLS[step]:
            if method := defs_of(self.members.find(value.of, name)):
                result = self.types.specialised(self.value_of(method[0]), value)
                if step != facts.ELEMENT:
                    return result
                return _element(result) if isinstance(result, Outside) else None
        return None


_PROTOCOLS = {
    facts.INDEX: ("__getitem__",),
    facts.ELEMENT: ("__iter__", "__aiter__", "iterator", "GetEnumerator"),
    facts.ENTER: ("__enter__", "__aenter__"),
}


def _of_container(value: Outside, name: str, user: Unit | None) -> Value:
    element, is_pair = _element(value), len(value.arguments) == 2
    if is_pair and name == "forEach" and user and user.family == "jvm":
        return Returns(None, (Returns(None, value.arguments),))
    callback = (Returns(None, (element,)),) if name in builtins.CALLBACK_METHODS else ()
    if name in builtins.ELEMENT_METHODS or (name == "send" and value.name in builtins.GENERATORS):
        return Returns(element, callback)
    if name in builtins.SAME_ELEMENT_METHODS:
        return Returns(Outside("Array", (element,)), callback)
    if name == "__enumerate__":
        return Returns(Outside("Array", (Outside("Array", (OUTSIDE, element)),)))
    if name == "reduce":
        return Returns(None, (Returns(None, (None, element)),))
    if is_pair and name in builtins.PAIR_METHODS:
        return Returns(Outside("Array", (Outside("Array", value.arguments),)))
    if is_pair and name in builtins.PAIR_ITEMS:
        return Returns(value.arguments[builtins.PAIR_ITEMS.index(name)])
    if callback:
        return Returns(OUTSIDE, callback)
    return element if "-" in name or "~" in name else None


def _element(container: Outside) -> Value:
    if not container.arguments:
        return None
    is_mapping = container.name in builtins.MAPPINGS or container.name.endswith(("Map", "Dictionary", "map"))
    return container.arguments[-1 if is_mapping else 0]
