"""Correcting a query's words to ones that the project uses."""

import functools

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.terms import stem, term_hash
from ctxdeck.engine.search.lexical import Lexical
from ctxdeck.engine.search.query import Query

MIN_WORD_CHARS = 4
TWO_EDITS_FROM = 9
MAX_CORRECTIONS = 6


def corrections(contents: Contents, query: Query, lexical: Lexical) -> dict[str, str]:
    """For each word that occurs nowhere, the commonest of the closest words that do."""
    unknown = [
        word
        for word, spread in zip(query.core.values(), lexical.files.spread.tolist(), strict=False)
        if not spread and len(word) >= MIN_WORD_CHARS and word.isalpha() and word.isascii()
    ]
    closest = {word: _closest(contents, word) for word in unknown[:MAX_CORRECTIONS]}
    return {word: correction for word, correction in closest.items() if correction}


def _closest(contents: Contents, word: str) -> str:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    edits = 2 if len(word) >= TWO_EDITS_FROM else 1
    # The second letter covers a slip at the very start.
    near = [
        (match, distance)
        for initial in {word[0], word[1]}
        for match, distance, _ in process.extract(
            word,
            _words(contents, contents.revision, initial),
            scorer=OSA.distance,
            score_cutoff=edits,
            limit=None,
        )
        if _is_slip(word, match)
    ]
    if not near:
        return ""
    files = contents.corpus.files
    spreads = files.postings.count([term_hash(stem(match)) for match, _ in near], files.alive_filter).tolist()
    ranked = [
        (distance, -spread, match) for (match, distance), spread in zip(near, spreads, strict=True) if spread
    ]
    return min(ranked)[2] if ranked else ""


def _is_slip(word: str, match: str) -> bool:
    """Short words are often one letter from another real word, so for them only swapped or dropped letters count."""
    return len(word) > 5 or sorted(word) == sorted(match) or (len(match) > len(word) and word[0] == match[0])


@functools.lru_cache(26)
def _words(contents: Contents, revision: int, initial: str) -> list[str]:
    return contents.store.words(initial)
