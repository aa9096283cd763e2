"""One transaction that brings the graph up to date with a set of changed files."""

import logging
from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b
from zlib import crc32

from msgspec import msgpack

from ctxdeck.engine.graph.nodes import INSERT_NODE, assign_slots, containment, dotted, node_rows
from ctxdeck.engine.graph.resolution.linker import Linker
from ctxdeck.engine.graph.resolution.manifests import MANIFEST_SUFFIXES
from ctxdeck.engine.graph.resolution.project import (
    Project,
    file_name_key,
    folders_of,
    listing_key,
    name_key,
    path_key,
    read_unit,
)
from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.roles import is_test
from ctxdeck.engine.graph.resolution.units import FIRST_ROUTE_SLOT, SLOT_BITS, Unit
from ctxdeck.engine.graph.routes import complete_paths, store_routes
from ctxdeck.engine.index.sqlite import sqlite3
from ctxdeck.engine.syntax.facts import Facts, Outline, Uses
from ctxdeck.engine.syntax.languages import language_of

log = logging.getLogger(__name__)

_FACTS = msgpack.Decoder(Facts)
_OUTLINE = msgpack.Decoder(Outline)
_USES = msgpack.Decoder(Uses)

_KEYS_PER_QUERY = 200
_INSERT_PLACE = """INSERT INTO nodes (id, label, name, qualified_name, file_path, language, parent_id, is_test)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""
_INSERT_EDGE = "INSERT INTO edges VALUES (?, ?, ?, nullif(?, 0), ?, nullif(?, ''), nullif(?, 0))"
_INSERT_CONTAINMENT = "INSERT INTO edges (source, target, type) VALUES (?, ?, ?)"
_HANDLERS = "SELECT source FROM edges WHERE type = 'HANDLES' AND target IN (SELECT node FROM routes)"


def folder_id(path: str) -> int:
    """Below zero, apart from all files' nodes. The project's own is zero."""
    return -1 - int.from_bytes(blake2b(path.encode(errors="replace"), digest_size=6).digest()) if path else 0


def _tokens(keys: Iterable[str]) -> list[str]:
    """A collision only makes a file be resolved again without need."""
    return list(map(str, map(crc32, "\0".join(keys).encode(errors="replace").split(b"\0"))))


def _id_range(file_id: int, first_slot: int = 0) -> tuple[int, int]:
    return file_id << SLOT_BITS | first_slot, (file_id + 1 << SLOT_BITS) - 1


class Update:
    def __init__(self, db: sqlite3.Connection, name: str, file_ids: dict[str, int]) -> None:
        """`file_ids` is kept in step with the `files` table."""
        self._db = db
        self._name = name
        self._file_ids = file_ids
        self._is_first = not file_ids
        self._project = Project(db, name, file_ids)
        self._changed_keys: set[str] = set()
        self._stale: set[str] = set()
        self._routes_changed = False
        self.resolved = 0

    def apply(
        self,
        digests: Mapping[str, str],
        removed: list[str],
        facts: Iterable[tuple[str, bytes]],
        text: Callable[[str], str | None],
    ) -> None:
        """`digests` holds the new and the edited files, and `facts` those of them that were parsed."""
        indexes = self._drop_indexes() if self._is_first else []
        self._place_files(digests, removed)
        unparsed = set(digests)
        for path, encoded in facts:
            if encoded and path in unparsed:
                unparsed.remove(path)
                self._replace_symbols(path, _FACTS.decode(encoded))
        if not self._is_first:
            for path in unparsed:
                self._replace_symbols(path, None)
            self._find_affected()
        resolver = Resolver(self._project, text)
        for path in sorted(self._stale):
            self._resolve(path, resolver)
        self._project.release()
        for statement in indexes:
            self._db.execute(statement)
        if self._routes_changed:
            complete_paths(self._db, self._name)
        self._mark_handlers()

    def _drop_indexes(self) -> list[str]:
        """Making an index at the end is faster than keeping it up row by row. Returns their statements."""
        indexes = self._db.execute(
            "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL"
        ).fetchall()
        for name, _ in indexes:
            self._db.execute(f"DROP INDEX {name}")
        return [statement for _, statement in indexes]

    def _place_files(self, digests: Mapping[str, str], removed: list[str]) -> None:
        db, file_ids = self._db, self._file_ids
        added = sorted(path for path in digests if path not in file_ids)
        before = folders_of(file_ids) if (added or removed) and file_ids else set()
        next_id = max(file_ids.values(), default=0) + 1
        for path in removed:
            self._replace_symbols(path, None)
            file_id = file_ids.pop(path)
            db.execute("DELETE FROM files WHERE id = ?", (file_id,))
            self._delete_place(file_id << SLOT_BITS)
        file_ids.update((path, file_id) for file_id, path in enumerate(added, next_id))
        rows = [(file_ids[path], path, digest) for path, digest in digests.items()]
        db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)
        self._add_places("File", [(file_ids[path] << SLOT_BITS, path) for path in added])
        for path in (*added, *removed):
            folder, _, name = path.rpartition("/")
            self._changed_keys.update((path_key(path), file_name_key(name), listing_key(folder)))
        self._changed_keys.update(path_key(path) for path in digests if path.endswith(MANIFEST_SUFFIXES))
        if added or removed:
            after = folders_of(file_ids) if file_ids else set()
            for folder in before - after:
                self._delete_place(folder_id(folder))
            self._add_places("Folder", [(folder_id(folder), folder) for folder in sorted(after - before)])
            self._changed_keys.update(map(path_key, before ^ after))

    def _add_places(self, label: str, places: list[tuple[int, str]]) -> None:
        nodes: list[tuple[object, ...]] = []
        edges = []
        for node, path in places:
            if not path:
                nodes.append((node, "Project", self._name, self._name, "", None, None, False))
                continue
            folder, _, name = path.rpartition("/")
            language, in_tests = (
                (language_of(path), is_test(path)) if label == "File" else (None, is_test(path + "/"))
            )
            nodes.append(
                (node, label, name, dotted(self._name, path), path, language, folder_id(folder), in_tests)
            )
            edges.append((folder_id(folder), node, f"CONTAINS_{label.upper()}"))
        self._db.executemany(_INSERT_PLACE, nodes)
        self._db.executemany(_INSERT_CONTAINMENT, edges)

    def _delete_place(self, node: int) -> None:
        self._db.execute("DELETE FROM nodes WHERE id = ?", (node,))
        self._db.execute("DELETE FROM edges WHERE target = ? AND type LIKE 'CONTAINS%'", (node,))

    def _replace_symbols(self, path: str, parsed: Facts | None) -> None:
        db, file_id = self._db, self._file_ids[path]
        old = None if self._is_first else read_unit(db, path, file_id)
        if old:
            self._forget_edges(file_id)
            db.execute("DELETE FROM nodes WHERE id BETWEEN ? AND ?", _id_range(file_id, 1))
            db.execute("DELETE FROM handlers WHERE node BETWEEN ? AND ?", _id_range(file_id))
            db.execute("DELETE FROM outlines WHERE file = ?", (file_id,))
            db.execute("DELETE FROM uses WHERE file = ?", (file_id,))
        new = None
        if parsed:
            outline = _OUTLINE.decode(parsed.outline)
            new = Unit(path, file_id, outline, assign_slots(outline, old))
            db.execute(
                "INSERT INTO outlines VALUES (?, ?, ?)", (file_id, msgpack.encode(new.slots), parsed.outline)
            )
            db.execute("INSERT INTO uses VALUES (?, ?)", (file_id, parsed.uses))
            db.executemany(INSERT_NODE, node_rows(self._name, new, parsed))
            self._stale.add(path)
        self._republish(old, new)
        if not self._is_first:
            self._note_changes(path, old, new)
        if old:
            old.release()
        if new:
            self._project.keep(new)

    def _republish(self, old: Unit | None, new: Unit | None) -> None:
        before, after = (set(unit.published() if unit else ()) for unit in (old, new))
        self._db.executemany("DELETE FROM names WHERE name = ? AND home = ? AND node = ?", before - after)
        self._db.executemany("INSERT INTO names VALUES (?, ?, ?)", after - before)
        if not self._is_first:
            for name, home, _ in before ^ after:
                self._changed_keys.update(
                    (name_key(name, home), name_key(name, home.partition(".")[0] + "."))
                )

    def _note_changes(self, path: str, old: Unit | None, new: Unit | None) -> None:
        if old is None and new is None:
            return
        same_kind = old and new and (old.package, old.language) == (new.package, new.language)
        before, after = (unit.interface() if unit else {} for unit in (old, new))
        if not same_kind:
            self._changed_keys.add(path_key(path))
        # Whatever looked into a file that has come or gone also looked for its path or its published names.
        if old:
            names = before.keys() | after.keys()
            self._changed_keys.update(
                f"{path}:{n}" for n in names if not same_kind or before.get(n) != after.get(n)
            )

    def _find_affected(self) -> None:
        tokens = _tokens(self._changed_keys)
        affected: set[str] = set()
        query = "SELECT path FROM files WHERE id IN (SELECT rowid FROM lookups WHERE lookups MATCH ?)"
        for start in range(0, len(tokens), _KEYS_PER_QUERY):
            expression = " OR ".join(tokens[start : start + _KEYS_PER_QUERY])
            affected.update(path for (path,) in self._db.execute(query, (expression,)))
        for path in affected - self._stale:
            self._forget_edges(self._file_ids[path])
        self._stale |= affected

    def _forget_edges(self, file_id: int) -> None:
        """Removes all that resolving a file has stored."""
        db, nodes = self._db, _id_range(file_id)
        db.execute("DELETE FROM edges WHERE source BETWEEN ? AND ? AND made_by IS NULL", nodes)
        db.execute("DELETE FROM edges WHERE made_by = ?", (file_id,))
        db.execute("DELETE FROM unresolved WHERE source BETWEEN ? AND ?", nodes)
        db.execute("DELETE FROM external_imports WHERE source BETWEEN ? AND ?", nodes)
        db.execute("DELETE FROM lookups WHERE rowid = ?", (file_id,))
        db.execute("DELETE FROM nodes WHERE id BETWEEN ? AND ?", _id_range(file_id, FIRST_ROUTE_SLOT))
        db.execute("DELETE FROM routes WHERE node BETWEEN ? AND ?", nodes)
        self._routes_changed |= db.execute("DELETE FROM mounts WHERE file = ?", (file_id,)).rowcount > 0

    def _resolve(self, path: str, resolver: Resolver) -> None:
        db, project, file_id = self._db, self._project, self._file_ids[path]
        project.start_file()
        unit = project.unit(path)
        if unit is None:
            return
        uses = _USES.decode(db.execute("SELECT uses FROM uses WHERE file = ?", (file_id,)).fetchone()[0])
        linker = Linker(resolver, unit)
        try:
            linker.link(uses)
            if uses.routes or uses.mounts:
                self._routes_changed = True
                store_routes(db, resolver, unit, uses, linker)
        except sqlite3.Error:
            raise
        except Exception:
            # Code that defeats the resolver must cost the rest of one file's edges, not the whole graph.
            log.exception("Could not resolve all of %s", path)
        db.executemany(_INSERT_CONTAINMENT, containment(unit))
        db.executemany(_INSERT_EDGE, linker.edges)
        unresolved = [(*call, count) for call, count in linker.unresolved.items()]
        db.executemany("INSERT INTO unresolved VALUES (?, ?, ?, ?, ?)", unresolved)
        db.executemany("INSERT INTO external_imports VALUES (?, ?, ?, ?)", linker.external_imports.values())
        db.execute(
            "INSERT INTO lookups (rowid, keys) VALUES (?, ?)", (file_id, " ".join(_tokens(project.keys)))
        )
        self.resolved += 1

    def _mark_handlers(self) -> None:
        """A handler is an entry point only while a route, perhaps in another file, leads to it."""
        db = self._db
        db.execute(
            f"UPDATE nodes SET is_entry_point = 0 WHERE id IN (SELECT node FROM handlers EXCEPT {_HANDLERS})"
        )
        db.execute(f"DELETE FROM handlers WHERE node NOT IN ({_HANDLERS})")
        db.execute(
            f"INSERT OR IGNORE INTO handlers SELECT id FROM nodes WHERE id IN ({_HANDLERS}) AND NOT is_entry_point"
        )
        db.execute("UPDATE nodes SET is_entry_point = 1 WHERE id IN handlers AND NOT is_entry_point")
