"""Reading what can still be read from a damaged memory file."""

import contextlib
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ctxdeck.engine.memory.words import index_words
from ctxdeck.engine.storage.sqlite import Connection, connect, sqlite3

Row = dict[str, Any]


def salvage(damaged: Path, target: Connection) -> int:
    """Bring over the memories that the backup lacks or has in an older state. Returns how many."""
    # A copy is read, because merely opening a database may write to it.
    with tempfile.TemporaryDirectory(dir=damaged.parent) as folder:
        copy = Path(folder, damaged.name)
        for suffix in ("", "-wal"):
            with contextlib.suppress(OSError):
                shutil.copyfile(f"{damaged}{suffix}", f"{copy}{suffix}")
        memories = _readable(copy, "memories")
        details = {table: _readable(copy, table) for table in ("anchors", "history", "kept_code")}
    known = {row["id"]: row for row in target.query("SELECT * FROM memories")}
    rescued = set()
    for row in memories:
        if not row.items() <= known.get(row.get("id"), {}).items() and _put(target, "memories", row):
            index_words(target, row["id"], row["key"], row["text"], row["reason"])
            rescued.add(row["id"])
    for table, rows in details.items():
        for row in rows:
            if row.get("memory") in rescued:
                _put(target, table, row)
    # Rows from a file of the first format.
    target.execute(
        "UPDATE memories SET uid = substr(fingerprint, 1, 10) WHERE kind = 'decision' AND uid = ''"
    )
    return len(rescued)


def _readable(path: Path, table: str) -> list[Row]:
    """From both ends, so that one bad page in the middle costs only its own rows."""
    rows: list[Row] = []
    with contextlib.suppress(sqlite3.Error), contextlib.closing(connect(str(path))) as db:
        # Lets SQLite read a file that is shorter than its header says.
        db.run("PRAGMA writable_schema = ON")
        for direction in ("ASC", "DESC"):
            with contextlib.suppress(sqlite3.Error, ValueError):
                for row in db.query(f"SELECT * FROM {table} ORDER BY 1 {direction}"):
                    rows.append(row)
                break
    return rows


def _put(target: Connection, table: str, row: Row) -> bool:
    """False for a row that the damage has garbled."""
    kinds = target.table(table).columns_dict
    if row.keys() - kinds.keys() or not all(v is None or isinstance(v, kinds[k]) for k, v in row.items()):
        return False
    try:
        marks = ", ".join("?" * len(row))
        target.conn.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))
    except sqlite3.IntegrityError:
        return False
    return True
