"""A file's outline, loaded for resolution."""

import re
from collections.abc import Callable, Iterator

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Link, Outline, Symbol
from ctxdeck.engine.syntax.languages import LANGUAGES, TYPE_NAME
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS

# A node's id is its file's id followed by this many bits, which hold its slot in the file. Slot 0 is the File.
SLOT_BITS = 22
MODULE_SLOT = 1
FIRST_SYMBOL_SLOT = 2
FIRST_ROUTE_SLOT = 1 << (SLOT_BITS - 1)

BASES = "<bases>"
"""The name under which a part of a type that adds bases is found."""
ANY_OWNER = "~"
FIELDS = "@"
HOLDS_VALUE = ("variable", "field")
TYPE_LIKE = TYPE_KINDS | {"type_parameter", "namespace"}

_VALUE = "="
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)[<\[].*", re.DOTALL)
_WORD = re.compile(r"[\w$]+")


def id_range(file_id: int, first_slot: int = 0) -> tuple[int, int]:
    return file_id << SLOT_BITS | first_slot, (file_id + 1 << SLOT_BITS) - 1


def plain_name(type_text: str) -> str:
    """`Stack` from `*Stack[T]` or `&'a mut a::Stack<T>`."""
    if type_text.isidentifier():
        return type_text
    words = _WORD.findall(_TYPE_ARGUMENTS.sub("", type_text))
    return words[-1] if words else ""


def joined(*names: str) -> str:
    return ".".join(filter(None, names))


class Def:
    """A symbol in its place."""

    __slots__ = ("children", "flags", "id", "kind", "links", "name", "outer", "position", "symbol", "unit")

    def __init__(self, unit: "Unit", symbol: Symbol, node: int, outer: "Def | None") -> None:
        self.unit = unit
        self.symbol = symbol
        self.id = node
        self.outer = outer
        self.position = len(unit.defs)
        self.name = symbol.name
        self.kind = symbol.kind
        self.flags = symbol.flags
        self.children: dict[str, list[Def]] = {}
        self.links: dict[str, list[Link]] | None = None

    @property
    def key(self) -> str:
        """What to depend on for any fact about this symbol, but for those of `value_key`."""
        return f"{self.unit.path}:{self.name}"

    @property
    def value_key(self) -> str:
        """For its value, its bases and the types that it takes. They change often, and most users only name it."""
        return f"{self.unit.path}:{self.name}{_VALUE}"

    @property
    def owner(self) -> str:
        """The type that this is written outside of, yet is a member of alone."""
        return "" if self.flags & facts.EXTENDS else self.symbol.owner

    @property
    def holder_name(self) -> str:
        """The plain name of the type or object that this is a member of."""
        if self.owner:
            return plain_name(self.owner)
        outer = self.outer
        if outer is None or outer.kind in CALLABLE_KINDS or outer.kind == "namespace":
            return ""
        return plain_name(outer.name)

    @property
    def is_constructor(self) -> bool:
        if self.kind != "method":
            return self.kind == "constructor"
        return self.unit.language.constructors == TYPE_NAME and self.name == self.holder_name

    @property
    def is_read(self) -> bool:
        """Whether naming it gives what it holds: a variable, field or property."""
        return self.kind in HOLDS_VALUE or bool(self.flags & facts.PROPERTY)

    def outward(self) -> Iterator["Def"]:
        """Itself, then the symbols around it."""
        around: Def | None = self
        while around:
            yield around
            around = around.outer

    @property
    def qualified(self) -> str:
        """Its dotted name in the namespaces of its language."""
        outer = self.outer.qualified if self.outer else self.unit.package
        return joined(outer, *_WORD.findall(self.owner), *_WORD.findall(self.name))


class Unit:
    def __init__(self, path: str, file_id: int, outline: Outline, slots: list[int]) -> None:
        self.path = path
        self.base = file_id << SLOT_BITS
        self.module_id = self.base | MODULE_SLOT
        self.outline = outline
        self.slots = slots
        self.language = language = LANGUAGES[outline.language]
        self.family = language.family or language.name
        self.folder = path.rpartition("/")[0]
        self.package = outline.package
        if language.namespaces == "folder":
            self.package = "/" + self.folder + ("_test" if outline.package.endswith("_test") else "")
        self.children: dict[str, list[Def]] = {}
        self.links: dict[str, list[Link]] = {}
        self.exports: dict[str, list[Link]] = {}
        self.defs: list[Def] = []
        for symbol, slot in zip(outline.symbols, slots, strict=True):
            outer = self.defs[symbol.parent] if symbol.parent >= 0 else None
            definition = Def(self, symbol, self.base | slot, outer)
            self.defs.append(definition)
            if not (definition.owner or symbol.flags & facts.UNBOUND or definition.is_constructor):
                (outer or self).children.setdefault(symbol.name, []).append(definition)
        self.by_id = {definition.id: definition for definition in self.defs}
        for link in outline.links:
            self._links_for(link).setdefault(link.name, []).append(link)

    def _links_for(self, link: Link) -> dict[str, list[Link]]:
        if link.exported and not self.language.namespaces:
            return self.exports
        if link.scope < 0:
            return self.links
        scope = self.defs[link.scope]
        if scope.links is None:
            scope.links = {}
        return scope.links

    def release(self) -> None:
        """Breaks its cycles, so that it is freed at once while the garbage collector is paused."""
        for definition in self.defs:
            definition.children.clear()
        vars(self).clear()

    def scope(self, position: int) -> Def | None:
        return self.defs[position] if position >= 0 else None

    def published(
        self, may_be_guessed: Callable[[Def], bool], is_global: Callable[[Def], bool], fields: bool
    ) -> Iterator[tuple[str, str, int]]:
        """Rows for the `names` table. A home is `family:namespace`, `family.Owner`, `family#` or `family@`."""
        family = self.family
        shared = self.language.namespaces
        if self.package and shared == "declared":
            yield self.package, family + "#", self.module_id
        if any(link.exported for link in self.links.get(facts.WILDCARD, ())):
            yield facts.WILDCARD, family + "#", self.module_id
        for each in self.defs:
            outer, kind = each.outer, each.kind
            if each.symbol.bases and (kind == "extension" or each.flags & facts.OPEN):
                yield BASES, f"{family}.{plain_name(each.name)}", each.id
            if fields and each.is_read and outer and outer.kind in TYPE_KINDS and not outer.outer:
                yield each.name, family + FIELDS, each.id
            if is_global(each):
                yield each.name, family + ":", each.id
            if kind == "namespace" and shared:
                yield each.qualified, family + "#", self.module_id
            if each.flags & facts.UNBOUND or kind in ("namespace", "type_parameter") or each.is_constructor:
                continue
            if each.symbol.owner or (outer and (outer.kind == "extension" or outer.flags & facts.OPEN)):
                yield each.name, f"{family}.{plain_name(each.symbol.owner) or each.holder_name}", each.id
            elif each.flags & (facts.HIDDEN | facts.ASSIGNED):
                continue
            elif shared and (outer is None or outer.kind == "namespace"):
                if not each.flags & facts.FILE_ONLY or self.path.endswith(self.language.headers):
                    yield each.name, f"{family}:{outer.qualified if outer else self.package}", each.id
            elif may_be_guessed(each):
                yield each.name, f"{family}.{ANY_OWNER}", each.id

    def interface(self, structural: bool) -> dict[str, list[object]]:
        """By key, all that another file's resolution can see. Lines are left out, so moving code is free."""
        seen: dict[str, list[object]] = {}
        for each in self.defs:
            symbol = each.symbol
            types = symbol.parameter_types
            chosen_by = types if structural or self.language.overloads else ()
            shape = (bool(symbol.bases), symbol.owner, symbol.required, symbol.allowed, chosen_by)
            seen.setdefault(each.name, []).append((each.id, each.flags, shape))
            value = (each.id, symbol.value, symbol.bases, symbol.wraps, types)
            seen.setdefault(each.name + _VALUE, []).append(value)
            # Type parameters count by their order, and a structural interface by all its methods.
            if each.outer and (
                each.kind == "type_parameter" or (structural and each.outer.kind == "interface")
            ):
                seen[each.outer.name].append((each.name, symbol.parameter_types))
        for link in self.outline.links:
            scope = self.scope(link.scope)
            seen.setdefault(link.name, []).append((link.value, scope.id if scope else 0, link.exported))
        return seen
