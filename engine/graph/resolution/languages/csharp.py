"""C#."""

from ctxdeck.engine.graph.resolution.languages.namespaces import SharedNamespaces
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Space, Value, defs_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import WILDCARD, Expr


class CSharp(SharedNamespaces):
    extends_outside_types = imports_by_use = nested_namespaces = unwraps = True
    standard_packages = "System"

    def visible_spaces(self, unit: Unit, scope: Def | None) -> list[Value]:
        """A `global using` in any file counts too."""
        spaces = super().visible_spaces(unit, scope)
        for node in self.project.named(WILDCARD, unit.family + "#"):
            if other := self.project.unit(self.project.path_of(node)):
                self.project.keys.add(f"{other.path}:{WILDCARD}")
                spaces += [self.follow(link, other) for link in other.links[WILDCARD] if link.exported]
        return spaces

    def referent(self, expr: Expr, kind: str, receiver: Value, unit: Unit, scope: Def | None) -> Value:
        """`[Table]` names `TableAttribute`."""
        if kind == facts.DECORATOR:
            found = self.resolver.types.symbol((*expr[:-1], expr[-1] + "Attribute"), unit, scope)
            if defs_of(found):
                return found
        return super().referent(expr, kind, receiver, unit, scope)

    def undeclared(self, name: str, space: Space, is_type: bool) -> Value:
        return space if name[0].isupper() or is_type else None
