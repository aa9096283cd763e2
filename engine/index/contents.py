"""What is indexed right now: the store and its in-memory side, changed together under one lock."""

import contextlib
import functools
import logging
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from ctxdeck.engine.index.chunk_rows import CHUNK_ROW
from ctxdeck.engine.index.corpus import Corpus, Incoming
from ctxdeck.engine.index.definitions import Extent, innermost_by_line, read_extents
from ctxdeck.engine.index.edits import EditFeed
from ctxdeck.engine.index.locking import ReadWriteLock
from ctxdeck.engine.index.records import Analysis, FileRecord, Outline
from ctxdeck.engine.index.shards import Shard, ShardFiles
from ctxdeck.engine.index.store import Store
from ctxdeck.engine.storage.sqlite import is_damage, sqlite3
from ctxdeck.engine.syntax.model import Chunk
from ctxdeck.engine.workspace.stamps import MISSING

log = logging.getLogger(__name__)

CACHED_FILES = 96
# A smaller shard is sorted again in a few milliseconds.
MIN_SAVED_ENTRIES = 250_000
_EMPTY_OUTLINE = Outline([], [], [], [], [])
BATCH_BYTES = 24_000_000
MIN_LIVE_SHARE = 2 / 3


class Contents:
    """Read inside `lock.reading()`. Only the indexer's thread calls the methods that change it."""

    def __init__(self, path: Path, root: Path) -> None:
        self.edits = EditFeed(root)
        self.store = Store(path)
        self.lock = ReadWriteLock()
        self._shard_files = ShardFiles(path.parent)
        self.corpus = Corpus(self._shard_files.save)
        self.records: dict[str, FileRecord] = {}
        """Skipped files too."""
        self.revision = 0
        self.changed_at: float | None = None
        self._snapshots = threading.Lock()
        # Keyed by the record too, so that an entry can never be out of date.
        self._lines = functools.lru_cache(CACHED_FILES)(self._read_lines)
        self._outline = functools.lru_cache(4 * CACHED_FILES)(self._read_outline)
        self._extents = functools.lru_cache(CACHED_FILES)(self._read_extents)
        self._innermost = functools.lru_cache(CACHED_FILES)(self._read_innermost)

    def lines(self, path: str) -> list[str]:
        record = self.records.get(path)
        return self._lines(record) if record and record.indexed else []

    def outline(self, path: str) -> Outline:
        record = self.records.get(path)
        return self._outline(record) if record and record.indexed else _EMPTY_OUTLINE

    def extents(self, path: str) -> list[Extent]:
        return self._extents(self.records[path])

    def innermost_extent(self, path: str, line: int) -> Extent | None:
        by_line = self._innermost(self.records[path])
        return by_line[line] if line < len(by_line) else None

    def chunk_at(self, slot: int) -> tuple[str, Chunk]:
        file = self.corpus.chunks["file"][slot]
        path = self.corpus.records[file].path
        return path, self.outline(path).chunks[slot - self.corpus.files["first_chunk"][file]]

    def chunk_text(self, slot: int) -> str:
        chunks = self.corpus.chunks
        lines = self.lines(self.corpus.records[chunks["file"][slot]].path)
        return "\n".join(lines[chunks["start"][slot] - 1 : chunks["end"][slot]])

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[Store | None]:
        """The store at one moment, for work too long to hold the lock for. None if there is no store."""
        with self._snapshots:
            # Asked only now, since opening a store that has just been discarded would make a new one.
            if not self.store.path.exists():
                yield None
                return
            with self.store.snapshot():
                yield self.store

    @property
    def has_snapshot(self) -> bool:
        return self._snapshots.locked()

    def load(self, *, inherited: bool = False) -> None:
        """`inherited`: the files are copies of another worktree's."""
        if not self.store.path.exists():
            self._shard_files.clear()
            return
        try:
            records = {record.path: record for record in self.store.records()}
            corpus = load_corpus(self.store, self._shard_files, records)
        except (sqlite3.DatabaseError, ValueError, KeyError) as error:
            if isinstance(error, sqlite3.DatabaseError) and not is_damage(error):
                raise
            log.warning("%s is damaged (%r); rebuilding it", self.store.path, error)
            self.discard()
            return
        with self.lock.writing():
            self.records, self.corpus = records, corpus
            self.edits.complete, self.edits.inherited = bool(records) and not inherited, inherited
            self.revision += 1
            self.changed_at = self.store.path.stat().st_mtime

    def commit(self, analyses: Sequence[Analysis], removed: Collection[str]) -> None:
        """Store one batch. A build that is killed resumes after the last one."""
        analyses = [self._completed(analysis) for analysis in analyses]
        incoming = [
            (one.record, content.chunk_rows, content.chunk_postings, content.file_postings)
            for one in analyses
            if (content := one.content)
        ]
        skipped = [one.record.path for one in analyses if not one.record.indexed]
        self.edits.note(analyses, removed, self.records, self.store.text)
        addition = self.corpus.prepare(incoming)
        self.lock.give_way()
        with contextlib.ExitStack() as published:
            with self.store.write():
                self.store.save(analyses, removed)
                # Readers are kept out only from the commit on, until memory agrees with the store.
                published.enter_context(self.lock.writing())
            self.corpus.apply(addition, [*removed, *skipped])
            for path in removed:
                del self.records[path]
            for touched in (one.record for one in analyses if one.record.indexed and not one.content):
                self.corpus.touch(touched)
            self.records.update({one.record.path: one.record for one in analyses})
            if incoming or removed or skipped:
                self.revision += 1
                self.changed_at = time.time()
        self._shard_files.keep_only(self.corpus.shards)
        self.store.checkpoint()

    @property
    def has_unsaved_postings(self) -> bool:
        return any(one.entries >= MIN_SAVED_ENTRIES and not one.saved_as for one in self.corpus.shards)

    def save_postings(self) -> None:
        """Full shards are saved as they fill. This is for the last ones, once a build has ended."""
        self.corpus.use(self.corpus.shards.saved(MIN_SAVED_ENTRIES))

    def discard(self) -> int:
        """Delete everything, returning the bytes freed."""
        with self.lock.writing(), self._snapshots:
            self.edits.clear()
            self.records, self.corpus, self.changed_at = {}, Corpus(self._shard_files.save), None
            self.revision += 1
            return self._shard_files.clear() + self.store.destroy()

    def _completed(self, analysis: Analysis) -> Analysis:
        """A file that was only touched keeps its record, under the new stamp."""
        record = analysis.record
        if record.indexed and analysis.content is None:
            kept = self.records[record.path]
            return Analysis(msgspec.structs.replace(kept, stamp=record.stamp, raw_digest=record.raw_digest))
        return analysis

    def _read_lines(self, record: FileRecord) -> list[str]:
        return (self.store.text(record.path) or "").split("\n")[: record.lines]

    def _read_outline(self, record: FileRecord) -> Outline:
        return self.store.outline(record.path) or _EMPTY_OUTLINE

    def _read_extents(self, record: FileRecord) -> list[Extent]:
        return [extent for _, facts in self.store.facts([record.path]) for extent in read_extents(facts)]

    def _read_innermost(self, record: FileRecord) -> list[Extent | None]:
        return innermost_by_line(self._extents(record), record.lines)


