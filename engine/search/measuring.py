"""From a query's text to measured candidates: the part of a search that ranking and fitting share."""

from collections.abc import Callable
from dataclasses import replace

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.postings import Mask
from ctxdeck.engine.index.vector_column import Floats
from ctxdeck.engine.search.candidates import Evidence, choose_candidates
from ctxdeck.engine.search.chunk_signals import measure_chunks
from ctxdeck.engine.search.file_signals import measure_files
from ctxdeck.engine.search.lexical import score_terms
from ctxdeck.engine.search.places import find_places
from ctxdeck.engine.search.query import read_query
from ctxdeck.engine.search.ranking import Measured
from ctxdeck.engine.search.semantic import score_meaning
from ctxdeck.engine.search.spelling import corrections

ELABORATION_WEIGHT = 0.25


def gather_evidence(
    contents: Contents, text: str, allowed: Mask, embed: Callable[[str], Floats | None]
) -> Evidence:
    query = read_query(text)
    lexical = score_terms(contents.corpus, query)
    if fixes := corrections(contents, query, lexical):
        query = read_query(text, fixes)
        lexical = score_terms(contents.corpus, query)
    named = find_places(contents, query.places)
    is_path = bool(named.files) and len(text.split()) == 1
    is_plain_word = query.identifier == [text.strip().lower()] and len(query.words) == 1
    if is_path or (is_plain_word and not lexical.defines.any()):
        query.identifier = []
    # A name or a path says exactly what is wanted, so it is answered without the model, and sooner.
    vector = None if query.identifier or is_path else embed(query.corrected_text)
    semantic = None if vector is None else score_meaning(contents.corpus, vector, allowed)
    return Evidence(contents, query, lexical, semantic, named, allowed)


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
    chunks = measure_chunks(evidence, candidates)
    files = measure_files(evidence, candidates, chunks)
    return Measured(candidates, files, chunks, bool(evidence.query.identifier), evidence.semantic is not None)
