"""Measuring the signals that only a bug report has: its parts apart, its frames, and what it names and quotes."""

import functools
import itertools
import re

import numpy as np

from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.terms import definition_key, joined, words_of
from ctxdeck.engine.search.candidates import Candidates, Evidence, relative
from ctxdeck.engine.search.chunk_signals import MAX_NAMES, DefinitionTerms, defining
from ctxdeck.engine.search.file_signals import against_the_best
from ctxdeck.engine.search.lexical import totals
from ctxdeck.engine.search.phrases import plain_words
from ctxdeck.engine.search.places import FRAME_DECAY, matching_paths
from ctxdeck.engine.search.query import stems_of
from ctxdeck.engine.search.reports import Report
from ctxdeck.engine.search.signals import REPORT_SIGNALS, SignalTable, Values
from ctxdeck.engine.search.traits import traits_of

CHUNKS_READ = 60
CALLERS_READ = 8
TESTS_READ = 12
QUOTED_WORDS = 5
_CALLED = re.compile(r"(?<!\w)(\w++)\(|\.(\w++)")
_DOTTED = re.compile(r"(?<![\w./])\w++(?:(?:\.|::|#|/)\w++)++")
_CODE_SPAN = re.compile(r"`([^`\n]++)`")


def measure_report(
    evidence: Evidence, report: Report, candidates: Candidates, terms: DefinitionTerms
) -> SignalTable:
    signals = SignalTable(REPORT_SIGNALS, len(candidates.chunks))
    _measure_parts(evidence, report, candidates, terms, signals)
    _measure_names(evidence, report, candidates, signals)
    _measure_frames(evidence, report, candidates, signals)
    roles = evidence.contents.corpus.files["role"][candidates.files][candidates.owners]
    promise = (signals["title_words"] + relative(evidence.lexical.chunks.body[candidates.chunks])) * (
        roles == Role.CODE
    )
    _measure_texts(evidence, report, candidates, promise + signals["title_name"] / 2, signals)
    signals["tested"] = _tested(evidence, candidates)[candidates.owners]
    return signals


def _measure_parts(
    evidence: Evidence, report: Report, candidates: Candidates, terms: DefinitionTerms, signals: SignalTable
) -> None:
    lexical, slots, files = evidence.lexical, candidates.chunks, candidates.files[candidates.owners]
    title, prose, code = (
        np.array([term in part for term in evidence.query.weights], np.float64)
        for part in map(stems_of, (report.title, "\n".join(report.prose), "\n".join(report.code)))
    )
    rarity = lexical.chunks.rarity
    is_code = evidence.contents.corpus.files["role"][files] == Role.CODE
    scaled = functools.partial(against_the_best, wanted=is_code)
    signals["report_words"] = scaled(terms.words(lexical.weights * rarity))
    signals["report_symbol"] = scaled(lexical.symbol[slots])
    signals["title_words"] = scaled(terms.words(title * rarity))
    signals["title_coverage"] = terms.coverage(title * rarity)
    signals["title_in_names"] = terms.coverage(title * rarity, names_only=True)
    signals["prose_words"] = scaled(terms.words(prose * lexical.weights * rarity))
    signals["code_words"] = scaled(terms.words(code * lexical.weights * rarity))
    in_files = title * lexical.files.rarity
    for name, (found, holders, counts), importance, wanted in (
        ("title_file", lexical.files.postings, in_files, files),
        ("title_file_name", lexical.in_names, in_files, files),
        ("title_folder", lexical.in_folders, in_files, files),
        ("title_symbol", lexical.in_symbols, title * rarity, slots),
        ("title_owner", lexical.in_owners, title * rarity, slots),
    ):
        signals[name] = scaled(totals(holders, importance[found] * counts, wanted.max() + 1)[wanted])
    signals["path_words"] = scaled(lexical.name[files])


