"""Kotlin, where any call may be of an extension, even one on an unknown receiver."""

import re

import msgspec

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.languages.java import Jvm
from ctxdeck.engine.graph.resolution.languages.kotlin_extensions import (
    ENCLOSING,
    OWN_FILE,
    Extensions,
    InScope,
)
from ctxdeck.engine.graph.resolution.rules import Evaluator
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import (
    LAMBDA,
    Instance,
    Outside,
    Returns,
    Space,
    Value,
    defs_of,
    one_of,
)
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Expr
from ctxdeck.engine.syntax.scopes import TYPE_KINDS

# The query writes `object : Base() {}` as a value of type `Base` with this step after it.
_OBJECT = "object"
_LIBRARY_ROOTS = ("java", "javax", "kotlin", "kotlinx")
_LABELLED = re.compile(r"\w+ ?=(?!=)\s*")
_SCOPE_FUNCTIONS = builtins.words("apply also takeIf takeUnless")
_COLLECTIONS = {
    name: kind
    for kind in ("List", "Set", "Map", "Array")
    for name in (f"{kind.lower()}Of", f"mutable{kind}Of", f"empty{kind}")
}
# Its library has these for most containers or for any value.
_METHODS = builtins.COMMON_METHODS | builtins.words(
    "all any none sum min max average single singleOrNull firstOrNull lastOrNull take drop distinct groupBy "
    "flatMap mapNotNull toList toSet toMap addAll plus minus to let run with use joinToString orEmpty substring"
)


