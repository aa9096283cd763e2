"""Relating a query's words to those that the project uses: other forms of them, and corrections."""

import functools
import itertools

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.terms import stem, term_hash
from ctxdeck.engine.search.lexical import Lexical
from ctxdeck.engine.search.query import Query

MIN_WORD_CHARS = 4
TWO_EDITS_FROM, MAX_SHORT_QUERY_WORDS = 9, 4
MAX_CORRECTIONS = 6
MIN_SHARED_CHARS = 5
MAX_ALIKE = 24
MAX_RELATED_WORDS = 12
RELATIVE_WEIGHT = 0.6


def add_relatives(contents: Contents, query: Query) -> None:
    """Stemming leaves "registration" and "register" apart, and "creation" and "create"."""
    if query.identifier or not contents.corpus.files.live:
        return
    for term, word in list(query.core.items())[:MAX_RELATED_WORDS]:
        if len(term) >= MIN_SHARED_CHARS and word.isascii():
            for relative in _relatives(contents, contents.revision, word):
                query.add(relative, RELATIVE_WEIGHT * query.weights[term])


@functools.lru_cache(1024)
def _relatives(contents: Contents, revision: int, word: str) -> tuple[str, ...]:
    term = stem(word)
    alike = contents.store.words(term[: max(MIN_SHARED_CHARS, len(term) - 3)], MAX_ALIKE)
    return tuple(sorted({other for other in map(stem, alike) if other != term and _is_form_of(term, other)}))


def _is_form_of(term: str, other: str) -> bool:
    shared = sum(
        1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(term, other, strict=False))
    )
    return shared >= min(len(term), len(other)) - 1 and max(len(term), len(other)) - shared <= 4


def corrections(contents: Contents, query: Query, lexical: Lexical) -> dict[str, str]:
    """For each word that occurs nowhere, the commonest of the closest words that do."""
    if not contents.corpus.files.live:
        return {}
    unknown = [
        word
        for word, spread in zip(query.core.values(), lexical.files.spread.tolist(), strict=False)
        if not spread and len(word) >= MIN_WORD_CHARS and word.isalpha() and word.isascii()
    ]
    is_short = len(query.core) <= MAX_SHORT_QUERY_WORDS
    closest = {word: _closest(contents, word, is_short) for word in unknown[:MAX_CORRECTIONS]}
    return {word: correction for word, correction in closest.items() if correction}


def _closest(contents: Contents, word: str, is_short: bool) -> str:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    # The second letter covers a slip at the very start.
    near = [
        (match, distance)
        for initial in {word[0], word[1]}
        for match, distance, _ in process.extract(
            word,
            _words(contents, contents.revision, initial),
            scorer=OSA.distance,
            score_cutoff=1 + (is_short and len(word) >= TWO_EDITS_FROM),
            limit=None,
        )
        if _is_slip(word, match) and (is_short or _is_sure_slip(word, match))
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


def _is_sure_slip(word: str, match: str) -> bool:
    """Among many words an unknown one is mostly plain English: "border" is no slip for "order"."""
    return sorted(word) == sorted(match) or (
        (word[0], word[-1]) == (match[0], match[-1]) and len(word) != len(match)
    )


@functools.lru_cache(26)
def _words(contents: Contents, revision: int, initial: str) -> list[str]:
    return contents.store.words(initial)
