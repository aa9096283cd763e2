"""The scopes of one file while it is being read."""

from msgspec import Struct
from tree_sitter import Node

from ctxdeck.engine.syntax.grammar import Captures

TYPE_KINDS = frozenset({"class", "interface", "enum", "alias"})
CALLABLE_KINDS = frozenset({"function", "method", "constructor", "macro", "test", "handler"})


def last_line(node: Node) -> int:
    """Some nodes, such as a C macro, end with their line feed."""
    row, column = node.end_point
    return row + 1 if column or node.start_byte == node.end_byte else row


class Binding(Struct, eq=False):
    """One place where a local name gets a value."""

    since: int
    captures: Captures | None
    scope: "Scope"
    definition: "Definition | None" = None
    reassigns: bool = False
    position: int = -1
    """Its place among a function's parameters, if it is one."""
    value: tuple[str, ...] | None = None
    narrowed: tuple[tuple[int, int, str], ...] = ()
    """The ranges of bytes in which a test of its type has passed, each with that test."""


class Scope:
    __slots__ = (
        "arity", "bindings", "body_start", "definition", "end", "function", "in_closure", "is_closure",
        "parent", "start",
    )  # fmt: skip

    def __init__(self, end: int, parent: "Scope | None", *, is_function: bool = False) -> None:
        self.start = self.body_start = -1
        """Known only for a definition."""
        self.end = end
        self.parent = parent
        self.definition: Definition | None = parent.definition if parent else None
        self.function: Definition | None = parent.function if parent else None
        self.in_closure: bool = is_function or (parent is not None and parent.in_closure)
        self.is_closure = is_function
        self.arity = 0
        self.bindings: dict[str, list[Binding]] = {}

    @property
    def position(self) -> int:
        """Of the innermost symbol, or -1. Overload signatures share their implementation's."""
        return self.definition.symbol if self.definition else -1

    def bind(self, name: str, binding: Binding) -> None:
        self.bindings.setdefault(name, []).append(binding)


class Definition(Scope):
    __slots__ = (
        "bases", "body_end", "branches", "captures", "children", "decorators", "depth", "doc",
        "first", "kind", "last", "line", "name", "name_start", "node", "outer", "owner", "parameters",
        "returns", "sections", "symbol",
    )  # fmt: skip

    def __init__(self, kind: str, name: str, node: Node, captures: Captures, parent: Scope) -> None:
        super().__init__(node.end_byte, parent)
        self.symbol = -1
        self.kind = kind
        self.name = name
        self.owner = ""
        self.node = node
        self.captures = captures
        self.outer = parent.definition
        self.depth: int = self.outer.depth + 1 if self.outer else 0
        self.definition = self
        if kind in CALLABLE_KINDS:
            self.function = self
            self.in_closure = False
        name_node = captures["name"][0] if "name" in captures else node
        self.start = node.start_byte
        self.name_start = name_node.start_byte
        self.line = name_node.start_point[0] + 1
        self.first = min(node.start_point[0] + 1, self.line)
        self.last = last_line(node)
        body = captures.get("body")
        self.body_start = body[0].start_byte if body else -1
        self.body_end = body[0].end_byte if body else -1
        self.children: list[Definition] = []
        self.parameters: list[tuple[str, Node, Captures]] = []
        self.returns: list[tuple[Node, Scope]] = []
        self.bases: list[Node] = []
        self.decorators: list[Node] = []
        self.sections: list[Node] = []
        self.doc: Node | None = None
        self.branches = 0
