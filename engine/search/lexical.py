"""Scoring every file and chunk by the query's terms."""

import itertools
from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.index.corpus import Corpus, Table
from ctxdeck.engine.index.postings import Field, Ints, Mask
from ctxdeck.engine.index.records import Definition
from ctxdeck.engine.index.terms import term_hash
from ctxdeck.engine.search.query import Query
from ctxdeck.engine.search.signals import Values

TermCounts = tuple[Ints, Ints, Ints]
"""The term, slot and count of each posting."""
TermScores = tuple[Ints, Ints, Values]
"""The same, with each count saturated."""

K1 = 1.6
LENGTH_NORMALISATION = 0.55
_STRENGTH = np.zeros(256)
_STRENGTH[list(Definition)] = (0.25, 0.55, 0.55, 0.8, 1.0)


@dataclass(frozen=True)
class Scores:
    """By slot."""

    body: Values
    prose: Values
    coverage: Values
    """The share of the query's core terms that occur, each counting by its rarity."""
    identifiers: Values
    """The share of its compound identifiers that occur whole."""
    spread: Ints
    """By term: how many slots hold it."""
    rarity: Values
    postings: TermScores
    """Of the body."""
    counts: Ints
    """For each of `postings`."""


@dataclass(frozen=True)
class Lexical:
    files: Scores
    chunks: Scores
    name: Values
    """By file, as is `folder`."""
    folder: Values
    symbol: Values
    """By chunk, as is `defines`."""
    defines: Values
    weights: Values
    """By term."""
    in_names: TermScores
    in_folders: TermScores
    in_symbols: TermScores
    in_owners: TermScores


def score_terms(corpus: Corpus, query: Query) -> Lexical:
    hashes = [term_hash(term) for term in query.weights]
    weights = np.array(list(query.weights.values()))
    core = np.arange(len(weights)) < len(query.core)
    compounds = np.array([term in query.compounds for term in query.weights], np.bool_)
    *in_files, names, folders = _lookup(
        corpus.files, hashes, (Field.BODY, Field.PROSE, Field.FILE_NAME, Field.FOLDER)
    )
    *in_chunks, symbols, owners = _lookup(
        corpus.chunks, hashes, (Field.BODY, Field.PROSE, Field.SYMBOL, Field.OWNER)
    )
    chunks = _score(corpus.chunks, in_chunks, weights, core, compounds)
    symbol, in_symbols = _bm25(corpus.chunks, symbols, "symbol_terms", weights * chunks.rarity)
    return Lexical(
        _score(corpus.files, in_files, weights, core, compounds),
        chunks,
        _path_score(corpus.files, names, weights),
        _path_score(corpus.files, folders, weights),
        symbol,
        _definitions(corpus.chunks, query),
        weights,
        _once(names),
        _once(folders),
        (symbols[0], symbols[1], in_symbols),
        _once(owners),
    )


def _once(found: TermCounts) -> TermScores:
    return found[0], found[1], np.ones(len(found[0]))


def totals(slots: Ints, values: Values, size: int) -> Values:
    """The sum of the values for each slot."""
    # Given no values at all, bincount returns integers.
    return np.bincount(slots, values, size).astype(np.float64, copy=False)


def _lookup(table: Table, hashes: list[int], fields: tuple[Field, ...]) -> list[TermCounts]:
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


def _score(table: Table, found: list[TermCounts], weights: Values, core: Mask, compounds: Mask) -> Scores:
    in_body, in_prose = found
    terms, slots, counts = in_body
    spread = np.bincount(terms, minlength=len(weights))
    rarity = _rarity(spread, table.live)
    importance = weights * rarity
    body, saturated = _bm25(table, in_body, "body_terms", importance)
    prose, _ = _bm25(table, in_prose, "prose_terms", importance)
    coverage, identifiers = (
        _share(importance * some, terms, slots, table.size) for some in (core, compounds)
    )
    return Scores(body, prose, coverage, identifiers, spread, rarity, (terms, slots, saturated), counts)


def _bm25(table: Table, found: TermCounts, lengths: str, importance: Values) -> tuple[Values, Values]:
    """Each slot's score, and each posting's saturated count."""
    terms, slots, counts = found
    saturated = saturate(counts, table[lengths][slots], table.mean(lengths))
    return totals(slots, importance[terms] * saturated, table.size), saturated


def saturate(counts: Ints | Values, lengths: Ints | Values, mean_length: float) -> Values:
    slope = K1 * LENGTH_NORMALISATION / max(mean_length, 1.0)
    return counts / (counts + lengths * slope + K1 * (1 - LENGTH_NORMALISATION))


def _share(importance: Values, terms: Ints, slots: Ints, size: int) -> Values:
    total = importance.sum()
    return totals(slots, (importance / total)[terms], size) if total else np.zeros(size)


def _path_score(files: Table, found: TermCounts, weights: Values) -> Values:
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
