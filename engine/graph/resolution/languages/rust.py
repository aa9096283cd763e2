"""Rust: a tree of modules in each crate, and members that `impl` blocks add from anywhere."""

import posixpath
import tomllib

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.languages.modules import FileModules
from ctxdeck.engine.graph.resolution.paths import ancestors, stem_of, within
from ctxdeck.engine.graph.resolution.project import MAX_NAMESAKES, table
from ctxdeck.engine.graph.resolution.units import ANY_OWNER, Def, Unit
from ctxdeck.engine.graph.resolution.values import Outside, Package, Value, one_of
from ctxdeck.engine.syntax.facts import Call, Link

_ROOTS = ("lib.rs", "main.rs")
_MAX_MACROS = 3


class Rust(FileModules):
    open_types = extends_outside_types = gathers_members = unwraps = complete_literals = True
    common_methods = builtins.COMMON_METHODS | builtins.words(
        "is_some is_none is_ok is_err take into_iter as_mut field poll size_hint source"
    )
    predeclared = (
        r"_|[iuf]\d+|[iu]size|bool|char|str|std|core|alloc|drop|(?:size|align)_of(?:_val)?|Some|None|Ok|Err|Option"
        "|Result|Box|String|Vec|ToString|ToOwned|Copy|Clone|Send|Sync|Sized|Unpin|Drop|Debug|Default|Hash|Extend"
        "|(?:Async)?Fn(?:Mut|Once)?|As(?:Ref|Mut)|(?:Try)?(?:From|Into)|(?:Partial)?(?:Eq|Ord)|(?:Into)?Future"
        "|(?:From|Into|DoubleEnded|ExactSize)?Iterator"
    )
    non_uses = (
        r"\b(?=[a-z_])NAME(?:::| @| =>| if )|(?:^|[<,] ?)NAME = |\b(?:let|mut|type) NAME\b|\|.*\bNAME\b.*\|"
    )
    macro_start = r"(?:\w!(?: \w+)? ?[(\[{]|#!?\[)"
    standard_packages = "std|core|alloc"

    def find_module(self, name: str, importer: Unit) -> Value:
        folders, name = (stem_of(importer.path), importer.folder), name.removeprefix("./")
        return self.project.first(
            *(within(each, name + end) for each in folders for end in (".rs", "/mod.rs"))
        )

    @staticmethod
    def declares_module(parent: str, child: str) -> bool:
        folder, _, name = parent.rpartition("/")
        below = folder if name in ("mod.rs", *_ROOTS) else parent.removesuffix(".rs")
        return f"/{child}".startswith(f"/{below}/" if below else "/")

    def _parent(self, unit: Unit) -> Unit | None:
        folder = posixpath.dirname(unit.folder) if unit.path.endswith("/mod.rs") else unit.folder
        return self.project.first(folder + ".rs", *(within(folder, name) for name in ("mod.rs", *_ROOTS)))

    def _root(self, unit: Unit) -> Unit:
        if posixpath.basename(unit.path) in _ROOTS or unit.folder.endswith("src/bin"):
            return unit
        roots = (within(folder, name) for folder in ancestors(unit.folder) for name in _ROOTS)
        return self.project.first(*roots) or unit

    def is_public(self, link: Link, unit: Unit) -> bool:
        """`pub` is not recorded, but a crate's own names are given in its root and in `mod.rs`."""
        return link.scope < 0 and posixpath.basename(unit.path) in ("mod.rs", *_ROOTS)

    def undeclared(self, name: str, unit: Unit) -> Value:
        home = self.project.folders_by_name("Cargo.toml", _crate_name).get(name)
        return (home is not None and self.project.unit(within(home, "src/lib.rs"))) or Outside(name)

    def in_file(self, name: str, unit: Unit, scope: Def | None, is_type: bool) -> Value:
        if name == "crate":
            return self._root(unit)
        if name not in ("self", "super"):
            return super().in_file(name, unit, scope, is_type)
        while scope and scope.kind != "namespace":
            scope = scope.outer
        return self.in_module(scope or unit, name)

    def module_member(self, module: Unit | Package | Def, name: str) -> Value:
        if name == "super" and not isinstance(module, Package):
            return self._parent(module) if isinstance(module, Unit) else module.outer or module.unit
        return module if name == "self" else super().module_member(module, name)

    def target_of(self, link: Link, unit: Unit) -> Value:
        root, *steps = link.value
        if root == link.name:
            return self.resolver.walk(self.undeclared(root, unit), steps, unit)
        return super().target_of(link, unit)

    def callee(self, call: Call, unit: Unit, scope: Def | None) -> Value:
        value = super().callee(call, unit, scope)
        if isinstance(value, Unit):
            # A module and the function that it re-exports may share their name.
            return self.in_module(value, call.name) or value
        is_bare = isinstance(value, Outside) and len(call.callee) == 1
        return (is_bare and self._macro(call.name, unit)) or value

    def _macro(self, name: str, unit: Unit) -> Value:
        """A macro is in scope by the order of the text, which imports do not show."""
        nodes = self.project.named(name, f"rust.{ANY_OWNER}")
        found = self.project.definitions(nodes) if len(nodes) <= _MAX_MACROS else []
        return one_of([each for each in found if each.kind == "macro" and name not in unit.links], False)

    def overridden(self, method: Def, holder: Def) -> list[Def]:
        members = self.resolver.members
        traits = members.bases(method.outer) if method.outer and method.outer.kind == "extension" else []
        return [
            each for trait in traits if isinstance(trait, Def) for each in members.own(trait, method.name)
        ]

    def is_override(self, method: Def) -> bool:
        if method.outer and method.outer.kind == "extension":
            self.project.keys.add(method.outer.key)
            return bool(method.outer.symbol.bases)
        return super().is_override(method)

    def namesakes(self, name: str, family: str) -> list[Def]:
        if len(self.project.named_in_code(name, "rust.")) <= MAX_NAMESAKES:
            return super().namesakes(name, family)
        # So many are the implementations of a trait, whose own declaration has no owner.
        nodes = self.project.named(name, f"rust.{ANY_OWNER}")
        return self.project.definitions(nodes) if len(nodes) <= MAX_NAMESAKES else []


def _crate_name(text: str) -> object:
    try:
        manifest = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return None
    name = table(manifest.get("lib")).get("name") or table(manifest.get("package")).get("name")
    return name.replace("-", "_") if isinstance(name, str) else None
