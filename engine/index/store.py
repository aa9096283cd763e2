"""index.db: every file's record, and for indexed ones the redacted text and what was derived from it."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import cast

import msgspec

from ctxdeck.engine.index.records import Analysis, FileRecord, Outline
from ctxdeck.engine.storage.database import Database
from ctxdeck.engine.storage.sqlite import Connection

FORMAT = 6
"""Raise it when the schema changes, or the way in which chunks, terms or graph facts are made."""

_CONTENT_TABLES = ("texts", "outlines", "facts", "chunks", "postings")
_decode_record = msgspec.msgpack.Decoder(FileRecord).decode


def _create(db: Connection) -> None:
    # A table for each thing that is read on its own, so that no read pages through the others.
    db.create_table("files", {"path": str, "digest": str, "record": bytes}, pk="path")
    db.create_table("texts", {"path": str, "text": str}, pk="path")
    db.create_table("outlines", {"path": str, "outline": bytes}, pk="path")
    db.create_table("facts", {"path": str, "facts": bytes}, pk="path")
    db.create_table("chunks", {"path": str, "rows": bytes}, pk="path")
    db.create_table("postings", {"path": str, "by_chunk": bytes, "by_file": bytes}, pk="path")
    db.execute("CREATE TABLE words (word TEXT PRIMARY KEY) WITHOUT ROWID")


class Store(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, FORMAT, _create, manual_checkpoints=True)

    def save(self, analyses: Sequence[Analysis], removed: Collection[str]) -> None:
        encode = msgspec.msgpack.encode
        contents = [(one.record.path, one.content) for one in analyses if one.content]
        emptied = [
            (path,) for path in (*removed, *(one.record.path for one in analyses if not one.record.indexed))
        ]
        with self.write() as db:
            run = db.conn.executemany
            run("DELETE FROM files WHERE path = ?", [(path,) for path in removed])
            for table in _CONTENT_TABLES:
                run(f"DELETE FROM {table} WHERE path = ?", emptied)
            records = [(one.record.path, one.record.digest, encode(one.record)) for one in analyses]
            run("REPLACE INTO files VALUES (?, ?, ?)", records)
            run("REPLACE INTO texts VALUES (?, ?)", [(path, content.text) for path, content in contents])
            run(
                "REPLACE INTO outlines VALUES (?, ?)", [(path, content.outline) for path, content in contents]
            )
            run("REPLACE INTO facts VALUES (?, ?)", [(path, content.facts) for path, content in contents])
            run("REPLACE INTO chunks VALUES (?, ?)", [(path, c.chunk_rows) for path, c in contents])
            postings = [(path, c.chunk_postings, c.file_postings) for path, c in contents]
            run("REPLACE INTO postings VALUES (?, ?, ?)", postings)
            words = msgspec.json.encode([word for _, content in contents for word in content.words]).decode()
            db.execute("INSERT OR IGNORE INTO words SELECT value FROM json_each(?)", [words])

    def records(self) -> Iterator[FileRecord]:
        return (_decode_record(record) for (record,) in self.db.execute("SELECT record FROM files"))

    def chunk_rows(self) -> dict[str, bytes]:
        return dict(self.db.execute("SELECT path, rows FROM chunks"))

    def postings(self, path: str) -> tuple[bytes, bytes]:
        """By chunk and by file."""
        row = self.db.run("SELECT by_chunk, by_file FROM postings WHERE path = ?", path).fetchone()
        if row is None:
            raise KeyError(path)
        return row[0], row[1]

    def text(self, path: str) -> str | None:
        return cast(str | None, self.db.value("SELECT text FROM texts WHERE path = ?", path))

    def texts(self, containing: str = "") -> Iterable[tuple[str, str]]:
        """Path and text, in order of path."""
        return self.db.execute(
            "SELECT path, text FROM texts WHERE instr(text, ?) ORDER BY path", [containing]
        )

    def outline(self, path: str) -> Outline | None:
        row = self.db.run("SELECT outline FROM outlines WHERE path = ?", path).fetchone()
        return msgspec.msgpack.decode(row[0], type=Outline) if row else None

    def words(self, start: str, limit: int = -1) -> list[str]:
        """Words that have occurred in the project and begin so, in order. Some may have gone since."""
        query = "SELECT word FROM words WHERE word >= ? AND word < ? ORDER BY word LIMIT ?"
        return self.db.column(query, start, f"{start}\U0010ffff", limit)

    def digests(self) -> dict[str, str]:
        return dict(self.db.execute("SELECT path, digest FROM files WHERE digest != ''"))

    def facts(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        for path in paths:
            yield from self.db.run("SELECT path, facts FROM facts WHERE path = ?", path).fetchall()

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        """This thread's reads all see one moment, while the indexer goes on writing."""
        connection = self.db.conn
        connection.execute("BEGIN")
        try:
            yield
        finally:
            connection.rollback()
