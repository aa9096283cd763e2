"""Lua: a module is what its file returns, and tables take members as JavaScript's objects do."""

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.languages.javascript import JavaScript
from ctxdeck.engine.graph.resolution.languages.namespaces import MAX_RIVALS
from ctxdeck.engine.graph.resolution.paths import ancestors, within
from ctxdeck.engine.graph.resolution.units import ANY_OWNER, Def, Unit
from ctxdeck.engine.graph.resolution.values import Instance, Outside, Value, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr

_TABLE = (facts.LITERAL + "collection",)
_ROOTS = ("", "lua", "src", "lib")


class Lua(JavaScript):
    forwarding: frozenset[str] = frozenset()
    common_methods = builtins.COMMON_METHODS | builtins.words(
        "sub gsub match gmatch rep byte lines seek flush"
    )
    predeclared = ""
    standard_packages = "bit|coroutine|debug|ffi|io|jit|math|os|package|string|table|utf8"

    def find_module(self, name: str, importer: Unit) -> Value:
        """The search path is set at run time, so the usual roots are tried, then any file with that ending."""
        stem = name.removeprefix("./").replace(".", "/")
        endings = stem + ".lua", stem + "/init.lua"
        roots = [within(folder, root) for folder in ancestors(importer.folder) for root in _ROOTS]
        if "/" in stem or not importer.path.endswith("/" + endings[0]):
            found = self.project.first(*(within(root, ending) for root in roots[::-1] for ending in endings))
            if found or "/" not in stem:
                return found
        paths = [path for ending in endings for path in self.project.ending_in(ending)]
        return self.project.nearest([path for path in paths if path != importer.path], importer)

    def package_of(self, module: str) -> str:
        return module.partition(".")[0]

    def undeclared(self, name: str, unit: Unit) -> Value:
        """What is not `local` is in sight of every file."""
        nodes = self.project.named_in_code(name, f"{unit.family}.{ANY_OWNER}")
        found = [each for each in self.project.definitions(nodes) if each.flags & facts.EXPORTED]
        return one_of(found[:MAX_RIVALS], len(found) == 1) or Outside(name)

    def evaluate(self, root: Value, expr: Expr, unit: Unit, scope: Def | None, is_callee: bool) -> Value:
        """A table has no members from the library, so one that is not found is unknown."""
        value = super().evaluate(root, expr, unit, scope, is_callee)
        is_table = isinstance(root, Instance | Unit) or (
            isinstance(root, Def) and root.symbol.value == _TABLE
        )
        return None if isinstance(value, Outside) and (is_table or expr[:1] == _TABLE) else value

    def referent(self, expr: Expr, kind: str, receiver: Value, unit: Unit, scope: Def | None) -> Value:
        value = super().referent(expr, kind, receiver, unit, scope)
        return None if isinstance(value, Outside) and isinstance(receiver, Instance | Def | Unit) else value

    def special_member(self, value: Def | Instance, name: str) -> Value:
        return None

    @staticmethod
    def may_be_guessed(each: Def) -> bool:
        return each.kind == "method" or bool(each.flags & facts.EXPORTED)
