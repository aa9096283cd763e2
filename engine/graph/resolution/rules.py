"""What a language may say about resolution (`Rules`), and what it may ask in turn (`Evaluator`).

Names, members and types are defined in terms of each other, so they meet here instead of importing each other.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Protocol

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.project import MAX_NAMESAKES, Project
from ctxdeck.engine.graph.resolution.units import TYPE_LIKE, Def, Unit
from ctxdeck.engine.graph.resolution.values import (
    OUTSIDE,
    Instance,
    Outside,
    Package,
    Returns,
    Space,
    Value,
    defs_of,
    one_of,
)
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import WILDCARD, Call, Expr, Link
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

_HAS_MEMBERS = TYPE_KINDS | {"extension"}


class MemberLookup(Protocol):
    def this(self, scope: Def | None) -> Def | None: ...
    def holder(self, member: Def) -> Def | None: ...
    def find(self, holder: Def, name: str, inherited_only: bool = False) -> Value: ...
    def own(self, holder: Def, name: str) -> list[Def]: ...
    def bases(self, part: Def) -> list[Def | Outside]: ...
    def lineage(self, holder: Def) -> list[Def | Outside]: ...
    def has_outside_base(self, holder: Def) -> bool: ...
    def extensions(self, family: str, type_name: str, name: str) -> Value: ...


class TypeLookup(Protocol):
    def of(self, text: str, unit: Unit, scope: Def | None) -> Value: ...
    def symbol(self, path: tuple[str, ...], unit: Unit, scope: Def | None) -> Value: ...
    def instance(self, found: Value, arguments: tuple[Value, ...] = ()) -> Value: ...
    def specialised(self, value: Value, receiver: Value) -> Value: ...
    def unaliased(self, value: Value) -> Value: ...
    def stands_for(self, alias: Instance) -> list[Value]: ...


class Evaluator(Protocol):
    project: Project
    members: MemberLookup
    types: TypeLookup

    def rules(self, unit: Unit) -> "Rules": ...
    def evaluate(self, expr: Expr, unit: Unit, scope: Def | None, is_callee: bool = False) -> Value: ...
    def walk(
        self,
        value: Value,
        steps: Sequence[str],
        unit: Unit,
        is_callee: bool = False,
        scope: Def | None = None,
    ) -> Value: ...
    def select(self, value: Value, name: str, unit: Unit) -> tuple[Value, Value]: ...
    def member(self, value: Value, name: str, user: Unit | None = None) -> Value: ...
    def value_of(self, definition: Def) -> Value: ...
    def settle(self, value: Value) -> Value: ...
    def result(self, callee: Value, receiver: Value = None) -> Value: ...


class Rules(ABC):
    """The defaults suit most languages. A language overrides what it does otherwise."""

    closed_types = False
    """A type's body holds all its members."""
    open_types = False
    """An extension in any file may add bases to a type."""
    extends_outside_types = False
    gathers_members = False
    """A member does not hide those of its name in the bases. Overloads imply it."""
    last_base_first = False
    structural_interfaces = False
    has_objects = False
    """Variables and functions take members of their own, as in `app.use = function`."""
    class_body_scope = False
    """A class's body sees its own names, and its methods do not."""
    calls_instances = False
    """Calling an object runs its `__call__`. Elsewhere, calling the current object constructs one."""
    types_are_values = False
    functions_are_values = True
    aliases_have_members = False
    hidden_receivers = False
    """A bare name may be a method of whatever runs the block, which the text does not show."""
    guesses_fields = False
    """Types are so often inferred that a field on an unknown receiver is worth a guess."""
    libraries_return_ours = True
    """A library's function may well hand back an object of the project, though no cast says so."""
    complete_literals = False
    """An object is made by giving every one of its fields."""
    record_marker = ""
    """A regex for the decorators and bases that make a constructor from a class's fields."""
    standard_interfaces: ClassVar[Mapping[str, tuple[str, str]]] = {}
    """Those that a type meets without saying so. Each has regexes for its methods, as `Name/arity`, and one for
    code that needs a value to meet it, which is empty if any code may."""
    mapping_marker = ""
    """A regex for the bases that make a type's fields the keys of a mapping."""
    decorators_wrap = False
    """A decorator may replace a function with one that has other parameters."""
    predeclared = ""
    """A regex for the names that need no import, and the members that every object has. Empty if not known."""
    open_globals = False
    """The host and other scripts may declare more such names."""
    non_uses = ""
    """A regex for a line on which the bare word `NAME` is a label, a pattern or the name of another package."""
    macro_start = ""
    """A regex that ends with the opening bracket of code which a macro reads."""
    spreads_results = False
    """The several results of a call may be all the arguments of another."""
    exact_arity = False
    """A declaration shows for sure how many arguments a method takes."""
    imports_by_use = False
    """Whole namespaces are in sight, so a file imports those files that it turns out to use."""
    unwraps = False
    """Wrappers such as `Option<T>` stand for what they hold, so their methods give it back."""
    forwarding: frozenset[str] = frozenset()
    """Members that run the function they belong to, as a task's `delay` does."""
    class_literal = ""
    """The member that gives a type as an object of the library."""
    class_types: tuple[str, ...] = ()
    """The types that describe a class itself, as `type[Store]` does."""
    common_methods = builtins.COMMON_METHODS
    library_methods: frozenset[str] = frozenset()
    """Those that the platform's objects have too, so that the name alone says nothing."""
    standard_packages = ""
    """A regex for the packages that come with the language."""

    def __init__(self, resolver: Evaluator) -> None:
        self.resolver = resolver
        self.project = resolver.project

    # Modules

    def module(self, name: str, importer: Unit) -> Value:
        """From the name of a module, as an import spells it."""
        if not name:
            return Space(importer.language.name, ("",))
        place = importer.path if importer.language.relative_paths else importer.folder
        key = ("module", importer.family, place, name)
        return self.project.remember(key, self.find_module, name, importer) or Outside(name)

    @abstractmethod
    def find_module(self, name: str, importer: Unit) -> Value:
        """None if it is not the project's."""

    def files_of(self, module: Space) -> list[str] | None:
        """The files that importing a namespace imports, if the language ties the two."""
        return None

    def package_of(self, module: str) -> str:
        """The part of an outside module's name that names its package."""
        return re.split(r"[./\\:]", module)[0] or module

    @staticmethod
    def declares_module(parent: str, child: str) -> bool:
        """Whether one file must import another for that to exist at all, which makes no cycle to be broken."""
        return False

    def is_public(self, link: Link, unit: Unit) -> bool:
        """Whether other files are meant to use the name that an import or export gives."""
        return link.exported

    # Names

    def find(self, name: str, unit: Unit, scope: Def | None, is_type: bool = False) -> Value:
        """Through the scopes around a use, then its file. With `is_type`, what cannot be a type is passed over."""
        self.project.keys.add(f"{unit.path}:{name}")
        around = scope
        # A field's value is written in the body of its type, where it does not yet hide a namesake.
        innermost = (
            scope.outer if scope and scope.kind == "field" and not scope.flags & facts.ASSIGNED else scope
        )
        while around:
            found = self._in_scope(name, around, around is innermost)
            if (
                found is not None
                and (found is not scope or scope is innermost)
                and not (is_type and self.is_no_type(found))
            ):
                return found
            around = around.outer
        namespace = scope
        while namespace and namespace.kind != "namespace" and not namespace.links:
            namespace = namespace.outer
        key = ("file", unit, namespace, name, is_type)
        return self.project.remember(key, self.in_file, name, unit, namespace, is_type)

    @abstractmethod
    def in_file(self, name: str, unit: Unit, scope: Def | None, is_type: bool) -> Value:
        """A name that no enclosing function or type defines."""

    def is_no_type(self, value: Value) -> bool:
        defs = defs_of(value)
        if not defs or any(each.kind in TYPE_LIKE for each in defs):
            return False
        return not self.resolver.rules(defs[0].unit).types_are_values

    def _in_scope(self, name: str, scope: Def, is_innermost: bool) -> Value:
        language = scope.unit.language
        own = scope.children.get(name)
        if scope.kind in CALLABLE_KINDS:
            if own and (visible := [each for each in own if each.kind not in ("method", "field")]):
                return one_of(visible if language.overloads or self.has_objects else visible[-1:])
        elif scope.kind == "namespace":
            if own and not language.namespaces:
                return one_of(own)
        elif own and (
            own[0].kind == "type_parameter"
            or (is_innermost and self.class_body_scope and not own[0].flags & facts.ASSIGNED)
        ):
            return own[0]
        if language.implicit_this and (
            scope.kind in _HAS_MEMBERS or scope.symbol.owner or is_variant_body(scope)
        ):
            holder = self.resolver.members.this(scope)
            if holder and (found := self.resolver.members.find(holder, name)):
                return found
        return self.imported(name, scope.unit, scope.links) if scope.links else None

    def imported(self, name: str, unit: Unit, links: dict[str, list[Link]]) -> Value:
        if name in links:
            return self.among_links(links[name], unit)
        return self.from_wildcards(name, unit, links) if unit.language.namespaces != "declared" else None

    def among_links(self, links: list[Link], unit: Unit) -> Value:
        values = [self.follow(link, unit) for link in links]
        if len(values) > 1 and all(map(defs_of, values)):
            return one_of([each for value in values for each in defs_of(value)])
        return first_of_ours(values)

    def follow(self, link: Link, unit: Unit) -> Value:
        return self.project.remember(("link", unit, link), self.target_of, link, unit)

    def target_of(self, link: Link, unit: Unit) -> Value:
        found = self.resolver.evaluate(link.value, unit, unit.scope(link.scope))
        is_path = not link.exported and link.value[0][0] != facts.MODULE
        return Outside(link.name) if found is None and is_path else found

    def from_wildcards(self, name: str, unit: Unit, links: dict[str, list[Link]]) -> Value:
        self.project.keys.add(f"{unit.path}:{WILDCARD}")
        for link in reversed(links.get(WILDCARD, ())):
            # The first name of a wildcard's own path cannot come from that wildcard.
            if link.value[0] == name:
                continue
            source = self.follow(link, unit)
            found = None if isinstance(source, Outside) else self.resolver.member(source, name)
            if found and not isinstance(found, Space) and not (isinstance(found, Outside) and not found.name):
                return found
        return None

    def in_module(self, module: Unit | Package | Def, name: str) -> Value:
        """A member of a file, of a package's folder, or of a namespace that is written in one place."""
        return self.project.remember(("in", module, name), self.module_member, module, name)

    def module_member(self, module: Unit | Package | Def, name: str) -> Value:
        if isinstance(module, Package):
            return None
        if isinstance(module, Unit):
            return self.top_level(name, module)
        self.project.keys.add(f"{module.unit.path}:{name}")
        return one_of(module.children.get(name, [])) or self.imported(name, module.unit, module.links or {})

    def top_level(self, name: str, unit: Unit) -> Value:
        self.project.keys.add(f"{unit.path}:{name}")
        own = [each for each in unit.children.get(name, ()) if each.kind != "method"]
        if own and name in unit.links and (own[0].kind == "variable" or unit.language.relative_paths):
            return self.among_links(unit.links[name], unit) or one_of(own)
        return self.among_namesakes(own) or self.imported(name, unit, unit.links)

    def among_namesakes(self, defs: list[Def]) -> Value:
        """What a name means that one file defines several times."""
        return one_of(defs)

    def in_space(self, space: Space, name: str, user: Unit | None, is_type: bool = False) -> Value:
        return None

    # Members and values

    def evaluate(self, root: Value, expr: Expr, unit: Unit, scope: Def | None, is_callee: bool) -> Value:
        """`root` is what the start of the expression means."""
        return self.resolver.walk(root, expr[1:], unit, is_callee, scope) if len(expr) > 1 else root

    def this(self, scope: Def) -> Def | None:
        """The type that the current object has in a scope."""
        for around in scope.outward():
            if around.kind in TYPE_KINDS or (around.kind == "field" and is_variant_body(around)):
                return around
            if around.kind == "extension" or around.owner:
                return self.resolver.members.holder(around)
        return None

    def parts(self, holder: Def) -> list[Def]:
        """The declarations in its own scope that make up one type."""
        return [holder, holder.outer] if holder.outer and is_variant_body(holder) else [holder]

    def among_members(self, found: list[Def]) -> Value:
        """What a name means that a type and its bases have several members of, the nearest first."""
        return one_of(found)

    def special_member(self, value: Def | Instance, name: str) -> Value:
        """A member that the language itself gives to a symbol, or to an object that lacks it."""
        if isinstance(value, Def) and value.kind in CALLABLE_KINDS and name in self.forwarding:
            return value
        is_wrapper = self.unwraps and isinstance(value, Instance) and name in builtins.UNWRAPPING_METHODS
        return Returns(value) if is_wrapper else None

    def result(self, chosen: Def, namesakes: tuple[Def, ...]) -> Value:
        """What calling a function or a variable gives."""
        value = self.resolver.value_of(chosen)
        is_variant = chosen.outer is not None and chosen.outer.kind == "enum"
        if chosen.is_read and not is_variant:
            if value == OUTSIDE:
                # Another package made the function, but it may well hand back something of ours.
                return None
            return self.project.remember(("called", chosen), self.resolver.result, value)
        return value

    def applied(self, found: Value, parts: tuple[str, ...], unit: Unit, scope: Def | None) -> Value:
        """An instance of a type that is written with these arguments."""
        types = self.resolver.types
        return types.instance(found, tuple(types.of(part, unit, scope) for part in parts))

    def type_parameters(self, holder: Def) -> list[Def]:
        self.project.keys.update((holder.key, holder.value_key))
        return [each[0] for each in holder.children.values() if each[0].kind == "type_parameter"]

    def item(self, unpacked: Value, position: int, callee: Value) -> Value:
        """`callee` is the function that gave what is unpacked, if one did."""
        if not isinstance(unpacked, Outside) or not unpacked.arguments:
            return None
        items = unpacked.arguments if unpacked.name not in builtins.MAPPINGS else unpacked.arguments[:1]
        return items[position] if position < len(items) else items[0] if len(items) == 1 else None

    def overridden(self, method: Def, holder: Def) -> list[Def]:
        members = self.resolver.members
        return (
            list(defs_of(members.find(holder, method.name, True))) if len(members.lineage(holder)) > 1 else []
        )

    @staticmethod
    def base_may_use(base: str, member: str) -> bool:
        """Whether a base from outside the project may use a subtype's member of this name."""
        return True

    def implementers(self, interface: Def) -> list[Def]:
        """The types that implement an interface without saying so."""
        return []

    # Calls

    def referent(self, expr: Expr, kind: str, receiver: Value, unit: Unit, scope: Def | None) -> Value:
        """The symbol that a reference names. `receiver` is the value of all but its last step."""
        if kind == facts.TYPE and all(step.isidentifier() for step in expr):
            return self.resolver.types.symbol(expr, unit, scope)
        if len(expr) == 1:
            return self.find(expr[0], unit, scope)
        return receiver and self.resolver.select(receiver, expr[-1], unit)[1]

    def callee(self, call: Call, unit: Unit, scope: Def | None) -> Value:
        if call.is_new and not self.has_objects and len(call.callee) == 1 and call.callee[0].isidentifier():
            return self.find(call.callee[0], unit, scope, is_type=True)
        return self.resolver.evaluate(call.callee, unit, scope, True)

    def arguments(self, call: Call, values: list[Value]) -> tuple[list[Value], list[Value]]:
        """Those that fill the parameters in order, and those whose place is not known."""
        return values, []

    @staticmethod
    def may_be_guessed(each: Def) -> bool:
        """Whether a call on an unknown receiver, in any file, may reach it."""
        return each.kind in ("method", "macro")

    @staticmethod
    def is_global(each: Def) -> bool:
        """Whether every file sees it, in a language whose files are modules."""
        return False

    def namesakes(self, name: str, family: str) -> list[Def]:
        """What a guess may choose from, anywhere in the project."""
        nodes = self.project.named_in_code(name, family + ".")
        return self.project.definitions(nodes) if len(nodes) <= MAX_NAMESAKES else []

    def namesakes_in_scope(self, name: str, unit: Unit) -> list[Def]:
        """More candidates for a guess, that only this file has."""
        return []

    def is_override(self, method: Def) -> bool:
        holder = self.resolver.members.holder(method)
        return holder is not None and bool(self.resolver.members.find(holder, method.name, True))


def is_variant_body(scope: Def) -> bool:
    """Whether it is an enum's constant with members of its own, and so a subclass of the enum."""
    outer = scope.outer
    return scope.kind == "field" and bool(scope.children) and outer is not None and outer.kind == "enum"


def first_of_ours(values: list[Value]) -> Value:
    """Of alternatives such as `try: import a` and `except: import b as a`, ours is the one that matters."""
    return next((value for value in values if value and not isinstance(value, Outside)), values[0])
