"""Measuring the signals that place the answer within a file."""

import numpy as np

from ctxdeck.engine.index.records import CHUNK_KINDS
from ctxdeck.engine.search.candidates import Candidates, Evidence, relative
from ctxdeck.engine.search.lexical import totals
from ctxdeck.engine.search.signals import CHUNK_SIGNALS, SignalTable, Values

MAX_DEFINITIONS_READ = 12
_FUNCTION, _IMPORTS = CHUNK_KINDS.index("function"), CHUNK_KINDS.index("imports")


def measure_chunks(evidence: Evidence, candidates: Candidates) -> SignalTable:
    table, scores, slots = evidence.contents.corpus.chunks, evidence.lexical.chunks, candidates.chunks
    signals = SignalTable(CHUNK_SIGNALS, len(slots))
    signals["chunk_words"] = _within_file(candidates, scores.body[slots])
    signals["chunk_symbol"] = relative(evidence.lexical.symbol[slots])
    signals["chunk_comments"] = relative(scores.prose[slots])
    signals["chunk_coverage"] = scores.coverage[slots]
    signals["chunk_identifiers"] = scores.identifiers[slots]
    signals["chunk_defines"] = np.minimum(evidence.lexical.defines[slots], 1.5)
    signals["chunk_neighbours"] = _beside(candidates, signals["chunk_words"])
    body_terms, kinds = table["body_terms"][slots] + 1.0, table["kind"][slots]
    comment_terms = table["prose_terms"][slots]
    signals["chunk_size"] = np.log(np.maximum(body_terms - comment_terms, 1)) / 5
    signals["chunk_comment_share"] = comment_terms / body_terms
    signals["function"] = kinds == _FUNCTION
    signals["imports"] = kinds == _IMPORTS
    signals["continuation"] = table["continues"][slots]
    if evidence.semantic:
        signals["chunk_meaning"] = evidence.semantic.chunks.of(slots)
    if evidence.query.identifier:
        _mark_definitions(evidence, candidates, signals)
    else:
        signals["chunk_rare_words"] = _within_file(candidates, _rare_words(evidence, candidates))
        for position in np.nonzero(slots[:, None] == np.array(list(evidence.phrases), np.int64))[0].tolist():
            signals["chunk_phrase"][position], signals["chunk_quotation"][position] = evidence.phrases[
                slots[position]
            ]
    for file, line, strength in evidence.named.lines:
        holds = (
            (table["file"][slots] == file) & (table["start"][slots] <= line) & (line <= table["end"][slots])
        )
        signals["named_line"] = np.maximum(signals["named_line"], holds * strength)
    return signals


def _within_file(candidates: Candidates, values: Values) -> Values:
    shares: Values = values / np.maximum(candidates.best(values), 1e-9)[candidates.owners]
    return shares


def _beside(candidates: Candidates, values: Values) -> Values:
    touching = (np.diff(candidates.chunks) == 1) & (np.diff(candidates.owners) == 0)
    around = np.zeros(len(values))
    around[1:] += values[:-1] * touching
    around[:-1] += values[1:] * touching
    return around / 2


def _rare_words(evidence: Evidence, candidates: Candidates) -> Values:
    """BM25 with each file as its own corpus: a word that is all over a file does not say where to look in it."""
    corpus, weights = evidence.contents.corpus, evidence.lexical.weights
    terms, slots, saturated = evidence.lexical.chunks.postings
    position = np.full(corpus.chunks.size, -1)
    position[candidates.chunks] = np.arange(len(candidates.chunks))
    inside = np.flatnonzero(position[slots] >= 0)
    terms, positions = terms[inside], position[slots[inside]]
    owners = candidates.owners[positions]
    pairs = owners * len(weights) + terms
    rarity = np.log(
        (corpus.files["chunks"][candidates.files][owners] + 1) / (np.bincount(pairs)[pairs] + 0.5)
    )
    importance = weights * np.sqrt(evidence.lexical.chunks.rarity)
    return totals(positions, importance[terms] * rarity * saturated[inside], len(candidates.chunks))


def _mark_definitions(evidence: Evidence, candidates: Candidates, signals: SignalTable) -> None:
    """Postings know a name in any spelling. The very spelling, and the right owner, count for more."""
    *owners, name = evidence.query.identifier
    defines = signals["chunk_defines"]
    marks = signals["the_definition"]
    marks[:] = 0.5 * relative(defines)
    defining = np.flatnonzero(defines)
    for position in defining[np.argsort(-defines[defining], kind="stable")][
        : MAX_DEFINITIONS_READ * (1 + 3 * bool(owners))
    ]:
        path, chunk = evidence.contents.chunk_at(candidates.chunks[position])
        exact = name in chunk.symbol.split(".")[-1:] or name in evidence.contents.outline(path).names
        if owners:
            owner = owners[-1].lower()
            marks[position] += 0.1 * exact + (
                0.4 * (owner in path.lower()) + 0.9 * (owner in chunk.symbol.lower().split(".")[:-1])
            )
        else:
            marks[position] += 0.5 * exact
