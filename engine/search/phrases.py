"""Whether a chunk holds the query's words in the query's order, which postings cannot tell."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.postings import Mask
from ctxdeck.engine.index.terms import parts_of, words_of
from ctxdeck.engine.search.lexical import Lexical
from ctxdeck.engine.search.query import Query
from ctxdeck.engine.search.vocabulary import STOP_WORDS

# So many words in a row are a paste, not a coincidence.
QUOTATION_WORDS = 4
MAX_PHRASE_WORDS = 60
CHUNKS_READ = 14
MAX_SHARED_WORDS = 24
NAME_SHARE = 0.5
_PLAIN = bytes(b if b > 127 else ord(chr(b).lower()) if chr(b).isalnum() else 32 for b in range(256))


class TextMatch(NamedTuple):
    phrase: float
    """The share of neighbouring word pairs found."""
    quotation: float
    """How surely the query quotes the text, from 0 to 1."""
    line: float
    """The largest share of the query on one line."""


def match_phrases(contents: Contents, query: Query, lexical: Lexical, allowed: Mask) -> dict[int, TextMatch]:
    """By chunk slot. Text is read only for the chunks that hold most of the query, with a preference for code."""
    phrases, corpus, scores = Phrases(query.text), contents.corpus, lexical.chunks
    slots = np.flatnonzero(scores.coverage)
    if not phrases or query.identifier or not len(slots):
        return {}
    preference = allowed * (1 - 0.25 * query.sidelined_roles()[corpus.files["role"]])
    promise = (scores.coverage[slots] + 0.1 * scores.body[slots] / scores.body.max()) * preference[
        corpus.chunks["file"][slots]
    ]
    cutoff = np.partition(promise, -CHUNKS_READ)[-CHUNKS_READ] if len(slots) > CHUNKS_READ else 0
    best = np.flatnonzero(promise >= max(cutoff, 1e-9))
    best = best[np.lexsort((corpus.chunks["id"][slots[best]], -promise[best]))[:CHUNKS_READ]]
    texts = {slot: contents.chunk_text(slot) for slot in slots[best].tolist()}
    shares = word_shares(query, lexical)
    return {
        slot: TextMatch(*phrases.match(text), max(shares_by_line(text, shares).values(), default=0.0))
        for slot, text in texts.items()
    }


def word_shares(query: Query, lexical: Lexical) -> dict[str, float]:
    """The most telling words to look for in lower-case text, each with its share of the query."""
    importance = (lexical.weights * lexical.chunks.rarity * (lexical.chunks.spread > 0))[: len(query.core)]
    kept = np.sort(np.argsort(-importance, kind="stable")[:MAX_SHARED_WORDS])
    shares, words = (importance[kept] / (importance[kept].sum() or 1)).tolist(), query.highlights
    return {words[position]: share for position, share in zip(kept.tolist(), shares, strict=True)}


def whole_names(query: Query) -> dict[str, float]:
    """The query's identifiers of several words, in lower case, the earlier ones counting more."""
    names = [word.lower() for word in words_of(query.text)[:MAX_PHRASE_WORDS] if len(parts_of(word)) > 1]
    return {name: NAME_SHARE / (2 + place) for place, name in enumerate(dict.fromkeys(names))}


def shares_by_line(text: str, shares: Mapping[str, float]) -> dict[int, float]:
    """By line, counting from 0, the share of the query that it holds."""
    lowered, found = text.lower(), dict[int, float]()
    for word, share in shares.items():
        line = previous = 0
        at = lowered.find(word)
        while at >= 0:
            line += lowered.count("\n", previous, at)
            found[line] = found.get(line, 0.0) + share
            previous = lowered.find("\n", at)
            at = lowered.find(word, previous) if previous >= 0 else -1
    return found


def plain_words(text: str) -> list[bytes]:
    return text.encode().translate(_PLAIN).split()


class Phrases:
    def __init__(self, query: str) -> None:
        words = plain_words(query)
        half = MAX_PHRASE_WORDS // 2
        self._words = words if len(words) <= MAX_PHRASE_WORDS else words[:half] + words[-half:]
        self._pairs = [b"%s %s" % pair for pair in itertools.pairwise(self._words)]
        self._telling = [word.decode(errors="ignore") not in STOP_WORDS for word in self._words]

    def __bool__(self) -> bool:
        return bool(self._pairs)

    def match(self, text: str) -> tuple[float, float]:
        """The share of neighbouring word pairs found, and how surely the text is quoted (0 to 1)."""
        plain = b" ".join(plain_words(text))
        found = [pair in plain for pair in self._pairs]
        if sum(found) < QUOTATION_WORDS - 1:
            return sum(found) / len(found), 0.0
        return sum(found) / len(found), self._quotation(plain, found)

    def _quotation(self, plain: bytes, found: list[bool]) -> float:
        """A message is quoted in pieces where values were filled in, so each long run of words counts."""
        quoted: set[int] = set()
        for start in range(len(self._words) - QUOTATION_WORDS + 1):
            end = start + QUOTATION_WORDS
            if all(found[start : end - 1]) and b" ".join(self._words[start:end]) in plain:
                quoted.update(range(start, end))
        if sum(self._telling[position] for position in quoted) < 2:
            return 0.0
        return min(1.0, len(quoted) / min(len(self._words), 10)) ** 3
