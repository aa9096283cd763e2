"""Our own SQLite build, since many Pythons cannot load extensions. Import SQLite only from here."""

import importlib.util
import sys
from typing import TYPE_CHECKING

if importlib.util.find_spec("pysqlite3") is None:
    import sqlean

    # sqlite-utils looks for a replacement driver under this name.
    sys.modules["pysqlite3"], sys.modules["pysqlite3.dbapi2"] = sqlean, sqlean.dbapi2

import msgspec
import sqlite_vec
from sqlite_utils import Database as Connection

if TYPE_CHECKING:
    import sqlite3
else:
    from sqlite_utils.utils import sqlite3

__all__ = ["Connection", "connect", "is_damage", "sqlite3"]

BUSY_SECONDS = 20.0
MAX_JOURNAL_BYTES = 16 * 1024 * 1024
_SIGNS_OF_DAMAGE = (
    "malformed",
    "not a database",
    "corrupt",
    "unsupported file format",
    "Could not decode to UTF-8",
)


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