def load_corpus(store: Store, shard_files: ShardFiles, records: Mapping[str, FileRecord]) -> Corpus:
    """Raises `KeyError` or `ValueError` if the store's tables disagree."""
    corpus = Corpus(shard_files.save)
    wanted = {record.fingerprint: record for record in records.values() if record.indexed}
    rows = store.chunk_rows()
    for shard in shard_files.load():
        is_live = np.array([one in wanted for one in shard.fingerprints.tolist()], np.bool_)
        if shard.chunk_counts[is_live].sum() > MIN_LIVE_SHARE * shard.chunks:
            _adopt(corpus, shard, wanted, rows)
    batch: list[Incoming] = []
    size = 0
    for record in wanted.values():
        batch.append((record, rows[record.path], *store.postings(record.path)))
        size += len(batch[-1][2])
        if size > BATCH_BYTES:
            corpus.apply(corpus.prepare(batch))
            batch, size = [], 0
    corpus.apply(corpus.prepare(batch))
    shard_files.keep_only(corpus.shards)
    return corpus


def _adopt(corpus: Corpus, shard: Shard, wanted: dict[int, FileRecord], rows: Mapping[str, bytes]) -> None:
    """Takes the shard's files out of `wanted`. One that has changed since leaves a dead slot of its old size."""
    held = [
        wanted.pop(fingerprint, FileRecord("", MISSING, 0, chunks=count))
        for fingerprint, count in zip(shard.fingerprints.tolist(), shard.chunk_counts.tolist(), strict=True)
    ]
    corpus.adopt(
        shard,
        held,
        [rows[one.path] if one.indexed else bytes(one.chunks * CHUNK_ROW.itemsize) for one in held],
    )
