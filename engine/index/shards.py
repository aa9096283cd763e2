"""The postings of all files, as a few sorted runs. An edit adds a small one, and those of like size are merged.

Large ones are also files beside the index, which are mapped rather than held, and need no sorting at a restart.
Those are only a cache of `index.db`. Each names its files by fingerprint, so it can never be out of date: a file
that it does not hold as it is now is read from the store.
"""

import contextlib
import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ctxdeck.engine.index.postings import Entries, Ints, Mask, Postings, joined, place, renumbered
from ctxdeck.engine.system.memory import mapped
from ctxdeck.engine.workspace.catalog import total_bytes

# Merging needs a second copy for a moment, and sorts while edits wait. So a shard of this size is left alone.
FULL_ENTRIES = 4_000_000
ALWAYS_MERGED_ENTRIES = 30_000
log = logging.getLogger(__name__)

RETRY_SECONDS = 60.0
PREFIX = "postings-"
_HEADER = 3
"""64-bit words: the number of files, the number of entries by file, and what makes all words sum to `_SUM`."""
_SUM = 0x6374786465636B31


@dataclass(frozen=True)
class Shard:
    """The postings of consecutive files. Its slots count from its own start, so it can stand anywhere."""

    fingerprints: Ints
    chunk_counts: Ints
    """By file, as `fingerprints` is."""
    by_file: Entries
    by_chunk: Entries
    saved_as: str = ""

    @classmethod
    def of(
        cls, fingerprints: Ints, chunk_counts: Ints, by_file: Sequence[bytes], by_chunk: Sequence[bytes]
    ) -> "Shard":
        first_chunks = np.cumsum(chunk_counts) - chunk_counts
        return cls(
            fingerprints, chunk_counts, place(by_file, range(len(by_file))), place(by_chunk, first_chunks)
        )

    @property
    def files(self) -> int:
        return len(self.fingerprints)

    @property
    def chunks(self) -> int:
        return int(self.chunk_counts.sum())

    @property
    def entries(self) -> int:
        return len(self.by_file) + len(self.by_chunk)

    def merged_with(self, other: "Shard") -> "Shard":
        return Shard(
            np.concatenate((self.fingerprints, other.fingerprints)),
            np.concatenate((self.chunk_counts, other.chunk_counts)),
            joined(self.by_file, other.by_file, self.files),
            joined(self.by_chunk, other.by_chunk, self.chunks),
        )

    def keeping(self, alive: Mask) -> "Shard":
        if alive.all():
            return self
        return Shard(
            self.fingerprints[alive],
            self.chunk_counts[alive],
            renumbered(self.by_file, alive),
            renumbered(self.by_chunk, alive.repeat(self.chunk_counts)),
        )


class Shards:
    """Immutable, so the indexer can merge while searches read the old one. `save` moves a shard out of memory."""

    def __init__(self, save: Callable[[Shard], Shard], shards: Sequence[Shard] = ()) -> None:
        self._save = save
        self._shards = tuple(shards)

    def __iter__(self) -> Iterator[Shard]:
        return iter(self._shards)

    @property
    def by_file(self) -> Postings:
        return Postings([(shard.by_file, shard.files) for shard in self])

    @property
    def by_chunk(self) -> Postings:
        return Postings([(shard.by_chunk, shard.chunks) for shard in self])

    def followed_by(self, shard: Shard) -> "Shards":
        return Shards(self._save, [*self, shard])

    def plus(self, newest: Shard) -> "Shards":
        if not newest.files:
            return self
        older = list(self._shards)
        while older and _should_merge(older[-1], newest):
            newest = older.pop().merged_with(newest)
        return Shards(self._save, [*older, newest]).saved(FULL_ENTRIES)

    def compacted(self, alive: Mask) -> "Shards":
        """Without the dead files. The others keep their order."""
        compacted, first = Shards(self._save), 0
        for shard in self:
            if (own := alive[first : first + shard.files]).any():
                compacted = compacted.plus(shard.keeping(own))
            first += shard.files
        return compacted

    def saved(self, least_entries: int) -> "Shards":
        shards = [
            self._save(one) if one.entries >= least_entries and not one.saved_as else one for one in self
        ]
        return Shards(self._save, shards)


def _should_merge(older: Shard, newer: Shard) -> bool:
    is_alike = older.entries <= max(4 * newer.entries, ALWAYS_MERGED_ENTRIES)
    return is_alike and older.entries < FULL_ENTRIES


class ShardFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: set[str] = set()
        self._retry_at = 0.0

    def load(self) -> Iterator[Shard]:
        """The sound ones, largest first."""
        sizes = {file.name: total_bytes([file]) for file in self._folder.glob(f"{PREFIX}*")}
        self._names.update(sizes)
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            try:
                yield self._mapped(name)
            except (OSError, ValueError) as error:
                log.warning("Not using %s: %s", self._folder / name, error)

    def save(self, shard: Shard) -> Shard:
        """The same shard, mapped from its new file. On a full or read-only disk it stays in memory."""
        if time.monotonic() < self._retry_at:
            return shard
        name = PREFIX + os.urandom(8).hex()
        self._names.add(name)
        parts = [shard.fingerprints, shard.chunk_counts, shard.by_file, shard.by_chunk]
        total = shard.files + len(shard.by_file) + sum(int(part.view(np.uint64).sum()) for part in parts)
        header = np.array([shard.files, len(shard.by_file), (_SUM - total) % (1 << 64)], np.uint64)
        try:
            with open(self._folder / name, "xb") as file:
                file.writelines(part.data for part in (header, *parts))
            return self._mapped(name)
        except (OSError, ValueError) as error:
            log.warning("Keeping postings in memory: %s", error)
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self._delete(name)
            return shard

    def keep_only(self, shards: Iterable[Shard]) -> None:
        """A search that is still reading a deleted file is not disturbed."""
        for name in self._names - {shard.saved_as for shard in shards}:
            self._delete(name)

    def clear(self) -> int:
        return sum(self._delete(file.name) for file in list(self._folder.glob(f"{PREFIX}*")))

    def _delete(self, name: str) -> int:
        self._names.discard(name)
        size = total_bytes([self._folder / name])
        with contextlib.suppress(OSError):
            (self._folder / name).unlink()
            return size
        return 0

    def _mapped(self, name: str) -> Shard:
        # The check touches every page, and searches need few of them.
        with mapped(self._folder / name) as pages:
            words = np.frombuffer(pages, np.uint64)
            # Files are not synced, so after a power cut one may hold anything.
            if len(words) < _HEADER or int(words.sum()) != _SUM:
                raise ValueError("it is damaged")
        files, file_entries = int(words[0]), int(words[1])
        fingerprints, chunk_counts, by_file, by_chunk = np.split(
            words[_HEADER:], [files, 2 * files, 2 * files + file_entries]
        )
        return Shard(fingerprints.astype(np.int64), chunk_counts.astype(np.int64), by_file, by_chunk, name)
