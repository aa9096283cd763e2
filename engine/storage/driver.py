"""The SQLite build that we use, since many Pythons cannot load extensions. It imports far quicker than `sqlite`."""

import contextlib
import importlib
import importlib.util
import sys
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["has_wal_fault", "sqlite3"]


def has_wal_fault(version: tuple[int, ...]) -> bool:
    """Whether a checkpoint and a write at the same instant can, rarely, corrupt a database."""
    return not (version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45))


def _choose() -> ModuleType:
    if importlib.util.find_spec("pysqlite3"):
        return importlib.import_module("pysqlite3")
    has_fallback = importlib.util.find_spec("sqlean") is not None
    with contextlib.suppress(ImportError):
        own = importlib.import_module("sqlite3")
        loads_extensions = hasattr(own.Connection, "enable_load_extension")
        if not has_fallback or (loads_extensions and not has_wal_fault(own.sqlite_version_info)):
            return own
    return importlib.import_module("sqlean")


if TYPE_CHECKING:
    import sqlite3
else:
    sqlite3 = _choose()
    # sqlite-utils looks for a replacement driver under this name.
    sys.modules["pysqlite3"], sys.modules["pysqlite3.dbapi2"] = sqlite3, sqlite3.dbapi2
