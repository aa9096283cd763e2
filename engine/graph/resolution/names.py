"""Looks a name up: through the scopes around its use, then in its file, its imports and its namespaces."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ctxdeck.engine.graph.resolution.builtins import PRIMITIVES
from ctxdeck.engine.graph.resolution.manifests import within
from ctxdeck.engine.graph.resolution.modules import ancestors, shared_depth
from ctxdeck.engine.graph.resolution.project import stem_of
from ctxdeck.engine.graph.resolution.units import Def, Unit, joined
from ctxdeck.engine.graph.resolution.values import Outside, Package, Space, Value, defs_of, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import WILDCARD, Link
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

if TYPE_CHECKING:
    from ctxdeck.engine.graph.resolution.resolver import Resolver

_TYPE_LIKE = TYPE_KINDS | {"type_parameter", "namespace"}
_HAS_MEMBERS = TYPE_KINDS | {"extension"}
_MAX_RIVALS = 3
_MAX_FILES = 16


class Names:
    def __init__(self, resolver: "Resolver") -> None:
        self._resolver = resolver
        self._project = resolver.project
        self._modules = resolver.modules

    def find(self, name: str, unit: Unit, scope: Def | None, is_type: bool = False) -> Value:
        """With `is_type`, nearer names that cannot be types are passed over."""
        self._project.keys.add(f"{unit.path}:{name}")
        around = scope
        while around:
            found = self._in_scope(name, around, around is scope)
            if found is not None and not (is_type and _is_no_type(found)):
                return found
            around = around.outer
        namespace = scope
        while namespace and namespace.kind != "namespace" and not namespace.links:
            namespace = namespace.outer
        key = ("file", unit, namespace, name, is_type)
        return self._project.remember(key, self._in_file, name, unit, namespace, is_type)

    def _in_scope(self, name: str, scope: Def, is_innermost: bool) -> Value:
        language = scope.unit.language
        own = scope.children.get(name)
        if scope.kind in CALLABLE_KINDS:
            if own and (visible := [each for each in own if each.kind not in ("method", "field")]):
                return one_of(visible if language.overloads or language.family == "js" else visible[-1:])
        elif scope.kind == "namespace":
            if own and language.modules in ("node", "rust"):
                return one_of(own)
        elif own and (own[0].kind == "type_parameter" or (is_innermost and language.name == "python")):
            return own[0]
        if language.implicit_this and (scope.kind in _HAS_MEMBERS or scope.symbol.owner):
            holder = self._resolver.members.this(scope)
            if holder and (found := self._resolver.members.find(holder, name)):
                return found
        return self._imported(name, scope.unit, scope.links) if scope.links else None

    def _imported(self, name: str, unit: Unit, links: dict[str, list[Link]]) -> Value:
        if name in links:
            return self._first_link(links[name], unit)
        return self._from_wildcards(name, unit, links) if unit.language.modules != "namespaces" else None

    def _first_link(self, links: list[Link], unit: Unit) -> Value:
        """Of alternatives such as `try: import a` and `except: import b as a`, ours is the one that matters."""
        values = [self.follow(link, unit) for link in links]
        if len(values) > 1 and all(map(defs_of, values)) and unit.language.modules != "python":
            return one_of([each for value in values for each in defs_of(value)])
        return next((value for value in values if value and not isinstance(value, Outside)), values[0])

    def follow(self, link: Link, unit: Unit) -> Value:
        return self._project.remember(("link", unit, link), self._follow, link, unit)

    def _follow(self, link: Link, unit: Unit) -> Value:
        root, *steps = link.value
        if unit.language.modules == "python" and steps and self._modules.find(root[1:], unit) is unit:
            return self._submodule(unit, steps[0])
        scope = unit.scope(link.scope)
        if unit.language.modules == "rust" and root == link.name:
            return self._resolver.walk(self._modules.crate(root) or Outside(root), steps, unit)
        found = self._resolver.evaluate(link.value, unit, scope)
        return (
            Outside(link.name) if found is None and not link.exported and root[0] != facts.MODULE else found
        )

    def _from_wildcards(self, name: str, unit: Unit, links: dict[str, list[Link]]) -> Value:
        self._project.keys.add(f"{unit.path}:{WILDCARD}")
        if unit.language.name == "python" and name.startswith("_"):
            return None
        for link in reversed(links.get(WILDCARD, ())):
            # The first name of a Rust glob's own path cannot come from that glob.
            if link.value[0] == name:
                continue
            source = self.follow(link, unit)
            if source and not isinstance(source, Outside):
                found = self._resolver.member(source, name)
                if (
                    found
                    and not isinstance(found, Space)
                    and not (isinstance(found, Outside) and not found.name)
                ):
                    return found
        return None

    def _in_file(self, name: str, unit: Unit, scope: Def | None, is_type: bool) -> Value:
        system = unit.language.modules
        if system in ("namespaces", "global", "go"):
            return self._in_namespaces(name, unit, scope, is_type)
        if system == "rust" and name in ("crate", "super", "self"):
            return self._rust_keyword(name, unit, scope)
        found = self._top_level(name, unit)
        if found is not None and is_type and _is_no_type(found) and name in unit.links:
            found = self._first_link(unit.links[name], unit)
        if found is not None or name in unit.links:
            return found
        if system == "node" and name == "exports":
            return unit
        return (system == "rust" and self._modules.crate(name)) or Outside(name)

    def _top_level(self, name: str, unit: Unit) -> Value:
        self._project.keys.add(f"{unit.path}:{name}")
        own = [each for each in unit.children.get(name, ()) if each.kind != "method"]
        if own and name in unit.links and (own[0].kind == "variable" or unit.language.name == "rust"):
            return self._first_link(unit.links[name], unit) or one_of(own)
        if own and unit.language.name == "python":
            return next((each for each in reversed(own) if each.kind != "variable"), own[0])
        return one_of(own) or self._imported(name, unit, unit.links)

    def _rust_keyword(self, name: str, unit: Unit, scope: Def | None) -> Value:
        if name == "crate":
            return self._modules.rust_root(unit)
        while scope and scope.kind != "namespace":
            scope = scope.outer
        return self.in_module(scope or unit, name)

    def in_module(self, module: Unit | Package | Def, name: str) -> Value:
        """A member of a file, of a Python package, or of a namespace that is written in one place."""
        return self._project.remember(("in", module, name), self._in_module, module, name)

    def _in_module(self, module: Unit | Package | Def, name: str) -> Value:
        if isinstance(module, Package):
            return self._modules.python_at(within(module.folder, name))
        unit = module if isinstance(module, Unit) else module.unit
        self._project.keys.add(f"{unit.path}:{name}")
        if unit.language.modules == "rust" and name in ("self", "super"):
            if name == "self":
                return module
            return self._modules.rust_parent(unit) if isinstance(module, Unit) else module.outer or unit
        if isinstance(module, Def):
            return one_of(module.children.get(name, [])) or self._imported(name, unit, module.links or {})
        if unit.language.modules == "node":
            return self._exported(unit, name)
        return self._top_level(name, unit) or self._submodule(unit, name)

    def _submodule(self, unit: Unit, name: str) -> Value:
        is_package = unit.path.rpartition("/")[2].startswith("__init__.")
        return self._modules.python_at(within(unit.folder, name)) if is_package else None

    def _exported(self, unit: Unit, name: str) -> Value:
        own = unit.children.get(name, [])
        exported = [each for each in own if each.flags & facts.EXPORTED]
        if name in unit.exports:
            linked = self._first_link(unit.exports[name], unit)
            return one_of([*exported, *defs_of(linked)]) if exported else linked
        if exported:
            return one_of(exported)
        if name == facts.DEFAULT:
            return one_of(own) or unit
        if found := self._from_wildcards(name, unit, unit.exports):
            return found
        # In CommonJS, the members of what is exported are the module's own.
        whole = self.in_module(unit, facts.DEFAULT)
        found = self._resolver.member(whole, name) if whole and whole is not unit else None
        if found or WILDCARD in unit.exports:
            return found
        return one_of([each for each in own if each.kind == "method" or unit.path.endswith(".d.ts")])

    def _in_namespaces(self, name: str, unit: Unit, scope: Def | None, is_type: bool) -> Value:
        self._project.keys.update((f"{unit.path}:{name}", f"{unit.path}:{WILDCARD}", f"{unit.path}:"))
        if name in unit.links:
            return self._first_link(unit.links[name], unit)
        own = [each for each in unit.children.get(name, ()) if each.flags & facts.FILE_ONLY]
        if own and not is_type:
            return one_of([each for each in own if not each.flags & facts.HIDDEN] or own)
        spaces: list[str] = []
        for source in self._visible_spaces(unit, scope):
            if isinstance(source, Space):
                spaces += source.names
                found = self.in_space(source, name, unit, is_type)
            else:
                found = self._resolver.member(source, name)
            if defs_of(found):
                return found
        if unit.language.modules == "go" or name in PRIMITIVES:
            return Outside(name)
        if name[0].isupper() or is_type or not unit.language.implicit_this or unit.family == "c":
            return Space(unit.family, tuple(joined(space, name) for space in spaces))
        return Space(unit.family, (name,)) if unit.language.name == "java" else None

    def _visible_spaces(self, unit: Unit, scope: Def | None) -> list[Value]:
        """From the nearest: the namespaces around a place, those imported whole, and the root."""
        wildcards = list(unit.links.get(WILDCARD, ()))
        innermost = ""
        while scope:
            wildcards += (scope.links or {}).get(WILDCARD, ())
            innermost = innermost or (scope.qualified if scope.kind == "namespace" else "")
            scope = scope.outer
        names = [innermost or unit.package]
        while unit.language.name in ("csharp", "cpp") and "." in names[-1]:
            names.append(names[-1].rpartition(".")[0])
        spaces: list[Value] = [Space(unit.family, (name,)) for name in names if name]
        spaces += [self.follow(link, unit) for link in wildcards]
        if unit.language.name == "csharp":
            for node in self._project.named(WILDCARD, unit.family + "#"):
                if other := self._project.unit(self._project.path_of(node)):
                    self._project.keys.add(f"{other.path}:{WILDCARD}")
                    spaces += [self.follow(link, other) for link in other.links[WILDCARD] if link.exported]
        return [*filter(None, spaces), Space(unit.family, ("",))]

    def in_space(self, space: Space, name: str, user: Unit | None, is_type: bool = False) -> Value:
        for each in space.names:
            nodes = self._project.named(name, f"{space.family}:{each}")
            if not nodes and space.family == "c" and each:
                # `void a::f() {}` reads like a member of a type `a`.
                nodes = self._project.named(name, f"c.{each.rpartition('.')[2]}")
            if nodes and (found := self._among(nodes, name, user, is_type)):
                return found
        return None

    def _included(self, unit: Unit) -> set[str]:
        followed = (self.follow(link, unit) for link in unit.links.get("", ()))
        return {each.path for each in followed if isinstance(each, Unit)}

    def _among(self, nodes: list[int], name: str, user: Unit | None, is_type: bool) -> Value:
        """Chooses among files that define one name: for one platform each, say, or as parts of one type."""
        by_path: dict[str, list[int]] = {}
        for node in nodes:
            by_path.setdefault(self._project.path_of(node), []).append(node)
        # Only the nearest files are loaded, and further ones only if those have nothing that suits.
        for paths, is_certain in self._by_nearness(list(by_path), user):
            if not paths:
                continue
            defs = self._project.definitions([node for path in paths for node in by_path[path]])
            found = [each for each in defs if each.kind in _TYPE_LIKE or not is_type]
            # In C, a nearer `struct stat` must not hide the function `stat`.
            if not is_type and len(paths) < len(by_path) and user and user.language.name == "c":
                found = [each for each in found if each.kind not in _TYPE_LIKE]
            if not found:
                continue
            if found[0].flags & facts.OPEN:
                return max(found, key=lambda each: _is_named_after(each, name))
            if user and user.family == "jvm" and _are_rivals(found, is_type):
                found = _of_own_module(found, user)
            sure = (is_certain or len(paths) == len(by_path)) and not _are_rivals(found, is_type)
            return one_of(found if sure else found[:_MAX_RIVALS], sure)
        return None

    def _by_nearness(self, paths: list[str], user: Unit | None) -> Iterator[tuple[list[str], bool]]:
        """Groups of files, and whether the language itself would prefer that group to the rest."""
        if len(paths) == 1 or user is None:
            yield paths[:_MAX_FILES], True
            return
        if user.family != "c":
            ranked = sorted(paths, key=lambda path: (path != user.path, -shared_depth(path, user.path)))
            yield ranked[:_MAX_FILES], True
            return
        included = self._project.remember(("included", user), self._included, user) or set()
        yield [path for path in paths if path == user.path], True
        yield [path for path in paths if path in included][:_MAX_RIVALS], True
        for folder in ancestors(user.folder):
            prefix = folder + "/" if folder else ""
            yield [path for path in paths if path.startswith(prefix)][:_MAX_RIVALS], False


def _are_rivals(found: list[Def], is_type: bool) -> bool:
    """Whether different files define the same thing, rather than overloads, or a type and a function."""
    if not found[0].unit.language.overloads:
        return len({each.unit for each in found if (each.kind in _TYPE_LIKE) == is_type}) > 1
    shapes = {(each.kind in _TYPE_LIKE, each.symbol.parameter_types, each.unit) for each in found}
    return len(shapes) > len({shape[:2] for shape in shapes})


def _of_own_module(rivals: list[Def], user: Unit) -> list[Def]:
    """The modules of one build often share a package's name, and each sees its own definitions first."""
    module = f"/{user.path}".partition("/src/")[0]
    near = [each for each in rivals if f"/{each.unit.path}".partition("/src/")[0] == module]
    return [each for each in near if each.unit is user] or near or rivals


def _is_no_type(value: Value) -> bool:
    defs = defs_of(value)
    if not defs or any(each.kind in _TYPE_LIKE for each in defs):
        return False
    return defs[0].unit.language.name not in ("python", "javascript", "ruby")


def _is_named_after(definition: Def, name: str) -> bool:
    return stem_of(definition.unit.path).rpartition("/")[2].replace("_", "").lower() == name.lower()
