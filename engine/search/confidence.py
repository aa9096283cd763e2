"""The chance that the project holds an answer at all. Scores cannot say: something always comes first."""

import math

import numpy as np

from ctxdeck.engine.index.terms import parts_of, stem, words_of
from ctxdeck.engine.search.candidates import Evidence
from ctxdeck.engine.search.ranking import Measured, SignalRanking
from ctxdeck.engine.search.signals import Weights, probability
from ctxdeck.engine.search.vocabulary import STOP_WORDS

CERTAIN, LIKELY, POSSIBLE, ABSENT = 0.95, 0.75, 0.5, 0.05
LEADING_FILES = 3
_OF_THE_TOP_FILE = ("file_coverage", "best_coverage", "name_share", "name_exact", "defines", "phrase")


def judge(evidence: Evidence, ranking: SignalRanking, weights: Weights, *, cosines: bool) -> float:
    """`cosines`: the model is the one that the weights were fitted with, so its cosines can be read as they are."""
    measured, top = ranking.measured, int(ranking.file_points.argmax())
    if evidence.query.identifier:
        return _judge_identifier(evidence, measured, top)
    if STOP_WORDS.issuperset(evidence.query.core.values()):
        return ABSENT
    if measured.files["named_path"][top] > 0.5 or measured.files["quotation"][top] > 0.5:
        return CERTAIN
    profile = weights.profile(vectors=cosines and measured.has_vectors, report=bool(measured.report))
    return probability(profile.confidence, query_indicators(evidence) | match_indicators(ranking))


def _judge_identifier(evidence: Evidence, measured: Measured, top: int) -> float:
    """A name either exists or does not."""
    query, spread = evidence.query, evidence.lexical.files.spread
    is_spelt_so = not query.corrections
    if not spread[: len(query.core)].all() and not measured.files["name_share"][top]:
        return ABSENT
    if measured.files["defines"].any():
        return CERTAIN if is_spelt_so and measured.files["defines_exactly"][top] > 0.6 else POSSIBLE
    if query.compounds:
        occurs = max(measured.files["identifiers"].max(), measured.files["name_exact"].max()) > 0.99
        return ABSENT if not occurs else LIKELY if is_spelt_so else POSSIBLE
    best = measured.candidates.chunks[np.argsort(-measured.chunks["chunk_words"], kind="stable")[:10]]
    occurs = any(query.identifier[-1] in words_of(evidence.contents.chunk_text(slot)) for slot in best)
    return POSSIBLE if occurs or measured.files["name_share"][top] == 1 else POSSIBLE / 2


def query_indicators(evidence: Evidence) -> dict[str, float]:
    """For the logistic model: how much of the query the project holds at all."""
    query, lexical = evidence.query, evidence.lexical
    spread = dict(zip(query.weights, lexical.files.spread.tolist(), strict=True))
    corrected = {stem(word) for word in query.corrections.values()}
    missing = {term: (not spread[term]) + 0.5 * (term in corrected) for term in query.core}
    total = sum(query.weights[term] for term in query.core) or 1.0
    proper = {
        stem(part) for word in words_of(query.text)[1:] if not word.islower() for part in parts_of(word)
    }
    values = {
        "always": 1.0,
        "unknown_share": sum(query.weights[term] * lack for term, lack in missing.items()) / total,
        "any_unknown": min(1.0, sum(missing.values())),
        "unknown_name": max((missing.get(term, 0.0) for term in proper), default=0.0),
        # An agent guesses at several names, and is not on the wrong track because some do not exist.
        "unknown_identifier": bool(query.compounds) and not any(spread[term] for term in query.compounds),
        "known_identifier": any(spread[term] for term in query.compounds),
        "length": math.log(1 + total),
        "project_size": math.log(1 + min(evidence.contents.corpus.chunks.live, 20_000)) / 5,
    }
    if query.report and query.compounds:
        values["unknown_identifiers"] = sum(not spread[term] for term in query.compounds) / len(
            query.compounds
        )
    if semantic := evidence.semantic:
        values["nearest_chunk"] = 4 * semantic.chunks.best
        values["nearest_file"] = 4 * semantic.files.best
    return values


def match_indicators(ranking: SignalRanking) -> dict[str, float]:
    """For the logistic model: how well the best files match, in absolute terms."""
    files = ranking.measured.files
    leaders = np.argsort(-ranking.file_points, kind="stable")[:LEADING_FILES]
    top = leaders[0]
    values = {
        "top_file_chance": 1 / float(np.exp(ranking.file_points - ranking.file_points[top]).sum()),
        "leading_coverage": float(files["best_coverage"][leaders].max()),
        "agreement": float(files["file_words"][top] + files["best_chunk"][top] + files["best_symbol"][top])
        / 3,
        "definition_coverage": float(ranking.measured.chunks["definition_coverage"].max()),
        **{name: float(files[name][top]) for name in _OF_THE_TOP_FILE},
    }
    if ranking.measured.has_vectors:
        values["meaning_agrees"] = float(files["best_meaning"][top])
    if report := ranking.measured.report:
        values["title_coverage"] = float(report["title_coverage"].max())
    return values
