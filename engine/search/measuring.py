"""From a query's text to measured candidates: the part of a search that ranking and fitting share."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.postings import Mask
from ctxdeck.engine.index.terms import words_of
from ctxdeck.engine.index.vector_column import Floats
from ctxdeck.engine.search.candidates import Evidence, choose_candidates
from ctxdeck.engine.search.chunk_signals import DefinitionTerms, measure_chunks
from ctxdeck.engine.search.file_signals import measure_files
from ctxdeck.engine.search.lexical import Lexical, score_terms
from ctxdeck.engine.search.phrases import match_phrases
from ctxdeck.engine.search.places import find_places
from ctxdeck.engine.search.query import MAX_EMBEDDED_CHARS, Query, read_query
from ctxdeck.engine.search.ranking import Measured
from ctxdeck.engine.search.report_signals import measure_report
from ctxdeck.engine.search.semantic import score_meaning
from ctxdeck.engine.search.spelling import add_relatives, corrections

ELABORATION_WEIGHT = 0.25
_EMBEDDING = ThreadPoolExecutor(thread_name_prefix="query")
_SOURCE_FOLDERS = frozenset({"src", "lib", "source", "main", "java", "kotlin", "scala"})


def gather_evidence(
    index: Index, text: str, allowed: Mask, embed: Callable[[str], Floats | None]
) -> Evidence:
    contents = index.contents
    query = read_query(text, {}, _own_names(index.project.root))
    # The model lets go of the interpreter, so it runs on another core while the words are looked up.
    is_worded = len(text.split(None, 1)) > 1 and not query.report
    early = _EMBEDDING.submit(embed, text.strip()[:MAX_EMBEDDED_CHARS]) if is_worded else None
    lexical = _look_up(contents, query)
    if fixes := {} if query.report else corrections(contents, query, lexical):
        query = read_query(text, fixes, _own_names(index.project.root))
        lexical = _look_up(contents, query)
    named = find_places(contents, query)
    is_path = bool(named.files) and len(text.split()) == 1
    is_plain_word = query.identifier == [text.strip().lower()] and len(query.words) == 1
    if is_path or (is_plain_word and not lexical.defines.any()):
        query.identifier = []
    phrases = match_phrases(contents, query, lexical, allowed)
    # A name or a path says exactly what is wanted, so it is answered without the model, and sooner.
    vector = early.result() if early else None
    if (fixes and vector is not None) or not (early or query.identifier or is_path or query.report):
        vector = embed(query.corrected_text)
    semantic = None if vector is None else score_meaning(contents.corpus, vector, allowed)
    return Evidence(contents, query, lexical, semantic, named, allowed, phrases)


def _look_up(contents: Contents, query: Query) -> Lexical:
    add_relatives(contents, query)
    return score_terms(contents.corpus, query)


@functools.cache
def _own_names(root: Path) -> frozenset[str]:
    """People name the project in a question, and its code hardly ever does. The root may be its `src` folder."""
    folders = [folder for folder in root.parts[-4:] if folder.lower() not in _SOURCE_FOLDERS]
    return frozenset(words_of(folders[-1].lower())[:1] if folders else ())


def elaborated(evidence: Evidence, terms: list[str]) -> Evidence:
    """The evidence for a variant of the query that also has these terms, faintly."""
    query = replace(evidence.query, weights=dict(evidence.query.weights))
    for term in terms:
        query.add(term, ELABORATION_WEIGHT)
    return replace(evidence, query=query, lexical=score_terms(evidence.contents.corpus, query))


def measure(evidence: Evidence, wanted: int) -> Measured | None:
    """None if nothing matches at all."""
    candidates = choose_candidates(evidence, wanted)
    if not len(candidates.files):
        return None
    terms = DefinitionTerms(evidence, candidates)
    chunks = measure_chunks(evidence, candidates, terms)
    files = measure_files(evidence, candidates, chunks)
    parts = evidence.query.report
    report = measure_report(evidence, parts, candidates, terms) if parts else None
    return Measured(candidates, files, chunks, report, evidence.semantic is not None)
