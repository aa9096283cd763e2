"""The part of the index that search holds in memory: numbers and postings for every chunk and file.

Files and chunks live in numbered slots. A changed file gets new slots and its old ones die, so an edit touches
nothing else. Dead slots are squeezed out once they are a large share.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index.chunk_rows import CHUNK_ROW
from ctxdeck.engine.index.postings import MAX_SLOTS, Ints, Postings
from ctxdeck.engine.index.records import CHUNK_KINDS, FileRecord
from ctxdeck.engine.index.shards import Shard, Shards
from ctxdeck.engine.index.vector_column import VectorColumn

MIN_DEAD_TO_COMPACT = 2000
TERM_COUNTS = ("body_terms", "prose_terms")

Incoming = tuple[FileRecord, bytes, bytes, bytes]
"""A record with its chunk rows, chunk postings and file postings."""
Columns = dict[str, NDArray[Any]]


class Table:
    """Equally long columns that grow at the end, with the postings and vectors of the same slots."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._in_use = dict(columns)
        self._means: dict[str, float] = {}
        self.size = 0
        self.live = 0
        self.postings = Postings()
        self.vectors: VectorColumn | None = None

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._in_use[name]

    @property
    def alive_filter(self) -> NDArray[np.bool_] | None:
        """None when every slot is alive, which spares a lookup per posting."""
        return self["alive"] if self.live < self.size else None

    def mean(self, name: str) -> float:
        """Over the live slots."""
        if name not in self._means:
            self._means[name] = float(self[name].sum(where=self["alive"], dtype=np.float64)) / max(
                self.live, 1
            )
        return self._means[name]

    def append(self, columns: Columns) -> None:
        self._means.clear()
        count = len(columns["alive"])
        for name, values in columns.items():
            if self.size + count > len(self._columns[name]):
                self._columns[name] = np.resize(self._columns[name], (self.size + count) * 5 // 4)
            self._columns[name][self.size : self.size + count] = values
        self.size += count
        self.live += count
        self._in_use = {name: column[: self.size] for name, column in self._columns.items()}
        if self.vectors:
            self.vectors.reserve(self.size)

    def kill(self, first: int, count: int) -> None:
        self["alive"][first : first + count] = False
        self.live -= count
        self._means.clear()

    def compact(self) -> None:
        alive = self["alive"]
        if self.vectors:
            self.vectors.compact(alive)
        self._columns = {name: self[name][alive] for name in self._columns}
        self._in_use = dict(self._columns)
        self.size = self.live

    def unembedded(self) -> Ints:
        missing = self["alive"] & ~self.vectors.present[: self.size] if self.vectors else self["alive"]
        return np.flatnonzero(missing)


@dataclass(frozen=True)
class Addition:
    """Files made ready for `Corpus.apply`, which is where the time goes, without holding up searches."""

    records: list[FileRecord]
    files: Columns
    chunks: Columns
    shards: Shards


class Corpus:
    def __init__(self, save: Callable[[Shard], Shard]) -> None:
        files, chunks = _columns([], [], 0, 0)
        self.shards = Shards(save)
        self.files = Table(files)
        self.chunks = Table(chunks)
        self.records: list[FileRecord] = []
        """By file slot, dead ones included."""
        self.slot_of: dict[str, int] = {}

    def chunk_slots(self, file_slot: int) -> range:
        first = int(self.files["first_chunk"][file_slot])
        return range(first, first + self.records[file_slot].chunks)

    def prepare(self, incoming: Sequence[Incoming]) -> Addition:
        records = [one[0] for one in incoming]
        files, chunks = self._new_columns(records, [one[1] for one in incoming])
        fingerprints = np.array([record.fingerprint for record in records], np.int64)
        by_chunk, by_file = [one[2] for one in incoming], [one[3] for one in incoming]
        shard = Shard.of(fingerprints, files["chunks"], by_file, by_chunk)
        return Addition(records, files, chunks, self.shards.plus(shard))

    def adopt(self, shard: Shard, records: list[FileRecord], rows: list[bytes]) -> None:
        """Add a saved shard's files while loading. A record that is not `indexed` holds a dead one's place."""
        self._extend(Addition(records, *self._new_columns(records, rows), self.shards.followed_by(shard)))
        for slot, record in enumerate(records, len(self.records)):
            self.records.append(record)
            if record.indexed:
                self.slot_of[record.path] = slot
            else:
                self._kill(slot)

    def use(self, shards: Shards) -> None:
        """Needs no lock if the postings are the same, as they are after saving."""
        self.shards = shards
        self.files.postings, self.chunks.postings = shards.by_file, shards.by_chunk

    def apply(self, addition: Addition, removed: Collection[str] = ()) -> None:
        for path in removed:
            self._retire(path)
        self._extend(addition)
        for record in addition.records:
            old, new = self._retire(record.path), len(self.records)
            self.slot_of[record.path] = new
            self.records.append(record)
            if old is not None:
                _inherit_vectors(self.files, range(old, old + 1), range(new, new + 1))
                _inherit_vectors(self.chunks, self.chunk_slots(old), self.chunk_slots(new))
        if any(table.size - table.live > max(MIN_DEAD_TO_COMPACT, table.live // 2) for table in self.tables):
            self._compact()

    def touch(self, record: FileRecord) -> None:
        self.files["modified"][self.slot_of[record.path]] = record.modified

    @property
    def tables(self) -> tuple[Table, Table]:
        return self.files, self.chunks

    def use_vectors(self, dimensions: int | None) -> None:
        """Drop all vectors, and make room for another model's."""
        for table in self.tables:
            table.vectors = VectorColumn(dimensions, table.size) if dimensions else None

    def _new_columns(self, records: list[FileRecord], rows: list[bytes]) -> tuple[Columns, Columns]:
        files, chunks = _columns(records, rows, self.files.size, self.chunks.size)
        if self.chunks.size + len(chunks["alive"]) >= MAX_SLOTS:
            raise EngineError(
                "too_large", f"An index holds at most {MAX_SLOTS:,} chunks. Set `indexer.ignore`."
            )
        return files, chunks

    def _extend(self, addition: Addition) -> None:
        self.files.append(addition.files)
        self.chunks.append(addition.chunks)
        self.use(addition.shards)

    def _retire(self, path: str) -> int | None:
        slot = self.slot_of.pop(path, None)
        if slot is not None:
            self._kill(slot)
        return slot

    def _kill(self, slot: int) -> None:
        chunks = self.chunk_slots(slot)
        self.files.kill(slot, 1)
        self.chunks.kill(chunks.start, len(chunks))

    def _compact(self) -> None:
        self.use(self.shards.compacted(self.files["alive"]))
        self.records = [
            record for record, alive in zip(self.records, self.files["alive"], strict=True) if alive
        ]
        self.slot_of = {record.path: slot for slot, record in enumerate(self.records)}
        for table in self.tables:
            table.compact()
        counts = self.files["chunks"]
        self.files["first_chunk"][:] = np.cumsum(counts) - counts
        self.chunks["file"][:] = np.arange(len(counts)).repeat(counts)


def _columns(
    records: list[FileRecord], packed_rows: list[bytes], first_file: int, first_chunk: int
) -> tuple[Columns, Columns]:
    rows = np.frombuffer(b"".join(packed_rows), CHUNK_ROW)
    counts = np.array([record.chunks for record in records], np.int64)
    owners = np.arange(len(records)).repeat(counts)
    chunks = {name: rows[name].copy() for name in CHUNK_ROW.names or ()}
    chunks.update(file=owners + first_file, alive=np.ones(len(rows), np.bool_))
    is_function = rows["kind"] == CHUNK_KINDS.index("function")
    files: Columns = {
        "alive": np.ones(len(records), np.bool_),
        "chunks": counts,
        "first_chunk": np.cumsum(counts) - counts + first_chunk,
        "role": np.array([record.role for record in records], np.uint8),
        "vector_key": np.array([record.vector_key for record in records], np.int64),
        "modified": np.array([record.modified for record in records], np.float64),
        "function_terms": np.bincount(owners, rows["body_terms"] * is_function, len(records)).astype(
            np.float32
        ),
        **{name: np.bincount(owners, rows[name], len(records)).astype(np.float32) for name in TERM_COUNTS},
    }
    return files, chunks


def _inherit_vectors(table: Table, old: range, new: range) -> None:
    """Passages that an edit left alone keep their vectors, with no gap in between."""
    if table.vectors:
        keys = table["vector_key"]
        _, sources, targets = np.intersect1d(
            keys[old.start : old.stop], keys[new.start : new.stop], return_indices=True
        )
        table.vectors.copy(sources + old.start, targets + new.start)
