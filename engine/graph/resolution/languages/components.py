"""Vue, Svelte and Astro: TypeScript modules whose default export is their markup."""

import re

from ctxdeck.engine.graph.resolution.languages.javascript import TypeScript
from ctxdeck.engine.graph.resolution.languages.namespaces import MAX_RIVALS
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Outside, Package, Value, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr

_COMPONENT = facts.UNBOUND | facts.EXPORTED


class Component(TypeScript):
    def module_member(self, module: Unit | Package | Def, name: str) -> Value:
        component = self._component(module) if isinstance(module, Unit) and name == facts.DEFAULT else None
        return component or super().module_member(module, name)

    def _component(self, unit: Unit) -> Def | None:
        found = next((each for each in unit.defs if each.flags & _COMPONENT == _COMPONENT), None)
        self.project.keys.update((f"{unit.path}:{facts.DEFAULT}", found.key if found else unit.path))
        return found


class Svelte(Component):
    def undeclared(self, name: str, unit: Unit) -> Value:
        """`$count` reads the store `count`."""
        store = self.top_level(name[1:], unit) if name.startswith("$") else None
        return store or Outside(name)


class Vue(Component):
    # A template also sees the props, and what plugins add.
    predeclared = ""

    def undeclared(self, name: str, unit: Unit) -> Value:
        return self._option(name, unit) or self._registered(name) or Outside(name)

    def _option(self, name: str, unit: Unit) -> Value:
        """A function under `methods` or `computed`."""
        self.project.keys.add(f"{unit.path}:{name}")
        return one_of([each for each in unit.children.get(name, ()) if each.kind == "method"][-1:])

    def _registered(self, name: str) -> Value:
        """A component that is registered for the whole app, or imported by the build, has its file's name."""
        if not name[0].isupper():
            return None
        stems = (name, re.sub(r"\B(?=[A-Z])", "-", name).lower())
        paths = [path for stem in stems for path in self.project.files_named(stem + ".vue")]
        units = filter(None, (self.project.unit(path) for path in paths if "components/" in path))
        return one_of(list(filter(None, map(self._component, units)))[:MAX_RIVALS], sure=False)

    def evaluate(self, root: Value, expr: Expr, unit: Unit, scope: Def | None, is_callee: bool) -> Value:
        if root is None and expr[0] == facts.THIS and len(expr) > 1:
            return self.resolver.walk(self._option(expr[1], unit), expr[2:], unit)
        return super().evaluate(root, expr, unit, scope, is_callee)

    def referent(self, expr: Expr, kind: str, receiver: Value, unit: Unit, scope: Def | None) -> Value:
        if receiver is None and expr[:-1] == (facts.THIS,):
            return self._option(expr[1], unit)
        return super().referent(expr, kind, receiver, unit, scope)