class Kotlin(Jvm):
    hidden_receivers = True
    standard_packages = r"(javax?|kotlin)(\..*)?"

    def __init__(self, resolver: Evaluator) -> None:
        super().__init__(resolver)
        self.extensions = Extensions(resolver)

    def evaluate(self, root: Value, expr: Expr, unit: Unit, scope: Def | None, is_callee: bool) -> Value:
        """Walks from call to call. `root` is what the start of the expression means without extensions."""
        resolver = self.resolver
        value, done = self._start(root, expr, unit, scope)
        for at, step in enumerate((*expr[1:], facts.CALL * is_callee)):
            if step != facts.CALL:
                continue
            name, receiver = expr[at], None
            if at >= done:
                receiver = self._receiver(resolver.walk(value, expr[done:at], unit), name)
                if name == facts.INDEX:
                    value = resolver.walk(receiver, (name,), unit)
                else:
                    value = self._called_on(receiver, name, unit, scope)
            elif at == 0 and name.isidentifier():
                value = self._called_bare(name, value, unit, scope)
            if at + 1 < len(expr):
                value = resolver.types.specialised(resolver.result(value, receiver), receiver)
            done = at + 2
        return resolver.walk(value, expr[done:], unit)

    def _start(self, root: Value, expr: Expr, unit: Unit, scope: Def | None) -> tuple[Value, int]:
        """The value of an object expression or a package's name, and the number of steps that it takes up."""
        if expr[1:2] == (_OBJECT,):
            written = self._object_with(expr[2], expr[0][1:], unit, scope) if expr[2:] else None
            return written or root, 2
        if root is None and expr[0].isidentifier():
            length = next((at for at, step in enumerate(expr) if not step[0].islower()), len(expr) - 1)
            length -= expr[length] == facts.CALL
            package = ".".join(expr[:length])
            if length > 1 and (expr[0] in _LIBRARY_ROOTS or self.project.named(package, "jvm#")):
                return Space(unit.language.name, (package,)), length
        return root, 1

    def _object_with(self, member: str, base: str, unit: Unit, scope: Def | None) -> Value:
        """An object expression has no name, so it is known by its base, its scope and a member of its own."""
        self.project.keys.update((f"{unit.path}:{member}", f"{unit.path}:{base}"))
        found = [
            each
            for each in self.project.remember(("objects", unit), _objects, unit) or ()
            if each.name == base and member in each.children and _is_in(each, scope)
        ]
        own = [each.children[member][0] for each in found]
        self.project.keys.update(each.value_key for each in own)
        agree = all(each.kind == "field" and each.symbol.value == own[0].symbol.value for each in own)
        return Instance(found[0]) if len(found) == 1 or (found and agree) else None

    def _receiver(self, value: Value, name: str) -> Value:
        """A class's name stands for its companion, whose own members count as the class's."""
        resolver = self.resolver
        value = resolver.settle(value)
        if isinstance(value, Def) and not resolver.members.find(value, name):
            return self.extensions.companion(value) or value
        return value

    def _called_on(self, receiver: Value, name: str, unit: Unit, scope: Def | None) -> Value:
        member = self.resolver.member(receiver, name, unit)
        if isinstance(receiver, Space):
            return member
        if isinstance(receiver, Def) and receiver.kind in TYPE_KINDS:
            receiver = Instance(receiver)
        found = self.extensions.in_scope(name, unit, scope)
        if not isinstance(receiver, Instance) and not (isinstance(receiver, Outside) and receiver.name):
            if isinstance(receiver, Outside):
                found = [
                    each for each in found if not isinstance(self.extensions.extended(each[1]), Instance)
                ]
            return member if defs_of(member) else self._presumed(name, found) or member
        fitting, sure = self.extensions.fitting(found, receiver)
        if members := defs_of(member):
            return one_of([*members, *fitting]) if fitting and sure else member
        if fitting and (sure or name not in _METHODS):
            return self._unless_delegating(fitting, receiver, scope) if sure else one_of(fitting, False)
        if name in _SCOPE_FUNCTIONS:
            return Returns(receiver)
        return self._of_lambda_receiver(name, receiver, []) or member

    def _called_bare(self, name: str, plain: Value, unit: Unit, scope: Def | None) -> Value:
        found = self.extensions.in_scope(name, unit, scope)
        defs = defs_of(plain)
        for receiver in self.extensions.receivers(scope):
            if not defs and isinstance(receiver, Instance):
                # What a companion inherits is in sight too.
                defs = defs_of(plain := self.resolver.members.find(receiver.of, name) or plain)
            if not found:
                continue
            fitting, sure = self.extensions.fitting(found, receiver)
            if sure and not defs:
                return self._unless_delegating(fitting, receiver, scope)
            if sure:
                return one_of([*defs, *fitting] if defs[0].outer else [*fitting, *defs])
        if defs or not all(map(self.extensions.imported_by, unit.links.get(name, ()))):
            return plain
        if name in _COLLECTIONS:
            return Returns(Outside(_COLLECTIONS[name]))
        # An import that names only extensions leads nowhere by itself, yet is not another package's.
        return self._presumed(name, found) or (None if found and name in unit.links else plain)

    def _unless_delegating(self, fitting: list[Def], receiver: Value, scope: Def | None) -> Value:
        """`fun Table.drop() = build { drop() }` more likely calls the builder's extension than itself."""
        others = self._of_lambda_receiver(scope.name, receiver, fitting) if scope in fitting else None
        return others or one_of(fitting)

    def _of_lambda_receiver(self, name: str, receiver: Value, seen: list[Def]) -> Value:
        """A guess at extensions declared in some type, which a lambda around the call may have as its `this`."""
        unseen = [
            (ENCLOSING, each) for each in self.extensions.named(name) if each.outer and each not in seen
        ]
        fitting, known = self.extensions.fitting(unseen, receiver)
        is_plausible = isinstance(receiver, Instance) or name not in _METHODS
        return one_of(fitting, False) if known and is_plausible else None

    def _presumed(self, name: str, found: InScope) -> Value:
        """On an unknown receiver, an extension that the file itself names is meant, unless a member might be."""
        if not found or name in _METHODS or self.extensions.has_rival(name):
            return None
        return one_of([each for _, each in found]) if found[0][0] <= OWN_FILE else None

    def namesakes_in_scope(self, name: str, unit: Unit) -> list[Def]:
        return [each for _, each in self.extensions.in_scope(name, unit, None)]

    def arguments(self, call: Call, values: list[Value]) -> tuple[list[Value], list[Value]]:
        """Named arguments, and the lambda after them, have no known place."""
        arguments: list[Value] = []
        in_order = 0
        for value, text in zip(values, msgspec.json.decode(call.arguments), strict=True):
            label = _LABELLED.match(text)
            is_lambda = text.startswith("{", label.end() if label else 0)
            arguments.append(LAMBDA if is_lambda else self._as_object(value))
            if not label and not is_lambda:
                in_order = len(arguments)
        return arguments[:in_order], arguments[in_order:]

    def _as_object(self, value: Value) -> Value:
        """As an argument, the name of an object is its only instance, and that of a class is its companion."""
        if isinstance(value, Def) and value.kind == "class":
            return self.extensions.companion(value) or Instance(value)
        return value


def _objects(unit: Unit) -> list[Def]:
    return [each for each in unit.defs if each.kind == "class" and each.flags & facts.UNBOUND]


def _is_in(definition: Def, scope: Def | None) -> bool:
    """Whether it is written in that scope, in one around it, or in the value of one of its properties."""
    outer = definition.outer
    if outer and outer.kind in ("field", "variable"):
        return outer.outer is scope
    while scope and scope is not outer:
        scope = scope.outer
    return scope is outer
