"""Vectors by content hash, in sqlite-vec. There is one file per model, shared by a repository's worktrees."""

import functools
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ctxdeck.engine.index.postings import Ints
from ctxdeck.engine.index.vector_column import Quantized
from ctxdeck.engine.locations import path_key
from ctxdeck.engine.storage.database import Database
from ctxdeck.engine.storage.sqlite import Connection, sqlite3
from ctxdeck.engine.workspace.catalog import ROOT_FILE
from ctxdeck.engine.workspace.project import Project

FORMAT = 1
# sqlite-vec reads a vector by walking its block's pages, so small blocks make lookups quick.
VECTORS_PER_BLOCK = 32


def _create(dimensions: int, db: Connection) -> None:
    db.execute(
        f"CREATE VIRTUAL TABLE vectors USING vec0(embedding int8[{dimensions}], chunk_size={VECTORS_PER_BLOCK})"
    )
    db.create_table("added", {"key": int, "at": float}, pk="key")
    # The keys that each worktree uses.
    db.create_table("holders", {"worktree": str, "keys": bytes}, pk="worktree")


def is_cache_damage(error: sqlite3.Error) -> bool:
    """sqlite-vec words damage in many ways of its own, so all is damage that is not the disk's or a lock's fault."""
    passing = ("locked", "busy", "is full", "readonly", "I/O error", "unable to open", "out of memory")
    return not any(sign in str(error) for sign in passing)


class VectorCache(Database):
    def __init__(self, project: Project, path: Path, dimensions: int = 1) -> None:
        super().__init__(path, FORMAT, functools.partial(_create, dimensions), vectors=True)
        self._project = project
        self._dimensions = dimensions

    @classmethod
    def of_model(cls, project: Project, model: str, dimensions: int) -> "VectorCache":
        return cls(project, project.shared_dir / f"vectors-{path_key(model)}-{dimensions}.db", dimensions)

    @classmethod
    def of_every_model(cls, project: Project) -> list["VectorCache"]:
        return [cls(project, path) for path in project.shared_dir.glob("vectors-*.db")]

    def fetch(self, keys: Ints) -> tuple[Ints, Quantized]:
        """The positions of the keys that are here, and their vectors."""
        query = "SELECT asked.key, embedding FROM json_each(?) AS asked CROSS JOIN vectors ON vectors.rowid = value"
        rows = self.db.execute(query, [str(keys.tolist())]).fetchall()
        vectors = np.frombuffer(b"".join(row[1] for row in rows), np.int8).reshape(-1, self._dimensions)
        return np.array([row[0] for row in rows], np.int64), vectors

    def add(self, keys: Ints, vectors: Quantized) -> None:
        with self.write() as db:
            for key, vector in zip(keys.tolist(), vectors, strict=True):
                if db.execute("INSERT OR IGNORE INTO added VALUES (?, ?)", [key, time.time()]).rowcount:
                    db.execute(
                        "INSERT INTO vectors(rowid, embedding) VALUES (?, vec_int8(?))",
                        [key, vector.tobytes()],
                    )

    def keep(self, keys: Ints, spare: int) -> None:
        """Say what this worktree uses. Of what no worktree uses, keep the newest few for a switch of branch."""
        with self.write() as db:
            db.execute("REPLACE INTO holders VALUES (?, ?)", [self._project.index_dir.name, keys.tobytes()])
            used = np.concatenate([keys, *self._used_by_others()])
            if db["added"].count <= len(keys) + spare:
                return
            newest_first = np.array([key for (key,) in db.execute("SELECT key FROM added ORDER BY at DESC")])
            unused = [(key,) for key in newest_first[~np.isin(newest_first, used)][spare:].tolist()]
            db.conn.executemany("DELETE FROM vectors WHERE rowid = ?", unused)
            db.conn.executemany("DELETE FROM added WHERE key = ?", unused)

    def release(self) -> int:
        """Delete every vector that no other worktree uses. Returns the bytes freed."""
        try:
            return self._release_own() if list(self._used_by_others()) else self.destroy()
        except sqlite3.DatabaseError as error:
            if not is_cache_damage(error):
                raise
            return self.destroy()

    def _release_own(self) -> int:
        before = self.size()
        self.keep(np.zeros(0, np.int64), spare=0)
        self.db.vacuum()
        self.close()
        return max(0, before - self.size())

    def _used_by_others(self) -> Iterable[Ints]:
        own = self._project.index_dir
        for worktree, keys in self.db.execute("SELECT worktree, keys FROM holders").fetchall():
            if worktree != own.name and (own.with_name(worktree) / ROOT_FILE).exists():
                yield np.frombuffer(keys, np.int64)
