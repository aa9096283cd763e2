"""Python: packages, `src` layouts and sibling projects."""

import builtins as python_builtins
import collections.abc
import enum
import posixpath
import sys
import typing
from collections.abc import Iterator

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.languages.modules import FileModules
from ctxdeck.engine.graph.resolution.paths import ancestors, shared_depth, within
from ctxdeck.engine.graph.resolution.rules import first_of_ours
from ctxdeck.engine.graph.resolution.type_text import read_type
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Instance, Outside, Package, Value
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Expr, Link

# Their classes use only the members that they have, unlike those that look for `do_GET` or `visit_Name`.
_PLAIN_BASES = (python_builtins, collections.abc, enum, typing)


class Python(FileModules):
    closed_types = class_body_scope = calls_instances = types_are_values = True
    class_types = ("type", "Type")
    forwarding = builtins.words(
        "delay apply_async apply delay_on_commit s si send remote spawn enqueue defer"
    )
    library_methods = builtins.words(
        "send sendall recv connect accept listen seek tell flush readline readlines open load loads dump dumps "
        "run start wait cancel result acquire release match search sub exists mkdir resolve execute commit "
        "debug info warning error exception request post json discard union isoformat strftime getvalue "
        "add_argument parse_args read_text write_text"
    )
    standard_packages = "|".join(sys.stdlib_module_names)
    record_marker = r"\b(?:dataclass|define|frozen|attrs?\.s|NamedTuple|BaseModel|Struct)\b"
    mapping_marker = r"\bTypedDict\b"
    decorators_wrap = True
    predeclared = "|".join(
        [*vars(python_builtins), r"__\w+__|WindowsError|reveal_type|mro|display|get_ipython"]
    )

    @staticmethod
    def base_may_use(base: str, member: str) -> bool:
        known = next((vars(module)[base] for module in _PLAIN_BASES if base in vars(module)), None)
        return known is None or hasattr(known, member) or member.startswith("_")

    def _at(self, path: str) -> Unit | Package | None:
        prefix = path + "/" if path else ""
        unit = self.project.first(
            prefix + "__init__.py", path + ".py", prefix + "__init__.pyi", path + ".pyi"
        )
        return unit or (Package(path, "python") if self.project.has_folder(path) else None)

    def find_module(self, name: str, importer: Unit) -> Value:
        folder, module, name = importer.folder, name, name.lstrip(".")
        if name != module:
            up = "../" * (len(module) - len(name) - 1)
            return self._at(within(folder, up + name.replace(".", "/")))
        top, _, rest = name.partition(".")
        fallback = None
        for home in self._homes(top, folder):
            found = self._at(within(home, rest.replace(".", "/")))
            if isinstance(found, Unit):
                return found
            # As in Python itself, a bare folder counts only if nothing else has the name.
            if found and top not in sys.stdlib_module_names and self._holds_python(found.folder):
                fallback = fallback or found
        return fallback

    def _holds_python(self, folder: str) -> bool:
        return any(path.endswith(".py") for path in self.project.files_in(folder))

    def _homes(self, top: str, folder: str) -> Iterator[str]:
        """Where a top-level package might be: beside the importer's own, in `src`, or in a sibling project."""
        is_standard = top in sys.stdlib_module_names
        for root in ancestors(folder):
            if not self._is_package(root):
                if not is_standard or root in (folder, ""):
                    yield within(root, top)
                    yield within(root, "src/" + top)
            elif not root and top == self.project.name:
                yield ""
        if not is_standard:
            suffix = f"/{top}/__init__.py"
            inits = self.project.files_ending(top, "__init__.py")
            for path in sorted(inits, key=lambda path: -shared_depth(path, folder + "/")):
                if not self._is_package(path.removesuffix(suffix)):
                    yield posixpath.dirname(path)
            # A stray __init__.py at the root does not stop it from being the working directory.
            if self._is_package(""):
                yield top

    def _is_package(self, folder: str) -> bool:
        return self.project.has_file(folder + "/__init__.py" if folder else "__init__.py")

    def among_links(self, links: list[Link], unit: Unit) -> Value:
        return first_of_ours([self.follow(link, unit) for link in links])

    def among_namesakes(self, defs: list[Def]) -> Value:
        last = (
            each for each in reversed(defs) if each.kind != "variable" and not each.flags & facts.FALLBACK
        )
        return next(last, defs[0]) if defs else None

    def among_members(self, found: list[Def]) -> Value:
        methods = [each for each in found if each.kind != "field"]
        return (methods or found)[0] if found else None

    def target_of(self, link: Link, unit: Unit) -> Value:
        root, *steps = link.value
        if steps and self.module(root[1:], unit) is unit:
            return self._submodule(unit, steps[0])
        return super().target_of(link, unit)

    def from_wildcards(self, name: str, unit: Unit, links: dict[str, list[Link]]) -> Value:
        return None if name.startswith("_") else super().from_wildcards(name, unit, links)

    def module_member(self, module: Unit | Package | Def, name: str) -> Value:
        if isinstance(module, Package):
            return self._at(within(module.folder, name))
        found = super().module_member(module, name)
        return found or (self._submodule(module, name) if isinstance(module, Unit) else None)

    def _submodule(self, unit: Unit, name: str) -> Value:
        is_package = unit.path.rpartition("/")[2].startswith("__init__.")
        return self._at(within(unit.folder, name)) if is_package else None

    def special_member(self, value: Def | Instance, name: str) -> Value:
        if name == "__class__" and isinstance(value, Instance):
            return value.of
        return super().special_member(value, name)

    def applied(self, found: Value, parts: tuple[str, ...], unit: Unit, scope: Def | None) -> Value:
        if isinstance(found, Def) and found.kind == "variable":
            self.project.keys.add(found.value_key)
            if found.symbol.value[-2:] == ("TypeVar", facts.CALL):
                return Instance(found)
        return super().applied(found, parts, unit, scope)

    def type_parameters(self, holder: Def) -> list[Def]:
        """Those of `Generic[...]` set the order, and otherwise the first mention among the bases does."""
        declared = super().type_parameters(holder)
        bases = sorted(
            map(read_type, holder.symbol.bases), key=lambda base: not {"Generic", "Protocol"} & {*base.path}
        )
        given = (self.resolver.types.of(text, holder.unit, holder) for base in bases for text in base.parts)
        variables = (each.of for each in given if isinstance(each, Instance) and each.of.kind == "variable")
        return declared or list(dict.fromkeys(variables))

    def referent(self, expr: Expr, kind: str, receiver: Value, unit: Unit, scope: Def | None) -> Value:
        if kind != facts.INJECTED:
            return _or_fallback(super().referent(expr, kind, receiver, unit, scope), expr, unit)
        # A fixture may ask for the one of its own name that it replaces.
        for found in self._fixtures(expr[0], unit, scope):
            if isinstance(found, Def) and found is not scope:
                self.project.keys.add(found.key)
                if found.flags & facts.PROVIDES:
                    return found
        return None

    def callee(self, call: Call, unit: Unit, scope: Def | None) -> Value:
        return _or_fallback(super().callee(call, unit, scope), call.callee, unit)

    def _fixtures(self, name: str, unit: Unit, scope: Def | None) -> Iterator[Value]:
        """Where pytest looks: in the test's class, its file, and each `conftest.py` above it."""
        if holder := self.resolver.members.this(scope):
            yield self.resolver.members.find(holder, name)
        yield self.top_level(name, unit)
        for folder in ancestors(unit.folder):
            if conftest := self.project.unit(within(folder, "conftest.py")):
                yield self.top_level(name, conftest)

    def is_public(self, link: Link, unit: Unit) -> bool:
        return link.scope < 0 and unit.path.rpartition("/")[2].startswith("__init__.")


def _or_fallback(found: Value, expr: Expr, unit: Unit) -> Value:
    """`import a`, with `a = None` for when that fails, makes one variable."""
    is_import = isinstance(found, Outside) and len(expr) == 1 and expr[0] in unit.children
    return unit.children[expr[0]][0] if is_import else found
