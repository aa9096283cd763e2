"""Scoring every file and chunk by the query's terms."""

import itertools
from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.index.corpus import Corpus, Table
from ctxdeck.engine.index.postings import Field, Ints
from ctxdeck.engine.index.records import Definition
from ctxdeck.engine.index.terms import term_hash
from ctxdeck.engine.search.query import Query
from ctxdeck.engine.search.signals import Values

K1 = 1.6
LENGTH_NORMALISATION = 0.55
_TEXT_FIELDS = ((Field.BODY, "body_terms"), (Field.SYMBOL, "symbol_terms"), (Field.PROSE, "prose_terms"))
_STRENGTH = np.zeros(256)
_STRENGTH[list(Definition)] = (0.25, 0.55, 0.55, 0.8, 1.0)


@dataclass(frozen=True)
class Scores:
    """By slot."""

    body: Values
    symbol: Values
    prose: Values
    coverage: Values
    """The share of the query's core terms that occur, each counting by its rarity."""
    identifiers: Values
    """The share of its compound identifiers that occur whole."""
    spread: Ints
    """By term: how many slots hold it."""
    rarity: Values
    postings: tuple[Ints, Ints, Values]
    """The body's term, slot and saturated count."""


@dataclass(frozen=True)
class Lexical:
    files: Scores
    chunks: Scores
    name: Values
    folder: Values
    defines: Values
    """By chunk."""
    weights: Values


def score_terms(corpus: Corpus, query: Query) -> Lexical:
    hashes = [term_hash(term) for term in query.weights]
    weights = np.array(list(query.weights.values()))
    in_files = _lookup(
        corpus.files, hashes, (Field.BODY, Field.SYMBOL, Field.PROSE, Field.FILE_NAME, Field.FOLDER)
    )
    in_chunks = _lookup(corpus.chunks, hashes, (Field.BODY, Field.SYMBOL, Field.PROSE))
    compounds = np.array([term in query.compounds for term in query.weights], np.float64)
    files = _bm25(corpus.files, in_files, weights, len(query.core), compounds)
    chunks = _bm25(corpus.chunks, in_chunks, weights, len(query.core), compounds)
    name, folder = (_path_score(corpus.files, found, weights) for found in in_files[3:])
    return Lexical(files, chunks, name, folder, _definitions(corpus.chunks, query), weights)


def totals(slots: Ints, values: Values, size: int) -> Values:
    """The sum of the values for each slot."""
    # Given no values at all, bincount returns integers.
    return np.bincount(slots, values, size).astype(np.float64, copy=False)


def _lookup(table: Table, hashes: list[int], fields: tuple[Field, ...]) -> list[tuple[Ints, Ints, Ints]]:
    """For each field, the term, slot and count of each posting."""
    keys = [one ^ field for field in map(int, fields) for one in hashes]
    positions, slots, counts = table.postings.find(keys, table.alive_filter)
    terms = positions % max(len(hashes), 1)
    edges = positions.searchsorted([number * len(hashes) for number in range(len(fields) + 1)]).tolist()
    return [
        (terms[start:end], slots[start:end], counts[start:end]) for start, end in itertools.pairwise(edges)
    ]


def _rarity(spread: Ints, total: int) -> Values:
    rarity: Values = np.log((total + 1) / (spread + 0.5))
    return rarity


def _bm25(
    table: Table, found: list[tuple[Ints, Ints, Ints]], weights: Values, core: int, compounds: Values
) -> Scores:
    terms, slots, _ = found[0]
    spread = np.bincount(terms, minlength=len(weights))
    rarity = _rarity(spread, table.live)
    importance = weights * rarity
    scores, saturated = [], []
    for (field_terms, field_slots, counts), (_, lengths) in zip(found, _TEXT_FIELDS, strict=False):
        slope = K1 * LENGTH_NORMALISATION / max(table.mean(lengths), 1.0)
        damping = table[lengths][field_slots] * slope + K1 * (1 - LENGTH_NORMALISATION)
        saturated.append(counts / (counts + damping))
        scores.append(totals(field_slots, importance[field_terms] * saturated[-1], table.size))
    coverage = _share(importance * (np.arange(len(weights)) < core), terms, slots, table.size)
    identifiers = _share(importance * compounds, terms, slots, table.size)
    return Scores(
        scores[0], scores[1], scores[2], coverage, identifiers, spread, rarity, (terms, slots, saturated[0])
    )


def _share(importance: Values, terms: Ints, slots: Ints, size: int) -> Values:
    total = importance.sum()
    return totals(slots, (importance / total)[terms], size) if total else np.zeros(size)


def _path_score(files: Table, found: tuple[Ints, Ints, Ints], weights: Values) -> Values:
    terms, slots, _ = found
    importance = weights * _rarity(np.bincount(terms, minlength=len(weights)), files.live)
    return totals(slots, importance[terms], files.size)


def _definitions(chunks: Table, query: Query) -> Values:
    """Types count most, and a name counts less the more places define it."""
    keys = [term_hash(name) ^ Field.DEFINED for name in query.names]
    names, slots, kinds = chunks.postings.find(keys, chunks.alive_filter)
    defines = np.zeros(chunks.size)
    if len(slots):
        crowding = np.bincount(names, _STRENGTH[kinds], len(keys))
        certainty = np.array(list(query.names.values())) / (1 + 0.25 * np.log(np.maximum(crowding, 1)))
        np.add.at(defines, slots, _STRENGTH[kinds] * certainty[names])
    return defines
