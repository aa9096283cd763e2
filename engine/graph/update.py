"""Bringing the nodes up to date with a set of changed files, and noting which files must be resolved again."""

from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b

from msgspec import msgpack

from ctxdeck.engine.graph.edges import INSERT_CONTAINMENT, Edges
from ctxdeck.engine.graph.nodes import INSERT_NODE, assign_slots, dotted, node_rows
from ctxdeck.engine.graph.resolution.blocks import IMPORTED_FILES, IMPORTS, unchanged_blocks
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.resolution.paths import is_test
from ctxdeck.engine.graph.resolution.project import (
    Project,
    file_name_key,
    folders_of,
    listing_key,
    name_key,
    path_key,
)
from ctxdeck.engine.graph.resolution.units import SLOT_BITS, Unit, id_range
from ctxdeck.engine.graph.resolving import hashed, hashes, read_blocks, read_uses
from ctxdeck.engine.storage.driver import sqlite3
from ctxdeck.engine.syntax.facts import Facts, Outline
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of

_FACTS = msgpack.Decoder(Facts)
_OUTLINE = msgpack.Decoder(Outline)

_MANIFESTS = tuple({ending for row in LANGUAGES.values() for ending in row.manifests.split()})
_KEYS_PER_QUERY = 200
_PENDING_WITH_BLOCKS = "SELECT file FROM pending CROSS JOIN blocks USING (file)"
_INSERT_PLACE = """INSERT INTO nodes (id, label, name, qualified_name, file_path, language, parent_id, is_test)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""


def folder_id(path: str) -> int:
    """Below zero, apart from all files' nodes. The project's own is zero."""
    return -1 - int.from_bytes(blake2b(path.encode(errors="replace"), digest_size=6).digest()) if path else 0


def _published(unit: Unit | None) -> set[tuple[str, str, int]]:
    if unit is None:
        return set()
    rules = rules_of(unit.language.name)
    return set(unit.published(rules.may_be_guessed, rules.is_global, rules.guesses_fields))


def _is_same_kind(old: Unit, new: Unit) -> bool:
    return (old.package, old.language) == (new.package, new.language)


class Update:
    def __init__(
        self,
        db: sqlite3.Connection,
        name: str,
        file_ids: dict[str, int],
        units: dict[str, Unit | None],
        text: Callable[[str], str | None],
        *,
        is_first: bool,
    ) -> None:
        """`file_ids` and `units` are kept in step with the tables. With `is_first`, no file has been resolved yet."""
        self._db = db
        self._name = name
        self._file_ids = file_ids
        self._is_first = is_first
        self._changed_keys: set[str] = set()
        self._moves: dict[int, dict[int, int]] = {}
        """For each edited file, its unchanged blocks."""
        self.project = Project(db, name, file_ids, text, units)
        self.edges = Edges(db, name)

    def apply(
        self, digests: Mapping[str, str], removed: list[str], facts: Iterable[tuple[str, bytes]]
    ) -> None:
        """`digests` holds the new and the edited files, and `facts` those of them that were parsed."""
        edited = digests.keys() & self._file_ids.keys()
        self._place_files(digests, removed)
        for path, encoded in facts:
            if encoded:
                self._replace_symbols(path, _FACTS.decode(encoded))
                edited.discard(path)
        for path in edited:
            self._replace_symbols(path, None)
        if not self._is_first:
            self._find_affected()

    def pending(self) -> list[str]:
        query = "SELECT path FROM files WHERE id IN pending"
        return sorted(path for (path,) in self._db.execute(query))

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
            endings = name, f"{folder.rpartition('/')[2]}/{name}"
            self._changed_keys.update((path_key(path), listing_key(folder), *map(file_name_key, endings)))
        self._changed_keys.update(path_key(path) for path in digests if path.endswith(_MANIFESTS))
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
        self._db.executemany(INSERT_CONTAINMENT, edges)

    def _delete_place(self, node: int) -> None:
        self._db.execute("DELETE FROM nodes WHERE id = ?", (node,))
        self._db.execute("DELETE FROM edges WHERE target = ? AND type LIKE 'CONTAINS%'", (node,))

    def _replace_symbols(self, path: str, parsed: Facts | None) -> None:
        db, file_id = self._db, self._file_ids[path]
        old, earlier = self.project.take(path), None
        if old:
            earlier = read_uses(db, file_id) if parsed and not self._is_first else None
            if not parsed and not self._is_first:
                self.edges.forget(file_id, {}, {})
            db.execute("DELETE FROM pending WHERE file = ?", (file_id,))
            db.execute("DELETE FROM nodes WHERE id BETWEEN ? AND ?", id_range(file_id, 1))
            db.execute("DELETE FROM handlers WHERE node BETWEEN ? AND ?", id_range(file_id))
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
            db.execute("INSERT INTO pending VALUES (?)", (file_id,))
            if old and earlier:
                moves = (
                    unchanged_blocks(old, earlier, new, read_uses(db, file_id))
                    if _is_same_kind(old, new)
                    else {}
                )
                self._moves[file_id] = moves
        self._republish(old, new)
        if not self._is_first:
            self._note_changes(path, old, new)
        if old:
            old.release()
        if new:
            self.project.keep(new)

    def _republish(self, old: Unit | None, new: Unit | None) -> None:
        before, after = _published(old), _published(new)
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
        same_kind = old and new and _is_same_kind(old, new)
        before, after = (
            unit.interface(rules_of(unit.language.name).structural_interfaces) if unit else {}
            for unit in (old, new)
        )
        if not same_kind:
            self._changed_keys.add(path_key(path))
        # Whatever looked into a file that has come or gone also looked for its path or its published names.
        if old:
            names = before.keys() | after.keys()
            self._changed_keys.update(
                f"{path}:{n}" for n in names if not same_kind or before.get(n) != after.get(n)
            )

    def _find_affected(self) -> None:
        """A file that was left pending has no look-ups, but may have kept blocks."""
        changed = set(hashed(self._changed_keys))
        tokens = list(map(str, changed))
        affected = {*self._moves, *(file_id for (file_id,) in self._db.execute(_PENDING_WITH_BLOCKS))}
        for start in range(0, len(tokens), _KEYS_PER_QUERY):
            expression = " OR ".join(tokens[start : start + _KEYS_PER_QUERY])
            found = self._db.execute("SELECT rowid FROM lookups WHERE lookups MATCH ?", (expression,))
            affected.update(file_id for (file_id,) in found)
        for file_id in sorted(affected):
            self._reopen(file_id, changed)

    def _reopen(self, file_id: int, changed: set[int]) -> None:
        moves, blocks = self._moves.get(file_id), read_blocks(self._db, file_id)
        kept = {
            slot: block
            for slot, block in blocks.items()
            if (moves is None or slot in moves) and changed.isdisjoint(hashes(block))
        }
        if IMPORTS not in kept:
            imported = set(hashed([IMPORTED_FILES]))
            kept = {slot: block for slot, block in kept.items() if imported.isdisjoint(hashes(block))}
        self.edges.forget(file_id, kept, moves or {})
        self._db.execute("INSERT OR IGNORE INTO pending VALUES (?)", (file_id,))
