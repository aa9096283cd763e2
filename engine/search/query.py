"""Reading a query: its terms, the names and places in it, and what kind of question it is."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ctxdeck.engine.index.postings import Mask
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.terms import definition_key, is_cjk, joined, parts_of, stem, terms_of, words_of
from ctxdeck.engine.search.reports import Report, read_report
from ctxdeck.engine.search.vocabulary import (
    CHANGE_VERBS,
    EQUIVALENTS,
    FILLER_WORDS,
    QUESTION_WORDS,
    STOP_WORDS,
)

MAX_WORDS = 96
MAX_REPORT_TERMS = 220
MAX_REPORT_COMPOUNDS = 60
MAX_EMBEDDED_CHARS = 2000
FILLER_WEIGHT = 0.35
JOINED_WEIGHT = 0.6
IDENTIFIER_WEIGHT = 1.0
EQUIVALENT_WEIGHT = 0.45
CHARACTER_WEIGHT = 0.3

_IDENTIFIER = re.compile(r"[`'\"]?[@$]?(\w+(?:(?:\.|::|->|#|\\|-)\$?\w+)*)[?!]?(?:\(\))?[`'\"]?")
_QUALIFIER = re.compile(r"\.|::|->|#|\\")
_QUOTED = re.compile(r"`([^`]+)`|\b(\w++)\(|\w(?:\.|::|#|->)(\w+)")
_TOPIC_PREFIX = re.compile(r"[\w,/()\[\] .-]{1,24}: ")
_PLACE = re.compile(
    r"""(?<![\w./\\@+-])(?P<path>(?:[\w.@+-]*+[/\\])*+[\w.@+-]+\.[A-Za-z]\w{0,9}|(?:[\w.@+-]*+/)++[\w.@+-]*+)"""
    r"""(?:(?:["']?,? (?:on )?line |:line |[:(]|\#L)(?P<line>\d{1,8}))?"""
)
_ROLE_WORDS = {
    Role.TEST: "test tests tested testing spec specs fixture fixtures unittest mock mocks",
    Role.EXAMPLE: "example examples sample samples demo demos benchmark benchmarks",
    Role.DOCS: "doc docs documentation documented readme guide tutorial manual faq",
    Role.CHANGELOG: "changelog changes release releases released",
    Role.DATA: "json yaml yml toml xml ini workflow manifest dependencies ci",
    Role.VENDORED: "vendor vendored generated",
}
_ROLE_BY_WORD = {word: role for role, words in _ROLE_WORDS.items() for word in words.split()}


def _asking_for(nouns: str, more: str) -> re.Pattern[str]:
    links = (
        "for|of|on|about|that|which|where|covering|cover|covers|checking|showing|says?|explains?|explaining"
    )
    return re.compile(rf"\b(?:(?:{nouns}) (?:{links})\b|(?:{nouns})\W*$|{more})", re.IGNORECASE)


_ROLE_REQUESTS = {
    Role.TEST: _asking_for(
        "tests?|specs?", r"(?:unit|integration|which|what) tests?|test cases?|tested\b|^tests?\b"
    ),
    Role.EXAMPLE: _asking_for("examples?|samples?|demos?|benchmarks?", r"^examples?\b"),
    Role.DOCS: _asking_for(
        "docs|documentation|guide|tutorial|manual", r"readme\b|documented\b|^(?:docs|documentation) "
    ),
    Role.CHANGELOG: re.compile(r"\b(?:change ?log|release notes)\b", re.IGNORECASE),
}


@dataclass(frozen=True)
class Place:
    """A path in the query, as it was spelt: perhaps another machine's, or only a file name."""

    path: str
    line: int


@dataclass
class Query:
    text: str
    words: list[str]
    """Lower-case parts in order, stop words included."""
    core: dict[str, str] = field(default_factory=dict)
    """The terms that the query is about, each with the word that it came from."""
    weights: dict[str, float] = field(default_factory=dict)
    """Every term to look up: the core ones first, then joined forms and abbreviations."""
    compounds: list[str] = field(default_factory=list)
    """The term of each whole identifier that has several parts."""
    names: dict[str, float] = field(default_factory=dict)
    """What might be defined somewhere, by how surely it is meant as a name."""
    identifier: list[str] = field(default_factory=list)
    """If the query is one name, its qualifiers and then the name."""
    places: list[Place] = field(default_factory=list)
    """The most telling first."""
    mentioned_roles: set[Role] = field(default_factory=set)
    wanted_roles: set[Role] = field(default_factory=set)
    corrections: Mapping[str, str] = field(default_factory=dict)
    report: Report | None = None
    """If the query is a bug report, its parts. Then `text` and `words` are its title's."""

    def add(self, term: str, weight: float) -> None:
        self.weights[term] = max(weight, self.weights.get(term, 0.0))

    @property
    def corrected_text(self) -> str:
        text = self.text[:MAX_EMBEDDED_CHARS]
        for typed, meant in self.corrections.items():
            text = text.replace(typed, meant)
        return text

    @property
    def highlights(self) -> list[str]:
        """Each word up to where its stem leaves it, so that "registered" marks "register" too."""
        return [
            term if word.startswith(term) else word[: max(3, len(term) - 1)]
            for term, word in self.core.items()
        ]

    def sidelined_roles(self) -> Mask:
        """By role: whether it is something other than code that the query does not mention."""
        sidelined = np.ones(len(Role), np.bool_)
        sidelined[[Role.CODE, *self.mentioned_roles, *self.wanted_roles]] = False
        return sidelined

    def form(self) -> dict[str, float]:
        """What tells a question about a topic from a description of particular lines."""
        opening = self.words[0] if self.words else ""
        prefix = _TOPIC_PREFIX.match(self.text)
        return {
            "always": 1.0,
            "identifier": bool(self.identifier),
            "question": opening in QUESTION_WORDS and not self.identifier,
            "change": (_is_change_verb(opening) or prefix is not None) and not self.identifier,
            "quotes": not self.identifier and any(mark in self.text for mark in "`'\"(#"),
            "length": math.log(1 + min(len(self.words), 20)) - 2,
            "topics": "and" in self.words,
            "names": math.log1p(len(self.compounds)) * (not self.identifier),
            "condition": not {"when", "if", "not", "instead", "should", "only", "after"}.isdisjoint(
                self.words[1:]
            ),
        }


def _is_change_verb(word: str) -> bool:
    return not CHANGE_VERBS.isdisjoint(
        {word, word.removesuffix("ed"), word.removesuffix("d"), word.removesuffix("es")}
    )


def read_query(
    text: str, corrections: Mapping[str, str] | None = None, fillers: Collection[str] = ()
) -> Query:
    """`corrections` replaces misspelt lower-case words. `fillers` say little in this project."""
    text = text.strip()
    if report := read_report(text):
        return _read_report(report, fillers)
    return _read_question(text, corrections or {}, fillers)


def _read_question(text: str, fixes: Mapping[str, str], fillers: Collection[str]) -> Query:
    raw = _clipped(words_of(text))
    split = [[word] if is_cjk(word) else [fixes.get(part, part) for part in parts_of(word)] for word in raw]
    query = Query(text, [part for parts in split for part in parts], corrections=fixes)
    alone = _IDENTIFIER.fullmatch(text)
    if alone and query.words and not any(map(is_cjk, raw)):
        query.identifier = _QUALIFIER.split(alone[1])
    _add_core_terms(query, fillers)
    _add_joined_terms(query, split)
    _add_names(query, raw, split)
    query.places = list(_places(text))[:MAX_WORDS] if "." in text or "/" in text else []
    # `package.json` and `JsonFormatter` ask for no data file, but `test_refund` does ask for a test.
    apart = [word.strip("`'\"()?!.,:;").lower() for word in text.split(None, MAX_WORDS)]
    mentions = [*apart, *(parts[0] for parts in split if parts and parts[0] == "test")]
    query.mentioned_roles = {_ROLE_BY_WORD[word] for word in mentions if word in _ROLE_BY_WORD}
    if query.mentioned_roles and not query.identifier and not _is_change_verb(query.words[0]):
        query.wanted_roles = {role for role, request in _ROLE_REQUESTS.items() if request.search(text)}
    return query


def _read_report(report: Report, fillers: Collection[str]) -> Query:
    """A report asks for the code at fault, whatever it says of tests or docs. A word counts by how often it comes."""
    query, text = _read_question(report.title, {}, fillers), report.text
    query.report, query.identifier = report, []
    query.mentioned_roles, query.wanted_roles = set(), set()
    of_title, query.weights = query.weights, {}
    counts, compounds = Counter[str](), Counter[str]()
    for word, count in Counter(words_of(text)).items():
        parts = terms_of(word[:200]) if is_cjk(word) else parts_of(word[:200])
        if len(parts) > 1 and not is_cjk(word):
            compounds[joined(parts)] += count
            query.names.setdefault("".join(parts), 0.7)
        for part in parts:
            if len(part) > 1 and part not in STOP_WORDS and not part[0].isdigit():
                counts[stem(part)] += count
                if len(query.core) < MAX_REPORT_TERMS:
                    query.core.setdefault(stem(part), part)
    for term, word in query.core.items():
        weight = FILLER_WEIGHT if word in FILLER_WORDS or word in fillers else 1.0
        query.add(term, weight * (1 + math.log(counts[term] or 1)))
    query.compounds = list(dict.fromkeys([*query.compounds, *compounds]))[:MAX_REPORT_COMPOUNDS]
    for term in query.compounds:
        query.add(term, IDENTIFIER_WEIGHT * (1 + math.log(compounds[term] or 1)))
    for term, weight in of_title.items():
        query.add(term, weight)
    query.names = dict(itertools.islice(query.names.items(), MAX_REPORT_TERMS))
    framed = [Place(frame.path, frame.line) for frame in report.frames]
    query.places = list(dict.fromkeys([*framed, *_places(text)]))[:MAX_WORDS]
    return query


def stems_of(text: str) -> set[str]:
    """Every term of a text, with neighbouring words joined as well."""
    words = words_of(text)
    pairs = {joined([one.lower(), two.lower()]) for one, two in itertools.pairwise(words[:MAX_WORDS])}
    return pairs.union(*(terms_of(word[:200]) for word in set(words)))


def _clipped(words: list[str]) -> list[str]:
    """A long paste says what went wrong at one end or the other."""
    kept = words if len(words) <= MAX_WORDS else words[: MAX_WORDS // 2] + words[-MAX_WORDS // 2 :]
    return [word[:200] for word in kept]


def _add_core_terms(query: Query, fillers: Collection[str]) -> None:
    long_enough = [word for word in query.words if len(word) > 1 or is_cjk(word)]
    telling = [word for word in long_enough if word not in STOP_WORDS] or long_enough
    for position, word in enumerate(telling):
        if is_cjk(word):
            for term in terms_of(word):
                query.core[term] = term
                query.add(term, 1.0 if len(term) == min(2, len(word)) else CHARACTER_WEIGHT)
        else:
            frames = word in FILLER_WORDS or word in fillers or (position == 0 and _is_change_verb(word))
            query.core.setdefault(stem(word), word)
            query.add(stem(word), FILLER_WEIGHT if frames and not query.identifier else 1.0)


def _add_joined_terms(query: Query, split: list[list[str]]) -> None:
    for term in query.core:
        for equivalent in EQUIVALENTS.get(term, ()):
            query.add(equivalent, EQUIVALENT_WEIGHT * query.weights[term])
    if query.identifier and "-" in query.identifier[-1]:
        split = [query.words]
    query.compounds = list(dict.fromkeys(joined(parts) for parts in split if len(parts) > 1))
    for compound in query.compounds:
        query.add(compound, IDENTIFIER_WEIGHT)
    for run in word_runs(query.words):
        query.add(joined(run), JOINED_WEIGHT)


def word_runs(words: list[str]) -> Iterator[list[str]]:
    """Neighbouring words that could be one identifier."""
    for size in (2, 3):
        for start in range(len(words) - size + 1):
            run = words[start : start + size]
            if not is_cjk(run[0]) and sum(word in STOP_WORDS for word in run) <= 1 and "the" not in run:
                yield run


def _add_names(query: Query, raw: list[str], split: list[list[str]]) -> None:
    if query.identifier:
        name = "".join(query.corrections.get(part, part) for part in parts_of(query.identifier[-1]))
        query.names[definition_key(name)] = 1.0
        return
    quoted = {word for found in _QUOTED.findall(query.text) for word in words_of(" ".join(found))}
    names = {"".join(run): 0.5 for run in word_runs(query.words)}
    for position, (word, parts) in enumerate(zip(raw, split, strict=True)):
        if len(parts) > 1 or word in quoted:
            names["".join(parts)] = 1.0
        elif parts and parts[0] not in STOP_WORDS:
            names.setdefault(parts[0], 0.6 if position and word.istitle() else 0.2)
    query.names = names


def _places(text: str) -> Iterator[Place]:
    found = [Place(one["path"].replace("\\", "/"), int(one["line"] or 0)) for one in _PLACE.finditer(text)]
    # Python lists the innermost frame last; other languages list it first.
    return reversed(found) if 'File "' in text else iter(found)
