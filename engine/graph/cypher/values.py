"""What a Cypher expression becomes: SQL with a type that is known before it runs."""

import itertools
from dataclasses import dataclass, field
from typing import Literal

from ctxdeck.engine.graph.tools.nodes import USES, sql_list

Kind = Literal["node", "edge", "text", "number", "bool", "list", "map", "any"]


@dataclass(frozen=True)
class Type:
    kind: Kind
    item: "Type | None" = None

    @property
    def is_json(self) -> bool:
        return self.kind in ("list", "map")

    @property
    def is_entity(self) -> bool:
        return self.kind in ("node", "edge")


NODE, EDGE, MAP, ANY = Type("node"), Type("edge"), Type("map"), Type("any")
TEXT, NUMBER, BOOL = Type("text"), Type("number"), Type("bool")
TEXTS = Type("list", TEXT)


@dataclass(frozen=True)
class Value:
    sql: str
    """Of a node or an edge, its row id."""
    type: Type
    table: str = ""
    """The alias under which a node's or an edge's row is joined, if it is."""

    @property
    def as_item(self) -> str:
        """For use inside a JSON array."""
        return f"json({self.sql})" if self.type.is_json else self.sql


Variables = dict[str, Value]

_DEGREE = (
    f"(SELECT count(DISTINCT {{far}}) FROM edges WHERE {{near}} = {{{{0}}}}.id AND type IN {sql_list(USES)})"
)


def _columns(kind: Type, names: str) -> dict[str, tuple[str, Type]]:
    return {name: (f"{{0}}.{name}", kind) for name in names.split()}


# Each property's SQL, with a place for the table's alias.
STORED_PROPERTIES = {
    **_columns(TEXT, "name qualified_name label file_path"),
    **_columns(NUMBER, "start_line end_line"),
    **_columns(TEXT, "language parent_class signature docstring return_type visibility method path"),
    **_columns(BOOL, "is_test is_entry_point"),
    **_columns(NUMBER, "complexity param_count"),
    **_columns(TEXTS, "params decorators"),
}
NODE_PROPERTIES = {
    **STORED_PROPERTIES,
    "lines": ("({0}.end_line - {0}.start_line + 1)", NUMBER),
    "recursive": (
        "EXISTS (SELECT 1 FROM edges WHERE source = {0}.id AND type = 'CALLS' AND target = {0}.id)",
        BOOL,
    ),
    "in_degree": (_DEGREE.format(near="target", far="source"), NUMBER),
    "out_degree": (_DEGREE.format(near="source", far="target"), NUMBER),
}
EDGE_PROPERTIES = {
    **_columns(TEXT, "type confidence kind"),
    **_columns(NUMBER, "line"),
    **_columns(TEXTS, "args"),
}


@dataclass
class Statement:
    """What all parts of one SQL statement share."""

    node_properties: dict[str, tuple[str, Type]]
    arguments: dict[str, object] = field(default_factory=dict)
    walks: set[str] = field(default_factory=set)
    """Names of variable-length relationships. They have no value, since paths are never listed."""
    _numbers: "itertools.count[int]" = field(default_factory=itertools.count)

    def fresh(self, prefix: str) -> str:
        """A caller's names never reach the SQL, and nor does any of their text."""
        return f"{prefix}{next(self._numbers)}"

    def constant(self, value: object) -> str:
        name = self.fresh("p")
        self.arguments[name] = value
        return f":{name}"


@dataclass
class Rows:
    """A FROM and a WHERE in the making. Joins run in the order given, since we know better what is selective."""

    joins: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)

    def join(self, table: str) -> None:
        self.joins.append(f"CROSS JOIN {table}" if self.joins else table)

    def left_join(self, table: str, on: str) -> None:
        self.joins = [*(self.joins or ["(SELECT 1)"]), f"LEFT JOIN {table} ON {on}"]

    def attach(self, statement: Statement, value: Value) -> Value:
        """Join the row of a node or an edge that is known only by its id, which may be null."""
        if not value.type.is_entity:
            return value
        alias = statement.fresh("n")
        self.left_join(f"{table_of(value.type)} {alias}", f"{alias}.rowid = {value.sql}")
        return Value(value.sql, value.type, alias)

    @property
    def sql(self) -> str:
        source = f" FROM {' '.join(self.joins)}" if self.joins else ""
        return source + (f" WHERE {' AND '.join(self.conditions)}" if self.conditions else "")


def table_of(kind: Type) -> str:
    return "nodes" if kind == NODE else "edges"
