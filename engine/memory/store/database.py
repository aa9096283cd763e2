"""A SQLite file that cannot be rebuilt, and that several processes write. Its change log tells each of the others."""

import contextlib
import errno
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sqlite_utils import Migrations

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.store.backups import Backups
from ctxdeck.engine.storage.database import transaction
from ctxdeck.engine.storage.sqlite import Connection, connect, is_damage, sqlite3
from ctxdeck.engine.system.locks import locked
from ctxdeck.engine.workspace.stamps import stamp_of

FORMAT = 2
MAX_IDLE_CONNECTIONS = 4
CACHE_KIB = 8000

_REFUSE = "BEGIN SELECT RAISE(ABORT, 'only the owner can write an owner decision or a note'); END"
_OWNED = "(SELECT author FROM main.memories WHERE id = {}.memory) = 'owner'"
_RULED = "({0}.author = 'owner' OR {0}.rejected NOT NULL)"
_SUBSTANCE = """kind, state, author, source, inbox, confirmed, replaces, replaced_by, key, text, reason,
    uid, pinned, forbid, rejected, rejection"""
# Every connection but the owner's carries these, so that no mistake in an operation can break the rule.
_GUARDS = (
    f"INSERT ON main.memories WHEN {_RULED.format('new')}",
    f"UPDATE OF {_SUBSTANCE} ON main.memories WHEN {_RULED.format('old')} OR {_RULED.format('new')}",
    f"DELETE ON main.memories WHEN {_RULED.format('old')}",
    f"INSERT ON main.anchors WHEN {_OWNED.format('new')}",
    f"UPDATE ON main.anchors WHEN {_OWNED.format('old')}",
    f"DELETE ON main.anchors WHEN {_OWNED.format('old')}",
    "INSERT ON main.notes",
    "UPDATE OF text, path, line, symbol, quote, session, worktree, decision, became ON main.notes",
    "DELETE ON main.notes WHEN old.delivered IS NULL",
    f"UPDATE ON main.kept_code WHEN {_OWNED.format('old')}",
    f"DELETE ON main.kept_code WHEN {_OWNED.format('old')}",
)

Scrub = Callable[[Path, Backups, Callable[[Path], None]], None]
"""Runs on the file and its backups before anything is read. It is given the way to migrate a backup."""
KEPT = 2000
TRIM_EVERY = 500


class MemoryRestored(EngineError):
    """The file turned out to be damaged and has been replaced. What was being done can be tried again."""

    def __init__(self, message: str) -> None:
        super().__init__("memory_restored", f"{message} Try again.", 503)


