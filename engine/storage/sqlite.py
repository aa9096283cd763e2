"""Opening SQLite files. Import SQLite only from here or from `driver`."""

# First, since it decides which driver sqlite-utils finds.
from ctxdeck.engine.storage.driver import sqlite3

# isort: split
from typing import Any

import msgspec
import sqlite_vec
from sqlite_utils import Database

__all__ = ["Connection", "Database", "connect", "is_damage", "sqlite3"]

BUSY_SECONDS = 20.0
MAX_JOURNAL_BYTES = 16 * 1024 * 1024
_SIGNS_OF_DAMAGE = (
    "malformed",
    "not a database",
    "corrupt",
    "unsupported file format",
    "Could not decode to UTF-8",
)


class Connection(Database):
    """These go straight to the driver, with one argument for each `?`."""

    def run(self, sql: str, *values: object) -> Any:
        """The cursor."""
        return self.conn.execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        return (self.run(sql, *values).fetchone() or [None])[0]

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.run(sql, *values)]


def connect(path: str, *, vectors: bool = False) -> Connection:
    """One thread uses a connection at a time. Transactions are explicit."""
    raw = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False, isolation_level=None)
    try:
        if vectors:
            raw.enable_load_extension(True)
            sqlite_vec.load(raw)
            raw.enable_load_extension(False)
        raw.execute(f"PRAGMA journal_size_limit = {MAX_JOURNAL_BYTES}")
        return Connection(raw, execute_plugins=False)
    except sqlite3.Error:
        raw.close()
        raise


def is_damage(error: BaseException) -> bool:
    """Whether an error means that the file is corrupt, as opposed to busy, full or read-only."""
    if isinstance(error, sqlite3.DatabaseError):
        return any(sign in str(error) for sign in _SIGNS_OF_DAMAGE)
    # SQLite checks its own structure, but not the bytes of a stored value.
    return isinstance(error, msgspec.DecodeError)
