"""Measuring the signals that place the answer within a file."""

import functools
import math
import re
from collections.abc import Mapping

import numpy as np

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.postings import Field
from ctxdeck.engine.index.records import CHUNK_KINDS, Role
from ctxdeck.engine.index.terms import definition_key, stem, term_hash, words_of
from ctxdeck.engine.search.candidates import Candidates, Evidence, relative
from ctxdeck.engine.search.lexical import TermScores, saturate, totals
from ctxdeck.engine.search.query import MAX_WORDS
from ctxdeck.engine.search.signals import CHUNK_SIGNALS, SignalTable, Values
from ctxdeck.engine.search.traits import inline_tests

MAX_DEFINITIONS_READ = 12
MAX_IMPORTS_READ = 40
MAX_NAMES = 400
OPENING_WORDS = 3
_FUNCTION, _VARIABLE, _IMPORTS = map(CHUNK_KINDS.index, ("function", "variable", "imports"))
_PROSE = [CHUNK_KINDS.index("section"), CHUNK_KINDS.index("text")]
_BRANCH_WORDS = "if elif unless for while match switch case catch except"


class DefinitionTerms:
    """The query's terms in each candidate's whole definition. Every result is by candidate chunk."""

    def __init__(self, evidence: Evidence, candidates: Candidates) -> None:
        table, lexical = evidence.contents.corpus.chunks, evidence.lexical
        self._definitions, self._shape = (
            candidates.definitions,
            (len(candidates.openers), len(lexical.weights)),
        )
        self._position = np.full(table.size, -1)
        self._position[candidates.chunks] = np.arange(len(candidates.chunks))
        terms, slots, saturated = lexical.chunks.postings
        inside = np.flatnonzero(self._position[slots] >= 0)
        self.postings: TermScores = terms[inside], self._position[slots[inside]], saturated[inside]
        """With positions among the candidates in place of slots."""
        cells = self._definitions[self.postings[1]] * self._shape[1] + self.postings[0]
        counts = totals(cells, lexical.chunks.counts[inside].astype(np.float64), math.prod(self._shape))
        lengths = np.bincount(self._definitions, table["body_terms"][candidates.chunks])
        self._saturated = saturate(counts.reshape(self._shape), lengths[:, None], table.mean("body_terms"))
        self._named = np.zeros(self._shape, np.bool_)
        for in_names in (lexical.in_symbols, lexical.in_owners):
            terms, positions, _ = self.among_candidates(in_names)
            self._named[self._definitions[positions], terms] = True
        files = table["file"][candidates.openers]
        for terms, slots, _ in (lexical.in_names, lexical.in_folders):
            in_path = np.zeros((len(candidates.files) + 1, self._shape[1]), np.bool_)
            row = np.full(evidence.contents.corpus.files.size, -1)
            row[candidates.files] = np.arange(len(candidates.files))
            in_path[row[slots], terms] = True
            self._named |= in_path[row[files]]
        # What a definition's class and file are called need not be said in it again.
        self._held = self._named | (self._saturated > 0)

    def among_candidates(self, postings: TermScores) -> TermScores:
        terms, slots, counts = postings
        inside = self._position[slots] >= 0
        return terms[inside], self._position[slots[inside]], counts[inside]

    def words(self, importance: Values) -> Values:
        scores: Values = (self._saturated @ importance)[self._definitions]
        return scores

    def coverage(self, importance: Values, *, names_only: bool = False) -> Values:
        held = self._named if names_only else self._held
        shares: Values = (held @ importance / (importance.sum() or 1))[self._definitions]
        return shares


def defining(evidence: Evidence, candidates: Candidates, names: Mapping[str, float]) -> Values:
    """By candidate, the worth of the name that its definition has; less when many definitions have it."""
    chunks = evidence.contents.corpus.chunks
    keys = {definition_key(name): names[name] for name in sorted(names)[:MAX_NAMES] if len(name) > 1}
    found, slots, _ = chunks.postings.find(
        [term_hash(key) ^ Field.DEFINED for key in keys], chunks.alive_filter
    )
    worth = np.array(list(keys.values())) / (
        1 + np.log(np.maximum(np.bincount(found, minlength=len(keys)), 1))
    )
    by_slot = np.zeros(chunks.size)
    np.maximum.at(by_slot, slots - chunks["from_opener"][slots], worth[found])
    values: Values = by_slot[candidates.openers[candidates.definitions]]
    return values


def measure_chunks(evidence: Evidence, candidates: Candidates, terms: DefinitionTerms) -> SignalTable:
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
    signals["branches"] = _branches(evidence.contents, evidence.contents.revision)[slots]
    signals["variable"] = kinds == _VARIABLE
    signals["imports"] = kinds == _IMPORTS
    signals["continuation"] = table["continues"][slots]
    _measure_definitions(evidence, candidates, terms, signals)
    if evidence.semantic:
        signals["chunk_meaning"] = evidence.semantic.chunks.of(slots)
    if evidence.query.identifier:
        _mark_definitions(evidence, candidates, signals)
    else:
        signals["chunk_rare_words"] = _within_file(candidates, _rare_words(evidence, candidates, terms))
        for position in np.nonzero(slots[:, None] == np.array(list(evidence.phrases), np.int64))[0].tolist():
            match = evidence.phrases[slots[position]]
            for name, value in zip(("chunk_phrase", "chunk_quotation", "chunk_line"), match, strict=True):
                signals[name][position] = value
    for file, line, strength in evidence.named.lines:
        holds = (
            (table["file"][slots] == file) & (table["start"][slots] <= line) & (line <= table["end"][slots])
        )
        signals["named_line"] = np.maximum(signals["named_line"], holds * strength)
    return signals


