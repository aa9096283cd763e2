"""Rotating copies of a memory file, and the way back from a damaged one, with what can still be read of it."""

import contextlib
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ctxdeck.engine.memory.words import index_words
from ctxdeck.engine.storage.database import transaction
from ctxdeck.engine.storage.sqlite import Connection, connect, sqlite3
from ctxdeck.engine.system.files import delete

log = logging.getLogger(__name__)

KEPT = 3
GENERATION_SECONDS = 24 * 3600
SMALLEST_DATABASE_BYTES = 512
Row = dict[str, Any]


class Backups:
    """The newest copy is refreshed often, and the others are at least a day apart."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._folder = path.with_name("backups")
        self._slots = [self._folder / f"{path.stem}.{number}.db" for number in range(1, KEPT + 1)]
        self._restored = path.with_name(f"{path.name}.restored")

    def existing(self) -> list[Path]:
        """Newest first."""
        return [slot for slot in self._slots if slot.exists()]

    def age(self) -> float:
        return min((time.time() - slot.stat().st_mtime for slot in self.existing()), default=float("inf"))

    def is_behind(self) -> bool:
        """Whether the file or its log was written after the newest copy."""
        files = [file for file in (self._path, Path(f"{self._path}-wal")) if file.exists()]
        return any(time.time() - file.stat().st_mtime < self.age() for file in files if file.stat().st_size)

    def set_aside(self) -> list[Path]:
        return sorted(self._path.parent.glob(f"{self._path.name}.damaged-*"))

    def make(self, db: Connection, *, replace_all: bool = False) -> None:
        """Copying reads every page, so a damaged file fails here and displaces no good copy."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        draft = self._folder / f"{self._path.stem}.draft"
        for old in (draft, *(self._slots if replace_all else ())):
            old.unlink(missing_ok=True)
        try:
            started = time.time()
            draft.touch(mode=0o600)
            db.run("VACUUM INTO ?", str(draft))
            with contextlib.closing(connect(str(draft))) as copy:
                # Payloads and edits must not outlive their expiry here, and vectors can be computed again.
                emptied = ("payloads", "vectors", "versions", "edits", "turn_edits")
                deletions = "".join(f"DELETE FROM {table}; " for table in emptied)
                copy.conn.executescript(f"PRAGMA journal_mode = OFF; {deletions}VACUUM;")
            os.utime(draft, (started, started))
            self._rotate()
            draft.replace(self._slots[0])
        finally:
            draft.unlink(missing_ok=True)

    def header_is_damaged(self) -> bool:
        """SQLite takes a file that was cut to nothing for a new one, and would discard its log."""
        size = self._path.stat().st_size
        return size < SMALLEST_DATABASE_BYTES and bool(size or self.existing())

    def restore(self, migrate: Callable[[Path], None], close_all: Callable[[], None] = lambda: None) -> str:
        """Set the damaged file aside and put the best copy in its place. Returns what to tell the user."""
        draft = self._path.with_name(f"{self._path.name}.draft")
        source = next(filter(_is_sound, self.existing()), None)
        for suffix in ("", "-wal", "-shm", "-journal"):
            Path(f"{draft}{suffix}").unlink(missing_ok=True)
        draft.touch(mode=0o600)
        if source:
            shutil.copyfile(source, draft)
        migrate(draft)
        stamp = time.strftime("%Y%m%d-%H%M%S")
        aside = Path(tempfile.mkdtemp(prefix=f"{self._path.name}.damaged-{stamp}-", dir=self._path.parent))
        with contextlib.closing(connect(str(draft))) as db, transaction(db):
            message = _account(self._path, aside, source, salvage(self._path, db))
            db.run("INSERT INTO notices VALUES (?, ?)", time.time(), message)
        draft.replace(self._restored)
        self._move_aside(aside, close_all)
        self.finish_restoring()
        log.warning("%s", message)
        return message

    def finish_restoring(self) -> None:
        """Also completes a restore that was killed between its two renames."""
        if self._path.exists():
            self._restored.unlink(missing_ok=True)
        elif self._restored.exists():
            self._restored.replace(self._path)

    def _move_aside(self, aside: Path, close_all: Callable[[], None]) -> None:
        files = [Path(f"{self._path}{suffix}") for suffix in ("-wal", "-shm", "")]
        try:
            for file in filter(Path.exists, files):
                file.rename(aside / file.name)
        except PermissionError:
            # Windows moves no open file, and closing it writes the log into it. So copies are taken first.
            for file in filter(Path.exists, files[::2]):
                shutil.copyfile(file, aside / file.name)
            close_all()
            try:
                for file in files:
                    delete(file)
            except PermissionError:
                shutil.rmtree(aside)
                raise

    def _rotate(self) -> None:
        newest, second = self._slots[:2]
        if not newest.exists():
            return
        if second.exists() and newest.stat().st_mtime - second.stat().st_mtime < GENERATION_SECONDS:
            return
        for younger, older in reversed(list(zip(self._slots, self._slots[1:], strict=False))):
            if younger.exists():
                younger.replace(older)


def _is_sound(backup: Path) -> bool:
    try:
        with contextlib.closing(connect(str(backup))) as db:
            return db.value("PRAGMA quick_check") == "ok" and db["memories"].exists()
    except sqlite3.DatabaseError:
        return False


def _account(path: Path, aside: Path, source: Path | None, salvaged: int) -> str:
    if source:
        made = time.strftime("%Y-%m-%d %H:%M", time.localtime(source.stat().st_mtime))
        outcome = f"Memory was restored from the backup of {made}; what came later may be missing."
    else:
        outcome = "There was no backup, so memory starts afresh."
    rescued = f" Newer entries rescued from the damaged file: {salvaged}." if salvaged else ""
    return f"{path.name} was damaged and has been set aside in {aside}. {outcome}{rescued}"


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
