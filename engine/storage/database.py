"""A SQLite file that can always be rebuilt, so one of another format or a damaged one is thrown away."""

import contextlib
import errno
import logging
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import unwritable_state
from ctxdeck.engine.storage.sqlite import MAX_JOURNAL_BYTES, Connection, connect, is_damage, sqlite3
from ctxdeck.engine.system.files import delete, is_read_only_disk
from ctxdeck.engine.workspace.stamps import stamp_of

log = logging.getLogger(__name__)

NEARLY_FULL_BYTES = 1 << 20

_in_use: dict[str, tuple[int]] = {}
"""The inode of each file that this process has open, boxed so that a later opening can be told from this one."""


class Database:
    """Gives each thread its own connection. Writers take turns; readers never wait for them."""

    def __init__(
        self,
        path: Path,
        version: int,
        create: Callable[[Connection], None],
        *,
        vectors: bool = False,
        manual_checkpoints: bool = False,
    ) -> None:
        self.path = path
        self._version = version
        self._create = create
        self._vectors = vectors
        self._manual_checkpoints = manual_checkpoints
        self._connections: dict[threading.Thread, Connection] = {}
        self._opening = threading.RLock()
        self._writing = threading.RLock()
        self._prepared = False

    @property
    def db(self) -> Connection:
        """This thread's connection. The file is created on first use."""
        return self._connections.get(threading.current_thread()) or self._open()

    @contextlib.contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction. One opened inside another joins it."""
        with self._writing:
            db = self.db
            if db.conn.in_transaction:
                yield db
                return
            with transaction(db):
                yield db

    def checkpoint(self) -> None:
        """With `manual_checkpoints` no commit does this, so call it after each, once nobody is kept waiting."""
        if stamp_of(f"{self.path}-wal")[0] > MAX_JOURNAL_BYTES:
            empty_journal(self.path)

    def size(self) -> int:
        return sum(file.stat().st_size for file in self._files() if file.exists())

    def close(self) -> None:
        """No other thread may be using its connection. Any later use opens the file again."""
        with self._writing, self._opening:
            while self._connections:
                self._connections.popitem()[1].close()
            self._prepared = False
            _in_use.pop(str(self.path), None)

    def destroy(self) -> int:
        """Close and delete the file, returning the bytes freed. Any later use starts an empty one."""
        with self._writing, self._opening:
            freed = self.size()
            self.close()
            self._delete_files()
            return freed

    def _open(self) -> Connection:
        with self._opening:
            for ended in [thread for thread in self._connections if not thread.is_alive()]:
                self._connections.pop(ended).close()
            if not self._prepared:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                if not self._prepare():
                    log.warning("%s is damaged or of another format; rebuilding it", self.path)
                    self._delete_files()
                    self._prepare()
                self._prepared = True
                _in_use[str(self.path)] = (stamp_of(self.path)[3],)
            db = self._connections[threading.current_thread()] = connect(
                str(self.path), vectors=self._vectors
            )
            db.execute("PRAGMA synchronous = NORMAL")
            # Otherwise a removed file's text would stay readable in the free pages.
            db.execute("PRAGMA secure_delete = ON")
            if self._manual_checkpoints:
                db.execute("PRAGMA wal_autocheckpoint = 0")
            return db

    def _prepare(self) -> bool:
        try:
            with contextlib.closing(connect(str(self.path), vectors=self._vectors)) as db:
                if not db.table_names():
                    # Nothing is there to lose yet, and each sync would delay the first search.
                    db.execute("PRAGMA synchronous = OFF")
                    db.enable_wal()
                    with transaction(db):
                        if not db.table_names():
                            self._create(db)
                            db.execute(f"PRAGMA user_version = {self._version}")
                return bool(db.execute("PRAGMA user_version").fetchone()[0] == self._version)
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                return False
            raise

    def _files(self) -> list[Path]:
        return [self.path.with_name(self.path.name + suffix) for suffix in ("-wal", "-shm", "")]

    def _delete_files(self) -> None:
        for file in self._files():
            delete(file)


def any_deleted(folder: str) -> bool:
    """Whether somebody has deleted or replaced a database in the folder while this process was using it."""
    return any(
        os.path.dirname(path) == folder and stamp_of(path)[3] != opened[0] and _in_use.get(path) is opened
        for path, opened in _in_use.copy().items()
    )


def copy_database(source: Path, target: Path) -> None:
    """As it is at one moment, while another process may be writing it."""
    target.unlink(missing_ok=True)
    with (
        contextlib.closing(sqlite3.connect(f"{source.as_uri()}?mode=rw", uri=True)) as original,
        contextlib.closing(sqlite3.connect(target)) as copy,
    ):
        copy.execute("PRAGMA synchronous = OFF")
        original.backup(copy)


def delete_unopened(folder: Path) -> None:
    """Delete the databases in the folder that this process is not using."""
    for file in folder.glob("*.db*"):
        if str(file).removesuffix("-wal").removesuffix("-shm") not in _in_use:
            delete(file)


def disk_refusal(error: Exception, folder: str) -> EngineError | None:
    """What to do about it, if the error comes from a disk that is full or read-only. SQLite seldom says."""
    code = error.errno if isinstance(error, OSError) else None
    if isinstance(error, sqlite3.OperationalError):
        with contextlib.suppress(OSError):
            if is_read_only_disk(folder):
                code = errno.EROFS
            elif "disk is full" in str(error) or shutil.disk_usage(folder).free < NEARLY_FULL_BYTES:
                code = errno.ENOSPC
            elif "readonly" in str(error):
                code = errno.EACCES
        if code:
            return unwritable_state(folder, OSError(code, os.strerror(code)))
    if isinstance(error, OSError) and code in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
        return unwritable_state(error.filename or folder, error)
    return None


def empty_journal(path: Path) -> bool:
    """Move the write-ahead log into the database, without waiting. False if it is in use."""
    try:
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", timeout=0, uri=True)) as db:
            return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.Error as error:
        # Any other fault is for the file's owner to meet and report.
        return "locked" not in str(error)


@contextlib.contextmanager
def transaction(db: Connection) -> Iterator[None]:
    """Takes the write lock up front: a deferred transaction fails at once if another process writes first."""
    db.conn.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.conn.execute("COMMIT")
    except BaseException:
        if db.conn.in_transaction:
            db.conn.execute("ROLLBACK")
        raise
