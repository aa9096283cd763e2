"""Scala: companion objects, `apply`, and imports that start from a name in scope."""

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.languages.java import Jvm
from ctxdeck.engine.graph.resolution.units import Def, Unit, joined
from ctxdeck.engine.graph.resolution.values import Instance, Returns, Space, Value, defs_of, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Expr, Link
from ctxdeck.engine.syntax.scopes import TYPE_KINDS


class Scala(Jvm):
    closed_types = exact_arity = False
    extends_outside_types = nested_namespaces = True
    class_literal = ""
    common_methods = builtins.COMMON_METHODS | builtins.words(
        "foreach flatMap fold foldLeft getOrElse mkString exists forall collect take drop zip to until toSeq toList"
    )
    standard_packages = r"(?:scala|javax?)(\..*)?"

    def find(self, name: str, unit: Unit, scope: Def | None, is_type: bool = False) -> Value:
        found = super().find(name, unit, scope, is_type)
        return (_without_objects(found) or found) if is_type else found

    def target_of(self, link: Link, unit: Unit) -> Value:
        start = self._start_of(link, unit) if len(link.value) > 1 else None
        return self.resolver.walk(start, link.value[2:], unit) if start else super().target_of(link, unit)

    def _start_of(self, link: Link, unit: Unit) -> Value:
        """Wildcards are left out, since each would have to be followed to follow the others."""
        name, scope = link.value[1], unit.scope(link.scope)
        self.project.keys.add(f"{unit.path}:{name}")
        for around in scope.outward() if scope else ():
            if name in around.children:
                return one_of(around.children[name])
        if named := [each for each in unit.links.get(name, ()) if each.value[1:2] != (name,)]:
            return self.follow(named[0], unit)
        package = unit.package
        while True:
            if found := self.in_space(Space("scala", (package,)), name, unit):
                return found
            if not package:
                return None
            if self.project.named(joined(package, name), unit.family + "#"):
                return Space("scala", (joined(package, name),))
            package = package.rpartition(".")[0]

    def evaluate(self, root: Value, expr: Expr, unit: Unit, scope: Def | None, is_callee: bool) -> Value:
        if expr[1:2] == (facts.CALL,):
            root = self._applied(root)
        return super().evaluate(root, expr, unit, scope, is_callee)

    def callee(self, call: Call, unit: Unit, scope: Def | None) -> Value:
        found = super().callee(call, unit, scope)
        return (_without_objects(found) or found) if call.is_new else self._applied(found)

    def _applied(self, value: Value) -> Value:
        """`Name(...)` runs the object's `apply`, or else constructs the class."""
        for each in defs_of(value):
            if each.flags & facts.DISTINCT and (apply := self.resolver.members.find(each, "apply")):
                return apply
        return _without_objects(value) or value

    def special_member(self, value: Def | Instance, name: str) -> Value:
        if name == "copy" and isinstance(value, Instance):
            return Returns(value)
        return super().special_member(value, name)


def _without_objects(value: Value) -> Value:
    """An object shares the name of the class or trait that it is the companion of."""
    defs = defs_of(value)
    if not any(each.flags & facts.DISTINCT for each in defs):
        return None
    return one_of([each for each in defs if each.kind in TYPE_KINDS and not each.flags & facts.DISTINCT][:1])
