"""From signals to an order of definitions."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.api.search import Signal
from ctxdeck.engine.index.postings import Ints, Mask
from ctxdeck.engine.search.candidates import Candidates
from ctxdeck.engine.search.lexical import totals
from ctxdeck.engine.search.signals import SignalTable, Values, Weights, probability

# Keeps a file's other chunks in the running whatever the query looks like, and other files likewise.
MIN_SPECIFICITY, MAX_SPECIFICITY = 0.01, 0.99
REPEAT_CAUTION = 3.0
REPORT_SPECIFICITY = 0.9
MIN_SHOWN_CONTRIBUTION = 0.0005


@dataclass(frozen=True)
class Measured:
    candidates: Candidates
    files: SignalTable
    chunks: SignalTable
    report: SignalTable | None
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
    """Orders definitions by the log of the chance that each adds the answer to those above it.

    A question about a topic is answered by a file, so only the file's best definition adds anything. A description
    of particular lines is answered by one definition. The query's `form` says how likely it is of the second kind.
    """

    def __init__(self, measured: Measured, weights: Weights, form: Mapping[str, float]) -> None:
        self.measured = measured
        candidates, owners = measured.candidates, measured.candidates.owners
        self._profile = weights.profile(vectors=measured.has_vectors, report=bool(measured.report))
        of_files, of_chunks, of_report = self._profile.for_definitions
        points = of_chunks @ measured.chunks.values
        if measured.report:
            points += of_report @ measured.report.values
        best = candidates.best(points)
        odds = np.exp(points - best[owners])
        in_file = np.add.reduceat(odds, candidates.starts)
        self.definition_points: Values = best + np.log(in_file)
        """By file, what its definitions come to together."""
        summed = of_files @ measured.files.values + self._profile.definitions * self.definition_points
        odds /= in_file[owners]
        self.file_points: Values = (
            summed if measured.report else self._profile.for_files @ measured.files.values
        )
        whole = totals(candidates.definitions, odds, 0)[candidates.definitions]
        self.best_pieces: Ints = _best_in_groups(candidates.definitions, points)
        """By definition, the position of the chunk that stands for it."""
        self._is_piece = np.zeros(len(points), np.bool_)
        self._is_piece[self.best_pieces] = True
        self._leaders = _best_in_groups(owners, whole * self._is_piece)
        # A topic often has two right files, which makes a repeat dearer than its bare odds say.
        specificity = (
            REPORT_SPECIFICITY if measured.report else probability(weights.form, form) ** REPEAT_CAUTION
        )
        specificity = min(max(specificity, MIN_SPECIFICITY), MAX_SPECIFICITY)
        # Every definition of a name that was asked for is an answer of its own.
        topical = 0.5 * odds * in_file[owners] * (measured.chunks["the_definition"] > 0) + 1e-300
        topical[self._leaders] = 1 - specificity
        self._as_topic = self.file_points[owners] + np.log(topical)
        scale = np.logaddexp.reduce(self.file_points) - np.logaddexp.reduce(summed)
        self._as_lines = summed[owners] + np.log(specificity * whole + 1e-300) + scale
        self.points: Values = np.logaddexp(self._as_topic, self._as_lines)

    @functools.cached_property
    def chunk_chances(self) -> Values:
        """By chunk, the chance that it is the code to be changed."""
        measured, (of_files, of_chunks, of_report) = self.measured, self._profile.for_needs
        points = (of_files @ measured.files.values)[measured.candidates.owners]
        points += of_chunks @ measured.chunks.values
        if measured.report:
            points += of_report @ measured.report.values
        odds: Values = np.exp(points - points.max())
        return odds / float(odds.sum())

    @functools.cached_property
    def chances(self) -> Values:
        """The same by definition."""
        return totals(self.measured.candidates.definitions, self.chunk_chances, 0)

    def best(self, count: int, *, explain: bool = False) -> list[Ranked]:
        eligible = self.measured.matching() & self._is_piece
        eligible[self._leaders] = True
        positions = np.flatnonzero(eligible)
        positions = positions[np.argsort(-self.points[positions].round(9), kind="stable")[:count]]
        slots, points = self.measured.candidates.chunks[positions].tolist(), self.points[positions].tolist()
        return [
            Ranked(slot, worth, self._explain(position) if explain else [])
            for position, slot, worth in zip(positions.tolist(), slots, points, strict=True)
        ]

    def _explain(self, position: int) -> list[Signal]:
        """The signals of whichever reading of the query gives it more, and a remainder. They add up to its points."""
        measured = self.measured
        file = measured.candidates.owners[position]
        of_files, of_chunks, of_report = self._profile.for_definitions
        own = measured.chunks.values[:, position]
        is_topic = not measured.report and self._as_topic[position] > self._as_lines[position]
        rows = [
            (
                measured.files,
                file,
                (self._profile.for_files if is_topic else of_files) * measured.files.values[:, file],
            ),
            (
                measured.chunks,
                position,
                of_chunks * (own - (not measured.report) * measured.chunks.values[:, self._leaders[file]]),
            ),
        ]
        if measured.report:
            rows.append((measured.report, position, of_report * measured.report.values[:, position]))
        signals = [
            Signal(name, kind.label, round(value, 3), round(share, 3))
            for table, column, shares in rows
            for (name, kind), value, share in zip(
                table.kinds.items(), table.values[:, column].tolist(), shares.tolist(), strict=True
            )
            if abs(share) >= MIN_SHOWN_CONTRIBUTION
        ]
        rest = float(self.points[position]) - sum(signal.contribution for signal in signals)
        first = bool(position == self._leaders[file])
        label = (
            "the best of this file's definitions" if first else "a better definition of this file is listed"
        )
        signals.append(Signal("place_in_file", label, float(first), round(rest, 3)))
        return sorted(signals, key=lambda signal: -abs(signal.contribution))


def _best_in_groups(groups: Ints, values: Values) -> Ints:
    """For each group, numbered from 0, the position of its first highest value."""
    best = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(best, groups, values)
    tops = np.flatnonzero(values == best[groups])[::-1]
    positions = np.zeros(len(best), np.int64)
    positions[groups[tops]] = tops
    return positions
