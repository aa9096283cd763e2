"""An inverted index as sorted arrays of 64-bit numbers: 32 bits of term, 24 of slot, 8 of count.

Sorting is all the building there is, and a term's postings are one slice of each array.
"""

import itertools
import operator
from collections.abc import Sequence
from enum import IntEnum
from typing import Final

import numpy as np
from numpy.typing import NDArray

Entries = NDArray[np.uint64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

MAX_SLOTS = 1 << 24
MAX_COUNT = 255
# The stable sort merges runs that are in order already. The default one is up to twenty times slower on them.
_OF_SORTED_RUNS: Final = "stable"
_NONE: Ints = np.zeros(0, np.int64)
_SLOT_BITS = np.uint64((MAX_SLOTS - 1) << 8)


class Field(IntEnum):
    """Where a term occurs. Each value is mixed into the term's hash, so all fields share one array."""

    BODY = 0
    SYMBOL = 0x9E3779B9
    OWNER = 0xB54CDA56
    """The name of the type or function that a chunk's definition lies in."""
    PROSE = 0x3C6EF372
    DEFINED = 0xDAA66D2B
    """A defined name in lower case without separators. Its count says what kind of thing it names."""
    FILE_NAME = 0x78DDE6E4
    FOLDER = 0x1715609D


def pack(runs: Sequence[tuple[Field, int, bytes]]) -> bytes:
    """One file's entries, from runs of (field, slot within the file, term hashes)."""
    hashes = np.frombuffer(b"".join([run[2] for run in runs]), np.uint32).astype(np.uint64)
    tags = np.array([field << 32 | slot << 8 for field, slot, _ in runs], np.uint64)
    hashes <<= np.uint64(32)
    hashes ^= tags.repeat([len(run[2]) >> 2 for run in runs])
    hashes.sort()
    edges = np.ones(len(hashes) + 1, np.bool_)
    edges[1:-1] = hashes[1:] != hashes[:-1]
    firsts = edges.nonzero()[0]
    counts = np.minimum(firsts[1:] - firsts[:-1], MAX_COUNT)
    entries: Entries = hashes[firsts[:-1]] | counts.view(np.uint64)
    return entries.tobytes()


def place(packed: Sequence[bytes], first_slots: Sequence[int] | Ints) -> Entries:
    """Several files' entries as one sorted array, each moved to its slots."""
    entries = np.frombuffer(b"".join(packed), np.uint64)
    shifts = np.asarray(first_slots, np.uint64) << np.uint64(8)
    placed = shifts.repeat([len(one) >> 3 for one in packed])
    placed += entries
    placed.sort(kind=_OF_SORTED_RUNS)
    return placed


def joined(first: Entries, second: Entries, first_size: int) -> Entries:
    """The second's slots follow the `first_size` slots of the first."""
    merged = np.concatenate((first, second))
    merged[len(first) :] += np.uint64(first_size << 8)
    merged.sort(kind=_OF_SORTED_RUNS)
    return merged


def renumbered(entries: Entries, alive: Mask) -> Entries:
    """Without the dead slots, and the others numbered from 0. That keeps their order."""
    numbers = (np.cumsum(alive) - 1).astype(np.uint64) << np.uint64(8)
    kept = entries[alive[_slots(entries)]]
    moved: Entries = (kept & ~_SLOT_BITS) | numbers[_slots(kept)]
    return moved


def _slots(entries: Entries) -> Ints:
    return ((entries & _SLOT_BITS) >> np.uint64(8)).view(np.int64)


class Postings:
    """Sorted arrays, each with its number of slots. An array's slots follow those of the one before it."""

    def __init__(self, segments: Sequence[tuple[Entries, int]] = ()) -> None:
        self._segments = [entries for entries, _ in segments]
        self._first_slots = list(itertools.accumulate((size for _, size in segments), initial=0))[:-1]

    def count(self, keys: Sequence[int], alive: Mask | None) -> Ints:
        """How many slots hold each key."""
        if alive is not None:
            return np.bincount(self.find(keys, alive)[0], minlength=len(keys))
        return sum((ends - starts for starts, ends in self._bounds(keys)), np.zeros(len(keys), np.int64))

    def find(self, keys: Sequence[int], alive: Mask | None) -> tuple[Ints, Ints, Ints]:
        """Each posting of the keys (term hash xor field), in their order: the key's position, the slot, the count."""
        found = [
            (position, segment[start:end], first)
            for segment, first, (starts, ends) in zip(
                self._segments, self._first_slots, self._bounds(keys), strict=True
            )
            for position, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True))
            if start < end
        ]
        if not found:
            return _NONE, _NONE, _NONE
        found.sort(key=operator.itemgetter(0))
        owners, pieces, firsts = zip(*found, strict=True)
        sizes = list(map(len, pieces))
        entries = np.concatenate(pieces).view(np.int64)
        positions = np.array(owners).repeat(sizes)
        slots, counts = (entries >> 8) & (MAX_SLOTS - 1), entries & MAX_COUNT
        if len(self._segments) > 1:
            slots += np.array(firsts).repeat(sizes)
        if alive is None:
            return positions, slots, counts
        live = alive[slots]
        return positions[live], slots[live], counts[live]

    def _bounds(self, keys: Sequence[int]) -> list[tuple[Ints, Ints]]:
        low = np.array(keys, np.uint64) << np.uint64(32)
        high = low | np.uint64(0xFFFFFFFF)
        return [(segment.searchsorted(low), segment.searchsorted(high)) for segment in self._segments]