def _measure_definitions(
    evidence: Evidence, candidates: Candidates, terms: DefinitionTerms, signals: SignalTable
) -> None:
    corpus, lexical, slots = evidence.contents.corpus, evidence.lexical, candidates.chunks
    importance = lexical.weights * lexical.chunks.rarity
    core = importance * (np.arange(len(importance)) < len(evidence.query.core))
    signals["definition_words"] = relative(terms.words(importance))
    signals["definition_coverage"] = terms.coverage(core)
    signals["definition_pieces"] = np.log(np.bincount(candidates.definitions))[candidates.definitions]
    found, positions, _ = terms.among_candidates(lexical.in_symbols)
    matched = totals(positions, np.minimum(lexical.weights, 1)[found], len(slots))
    signals["symbol_share"] = matched / np.maximum(corpus.chunks["symbol_terms"][slots], 1)
    signals["symbol_coverage"] = totals(positions, core[found], len(slots)) / (core.sum() or 1)
    found, positions, _ = terms.among_candidates(lexical.in_owners)
    signals["owner_words"] = relative(totals(positions, importance[found], len(slots)))
    signals["names_coverage"] = terms.coverage(core, names_only=True)
    is_opening = (core > 0) & (np.arange(len(core)) < OPENING_WORDS)
    signals["opening_words"] = terms.coverage(is_opening.astype(np.float64))
    if not evidence.query.identifier:
        # People and agents begin with the name that they are surest of.
        words = list(enumerate(words_of(evidence.query.text)[:MAX_WORDS]))
        named = defining(evidence, candidates, {word: 2 / (2 + place) for place, word in reversed(words)})
        signals["named_early"] = named * signals["function"]
        signals["named_with_owner"] = (named > 0) * signals["owner_words"]
    if evidence.query.sidelined_roles()[Role.TEST]:
        ends = corpus.chunks["end"][slots]
        for owner, slot in enumerate(candidates.files.tolist()):
            for lines in inline_tests(evidence.contents, corpus.records[slot]):
                inside = (candidates.owners == owner) & (lines.start <= ends) & (ends < lines.stop)
                signals["inline_test"][inside] = 1


@functools.lru_cache(1)
def _branches(contents: Contents, revision: int) -> Values:
    """By chunk slot. Fixes are made where the code decides something, and seldom in accessors or declarations."""
    chunks = contents.corpus.chunks
    keys = [term_hash(stem(word)) ^ Field.BODY for word in _BRANCH_WORDS.split()]
    _, slots, counts = chunks.postings.find(keys, None)
    is_code = np.isin(chunks["kind"], _PROSE, invert=True)
    return np.log1p(totals(slots, counts.astype(np.float64), chunks.size) * is_code) / 2


def _within_file(candidates: Candidates, values: Values) -> Values:
    shares: Values = values / np.maximum(candidates.best(values), 1e-9)[candidates.owners]
    return shares


def _beside(candidates: Candidates, values: Values) -> Values:
    touching = (np.diff(candidates.chunks) == 1) & (np.diff(candidates.owners) == 0)
    around = np.zeros(len(values))
    around[1:] += values[:-1] * touching
    around[:-1] += values[1:] * touching
    return around / 2


def _rare_words(evidence: Evidence, candidates: Candidates, found: DefinitionTerms) -> Values:
    """BM25 with each file as its own corpus: a word that is all over a file does not say where to look in it."""
    corpus, weights = evidence.contents.corpus, evidence.lexical.weights
    terms, positions, saturated = found.postings
    owners = candidates.owners[positions]
    pairs = owners * len(weights) + terms
    rarity = np.log(
        (corpus.files["chunks"][candidates.files][owners] + 1) / (np.bincount(pairs)[pairs] + 0.5)
    )
    importance = weights * np.sqrt(evidence.lexical.chunks.rarity)
    return totals(positions, importance[terms] * rarity * saturated, len(candidates.chunks))


def _mark_exports(evidence: Evidence, candidates: Candidates, signals: SignalTable) -> None:
    """A name that the project only passes on from elsewhere is at home where it is exported."""
    name = re.escape(evidence.query.identifier[-1])
    exports = re.compile(rf"^(?:pub use|export)\b[^;=()]*?\b{name}\b", re.MULTILINE)
    is_import = signals["chunk_coverage"] * signals["imports"] > 0.99
    for position in np.flatnonzero(is_import)[:MAX_IMPORTS_READ]:
        if exports.search(evidence.contents.chunk_text(candidates.chunks[position])):
            signals["chunk_defines"][position] = 1.5
            signals["the_definition"][position] = 1


def _mark_definitions(evidence: Evidence, candidates: Candidates, signals: SignalTable) -> None:
    """Postings know a name in any spelling. The very spelling, and the right owner, count for more."""
    *owners, name = evidence.query.identifier
    defines = signals["chunk_defines"]
    marks = signals["the_definition"]
    marks[:] = 0.5 * relative(defines)
    defining, is_spelt_so = np.flatnonzero(defines), False
    for position in defining[np.argsort(-defines[defining], kind="stable")][
        : MAX_DEFINITIONS_READ * (1 + 3 * bool(owners))
    ]:
        path, chunk = evidence.contents.chunk_at(candidates.chunks[position])
        exact = name in chunk.symbol.split(".")[-1:] or name in evidence.contents.outline(path).names
        is_spelt_so |= exact
        if owners:
            owner = owners[-1].lower()
            marks[position] += 0.1 * exact + (
                0.4 * (owner in path.lower()) + 0.9 * (owner in chunk.symbol.lower().split(".")[:-1])
            )
        else:
            marks[position] += 0.5 * exact
    if not is_spelt_so:
        _mark_exports(evidence, candidates, signals)
