"""Dart: libraries, their parts, and the packages of a workspace."""

import re

from ctxdeck.engine.graph.resolution.languages.modules import FileModules
from ctxdeck.engine.graph.resolution.paths import within
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Outside, Package, Value, one_of
from ctxdeck.engine.syntax.facts import WILDCARD

_PACKAGE_NAME = re.compile(r"""^name:\s*["']?(\w+)""", re.MULTILINE)


class Dart(FileModules):
    extends_outside_types = True
    forwarding = frozenset({"call"})
    standard_packages = "dart"

    def find_module(self, name: str, importer: Unit) -> Value:
        if not name.startswith("package:"):
            return self.project.unit(within(importer.folder, name))
        package, _, path = name.removeprefix("package:").partition("/")
        home = self.project.folders_by_name("pubspec.yaml", _package_name).get(package)
        return None if home is None else self.project.unit(within(home, "lib/" + path))

    def package_of(self, module: str) -> str:
        return super().package_of(module.removeprefix("package:"))

    def module_member(self, module: Unit | Package | Def, name: str) -> Value:
        """A library gives what it defines and exports, and not what it imports."""
        if not isinstance(module, Unit):
            return None
        self.project.keys.add(f"{module.path}:{name}")
        return one_of(module.children.get(name, [])) or self.imported(name, module, module.exports)

    def undeclared(self, name: str, unit: Unit) -> Value:
        """A part sees the imports of its library, which is its own only import."""
        for link in unit.links.get(WILDCARD, ()) if len(unit.outline.links) == 1 else ():
            library = self.follow(link, unit)
            if isinstance(library, Unit):
                self.project.keys.update((f"{library.path}:{WILDCARD}", f"{library.path}:{name}"))
                if any(self.follow(each, library) is unit for each in library.exports.get(WILDCARD, ())):
                    return self.top_level(name, library) or Outside(name)
        return Outside(name)

    def result(self, chosen: Def, namesakes: tuple[Def, ...]) -> Value:
        """A future is taken to be awaited."""
        value = super().result(chosen, namesakes)
        if isinstance(value, Outside) and value.name in ("Future", "FutureOr") and value.arguments:
            return value.arguments[0]
        return value


def _package_name(manifest: str) -> str | None:
    found = _PACKAGE_NAME.search(manifest)
    return found[1] if found else None
