"""Vectors in memory, one row per slot."""

import numpy as np
from numpy.typing import NDArray

from ctxdeck.engine.index.postings import Ints, Mask

Floats = NDArray[np.float32]
Quantized = NDArray[np.int8]

# Sign bits find 99% of the true ten nearest within their first hundred.
SHORTLIST = 200


def quantize(vectors: Floats) -> Quantized:
    """A quarter of the size. Only direction matters, so each row uses the whole range."""
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    quantized: Quantized = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return quantized


def _sign_bits(vectors: Quantized | Floats) -> NDArray[np.uint64]:
    bits = np.packbits(vectors > 0, axis=1)
    spare = -bits.shape[1] % 8
    return (np.pad(bits, ((0, 0), (0, spare))) if spare else bits).view(np.uint64)


class VectorColumn:
    def __init__(self, dimensions: int, capacity: int = 0) -> None:
        # Zeroed pages take no memory until they are written.
        self._values = np.zeros((capacity, dimensions), np.int8)
        self._bits = np.zeros((-(-dimensions // 64), capacity), np.uint64)
        self._scales = np.zeros(capacity, np.float32)
        self.present = np.zeros(capacity, np.bool_)

    def reserve(self, slots: int) -> None:
        if slots > len(self.present):
            held = np.flatnonzero(self.present)
            self._move(held, held, slots + slots // 2)

    def compact(self, alive: Mask) -> None:
        kept = np.flatnonzero(alive)
        held = self.present[kept]
        self._move(kept[held], np.flatnonzero(held), len(kept))

    def put(self, slots: Ints, values: Quantized) -> None:
        self._values[slots] = values
        self._bits[:, slots] = _sign_bits(values).T
        self._scales[slots] = 1 / np.maximum(np.linalg.norm(values.astype(np.float32), axis=1), 1e-12)
        self.present[slots] = True

    def copy(self, sources: Ints, targets: Ints) -> None:
        held = self.present[sources]
        if held.any():
            self.put(targets[held], self._values[sources[held]])

    def similarity(self, query: Floats, slots: Ints) -> Floats:
        """Cosines with a unit vector; 0 where there is no vector yet."""
        cosines: Floats = (self._values[slots].astype(np.float32) @ query) * self._scales[slots]
        return cosines

    def near(self, query: Floats, allowed: Mask) -> Ints:
        """A shortlist, in no order, that very probably holds the allowed slots nearest to the query."""
        usable = allowed & self.present[: len(allowed)]
        if np.count_nonzero(usable) <= SHORTLIST:
            return np.flatnonzero(usable)
        distances = np.where(usable, np.uint16(0), np.uint16(1 << 15))
        for column, word in zip(self._bits, _sign_bits(query[None])[0], strict=True):
            distances += np.bitwise_count(column[: len(allowed)] ^ word)
        # Keeping all that tie makes the result independent of the order of slots.
        cutoff = np.searchsorted(np.cumsum(np.bincount(distances[usable])), SHORTLIST)
        return np.flatnonzero(distances <= cutoff)

    def _move(self, sources: Ints, targets: Ints, capacity: int) -> None:
        new = VectorColumn(self._values.shape[1], capacity)
        new._values[targets] = self._values[sources]
        new._bits[:, targets] = self._bits[:, sources]
        new._scales[targets] = self._scales[sources]
        new.present[targets] = True
        vars(self).update(vars(new))
