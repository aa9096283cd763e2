"""What the graph knows about a definition: what it uses, what uses it, and how calls lead from it to another."""

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from ctxdeck.engine.graph.tools.nodes import CALLABLES, TYPES, sql_list
from ctxdeck.engine.graph.tools.view import EACH, listed
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.search.definitions import Definition, definition_at
from ctxdeck.engine.storage.sqlite import sqlite3
from ctxdeck.engine.syntax.model import ChunkKind

MAX_EDGES, MANY_USERS = 100, 30
MAX_PATH_CALLS = 6
MAX_PATH_EDGES = 3000

_NODE = "n.id, n.file_path, n.start_line, n.end_line, n.line, n.label, n.name, n.parent_class, n.is_test"
_EDGE = "e.line, e.confidence != 'resolved'"
_USES = (
    "e.type IN ('CALLS', 'CALL_REFERENCE', 'USES_TYPE', 'REFERENCES')"
    " AND ifnull(e.kind, '') NOT IN ('import', 'export') AND e.line"
)


class Symbol(NamedTuple):
    id: int
    path: str
    start: int
    end: int
    line: int
    label: str
    name: str
    owner: str | None
    is_test: int

    @property
    def title(self) -> str:
        if self.label == "Module":
            return "(top level)"
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def kind(self) -> ChunkKind:
        return "function" if self.label in CALLABLES else "type" if self.label in TYPES else "variable"


class Use(NamedTuple):
    """One end of an edge, with the line at its source."""

    symbol: Symbol
    line: int
    is_guess: bool


def distinct(uses: Iterable[Use]) -> list[Use]:
    """The first for each symbol."""
    firsts: dict[Symbol, Use] = {}
    for use in uses:
        firsts.setdefault(use.symbol, use)
    return list(firsts.values())


