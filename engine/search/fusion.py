"""Reciprocal Rank Fusion of BM25 and vectors: the plain alternative to the fitted signals."""

import numpy as np

from ctxdeck.engine.api.search import Signal
from ctxdeck.engine.search.candidates import Evidence
from ctxdeck.engine.search.file_signals import RECENCY_SECONDS
from ctxdeck.engine.search.ranking import Ranked

RANK_OFFSET = 60
MIN_DEPTH = 50
# Scaled so that a first place is worth five points, which puts gaps on the scale of the other mode's.
FIRST_PLACE_POINTS = 5.0
_LABELS = {
    "word_rank": "place by BM25",
    "meaning_rank": "place by meaning",
    "similarity": "closeness in meaning",
    "keywords": "share of the query in the chunk",
    "recency": "changed recently",
}


def fuse(evidence: Evidence, count: int) -> list[Ranked]:
    corpus, scores, semantic = evidence.contents.corpus, evidence.lexical.chunks, evidence.semantic
    matched = np.flatnonzero((scores.body > 0) & evidence.allowed[corpus.chunks["file"]])
    by_words = matched[
        np.lexsort((corpus.chunks["id"][matched], -scores.body[matched]))[: max(count, MIN_DEPTH)]
    ]
    by_meaning = semantic.chunks.slots if semantic else by_words[:0]
    slots = np.union1d(by_words, by_meaning)
    if not len(slots):
        return []
    values = {}
    for name, ranked in (("word_rank", by_words), ("meaning_rank", by_meaning)):
        values[name] = np.zeros(len(slots))
        values[name][np.searchsorted(slots, ranked)] = (RANK_OFFSET + 1) / (
            RANK_OFFSET + 1 + np.arange(len(ranked))
        )
    modified = corpus.files["modified"][corpus.chunks["file"][slots]]
    values["similarity"] = semantic.chunks.of(slots).clip(0) if semantic else np.zeros(len(slots))
    values["keywords"] = scores.coverage[slots]
    values["recency"] = np.exp((modified - modified.max()) / RECENCY_SECONDS).round(2)
    weights = dict(zip(_LABELS, (FIRST_PLACE_POINTS, FIRST_PLACE_POINTS, 0.5, 0.5, 0.02), strict=True))
    points = np.sum([weights[name] * values[name] for name in _LABELS], axis=0)

    def explain(position: int) -> list[Signal]:
        found = ((name, label, float(values[name][position])) for name, label in _LABELS.items())
        return [
            Signal(name, label, round(value, 3), round(weights[name] * value, 3))
            for name, label, value in found
            if value
        ]

    by_points = np.lexsort((corpus.chunks["id"][slots], -points))
    # A definition takes the place of its best piece.
    _, firsts = np.unique((slots - corpus.chunks["from_opener"][slots])[by_points], return_index=True)
    order = by_points[np.sort(firsts)][:count].tolist()
    return [Ranked(int(slots[position]), float(points[position]), explain(position)) for position in order]
