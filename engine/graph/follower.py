"""The code graph, kept in step with the index by a background thread."""

import contextlib
import functools
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ctxdeck.engine.api.index import GraphState
from ctxdeck.engine.index.locking import ReadWriteLock
from ctxdeck.engine.storage.sqlite import connect, is_damage, sqlite3
from ctxdeck.engine.system.processes import usable_cores

if TYPE_CHECKING:
    from ctxdeck.engine.graph.store import FactSource, Graph

log = logging.getLogger(__name__)

NEVER = -1
# Beyond this, storing their rows is what takes the time.
MAX_WORKERS = 4
MIN_FILES_TO_PREPARE = 150


class FollowedIndex(Protocol):
    """All that the graph knows of the index."""

    on_change: list[Callable[[], None]]
    on_discard: list[Callable[[], int]]

    @property
    def revision(self) -> int: ...
    @property
    def file_count(self) -> int: ...
    @property
    def is_indexing(self) -> bool: ...
    @property
    def is_parsing_anew(self) -> bool: ...
    def wait_until_loaded(self) -> None: ...
    def snapshot(self) -> AbstractContextManager["FactSource | None"]: ...
    def build_turn(self) -> AbstractContextManager[Callable[[], bool]]: ...
    def rebuild_damaged(self) -> None: ...
    def start(self, *, build: bool) -> None: ...


class GraphFollower:
    """Lock order: the index's `reading()`, then ours. A sync holds ours and only a snapshot of the index."""

    def __init__(self, index: FollowedIndex, path: Path, project: str) -> None:
        self.on_change: list[Callable[[], None]] = []
        self._index = index
        self._incomplete: list[tuple[str, str]] = []
        self._path = path
        self._project = project
        self._in_use = ReadWriteLock()
        self._progress = threading.Condition()
        self._wake = threading.Event()
        self._synced = NEVER
        self._failure: Exception | None = None
        self._asked_at: float | None = None
        self._version = 0
        self._prepared_files = 0
        self._parsed_anew = False
        self._closed = False
        self._index.on_change.append(self._notice)
        self._index.on_discard.append(self.discard)
        threading.Thread(target=self._follow, name="graph", daemon=True).start()

    @functools.cached_property
    def _graph(self) -> "Graph":
        # Imported late, so that a new engine gets to its first parse sooner.
        from ctxdeck.engine.graph.store import Graph

        return Graph(self._path, self._project)

    @property
    def in_step(self) -> bool:
        return self._synced == self._index.revision

    def report(self) -> tuple[GraphState, str]:
        """Without waiting for anything."""
        if self._failure:
            return "failed", str(self._failure)
        if self._index.file_count and not self.in_step:
            return "building", ""
        if not (incomplete := self._incomplete):
            return "ready", ""
        (path, reason), more = incomplete[0], len(incomplete) - 1
        return "ready", f"some edges are missing in {path} ({reason})" + f" and {more:,} more" * bool(more)

    def catch_up(self, patience: float | None) -> str:
        """Wait for the graph to cover the index as it is now. Returns why it does not, or nothing."""
        self._index.wait_until_loaded()
        wanted = self._index.revision
        with self._progress:
            if self._synced >= wanted:
                return ""
            # All answers share one deadline, so a long build delays the first few and not each in turn.
            self._asked_at = self._asked_at or time.monotonic()
            self._failure = None
            self._wake.set()
            timeout = patience and self._asked_at + patience - time.monotonic()
            self._progress.wait_for(lambda: self._synced >= wanted or self._failure or self._closed, timeout)
            if self._synced >= wanted:
                return ""
            if self._failure:
                return f"may be stale: building the graph failed: {self._failure}"
            return "may be stale or incomplete: the graph is still being built; ask again soon"

    @contextlib.contextmanager
    def reading(self) -> Iterator[tuple[sqlite3.Connection, int | None]]:
        """The graph at one moment, with a number that stands for that state unless a sync may be changing it."""
        with self._in_use.reading():
            if (
                not self._index.file_count
                or not self._path.exists()
                or not (self.in_step or self._graph.is_built)
            ):
                with contextlib.closing(_empty_graph()) as empty:
                    yield empty, None
                return
            connection = self._graph.database.db.conn
            version = self._version if self.in_step else None
            connection.execute("BEGIN")
            try:
                yield connection, version
            finally:
                connection.rollback()

    def discard(self) -> int:
        """Delete the graph, returning the bytes freed. It is built again if there is an index."""
        with self._in_use.writing():
            freed = self._graph.destroy() if self._path.exists() else 0
            self._synced, self._prepared_files = NEVER, 0
        self._wake.set()
        return freed

    def close(self) -> None:
        """A sync under way can be left to end with the process: the next one takes up what it had not committed."""
        with self._progress:
            self._closed = True
            self._progress.notify_all()
        self._wake.set()

    def _notice(self) -> None:
        # A sync goes by digests, so it would miss the new facts of files that were only parsed again.
        if self._index.is_parsing_anew:
            self._parsed_anew = True
        self._wake.set()

    def _follow(self) -> None:
        while self._wake.wait() and not self._closed:
            self._wake.clear()
            self._index.wait_until_loaded()
            if self.in_step or (self._asked_at is None and self._failure):
                continue
            if self._asked_at is None and self._index.is_indexing:
                self._prepare()
                continue
            failure = self._sync_or_rebuild()
            with self._progress:
                self._failure = failure
                if failure or self.in_step or self._index.is_indexing:
                    self._asked_at = None
                self._progress.notify_all()
            for listener in self.on_change:
                listener()
            with self._in_use.reading():
                self._graph.database.checkpoint()

    def _prepare(self) -> None:
        """While a first build is parsing. Each commit rewrites pages all over, so the steps grow with the graph."""
        files, prepared = self._index.file_count, self._prepared_files
        if self._synced == NEVER and files - prepared >= max(MIN_FILES_TO_PREPARE, prepared // 8):
            self._prepared_files = files
            try:
                with self._in_use.reading():
                    with self._index.snapshot() as store:
                        if store:
                            self._graph.prepare(store)
                    self._graph.database.checkpoint()
            except Exception as error:
                # The sync meets it again, and mends or reports it.
                log.warning("Could not prepare the graph: %s", error)

    def _sync_or_rebuild(self) -> Exception | None:
        try:
            if self._parsed_anew and not self._index.is_indexing:
                self._parsed_anew = False
                self.discard()
            try:
                self._sync()
            except Exception as error:
                if not is_damage(error):
                    raise
                log.warning("%s is damaged; rebuilding it", self._path)
                self.discard()
                self._sync()
        except Exception as error:
            log.exception("Could not build the graph")
            if is_damage(error):
                # A new graph met it too, so it lies in the index.
                self._index.rebuild_damaged()
                self._index.start(build=False)
            return error
        return None

    def _sync(self) -> None:
        with self._in_use.reading():
            revision = self._index.revision
            with self._index.build_turn() as has_turn, self._index.snapshot() as store:
                if store:
                    self._graph.sync(store, lambda: min(usable_cores() - 1, MAX_WORKERS) if has_turn() else 0)
                self._incomplete = self._graph.incomplete() if store else []
            self._version += 1
            self._synced = revision


def _empty_graph() -> sqlite3.Connection:
    """Stands in while there is no index, so that asking creates no files."""
    from ctxdeck.engine.graph.schema import EDGE_INDEXES, NODE_INDEXES, TABLES

    connection: sqlite3.Connection = connect(":memory:").conn
    connection.executescript(";".join((TABLES, *NODE_INDEXES, *EDGE_INDEXES)))
    return connection