class MemoryStore:
    """`read` and `write` lend a connection inside a transaction. Nested ones on a thread join the outer."""

    def __init__(
        self,
        path: Path,
        schemas: Sequence[Migrations],
        *,
        owner: bool = False,
        scrub: Scrub = lambda *_: None,
    ) -> None:
        self.path = path
        self.backups = Backups(path)
        self.written = threading.Event()
        """Set by each commit of this process. Whoever follows the change log clears it."""
        self._schemas = schemas
        self._owner = owner
        self._scrub = scrub
        self._idle: list[Connection] = []
        self._inode: int | None = None
        self._schema_version = -1
        self._held = threading.local()
        self._pool = threading.RLock()
        self._writing = threading.RLock()

    @contextlib.contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view. Never waits for a writer."""
        if held := getattr(self._held, "db", None):
            yield held
            return
        with self.connection() as db, self._holding(db, writing=False):
            db.run("BEGIN")
            yield db

    @contextlib.contextmanager
    def write(self, *, durable: bool = False) -> Iterator[Connection]:
        """Any commit survives a crash of the process. A `durable` one survives a power cut too."""
        if getattr(self._held, "writing", False):
            yield self._held.db
            return
        with self._writing, self.connection() as db, self._holding(db, writing=True):
            db.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with transaction(db):
                # A newer release may have migrated the file since it was opened.
                if (version := db.value("PRAGMA schema_version")) != self._schema_version:
                    self._refuse_newer(db)
                    self._schema_version = version
                yield db
        self.written.set()

    @contextlib.contextmanager
    def connection(self) -> Iterator[Connection]:
        """A connection outside any transaction."""
        inode = None
        try:
            db, inode = self._borrow()
            try:
                yield db
            except sqlite3.DatabaseError as error:
                # Before the connection closes, which would write the log into the damaged file.
                if is_damage(error):
                    raise MemoryRestored(self._recover(inode, db)) from error
                raise
            finally:
                self._give_back(db, inode)
        except sqlite3.DatabaseError as error:
            if inode is None and is_damage(error):
                raise MemoryRestored(self._recover(self._inode)) from error
            raise self._explain(error) from error
        except OSError as error:
            raise self._explain(error) from error

    def back_up(self, *, replace_all: bool = False) -> None:
        with self.connection() as db, locked(f"{self.path}.backup-lock"):
            self.backups.make(db, replace_all=replace_all)

    def close(self) -> None:
        with self._pool:
            self._inode = None
            while self._idle:
                self._idle.pop().close()

    @contextlib.contextmanager
    def _holding(self, db: Connection, *, writing: bool) -> Iterator[None]:
        outer = getattr(self._held, "db", None)
        self._held.db, self._held.writing = db, writing
        try:
            yield
        finally:
            self._held.db, self._held.writing = outer, False

    def _borrow(self) -> tuple[Connection, int | None]:
        with self._pool:
            # Another process may have replaced a damaged file.
            if self._inode is None or self._inode != stamp_of(self.path, follow_links=True)[3]:
                self.close()
                self._prepare()
            return (self._idle.pop() if self._idle else self._connect()), self._inode

    def _give_back(self, db: Connection, inode: int | None) -> None:
        with self._pool:
            if inode == self._inode and len(self._idle) < MAX_IDLE_CONNECTIONS:
                db.conn.rollback()
                self._idle.append(db)
            else:
                db.close()

    def _connect(self) -> Connection:
        db = connect(str(self.path), vectors=True)
        for pragma in ("foreign_keys = ON", "secure_delete = ON", f"cache_size = -{CACHE_KIB}"):
            db.run(f"PRAGMA {pragma}")
        for number, guard in enumerate(() if self._owner else _GUARDS):
            db.run(f"CREATE TEMP TRIGGER guard_{number} BEFORE {guard} {_REFUSE}")
        return db

    def _prepare(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(f"{self.path}.lock"):
            self.backups.finish_restoring()
            if not self.path.exists():
                self.path.touch(mode=0o600)
            elif self.backups.header_is_damaged():
                self.backups.restore(self._migrate)
            try:
                self._migrate(self.path)
                self._scrub(self.path, self.backups, self._migrate)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                self.backups.restore(self._migrate)
                self._scrub(self.path, self.backups, self._migrate)
            self._inode, self._schema_version = stamp_of(self.path, follow_links=True)[3], -1

    def _migrate(self, path: Path) -> None:
        with contextlib.closing(connect(str(path))) as db:
            applied = self._refuse_newer(db)
            if applied != self._known_steps:
                if not applied:
                    db.run("PRAGMA auto_vacuum = INCREMENTAL")
                    db.run("PRAGMA synchronous = OFF")
                with transaction(db):
                    for schema in self._schemas:
                        schema.apply(db)
                    db.run(f"PRAGMA user_version = {FORMAT}")
            db.run("PRAGMA journal_mode = WAL")

    @functools.cached_property
    def _known_steps(self) -> set[tuple[str, str]]:
        with contextlib.closing(connect(":memory:")) as empty:
            return {(schema.name, step.name) for schema in self._schemas for step in schema.pending(empty)}

    def _refuse_newer(self, db: Connection) -> set[tuple[str, str]]:
        """The steps that the file has had, if this release knows them all."""
        table = db.table(Migrations.migrations_table)
        applied = {(row["migration_set"], row["name"]) for row in table.rows} if table.exists() else set()
        if applied - self._known_steps or db.value("PRAGMA user_version") > FORMAT:
            message = f"{self.path} was written by a newer ctxdeck and is left untouched. Upgrade ctxdeck."
            raise EngineError("memory_newer", message, 409)
        return applied

    def _recover(self, damaged: int | None, borrowed: Connection | None = None) -> str:
        def close_all() -> None:
            self.close()
            if borrowed:
                borrowed.close()

        with self._pool, locked(f"{self.path}.lock"):
            message = f"{self.path} was damaged and has been replaced."
            if damaged == stamp_of(self.path, follow_links=True)[3]:
                message = self.backups.restore(self._migrate, close_all)
            self.close()
            return message

    def _explain(self, error: Exception) -> EngineError:
        if "disk is full" in str(error) or getattr(error, "errno", None) == errno.ENOSPC:
            message = f"The disk that holds {self.path} is full, so nothing was saved. Free some space."
            return EngineError("disk_full", message, 507)
        advice = "Check that its disk has space and that its folder is writable."
        return EngineError("storage_failed", f"Cannot use {self.path}: {error}. {advice}", 500)


def note_change(db: Connection, topic: str, ref: object = "") -> None:
    """Call inside the write. Every engine of the repository then publishes an event named `topic`."""
    number = db.run("INSERT INTO changes (topic, ref) VALUES (?, ?)", topic, str(ref)).lastrowid
    if number and number % TRIM_EVERY == 0:
        db.run("DELETE FROM changes WHERE id <= ?", number - KEPT)


class ChangeFollower:
    def __init__(self, store: MemoryStore) -> None:
        self._store = store
        self._seen: int | None = None

    def poll(self) -> dict[str, list[str]]:
        """What changed since the last poll, by topic. The first poll only finds the end of the log."""
        with self._store.read() as db:
            last = db.value("SELECT coalesce(max(id), 0) FROM changes")
            seen, self._seen = self._seen, last
            if seen is None or seen == last:
                return {}
            if last < seen:
                # The file was restored from a backup, so anything may differ.
                return {"memory": [], "session": []}
            rows = db.run("SELECT DISTINCT topic, ref FROM changes WHERE id > ?", seen).fetchall()
        changed: dict[str, list[str]] = {}
        for topic, ref in rows:
            changed.setdefault(topic, []).append(ref)
        return changed