class Neighbours:
    """For a graph that is in step with the index."""

    def __init__(self, db: sqlite3.Connection, contents: Contents) -> None:
        self._db = db
        self._contents = contents

    def used_by(self, definition: Definition, first: int, last: int) -> list[Use]:
        """What these lines of it name outside it, in order of use."""
        query = f"""SELECT {_NODE}, {_EDGE} FROM nodes s CROSS JOIN edges e ON e.source = s.id
            CROSS JOIN nodes n ON n.id = e.target
            WHERE s.file_path = ?1 AND s.end_line >= ?4 AND s.start_line <= ?5 AND {_USES} BETWEEN ?4 AND ?5
            AND n.label != 'Module' AND NOT (n.file_path = ?1 AND n.line BETWEEN ?2 AND ?3)
            ORDER BY e.line, n.file_path, n.line"""
        return self._uses(query, definition.path, definition.start, definition.end, first, last)

    def users_of(self, definition: Definition) -> list[Use]:
        """At most `MAX_EDGES`, in order of place. Imports are no uses, nor is a type used by its own methods."""
        query = f"""SELECT {_NODE}, {_EDGE} FROM edges e CROSS JOIN nodes n ON n.id = e.source
            WHERE e.target IN {EACH} AND {_USES}
            LIMIT {MAX_EDGES}"""
        uses = self._uses(query, listed(self._ids(definition)))
        outside = [use for use in uses if not definition.holds(use.symbol.path, use.line)]
        if definition.kind == "type":
            folder = posixpath.dirname(definition.path)
            outside = [
                use
                for use in outside
                if (use.symbol.owner, posixpath.dirname(use.symbol.path)) != (definition.symbol, folder)
            ]
        return sorted(outside, key=lambda use: (use.symbol.path, use.line))

    def popularity(self, symbols: Iterable[Symbol]) -> dict[int, int]:
        """By id, the edges that lead to each, up to `MANY_USERS`."""
        count = f"SELECT count(*) FROM (SELECT 1 FROM edges WHERE target = value LIMIT {MANY_USERS})"
        ids = listed([symbol.id for symbol in symbols])
        return dict(self._db.execute(f"SELECT value, ({count}) FROM json_each(?)", [ids]))

    def overrides(self, definition: Definition) -> list[Symbol]:
        """The methods outside tests that override or implement it."""
        if definition.kind != "function":
            return []
        query = f"""SELECT {_NODE} FROM edges e CROSS JOIN nodes n ON n.id = e.source
            WHERE e.target IN {EACH} AND e.type = 'OVERRIDE' AND NOT n.is_test ORDER BY n.file_path, n.line"""
        return list(map(Symbol._make, self._db.execute(query, [listed(self._ids(definition))])))

    def call_path(self, first: Definition, last: Definition) -> list[Symbol]:
        """The shortest, with both ends. It is searched from both, and given up where the graph is dense."""
        sides = [dict.fromkeys(self._ids(end), 0) for end in (first, last)]
        fronts, seen = [list(side) for side in sides], 0
        for _ in range(MAX_PATH_CALLS):
            side = int(len(fronts[1]) < len(fronts[0]))
            steps = self._steps(fronts[side], backwards=bool(side))
            seen += len(steps)
            fronts[side] = []
            for known, reached in steps:
                if reached not in sides[side]:
                    sides[side][reached] = known
                    fronts[side].append(reached)
                    if reached in sides[1 - side]:
                        return self._symbols(
                            [*_chain(sides[0], reached)[::-1], *_chain(sides[1], reached)[1:]]
                        )
            if not fronts[side] or seen > MAX_PATH_EDGES:
                break
        return []

    def definition(self, symbol: Symbol) -> Definition | None:
        """As search knows it, unless that would take in other symbols as well."""
        around = definition_at(self._contents, symbol.path, symbol.line)
        if around is None or (around.head == symbol.line and around.end <= symbol.end + 1):
            return around
        return Definition(
            symbol.path, symbol.start, symbol.end, symbol.title, symbol.kind, symbol.line, around.chunk
        )

    def _ids(self, definition: Definition) -> list[int]:
        """Its own node. A small type is quoted with its methods, so theirs too."""
        query = "SELECT id FROM nodes WHERE file_path = ? AND line BETWEEN ? AND ? AND +label != 'Module'"
        if definition.kind == "type":
            query += f" AND +label IN {sql_list((*TYPES, *CALLABLES))}"
            lines = definition.start, self._contents.outline(definition.path).chunks[definition.chunk].end
        else:
            lines = definition.head, definition.head
        return [one for (one,) in self._db.execute(query, (definition.path, *lines))]

    def _steps(self, front: list[int], *, backwards: bool) -> list[tuple[int, int]]:
        """A call of a method goes on to those that override it, which is against the edge."""
        near, far = ("target", "source") if backwards else ("source", "target")
        query = f"""SELECT e.{near}, e.{far}, n.file_path, n.line FROM edges e CROSS JOIN nodes n ON n.id = e.{far}
            WHERE e.{near} IN (SELECT value FROM json_each(?1)) AND e.type IN ('CALLS', 'CALL_REFERENCE')
            AND e.confidence = 'resolved' AND NOT n.is_test
            UNION ALL SELECT e.{far}, e.{near}, n.file_path, n.line FROM edges e CROSS JOIN nodes n ON n.id = e.{near}
            WHERE e.{far} IN (SELECT value FROM json_each(?1)) AND e.type = 'OVERRIDE' AND NOT n.is_test
            LIMIT {MAX_PATH_EDGES}"""
        rows = sorted(self._db.execute(query, [listed(front)]), key=lambda row: row[2:])
        return [row[:2] for row in rows]

    def _symbols(self, ids: Iterable[int]) -> list[Symbol]:
        query = f"SELECT {_NODE} FROM nodes n WHERE id = ?"
        return [Symbol._make(self._db.execute(query, [one]).fetchone()) for one in ids]

    def _uses(self, query: str, *arguments: object) -> list[Use]:
        return [Use(Symbol._make(row[:-2]), *row[-2:]) for row in self._db.execute(query, arguments)]


def _chain(came_from: dict[int, int], node: int) -> list[int]:
    chain = [node]
    while came_from[chain[-1]]:
        chain.append(came_from[chain[-1]])
    return chain
