"""A node as the tools handle it, and how it is named in answers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from ctxdeck.engine.api.graph import Symbol
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.graph.schema import EDGE_TYPES, LABELS
from ctxdeck.engine.syntax.languages import LANGUAGES, TYPE_NAME

CALLABLES = ("Function", "Method")
TYPES = ("Class", "Interface", "Enum", "Type")
VALUES = ("Variable", "Field")
PLACES = ("Project", "Folder", "File", "Module")

# Edges from a user to what it uses.
USES = ("CALLS", "CALL_REFERENCE", "INHERITS", "IMPLEMENTS", "USES_TYPE", "REFERENCES")
METADATA = (
    "language",
    "docstring",
    "return_type",
    "is_entry_point",
    "complexity",
    "param_count",
    "params",
    "decorators",
    "lines",
)


class Node(NamedTuple):
    id: int
    label: str
    name: str
    qualified_name: str
    file_path: str
    language: str | None
    start_line: int
    end_line: int
    line: int
    parent_id: int | None
    parent_class: str | None
    signature: str | None
    docstring: str | None
    return_type: str | None
    visibility: str | None
    is_test: int
    is_entry_point: int
    complexity: int | None
    param_count: int | None
    params: str | None
    decorators: str | None
    method: str | None
    path: str | None
    assigned: int

    @property
    def title(self) -> str:
        if self.label in PLACES:
            return f"({self.label.lower()})"
        return f"{self.parent_class}.{self.name}" if self.parent_class else self.name

    @property
    def location(self) -> str:
        if not self.start_line:
            return self.file_path or "."
        return f"{self.file_path}:{self.start_line}" + f"-{self.end_line}" * (self.end_line > self.start_line)

    @property
    def handle(self) -> str:
        return f"{self.location} {self.title}"

    @property
    def place(self) -> tuple[str, int, int, str]:
        """A sort key that does not depend on the order of edits, as ids do."""
        return self.file_path, self.start_line, -self.end_line, self.name

    @property
    def site(self) -> tuple[str, int]:
        return self.file_path, self.line

    @property
    def lines(self) -> int:
        return self.end_line - self.start_line + 1 if self.start_line else 0

    @property
    def parameters(self) -> list[str]:
        return msgspec.json.decode(self.params or "[]", type=list[str])

    @property
    def is_constructor(self) -> bool:
        names = (
            LANGUAGES[self.language].constructors.split() if self.label == "Method" and self.language else []
        )
        return self.name in names or (self.name == self.parent_class and TYPE_NAME in names)

    def value_of(self, field: str) -> Any:
        value = getattr(self, field)
        if field in ("params", "decorators"):
            return value and msgspec.json.decode(value)
        return bool(value) if field.startswith("is_") else value

    def as_symbol(self, fields: Iterable[str] = ()) -> Symbol:
        return Symbol(
            self.name,
            self.qualified_name,
            self.label,
            self.file_path,
            self.start_line,
            self.end_line,
            self.title,
            self.handle,
            self.signature or "",
            self.parent_class or "",
            self.visibility or "",
            bool(self.is_test),
            self.method or "",
            self.path or "",
            {field: value for field in fields if (value := self.value_of(field)) is not None},
        )


NODE_COLUMNS = ", ".join(
    f"ifnull(n.{name}, 0)" if name.endswith("line") else f"n.{name}" for name in Node._fields
)


def sql_list(words: Iterable[str]) -> str:
    """For our own constants, never for a caller's text."""
    return "(" + ", ".join(f"'{word}'" for word in words) + ")"


def known_label(given: str) -> str:
    return _known(given, LABELS, "label")


def known_edge_type(given: str) -> str:
    return _known(given, EDGE_TYPES, "edge type")


def _known(given: str, valid: Iterable[str], what: str) -> str:
    for name in valid:
        if name.lower() == given.strip().lower():
            return name
    advice = " A struct is a `Class`." if given.lower() == "struct" else did_you_mean(given, valid)
    raise bad_argument(f"There is no {what} `{given[:100]}`.{advice} Valid: {', '.join(valid)}.")
