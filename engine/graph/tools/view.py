"""The graph and the index at one moment, as one answer sees them."""

import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, cast

import msgspec

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.graph import Symbol
from ctxdeck.engine.api.index import Source
from ctxdeck.engine.graph.tools.nodes import METADATA, NODE_COLUMNS, TYPES, Node
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.storage.sqlite import sqlite3

if TYPE_CHECKING:
    import regex

T = TypeVar("T")

LARGE_GRAPH_NODES = 100_000
"""Above this, looking at every node would take an answer seconds and gigabytes."""

EACH = "(SELECT value FROM json_each(?))"
"""What follows `IN`, for a list that `listed` has encoded."""


def listed(values: Iterable[int | str]) -> str:
    return msgspec.json.encode(list(values)).decode()


class Memo:
    """Values cached for one state of the graph."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._lock = threading.RLock()

    def get(self, key: str, compute: Callable[[], T]) -> T:
        if key not in self._values:
            with self._lock:
                if key not in self._values:
                    self._values[key] = compute()
        return cast(T, self._values[key])


@dataclass(frozen=True)
class TextTools:
    """Passed in by the layer above, so that code is quoted and patterns are read as in every other answer."""

    quote: Callable[[Span, str], tuple[Source, str]]
    path_matcher: Callable[[str], Callable[[str], bool]]
    compile_pattern: Callable[[str], "regex.Pattern[str]"]


@dataclass
class View:
    db: sqlite3.Connection
    index: Index
    memo: Memo
    text: TextTools
    metadata: bool = False
    served: list[Span] = field(default_factory=list)
    cited: set[str] = field(default_factory=set)
    cleanup: ExitStack = field(default_factory=ExitStack)
    """Run when the answer is done."""

    @property
    def is_large(self) -> bool:
        query = "SELECT 1 FROM nodes INDEXED BY nodes_by_label LIMIT 1 OFFSET ?"
        return self.memo.get("is large", lambda: bool(self.rows(query, LARGE_GRAPH_NODES)))

    def rows(self, query: str, *arguments: object) -> list[Any]:
        return self.db.execute(query, arguments).fetchall()

    def nodes(self, condition: str, *arguments: object) -> list[Node]:
        """In order of path and line. The condition calls the node `n`."""
        rows = self.db.execute(f"SELECT {NODE_COLUMNS} FROM nodes n WHERE {condition}", arguments)
        return sorted(map(Node._make, rows), key=lambda node: node.place)

    def by_id(self, ids: Iterable[int]) -> dict[int, Node]:
        rows = self.db.execute(f"SELECT {NODE_COLUMNS} FROM nodes n WHERE id IN {EACH}", [listed(ids)])
        return {row[0]: Node._make(row) for row in rows}

    def node(self, node_id: int | None) -> Node:
        return self.nodes("id = ?", node_id)[0]

    def members(self, node: Node) -> list[Node]:
        return self.targets(node, "DEFINES_METHOD", "DEFINES")

    def targets(self, node: Node, *types: str) -> list[Node]:
        edges = f"SELECT target FROM edges WHERE source = ? AND type IN {EACH}"
        return self.nodes(f"id IN ({edges})", node.id, listed(types))

    def sources(self, node: Node, *types: str) -> list[Node]:
        edges = f"SELECT source FROM edges WHERE target = ? AND type IN {EACH}"
        return self.nodes(f"id IN ({edges})", node.id, listed(types))

    def around(self, path: str, line: int) -> list[Node]:
        """The definitions that hold a line, from the innermost to the Module."""
        condition = (
            "file_path = ? AND +label != 'Route' AND NOT assigned AND ? BETWEEN start_line AND end_line"
        )
        nodes = self.nodes(condition, path, line)
        return sorted(nodes, key=lambda node: (node.label == "Module", node.lines, node.label in TYPES))

    def cite(self, node: Node, fields: Iterable[str] = ()) -> Symbol:
        """The node for an answer, whose file is then checked for changes."""
        self.cited.add(node.file_path)
        return node.as_symbol((*fields, *METADATA) if self.metadata else fields)

    def is_current(self, path: str) -> bool:
        """Whether the graph's lines are those of the indexed text. During a long sync they may not be."""
        record = self.index.files.get(path)
        return record is not None and [(record.digest,)] == self.rows(
            "SELECT digest FROM files WHERE path = ?", path
        )

    def source_of(self, node: Node) -> str:
        return "\n".join(self.index.lines(node.file_path)[node.start_line - 1 : node.end_line])

    def source_line(self, path: str, line: int) -> str:
        lines = self.index.lines(path)
        return lines[line - 1].strip() if 0 < line <= len(lines) and self.is_current(path) else ""
