"""The rules for languages in which each file is a module, and sees only what it imports."""

from ctxdeck.engine.graph.resolution.rules import Rules
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Outside, Value


class FileModules(Rules):
    def in_file(self, name: str, unit: Unit, scope: Def | None, is_type: bool) -> Value:
        found = self.top_level(name, unit)
        if is_type and self.is_no_type(found) and name in unit.links:
            found = self.among_links(unit.links[name], unit)
        return found if found is not None or name in unit.links else self.undeclared(name, unit)

    def undeclared(self, name: str, unit: Unit) -> Value:
        """A name that the file neither defines nor imports."""
        return Outside(name)
