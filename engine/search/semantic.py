"""Closeness in meaning, from the vectors that are in so far."""

from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.index.corpus import Corpus, Table
from ctxdeck.engine.index.postings import Ints, Mask
from ctxdeck.engine.index.vector_column import Floats
from ctxdeck.engine.search.signals import Values

# Cosines are measured against the one at this rank, since each model has a range of its own.
BASELINE_RANK = 40


@dataclass(frozen=True)
class Nearness:
    table: Table
    vector: Floats
    slots: Ints
    """The nearest, in order."""
    cosines: Floats

    @property
    def best(self) -> float:
        return float(self.cosines[0]) if len(self.cosines) else 0.0

    @property
    def baseline(self) -> float:
        return float(self.cosines[-1]) if len(self.cosines) else 0.0

    def of(self, slots: Ints) -> Values:
        """1 for the nearest and 0 at the baseline. Without a vector yet, a slot is neither near nor far."""
        if self.table.vectors is None or not len(self.slots):
            return np.zeros(len(slots))
        scale = max(self.best - self.baseline, 0.05)
        scaled = (self.table.vectors.similarity(self.vector, slots) - self.baseline) / scale
        return np.where(self.table.vectors.present[slots], np.maximum(scaled, -2.0), 0.0).astype(np.float64)


@dataclass(frozen=True)
class Semantic:
    files: Nearness
    chunks: Nearness


def score_meaning(corpus: Corpus, vector: Floats, allowed_files: Mask) -> Semantic:
    allowed_chunks = allowed_files[corpus.chunks["file"]]
    return Semantic(
        _nearness(corpus.files, vector, allowed_files), _nearness(corpus.chunks, vector, allowed_chunks)
    )


def _nearness(table: Table, vector: Floats, allowed: Mask) -> Nearness:
    assert table.vectors is not None
    slots = table.vectors.near(vector, allowed)
    cosines = table.vectors.similarity(vector, slots)
    order = np.argsort(-cosines, kind="stable")[:BASELINE_RANK]
    return Nearness(table, vector, slots[order], cosines[order])
