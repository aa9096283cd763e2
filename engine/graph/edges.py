"""Storing what resolution found, and removing it again."""

from collections.abc import Mapping
from itertools import chain
from operator import attrgetter

from msgspec import json, msgpack

from ctxdeck.engine.graph.resolution.blocks import Resolved
from ctxdeck.engine.graph.resolution.units import FIRST_ROUTE_SLOT, id_range
from ctxdeck.engine.graph.resolving import Resolution
from ctxdeck.engine.graph.routes import complete_paths, store_routes
from ctxdeck.engine.storage.driver import sqlite3

INSERT_CONTAINMENT = "INSERT INTO edges (source, target, type) VALUES (?, ?, ?)"
_INSERT_EDGE = (
    "INSERT INTO edges VALUES (?, ?, ?, nullif(?, 0), ?, nullif(?, ''), nullif(?, ''), nullif(?, 0))"
)
_INSERTS = (
    (INSERT_CONTAINMENT, "containment"),
    (_INSERT_EDGE, "edges"),
    ("INSERT INTO unresolved VALUES (?, ?, ?, ?, ?)", "unresolved"),
    ("INSERT INTO external_imports VALUES (?, ?, ?, ?)", "external_imports"),
    ("INSERT INTO aliases VALUES (?, ?, ?, ?)", "aliases"),
)
_EACH = "(SELECT value FROM json_each(?))"
_DELETE_EDGES = f"""DELETE FROM edges WHERE source BETWEEN ? AND ? AND made_by IS NULL AND NOT (
    type IN ('CALLS', 'CALL_REFERENCE', 'REFERENCES', 'TESTS') AND line IS NOT NULL AND kind IS NOT 'import'
    AND +source IN {_EACH})"""
_HANDLERS = "SELECT source FROM edges WHERE type = 'HANDLES' AND target IN (SELECT node FROM routes)"


class Edges:
    def __init__(self, db: sqlite3.Connection, project: str) -> None:
        self._db = db
        self._project = project
        self._routes_changed = False

    def store(self, resolutions: list[Resolution]) -> None:
        # FTS5 writes a segment whenever a row is out of order.
        resolutions = sorted(resolutions, key=attrgetter("file"))
        run = self._db.executemany
        for statement, rows_of in _INSERTS:
            run(statement, chain.from_iterable(map(attrgetter(rows_of), resolutions)))
        run(
            "INSERT INTO lookups (rowid, keys) VALUES (?, ?)", map(attrgetter("file", "lookups"), resolutions)
        )
        run("REPLACE INTO blocks VALUES (?, ?)", map(attrgetter("file", "blocks"), resolutions))
        for one in resolutions:
            if one.failure:
                self._db.execute("INSERT INTO incomplete VALUES (?, ?)", (one.file, one.failure))
            if one.routes:
                self._routes_changed = True
                store_routes(self._db, one.routes)

    def forget(self, file_id: int, kept: Mapping[int, Resolved], moves: Mapping[int, int]) -> None:
        """Removes all that resolving a file has stored, but for the blocks that are kept, which may have moved."""
        db, nodes = self._db, id_range(file_id)
        sources = json.encode([source for block in kept.values() for source in block.sources]).decode()
        db.execute(_DELETE_EDGES, (*nodes, sources))
        db.execute("DELETE FROM edges WHERE made_by = ?", (file_id,))
        db.execute(
            f"DELETE FROM unresolved WHERE source BETWEEN ? AND ? AND source NOT IN {_EACH}",
            (*nodes, sources),
        )
        if moved := [
            (moves[slot], source) for slot in kept if moves.get(slot) for source in kept[slot].sources
        ]:
            db.executemany("UPDATE edges SET line = line + ? WHERE source = ? AND made_by IS NULL", moved)
            # In two steps, since the line is a part of the key.
            db.executemany("UPDATE unresolved SET line = -line - ? WHERE source = ?", moved)
            db.execute("UPDATE unresolved SET line = -line WHERE source BETWEEN ? AND ? AND line < 0", nodes)
        db.execute("DELETE FROM blocks WHERE file = ?", (file_id,))
        if kept:
            db.execute("INSERT INTO blocks VALUES (?, ?)", (file_id, msgpack.encode(kept)))
        db.execute("DELETE FROM external_imports WHERE source BETWEEN ? AND ?", nodes)
        db.execute("DELETE FROM aliases WHERE file = ?", (file_id,))
        db.execute("DELETE FROM incomplete WHERE file = ?", (file_id,))
        db.execute("DELETE FROM lookups WHERE rowid = ?", (file_id,))
        db.execute("DELETE FROM nodes WHERE id BETWEEN ? AND ?", id_range(file_id, FIRST_ROUTE_SLOT))
        db.execute("DELETE FROM routes WHERE node BETWEEN ? AND ?", nodes)
        self._routes_changed |= db.execute("DELETE FROM mounts WHERE file = ?", (file_id,)).rowcount > 0

    def settle_routes(self) -> None:
        """Before each commit. A handler is an entry point only while a route, perhaps in another file, leads to it."""
        db = self._db
        if self._routes_changed:
            complete_paths(db, self._project)
            self._routes_changed = False
        db.execute(
            f"UPDATE nodes SET is_entry_point = 0 WHERE id IN (SELECT node FROM handlers EXCEPT {_HANDLERS})"
        )
        db.execute(f"DELETE FROM handlers WHERE node NOT IN ({_HANDLERS})")
        db.execute(
            f"INSERT OR IGNORE INTO handlers SELECT id FROM nodes WHERE id IN ({_HANDLERS}) AND NOT is_entry_point"
        )
        db.execute("UPDATE nodes SET is_entry_point = 1 WHERE id IN handlers AND NOT is_entry_point")
