"""Reading a query into terms."""

from dataclasses import dataclass

from ctxdeck.engine.index.terms import parts_of, terms_of, words_of


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[str]
    highlights: list[str]


def read_query(text: str) -> Query:
    words = words_of(text)
    terms = list(dict.fromkeys(term for word in words for term in terms_of(word)))
    return Query(text, terms, [part for word in words for part in parts_of(word) if len(part) > 2])
