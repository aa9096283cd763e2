"""Our own SQLite build, since many Pythons cannot load extensions. It imports far quicker than `sqlite`."""

import importlib.util
import sys
from typing import TYPE_CHECKING

if importlib.util.find_spec("pysqlite3") is None:
    import sqlean

    # sqlite-utils looks for a replacement driver under this name.
    sys.modules["pysqlite3"], sys.modules["pysqlite3.dbapi2"] = sqlean, sqlean.dbapi2

if TYPE_CHECKING:
    import sqlite3
else:
    import pysqlite3 as sqlite3

__all__ = ["sqlite3"]
