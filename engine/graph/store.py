"""The graph's file, which follows the index by the digests of its files."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ctxdeck.engine.graph import schema
from ctxdeck.engine.storage.database import Database
from ctxdeck.engine.storage.sqlite import Connection, sqlite3
from ctxdeck.engine.syntax.gc_pause import collector_paused

if TYPE_CHECKING:
    from ctxdeck.engine.graph.resolution.units import Unit
    from ctxdeck.engine.graph.resolve_pool import ResolvePool
    from ctxdeck.engine.graph.update import Update

FILES_PER_WORKER = 250
"""Fewer are resolved before a process has started."""
_FILES_AFTER_INDEXES = 150
# Index pages are written all over during a build, and each one that leaves the cache is written again.
_BUILD_CACHE_KIB = 16 * 1024
_RESTING_CACHE_KIB = 2 * 1024


class FactSource(Protocol):
    def digests(self) -> Mapping[str, str]:
        """Every indexed file, of any language, with the digest of its content."""

    def facts(self, paths: list[str]) -> Iterable[tuple[str, bytes]]:
        """`Parsed.facts` for those of the paths that have any."""

    def text(self, path: str) -> str | None:
        """An indexed file's text, for manifests such as go.mod."""


class Graph:
    """Changed from one thread at a time. The resolver is imported late: an engine that finds no change needs none."""

    def __init__(self, path: Path, project: str) -> None:
        self.project = project
        self.database = Database(path, schema.FORMAT, _create, manual_checkpoints=True)
        self._digests: dict[str, str] | None = None
        self._file_ids: dict[str, int] = {}
        self._units: dict[str, Unit | None] = {}

    @property
    def is_built(self) -> bool:
        """Whether a sync has ever ended. Until then the graph has no indexes, and is not fit to be read."""
        query = "SELECT 1 FROM sqlite_master WHERE name = 'edges_in'"
        return bool(self.database.db.conn.execute(query).fetchall())

    def incomplete(self) -> list[tuple[str, str]]:
        """The files whose resolution stopped early, and why."""
        query = "SELECT path, reason FROM incomplete JOIN files ON id = file ORDER BY path"
        return list(self.database.db.conn.execute(query))

    def prepare(self, source: FactSource) -> None:
        """Makes the nodes of the files that there are so far, to shorten the first sync."""
        known = self._known()
        if not self.is_built:
            wanted = dict(source.digests())
            with self._changing(source, wanted) as update:
                _declare(update, source, known, wanted)

    def sync(self, source: FactSource, workers: Callable[[], int] = lambda: 0) -> int:
        """Returns how many files it resolved. `workers` says how many processes may help, if there are many."""
        known, wanted = self._known(), dict(source.digests())
        db = self.database.db.conn
        if wanted == known and self.is_built and not db.execute("SELECT 1 FROM pending LIMIT 1").fetchall():
            return 0
        from ctxdeck.engine.graph.resolve_pool import ResolvePool

        with self._changing(source, wanted) as update:
            _declare(update, source, known, wanted)
            pending = update.pending()
            with contextlib.closing(ResolvePool(pending, source.text)) as pool:
                if (useful := len(pending) // FILES_PER_WORKER) and (allowed := workers()):
                    # Workers see only what is committed. After a crash, the next sync finds the files pending.
                    update.edges.settle_routes()
                    db.execute("COMMIT")
                    db.execute("BEGIN IMMEDIATE")
                    pool.start_workers(min(useful, allowed), str(self.database.path), self.project)
                self._resolve(update, pool)
        return len(pending)

    def close(self) -> None:
        self._digests = None
        self.database.close()

    def destroy(self) -> int:
        """Deletes the file, returning the bytes freed. The next sync builds it again."""
        self._digests, self._units = None, {}
        return self.database.destroy()

    @contextlib.contextmanager
    def _changing(self, source: FactSource, wanted: dict[str, str]) -> Iterator["Update"]:
        from ctxdeck.engine.graph.update import Update

        db = self.database.db.conn
        # If the change fails, what is held in memory must be read again.
        self._digests = None
        update = Update(
            db, self.project, self._file_ids, self._units, source.text, is_first=not self.is_built
        )
        db.execute(f"PRAGMA cache_size = -{_BUILD_CACHE_KIB}")
        with collector_paused(), ThreadPoolExecutor(1, "release") as aside, self.database.write():
            yield update
            # SQLite commits without the interpreter, which meanwhile frees what resolution held.
            aside.submit(update.project.rest)
        db.execute(f"PRAGMA cache_size = -{_RESTING_CACHE_KIB}")
        self._digests = wanted

    def _resolve(self, update: "Update", pool: "ResolvePool") -> None:
        from ctxdeck.engine.graph.resolving import FileResolver

        db, is_first = self.database.db.conn, not self.is_built
        for statement in schema.NODE_INDEXES if is_first else ():
            db.execute(statement)
        indexes = list(schema.EDGE_INDEXES) if is_first else []
        for resolutions in pool.resolutions(FileResolver(db, update.project).resolve):
            update.edges.store(resolutions)
            # Shortly before the end, so that the workers have something to do meanwhile.
            while indexes and pool.waiting < _FILES_AFTER_INDEXES:
                db.execute(indexes.pop())
        db.execute("DELETE FROM pending")
        update.edges.settle_routes()

    def _known(self) -> dict[str, str]:
        if self._digests is not None:
            return self._digests
        named = self.database.db.conn.execute("SELECT name FROM nodes WHERE id = 0").fetchone()
        if named and named[0] != self.project:
            self._rename(named[0])
        rows = self.database.db.conn.execute("SELECT path, id, digest FROM files").fetchall()
        self._file_ids, self._units = {path: file_id for path, file_id, _ in rows}, {}
        self._digests = {path: digest for path, _, digest in rows}
        return self._digests

    def _rename(self, old: str) -> None:
        """Every qualified name starts with the root folder's, which differs after a move or in another worktree."""
        query = "SELECT 1 FROM nodes WHERE qualified_name = ? AND id != 0"
        if self.database.db.conn.execute(query, [old]).fetchall():
            # The root is itself a package, so imports resolve by its name.
            self.database.destroy()
            return
        with self.database.write() as db:
            db.conn.execute(
                "UPDATE nodes SET qualified_name = ? || substr(qualified_name, ?)",
                [self.project, len(old) + 1],
            )
            db.conn.execute("UPDATE nodes SET name = ? WHERE id = 0", [self.project])


def _declare(update: "Update", source: FactSource, known: dict[str, str], wanted: dict[str, str]) -> None:
    changed = {path: digest for path, digest in wanted.items() if known.get(path) != digest}
    update.apply(changed, sorted(known.keys() - wanted.keys()), source.facts(sorted(changed)))


def _create(db: Connection) -> None:
    """Statement by statement, since `executescript` would end the transaction."""
    statement = ""
    for line in schema.TABLES.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.conn.execute(statement)
            statement = ""
