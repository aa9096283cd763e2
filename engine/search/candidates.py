"""Narrowing the corpus to a few dozen files, and measuring every signal on them and their chunks."""

from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.postings import Ints, Mask
from ctxdeck.engine.search.lexical import Lexical
from ctxdeck.engine.search.places import Named
from ctxdeck.engine.search.query import Query
from ctxdeck.engine.search.semantic import Semantic
from ctxdeck.engine.search.signals import Values

MIN_CANDIDATE_FILES = 30
MAX_CANDIDATE_CHUNKS = 1200
SIDELINED_PENALTY = 1.2


@dataclass(frozen=True)
class Evidence:
    """All that is known about the corpus for one query."""

    contents: Contents
    query: Query
    lexical: Lexical
    semantic: Semantic | None
    named: Named
    allowed: Mask
    """By file slot."""
    phrases: dict[int, tuple[float, float]]
    """For the few chunk slots whose text was read: what `Phrases.match` found."""


@dataclass(frozen=True)
class Candidates:
    files: Ints
    chunks: Ints
    """Grouped by file, in the order of `files`."""
    owners: Ints
    """For each chunk, its file's position in `files`."""
    starts: Ints
    """For each file, the position of its first chunk. Every file has at least one."""

    def best(self, values: Values) -> Values:
        """By file, the highest of its chunks' values."""
        best: Values = np.maximum.reduceat(values, self.starts)
        return best


def relative(values: Values) -> Values:
    """As shares of the best."""
    top = values.max(initial=0.0)
    return values / top if top > 0 else values


def choose_candidates(evidence: Evidence, wanted: int) -> Candidates:
    corpus = evidence.contents.corpus
    promise = _promise(evidence)
    eligible = np.flatnonzero((promise > 0) & evidence.allowed)
    promise = (
        promise[eligible]
        - SIDELINED_PENALTY * evidence.query.sidelined_roles()[corpus.files["role"][eligible]]
    )
    for role in evidence.query.wanted_roles:
        promise += 2 * SIDELINED_PENALTY * (corpus.files["role"][eligible] == role)
    limit = max(MIN_CANDIDATE_FILES, wanted * 3 // 2)
    if len(eligible) > limit:
        # Paths break ties, so that the choice does not depend on the order in which files were indexed.
        contenders = np.flatnonzero(promise >= np.partition(promise, -limit)[-limit])
        ranked = sorted(
            (-promise[one], corpus.records[eligible[one]].path, one) for one in contenders.tolist()
        )
        eligible = eligible[[one for _, _, one in ranked[:limit]]]
    files = np.array(sorted(eligible.tolist(), key=lambda slot: corpus.records[slot].path), np.int64)
    counts = corpus.files["chunks"][files]
    owners = np.arange(len(files)).repeat(counts)
    starts = np.cumsum(counts) - counts
    chunks = np.arange(len(owners)) + (corpus.files["first_chunk"][files] - starts)[owners]
    candidates = Candidates(files, chunks, owners, starts)
    return _thinned(evidence, candidates) if len(chunks) > MAX_CANDIDATE_CHUNKS else candidates


def _promise(evidence: Evidence) -> Values:
    """A rough score for every file. It only has to keep the right one among the candidates."""
    corpus, lexical = evidence.contents.corpus, evidence.lexical
    owners = corpus.chunks["file"]
    promise = relative(lexical.files.body) + relative(lexical.name) + 0.3 * relative(lexical.folder)
    promise = promise + lexical.files.identifiers
    by_chunk = relative(lexical.chunks.body) + 0.5 * relative(lexical.symbol) + 2 * lexical.defines
    matched = np.flatnonzero(by_chunk)
    best = np.zeros(corpus.files.size)
    np.maximum.at(best, owners[matched], by_chunk[matched])
    promise += best
    if semantic := evidence.semantic:
        for files in (semantic.files.slots, owners[semantic.chunks.slots]):
            # Where a file comes twice, the later, nearer place is the one that is kept.
            promise[files[::-1]] += 1 / np.sqrt(np.arange(len(files), 0, -1))
    for slot, strength in evidence.named.files.items():
        promise[slot] += 10 * strength
    promise[corpus.files["chunks"] == 0] = 0
    return promise


def _thinned(evidence: Evidence, candidates: Candidates) -> Candidates:
    """Huge files would cost more than all the rest. Each file keeps its first chunk and its most promising."""
    lexical, chunks = evidence.lexical, candidates.chunks
    promise = lexical.chunks.body[chunks] + 100 * lexical.defines[chunks]
    promise /= np.maximum(candidates.best(promise), 1e-9)[candidates.owners]
    promise[candidates.starts] = 1
    if evidence.semantic:
        promise[np.isin(chunks, evidence.semantic.chunks.slots, kind="sort")] = 1
    for slot, _, _ in evidence.named.lines:
        promise[candidates.files[candidates.owners] == slot] = 1
    cutoff = np.partition(promise, -MAX_CANDIDATE_CHUNKS)[-MAX_CANDIDATE_CHUNKS]
    kept = promise >= max(cutoff, 1e-9)
    owners = candidates.owners[kept]
    return Candidates(
        candidates.files, chunks[kept], owners, np.searchsorted(owners, np.arange(len(candidates.files)))
    )