def _measure_names(evidence: Evidence, report: Report, candidates: Candidates, signals: SignalTable) -> None:
    prose = "\n".join(report.prose)
    called = {name for pair in _CALLED.findall("\n".join(report.code)) for name in pair}
    spelt = words_of(" ".join(_CODE_SPAN.findall(prose))) + [
        word for word in words_of(prose) if "_" in word or not word[1:].islower()
    ]
    for name, names in (("title_name", words_of(report.title)), ("prose_name", spelt), ("code_name", called)):
        signals[name] = defining(evidence, candidates, dict.fromkeys(names, 1.0))
    dotted = [re.split(r"\.|::|#|/", one) for one in dict.fromkeys(_DOTTED.findall(report.text))][:MAX_NAMES]
    pairs = {pair for parts in dotted for pair in itertools.pairwise(map(definition_key, parts))}
    contents = evidence.contents
    is_named = signals["title_name"] + signals["prose_name"] + signals["code_name"] > 0
    for position in np.flatnonzero(is_named)[:MAX_NAMES].tolist():
        symbol = contents.chunk_at(candidates.chunks[position])[1].symbol
        signals["qualified_name"][position] = tuple(map(definition_key, symbol.split(".")[-2:])) in pairs
    paths = [contents.corpus.records[slot].path for slot in candidates.files.tolist()]
    modules = [path.rpartition(".")[0].removesuffix("/__init__").split("/")[-2:] for path in paths]
    named = np.array([tuple(map(definition_key, module)) in pairs for module in modules])
    signals["named_module"] = named[candidates.owners]


def _measure_frames(evidence: Evidence, report: Report, candidates: Candidates, signals: SignalTable) -> None:
    """A frame goes by its function's name, since its line number is often another version's."""
    corpus, depth = evidence.contents.corpus, 0
    files = candidates.files[candidates.owners]
    for frame in report.frames:
        if paths := matching_paths(evidence.contents, frame.path)[0]:
            inside = np.isin(files, [corpus.slot_of[path] for path in paths])
            named = inside & (defining(evidence, candidates, {frame.function: 1.0}) > 0)
            signals["frame"] = np.maximum(signals["frame"], named * FRAME_DECAY**depth)
            signals["any_frame"] = np.maximum(signals["any_frame"], named)
            signals["frame_file"] = np.maximum(signals["frame_file"], inside * FRAME_DECAY**depth)
            depth += 1


def _measure_texts(
    evidence: Evidence, report: Report, candidates: Candidates, promise: Values, signals: SignalTable
) -> None:
    """Reads the likeliest chunks, for the passages that the report quotes and the names that they call."""
    best = np.argsort(-promise, kind="stable")[:CHUNKS_READ].tolist()
    texts = [evidence.contents.chunk_text(candidates.chunks[position]) for position in best]
    passages = _passages(report.text)
    signals["quoted"][best] = [min(np.log1p(len(passages & _passages(text))) / 3, 1.0) for text in texts]
    called: dict[str, float] = {}
    for rank, (position, text) in enumerate(zip(best[:CALLERS_READ], texts, strict=False)):
        own = evidence.contents.chunk_at(candidates.chunks[position])[1].symbol.rpartition(".")[2]
        for name in {name for pair in _CALLED.findall(text) for name in pair} - {own}:
            called[name] = called.get(name, 0.0) + 1 / (rank + 2)
    signals["called_by_a_match"] = defining(evidence, candidates, called)


def _passages(text: str) -> set[tuple[bytes, ...]]:
    words = [word for word in plain_words(text) if not word.isdigit()]
    return set(zip(*(words[start:] for start in range(QUOTED_WORDS)), strict=False))


def _tested(evidence: Evidence, candidates: Candidates) -> Values:
    """By file: a reproduction reads like the tests of the code that is at fault."""
    corpus = evidence.contents.corpus
    scores = relative(evidence.lexical.files.body * (corpus.files["role"] == Role.TEST))
    subjects: dict[str, float] = {}
    for rank, slot in enumerate(np.argsort(-scores, kind="stable")[:TESTS_READ].tolist()):
        parts = [part for part, _ in traits_of(corpus.records[slot].path).name_parts]
        subject = joined([part for part in parts if part not in ("test", "tests", "spec", "unittest")])
        subjects.setdefault(subject, scores[slot] / (1 + rank / 3))
    paths = [corpus.records[slot].path for slot in candidates.files.tolist()]
    return np.array([subjects.get(traits_of(path).name_term, 0.0) for path in paths])
