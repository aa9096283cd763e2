"""From signals to an order of chunks."""

from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.api.search import Signal
from ctxdeck.engine.index.postings import Ints, Mask
from ctxdeck.engine.search.candidates import Candidates
from ctxdeck.engine.search.signals import SignalTable, Values, Weights

# Keeps a file's other chunks in the running whatever the query looks like, and other files likewise.
MIN_SPECIFICITY, MAX_SPECIFICITY = 0.001, 0.95
REPEAT_CAUTION = 3.0
MIN_SHOWN_CONTRIBUTION = 0.0005


@dataclass(frozen=True)
class Measured:
    candidates: Candidates
    files: SignalTable
    chunks: SignalTable
    has_vectors: bool

    def matching(self) -> Mask:
        """Chunks with something to say for them, beyond lying in a likely file."""
        chunks = self.chunks
        return (chunks["chunk_words"] > 0) | (chunks["chunk_meaning"] > 0) | (chunks["named_line"] > 0)


@dataclass(frozen=True)
class Ranked:
    slot: int
    points: float
    signals: list[Signal]


class SignalRanking:
    """Orders chunks by the log of the chance that each adds the answer to those above it.

    A question about a topic is answered by a file, so only the file's best chunk adds anything. A description of
    particular lines is answered by one chunk. `specificity` is the chance that the query is of the second kind.
    """

    def __init__(self, measured: Measured, weights: Weights, specificity: float) -> None:
        self._measured = measured
        candidates = measured.candidates
        self._file_weights, self._chunk_weights = weights.arrays(measured.has_vectors)
        self.file_points: Values = self._file_weights @ measured.files.values
        chunk_points = self._chunk_weights @ measured.chunks.values
        gaps = chunk_points - candidates.best(chunk_points)[candidates.owners]
        odds = np.exp(gaps)
        chance = odds / np.add.reduceat(odds, candidates.starts)[candidates.owners]
        tops = np.flatnonzero(gaps == 0)
        self._leaders: Ints = tops[np.searchsorted(tops, candidates.starts)]
        # A topic often has two right files, which makes a repeat dearer than its bare odds say.
        specificity = min(max(specificity**REPEAT_CAUTION, MIN_SPECIFICITY), MAX_SPECIFICITY)
        gain = specificity * chance
        # Every definition of a name that was asked for is an answer of its own.
        gain += 0.5 * odds * (measured.chunks["the_definition"] > 0)
        gain[self._leaders] = specificity * chance[self._leaders] + 1 - specificity
        self.points: Values = self.file_points[candidates.owners] + np.log(gain + 1e-300)

    def best(self, count: int, *, explain: bool = False) -> list[Ranked]:
        eligible = self._measured.matching()
        eligible[self._leaders] = True
        positions = np.flatnonzero(eligible)
        positions = positions[np.argsort(-self.points[positions].round(9), kind="stable")[:count]]
        slots, points = self._measured.candidates.chunks[positions].tolist(), self.points[positions].tolist()
        return [
            Ranked(slot, worth, self._explain(position) if explain else [])
            for position, slot, worth in zip(positions.tolist(), slots, points, strict=True)
        ]

    def _explain(self, position: int) -> list[Signal]:
        """The file's signals, then how the chunk compares with its file's best. They add up to its points."""
        measured = self._measured
        file = measured.candidates.owners[position]
        own = measured.chunks.values[:, position]
        lead = own - measured.chunks.values[:, self._leaders[file]]
        rows = (
            (
                measured.files,
                measured.files.values[:, file],
                self._file_weights * measured.files.values[:, file],
            ),
            (measured.chunks, own, self._chunk_weights * lead),
        )
        signals = [
            Signal(name, kind.label, round(value, 3), round(share, 3))
            for table, values, shares in rows
            for (name, kind), value, share in zip(
                table.kinds.items(), values.tolist(), shares.tolist(), strict=True
            )
            if abs(share) >= MIN_SHOWN_CONTRIBUTION
        ]
        rest = float(self.points[position]) - sum(signal.contribution for signal in signals)
        first = bool(position == self._leaders[file])
        label = "the best of this file's chunks" if first else "a better chunk of this file is listed"
        signals.append(Signal("place_in_file", label, float(first), round(rest, 3)))
        return sorted(signals, key=lambda signal: -abs(signal.contribution))
