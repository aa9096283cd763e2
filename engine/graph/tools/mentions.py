"""Every line on which a name occurs as a word, and how it is written there. No parser is needed."""

import bisect
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.terms import MAX_WORD_CHARS, term_hash, terms_of, words_of
from ctxdeck.engine.syntax.languages import LANGUAGES

Form = Literal["bare", "member", "key", "quoted", "string", "comment"]

MAX_ON_A_LINE = 20
CONTEXT_CHARS = 200

_STRING = r"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)"""
# In a colour or an address, the mark starts no comment.
_BEFORE_COMMENT = {"#": r"(?<!\S)", "//": "(?<![:/])"}
_INTERPOLATED = re.compile(r"(?:\{[^{}]*|\\\([^)]*|\$)\Z")
_NAMES_ONLY = re.compile(r"[\w$.:\\#@\[\]]+(?:(?:, | \| )[\w.\[\]]+)*")
_RECEIVER = re.compile(r"(?:(?<!\.)\.|->|::|\\)\s*\$?\Z")
_LAST_WORD = re.compile(r"([\w$]*)(?:\(\))?[?!&]?\Z")
_BEFORE_KEY = re.compile(r"(?:^|[{,(])\s*\Z")
_AFTER_KEY = re.compile(r"\s*(?:\??:(?![:=])|=(?![=>]))")


class Occurrence(NamedTuple):
    form: Form
    """`key` is `name:` or `name=` in a list. `quoted` is in a string of nothing but names, as `"a.b.name"` is."""
    receiver: str = ""
    """The word before the dot."""


class Mention(NamedTuple):
    path: str
    line: int
    text: str
    occurrences: list[Occurrence]

    def has(self, *forms: Form) -> bool:
        return any(one.form in forms for one in self.occurrences)


def files_with(index: Index, name: str) -> list[str]:
    """In order, all that hold the name as a word, and perhaps a few that only hold a word like it."""
    words = words_of(name)
    keys = {term_hash(term) for word in words if len(word) <= MAX_WORD_CHARS for term in terms_of(word)}
    if not keys or not name.isascii():
        return [path for path, _ in index.contents.store.texts(name)] if index.files else []
    corpus = index.contents.corpus
    slots = corpus.files.postings.find(list(keys), corpus.files.alive_filter)[1]
    return sorted(corpus.records[slot].path for slot in np.flatnonzero(np.bincount(slots) >= len(keys)))


def mentions_in(index: Index, path: str, name: str) -> list[Mention]:
    text = index.text(path) or ""
    lines = list(_lines_with(text, name))
    if not lines:
        return []
    comments, mark = index.outline(path).comments, LANGUAGES[index.files[path].language].comment
    tokens = re.compile(rf"{_STRING}|/\*.*?(?:\*/|$)|{_BEFORE_COMMENT.get(mark, '')}{mark}.*")
    mentions = []
    for number, line, columns in lines:
        at = bisect.bisect_right(comments, number, key=lambda span: span[0])
        if at and number <= comments[at - 1][1]:
            found = [Occurrence("comment")]
        else:
            spans = list(tokens.finditer(line))
            found = [_occurrence(line, column, column + len(name), spans) for column in columns]
        mentions.append(Mention(path, number, line, found))
    return mentions


def _lines_with(text: str, name: str) -> Iterator[tuple[int, str, list[int]]]:
    # A pattern that begins with its literal is searched many times faster than one that looks behind.
    word = re.compile(rf"{re.escape(name)}(?<!\w.{{{len(name)}}})(?!\w)")
    number, position = 1, 0
    while found := word.search(text, position):
        start = text.rfind("\n", 0, found.start()) + 1
        number += text.count("\n", position, start)
        position = end if (end := text.find("\n", start)) >= 0 else len(text)
        line = text[start:position]
        yield number, line, [one.start() for one in word.finditer(line)][:MAX_ON_A_LINE]


def _occurrence(line: str, start: int, end: int, spans: list[re.Match[str]]) -> Occurrence:
    before = line[max(0, start - CONTEXT_CHARS) : start]
    dot = _RECEIVER.search(before[-20:])
    receiver = _last_word(before[: len(before) - len(dot[0])]) if dot else ""
    if around := next((span for span in spans if span.start() <= start < span.end()), None):
        if not around["string"]:
            return Occurrence("comment")
        if _NAMES_ONLY.fullmatch(line, around.start() + 1, around.end() - 1):
            return Occurrence("quoted", receiver or _last_word(before.removesuffix(":")))
        is_code = _INTERPOLATED.search(line, max(around.start(), start - CONTEXT_CHARS), start)
        # That is more likely a key of some JSON.
        if not is_code or (line.startswith(":", end) and not dot):
            return Occurrence("string")
    if dot:
        return Occurrence("member", receiver)
    if before.endswith((" :", "(:", "&:", "[:")):
        return Occurrence("quoted")
    return Occurrence("key" if _AFTER_KEY.match(line, end) and _BEFORE_KEY.search(before) else "bare")


def _last_word(text: str) -> str:
    found = _LAST_WORD.search(text[-MAX_WORD_CHARS // 2 :])
    return found[1] if found else ""
