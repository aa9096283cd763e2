"""The postings of all files, as a few sorted runs. An edit adds a small one, and those of like size are merged."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.index.postings import Entries, Ints, Mask, Postings, joined, place, renumbered

# Merging needs a second copy for a moment, and sorts while edits wait. So a shard of this size is left alone.
FULL_ENTRIES = 4_000_000
ALWAYS_MERGED_ENTRIES = 30_000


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
