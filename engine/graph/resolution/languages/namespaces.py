"""The rules for languages whose files share namespaces, and so see each other's names."""

from collections.abc import Iterator

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.paths import shared_depth, stem_of, within
from ctxdeck.engine.graph.resolution.rules import Rules
from ctxdeck.engine.graph.resolution.units import TYPE_LIKE, Def, Unit, joined
from ctxdeck.engine.graph.resolution.values import Outside, Space, Value, defs_of, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import WILDCARD

MAX_RIVALS = 3
_MAX_FILES = 16


class SharedNamespaces(Rules):
    nested_namespaces = False
    """A namespace sees the names of those around it."""
    tagged_types = False
    """Types have names of their own, so a nearer `struct stat` does not hide the function `stat`."""

    def find_module(self, name: str, importer: Unit) -> Value:
        """Search paths are the build's secret, so the nearest file with that ending has to do."""
        beside = self.project.unit(within(importer.folder, name))
        if beside or name.startswith("."):
            return beside
        return self.project.nearest(self.project.ending_in(name), importer)

    def in_file(self, name: str, unit: Unit, scope: Def | None, is_type: bool) -> Value:
        self.project.keys.update((f"{unit.path}:{name}", f"{unit.path}:{WILDCARD}", f"{unit.path}:"))
        if name in unit.links:
            return self.among_links(unit.links[name], unit)
        own = [each for each in unit.children.get(name, ()) if each.flags & facts.FILE_ONLY]
        if own and not is_type:
            return one_of([each for each in own if not each.flags & facts.HIDDEN] or own)
        spaces: list[str] = []
        for source in [*filter(None, self.visible_spaces(unit, scope)), Space(unit.language.name, ("",))]:
            if isinstance(source, Space):
                spaces += source.names
                found = self.in_space(source, name, unit, is_type)
            else:
                found = self.resolver.member(source, name)
            if defs_of(found):
                return found
        if name in builtins.PRIMITIVES:
            return Outside(name)
        return self.undeclared(
            name, Space(unit.language.name, tuple(joined(each, name) for each in spaces)), is_type
        )

    def undeclared(self, name: str, space: Space, is_type: bool) -> Value:
        """A name that no file defines. It may be the start of a namespace."""
        return None if self.hidden_receivers and not (name[0].isupper() or is_type) else space

    def visible_spaces(self, unit: Unit, scope: Def | None) -> list[Value]:
        """From the nearest: the namespaces around a place, then those imported whole."""
        wildcards = list(unit.links.get(WILDCARD, ()))
        innermost = ""
        while scope:
            wildcards += (scope.links or {}).get(WILDCARD, ())
            innermost = innermost or (scope.qualified if scope.kind == "namespace" else "")
            scope = scope.outer
        names = [innermost or unit.package]
        while self.nested_namespaces and "." in names[-1]:
            names.append(names[-1].rpartition(".")[0])
        spaces: list[Value] = [Space(unit.language.name, (name,)) for name in names if name]
        return spaces + [self.follow(link, unit) for link in wildcards]

    def in_space(self, space: Space, name: str, user: Unit | None, is_type: bool = False) -> Value:
        for each in space.names:
            nodes = self.published(name, space.family, each)
            if nodes and (found := self._among(nodes, name, user, is_type)):
                return found
        return None

    def published(self, name: str, family: str, namespace: str) -> list[int]:
        return self.project.named(name, f"{family}:{namespace}")

    def _among(self, nodes: list[int], name: str, user: Unit | None, is_type: bool) -> Value:
        """Chooses among files that define one name: for one platform each, say, or as parts of one type."""
        by_path: dict[str, list[int]] = {}
        for node in nodes:
            by_path.setdefault(self.project.path_of(node), []).append(node)
        # Only the nearest files are loaded, and further ones only if those have nothing that suits.
        every = list(by_path)
        groups = self.by_nearness(every, user) if user and len(every) > 1 else [(every[:_MAX_FILES], True)]
        for paths, is_certain in groups:
            if not paths:
                continue
            defs = self.project.definitions([node for path in paths for node in by_path[path]])
            found = [each for each in defs if each.kind in TYPE_LIKE or not is_type]
            if not is_type and len(paths) < len(by_path) and self.tagged_types:
                found = [each for each in found if each.kind not in TYPE_LIKE]
            if not found:
                continue
            if found[0].flags & facts.OPEN:
                return max(found, key=lambda each: _is_named_after(each, name))
            if user and _are_rivals(found, is_type):
                found = self.among_rivals(found, user)
            sure = (is_certain or len(paths) == len(by_path)) and not _are_rivals(found, is_type)
            return one_of(found if sure else found[:MAX_RIVALS], sure)
        return None

    def by_nearness(self, paths: list[str], user: Unit) -> Iterator[tuple[list[str], bool]]:
        """Groups of files, and whether the language itself would prefer that group to the rest."""
        ranked = sorted(paths, key=lambda path: (path != user.path, -shared_depth(path, user.path)))
        yield ranked[:_MAX_FILES], True

    def among_rivals(self, rivals: list[Def], user: Unit) -> list[Def]:
        return rivals


def _are_rivals(found: list[Def], is_type: bool) -> bool:
    """Whether different files define the same thing, rather than overloads, or a type and a function."""
    if not found[0].unit.language.overloads:
        return len({each.unit for each in found if (each.kind in TYPE_LIKE) == is_type}) > 1
    shapes = {(each.kind in TYPE_LIKE, each.symbol.parameter_types, each.unit) for each in found}
    return len(shapes) > len({shape[:2] for shape in shapes})


def _is_named_after(definition: Def, name: str) -> bool:
    return stem_of(definition.unit.path).rpartition("/")[2].replace("_", "").lower() == name.lower()
