"""Narrowing the corpus to a few dozen files, and measuring every signal on them and their chunks."""

from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.postings import Ints, Mask
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.search.lexical import Lexical, totals
from ctxdeck.engine.search.phrases import TextMatch
from ctxdeck.engine.search.places import Named
from ctxdeck.engine.search.query import Query, stems_of
from ctxdeck.engine.search.semantic import Semantic
from ctxdeck.engine.search.signals import Values

MIN_CANDIDATE_FILES = 30
MAX_CANDIDATE_CHUNKS = 1200
SIDELINED_PENALTY = 1.2
# A report has so many words that the rough score is a poor guide.
REPORT_WIDENING = 2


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
    phrases: dict[int, TextMatch]
    """For the few chunk slots whose text was read."""


@dataclass(frozen=True)
class Candidates:
    files: Ints
    chunks: Ints
    """Grouped by file, in the order of `files`."""
    owners: Ints
    """For each chunk, its file's position in `files`."""
    starts: Ints
    """For each file, the position of its first chunk. Every file has at least one."""
    definitions: Ints
    """For each chunk, its definition's position in `openers`."""
    openers: Ints
    """For each definition, the slot of its first chunk."""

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
    widening = REPORT_WIDENING if evidence.query.report else 1
    limit = max(widening * MIN_CANDIDATE_FILES, wanted * 3 // 2)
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
    if len(chunks) > (room := widening**2 * MAX_CANDIDATE_CHUNKS):
        kept = _most_promising(evidence, chunks, owners, starts, room)
        chunks, owners = chunks[kept], owners[kept]
        starts = np.searchsorted(owners, np.arange(len(files)))
    openers, definitions = np.unique(chunks - corpus.chunks["from_opener"][chunks], return_inverse=True)
    return Candidates(files, chunks, owners, starts, definitions, openers)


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
    if report := evidence.query.report:
        title = stems_of(report.title)
        terms, slots, saturated = lexical.files.postings
        importance = lexical.files.rarity * [term in title for term in evidence.query.weights]
        promise += relative(totals(slots, importance[terms] * saturated, corpus.files.size))
        # Its reproduction matches tests far better than it does code.
        promise[corpus.files["role"] != Role.CODE] /= 2
    for slot, strength in evidence.named.files.items():
        # A report names its own `conf.py`, of which the project's tests may have a hundred.
        promise[slot] += strength * (10 if not report else 2 * (corpus.files["role"][slot] == Role.CODE))
    promise[corpus.files["chunks"] == 0] = 0
    return promise


def _most_promising(evidence: Evidence, chunks: Ints, owners: Ints, starts: Ints, room: int) -> Mask:
    """Huge files would cost more than all the rest. Each file keeps its first chunk and its most promising."""
    lexical, table = evidence.lexical, evidence.contents.corpus.chunks
    promise = lexical.chunks.body[chunks] + lexical.symbol[chunks]
    promise /= np.maximum(np.maximum.reduceat(promise, starts), 1e-9)[owners]
    promise += lexical.defines[chunks]
    promise[starts] = 1
    if evidence.semantic:
        promise[np.isin(chunks, evidence.semantic.chunks.slots, kind="sort")] = 1
    for slot, line, _ in evidence.named.lines:
        holds = (table["start"][chunks] <= line) & (line <= table["end"][chunks])
        promise[holds & (table["file"][chunks] == slot)] = 1
    cutoff = min(np.partition(promise, -room)[-room], 1.0)
    kept: Mask = promise >= max(cutoff, 1e-9)
    return kept
