"""Ruby: constants in one namespace, classes that are reopened, and mixins."""

import posixpath

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.languages.namespaces import SharedNamespaces
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Instance, Outside, Value
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call
from ctxdeck.engine.syntax.scopes import TYPE_KINDS


class Ruby(SharedNamespaces):
    hidden_receivers = last_base_first = types_are_values = True
    forwarding = builtins.words("perform_later perform_now perform_async perform_in perform_at")

    def find_module(self, name: str, importer: Unit) -> Value:
        name = name.removesuffix(".rb") + ".rb"
        if name.startswith("."):
            return super().find_module(name, importer)
        paths = self.project.ending_in(name)
        on_load_path = [
            p for p in paths if posixpath.basename(p[: -len(name) - 1]) in ("", "lib", "test", "spec")
        ]
        return self.project.nearest(on_load_path, importer)

    def published(self, name: str, family: str, namespace: str) -> list[int]:
        """`class Admin::Users` may be all that shows a module `Admin`, since Rails makes one for each folder."""
        nodes = super().published(name, family, namespace)
        if nodes or not namespace or not name[0].isupper():
            return nodes
        inside = self.project.definitions(
            self.project.named(name, f"{family}.{namespace.rpartition('.')[2]}")
        )
        return [each.id for each in inside if each.qualified == f"{namespace}.{name}"]

    def special_member(self, value: Def | Instance, name: str) -> Value:
        if not isinstance(value, Def) or value.kind not in TYPE_KINDS:
            return None
        if name in self.forwarding:
            return self.resolver.members.find(value, "perform")
        return value if name == "new" else None

    def result(self, chosen: Def, namesakes: tuple[Def, ...]) -> Value:
        """Reading an attribute looks like calling it."""
        return self.resolver.value_of(chosen)

    def callee(self, call: Call, unit: Unit, scope: Def | None) -> Value:
        members = self.resolver.members
        if scope and call.callee in ((facts.SUPER,), ("new",)) and (this := members.this(scope)):
            return this if call.callee == ("new",) else members.find(this, scope.name, True) or Outside()
        return super().callee(call, unit, scope)
