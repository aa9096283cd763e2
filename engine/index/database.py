"""A SQLite file that can always be rebuilt, so one of another format or a damaged one is thrown away."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from ctxdeck.engine.index.sqlite import Connection, connect, is_damage, sqlite3

log = logging.getLogger(__name__)


class Database:
    """Gives each thread its own connection. Writers take turns; readers never wait for them."""

    def __init__(
        self, path: Path, version: int, create: Callable[[Connection], None], *, vectors: bool = False
    ) -> None:
        self.path = path
        self._version = version
        self._create = create
        self._vectors = vectors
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

    def size(self) -> int:
        return sum(file.stat().st_size for file in self._files() if file.exists())

    def close(self) -> None:
        """No other thread may be using its connection. Any later use opens the file again."""
        with self._writing, self._opening:
            while self._connections:
                self._connections.popitem()[1].close()
            self._prepared = False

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
            db = self._connections[threading.current_thread()] = connect(
                str(self.path), vectors=self._vectors
            )
            db.execute("PRAGMA synchronous = NORMAL")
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
            file.unlink(missing_ok=True)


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
