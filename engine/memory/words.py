"""The words by which memories are found."""

import re

import Stemmer

from ctxdeck.engine.storage.sqlite import Connection

MAX_QUERY_WORDS = 24

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Scripts that put no spaces between words are matched by pairs of characters.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_STOP_LIST = """
    a about all also an and any are as at be because been but by can could did do does for from had has have
    how i if in instead into is it its me my no not of on or our over rather s should so t than that the
    their them then there these they this those to us was we were what when where which who why will with
    would you your
"""
STOP_WORDS = frozenset(_STOP_LIST.split())


def words_of(text: str) -> list[str]:
    """In lower case. An identifier gives itself and its parts."""
    found = []
    for word in _WORD.findall(text):
        if word.isascii():
            found.append(word.lower())
            if not word[1:].islower() and len(parts := _HUMP.findall(word)) > 1:
                found += map(str.lower, parts)
            continue
        for run in filter(None, _UNSPACED.split(word)):
            pairs = [run[start : start + 2] for start in range(max(1, len(run) - 1))]
            found += pairs if _UNSPACED.match(run) else [run.lower()]
    return found


def key_words(text: str) -> list[str]:
    """The distinct words that say what a text is about."""
    words = list(dict.fromkeys(words_of(text)))
    return ([word for word in words if word not in STOP_WORDS] or words)[:MAX_QUERY_WORDS]


def index_words(db: Connection, memory: int, *texts: str) -> None:
    terms = " ".join(words_of(" ".join(texts)))
    db.run("REPLACE INTO words (rowid, terms) VALUES (?, ?)", memory, terms)


def stems_of(words: list[str]) -> list[str]:
    # A stemmer must not be shared between threads, and making one costs microseconds.
    stems: list[str] = Stemmer.Stemmer("english").stemWords(words)
    return stems
