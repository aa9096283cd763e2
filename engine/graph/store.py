"""The graph's file, which follows the index by the digests of its files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol

from ctxdeck.engine.graph import schema
from ctxdeck.engine.index.database import Database
from ctxdeck.engine.index.sqlite import Connection, sqlite3
from ctxdeck.engine.syntax.collector import collector_paused

# Index pages are written all over during a build, and each one that leaves the cache is written again.
_BUILD_CACHE_KIB = 16 * 1024
_RESTING_CACHE_KIB = 2 * 1024
_MANY_FILES = 2000


class FactSource(Protocol):
    def digests(self) -> Mapping[str, str]:
        """Every indexed file, of any language, with the digest of its content."""

    def facts(self, paths: list[str]) -> Iterable[tuple[str, bytes]]:
        """`Parsed.facts` for those of the paths that have any."""

    def text(self, path: str) -> str | None:
        """An indexed file's text, for manifests such as go.mod."""


class Graph:
    def __init__(self, path: Path, project: str) -> None:
        self.project = project
        self.database = Database(path, schema.FORMAT, _create)
        self._digests: dict[str, str] | None = None
        self._file_ids: dict[str, int] = {}

    def sync(self, source: FactSource) -> int:
        """Catches up in one transaction, from one thread at a time. Returns how many files it resolved."""
        wanted = dict(source.digests())
        known = self._digests if self._digests is not None else self._load()
        if wanted == known:
            return 0
        # Imported here because an engine that finds nothing changed never needs the resolver.
        from ctxdeck.engine.graph.update import Update

        changed = {path: digest for path, digest in wanted.items() if known.get(path) != digest}
        removed = sorted(known.keys() - wanted.keys())
        # If the transaction fails, what is held in memory must be read again.
        self._digests = None
        with collector_paused(), self.database.write() as db:
            db.conn.execute(f"PRAGMA cache_size = -{_BUILD_CACHE_KIB}")
            update = Update(db.conn, self.project, self._file_ids)
            update.apply(changed, removed, source.facts(sorted(changed)), source.text)
        db.conn.execute(f"PRAGMA cache_size = -{_RESTING_CACHE_KIB}")
        if update.resolved > _MANY_FILES:
            # The log is as large as all that was written, and would stay so until the next edit.
            db.conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._digests = wanted
        return update.resolved

    def close(self) -> None:
        self._digests = None
        self.database.close()

    def destroy(self) -> int:
        """Deletes the file, returning the bytes freed. The next sync builds it again."""
        self._digests = None
        return self.database.destroy()

    def _load(self) -> dict[str, str]:
        named = self.database.db.conn.execute("SELECT name FROM nodes WHERE id = 0").fetchone()
        if named and named[0] != self.project:
            # The folder was renamed, and every qualified name with it.
            self.database.destroy()
        rows = self.database.db.conn.execute("SELECT path, id, digest FROM files").fetchall()
        self._file_ids = {path: file_id for path, file_id, _ in rows}
        self._digests = {path: digest for path, _, digest in rows}
        return self._digests


def _create(db: Connection) -> None:
    """Statement by statement, since `executescript` would end the transaction."""
    statement = ""
    for line in schema.TABLES.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.conn.execute(statement)
            statement = ""
