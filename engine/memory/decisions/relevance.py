"""Which decisions bear on a prompt. Silence is the usual answer: a wrong one teaches the agent to skip them all."""

import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple

from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.memory.decisions import vocabulary
from ctxdeck.engine.memory.words import STOP_WORDS, stems_of, words_of

PER_PROMPT = 3
MAX_PROMPT_CHARS = 6000
TUNED_AMONG = 200
MAX_PASSAGES = 40
USUAL_TERMS, USUAL_PASSAGES = 12, 3
LONGEST_PHRASE = 3

_ENQUIRY = re.compile(
    r"\W*(?:what(?! would| if| about)|where|when (?:was|did)|why(?! not| don)|who|which"
    r"|how (?:many|much|does|is|are)|is|are|does"
    r"|the|my|i get|i['’]m getting"
    r"|explain|describe|summari[sz]e|list|find|count|tell me|show me|help me understand)\b",
    re.IGNORECASE,
)
_NEW_DEPENDENCY = re.compile(
    r"\b(?:(?:add|install|pull in|bring in|introduce|use|find)\b(?: (?!to\b|in\b|of\b)\S+){0,3} "
    r"(?:librar(?:y|ies)|lib|packages?|crates?|gems?|deps?|sdk)|(?:pip|npm|pnpm|yarn|uv|cargo|gem|poetry|go)"
    r" (?:install|add|get|i) (?!and\b|then\b|to\b))\b",
    re.IGNORECASE,
)
_PRODUCT = re.compile(r"\b([A-Z]{2,})s\b|\b[A-Z][a-z]+[A-Z]\w*")
_IDENTIFIER = re.compile(r"\b[A-Za-z]\w+[._][A-Za-z]\w+")
_FILE_ENDING = re.compile(r"(?<=\w)\.(?:py|[jt]sx?|go|rs|rb|java|md)\b")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+|`[^`]+`|\b[a-z]+[A-Z]\w+")


@dataclass(frozen=True)
class Weights:
    """Chosen on the tuning sets of `benchmarks.decision_prompts`."""

    filler: float = 0.1
    common: float = 0.45
    everyday: float = 0.85
    """Of a word that most projects' commit messages use. `scripts.everyday_words` lists them."""
    rare: float = 1.2
    technical: float = 1.5
    """Of a word that the vocabulary lists under a subject, or that a decision writes as a name."""
    subject: float = 0.9
    """Of a match by subject, against one by the word itself."""
    further: float = 1.3
    """Of each match after the best: one shared word is often chance, and two seldom are."""
    reason: float = 0.4
    rarity: float = 0.1
    """How fast a word loses weight as more decisions have it."""
    decision_length: float = 0.15
    enquiry: float = 0.6
    """Of a sentence that only asks about the code, or tells of a symptom."""
    meaning: float = 1.05
    neutral_cosine: float = 0.28
    threshold: float = 0.88
    """Among `TUNED_AMONG` decisions. Among fewer, a shared word is less often chance, so less is asked."""
    runner_up: float = 0.65
    """The share of the best score that another needs."""


WEIGHTS = Weights()


class _Term(NamedTuple):
    stems: tuple[str, ...]
    """Several for a phrase."""
    names: frozenset[int]
    """The subjects for which it is a word."""
    examples: frozenset[int]

    def likeness(self, other: "_Term", weights: Weights) -> float:
        if self.stems == other.stems:
            return 1
        related = self.names & (other.names | other.examples) or self.examples & other.names
        return weights.subject if related else weights.subject / 2 if self.examples & other.examples else 0


def bearing_on(
    prompt: str, decisions: Sequence[Memory], cosines: Mapping[int, float] | None, weights: Weights = WEIGHTS
) -> list[Memory]:
    """Best first. `cosines` are by id, if there is a model."""
    scored = sorted(
        zip(scores(prompt, decisions, cosines, weights), decisions, strict=True), key=lambda x: -x[0]
    )
    threshold = weights.threshold * (max(10, len(decisions)) / TUNED_AMONG) ** 0.05
    least = max(threshold, weights.runner_up * scored[0][0]) if scored else 0
    return [decision for score, decision in scored if score >= least]


def scores(
    prompt: str, decisions: Sequence[Memory], cosines: Mapping[int, float] | None, weights: Weights = WEIGHTS
) -> list[float]:
    """Each decision's, against the sentence of the prompt that it fits best."""
    described = [_described(each.text, each.rejection or each.reason, _places(each)) for each in decisions]
    names = {stem for each in decisions for stem in _names_in(each.text)}
    having = Counter(term.stems for said, _ in described for term in said)

    @functools.cache
    def weight(term: _Term) -> float:
        first, *rest = term.stems
        if not rest and (first in _FILLER or first.isdigit()):
            prior = weights.filler
        elif not rest and first in _COMMON:
            prior = weights.common
        elif term.names or term.examples or first in names:
            prior = weights.technical
        else:
            prior = weights.everyday if first in _EVERYDAY else weights.rare
        return prior / math.pow(max(1, having[term.stems]), weights.rarity)

    sentences = re.split(
        r"(?<=[.!?])\s+|\n", _NEW_DEPENDENCY.sub(r"\g<0> (add a dependency) ", _both_ends(prompt))
    )
    pairs = map(" ".join, itertools.pairwise(sentences))
    passages = list(dict.fromkeys(filter(str.strip, [*sentences, *pairs])))
    passages = [*passages[: MAX_PASSAGES // 2], *passages[MAX_PASSAGES // 2 :][-MAX_PASSAGES // 2 :]]
    keyed = []
    for text in passages:
        terms = _terms(text)
        # The more that is said, the more words are shared by chance.
        dilution = (
            math.sqrt(max(1, len(terms) / USUAL_TERMS)) * max(1, len(passages) / USUAL_PASSAGES) ** 0.15
        )
        keyed.append((terms, _keys(terms), (weights.enquiry if _ENQUIRY.match(text) else 1) / dilution))
    found = []
    for decision, (said, why) in zip(decisions, described, strict=True):
        length = max(1, sum(map(weight, said))) ** weights.decision_length
        own = [*((term, 1.0) for term in said), *((term, weights.reason) for term in why)]
        best = 0.0
        its_keys = _keys(said) | _keys(why)
        for terms, keys, worth in (each for each in keyed if not its_keys.isdisjoint(each[1])):
            matches = [
                (share * likeness * (weight(mine) + weight(asked)) / 2, mine, asked)
                for mine, share in own
                if not keys.isdisjoint(_keys((mine,)))
                for asked in terms
                if (likeness := mine.likeness(asked, weights))
            ]
            best = max(best, _evidence(matches, weights) * worth / length)
        if cosines is not None and decision.id in cosines:
            best += weights.meaning * (cosines[decision.id] - weights.neutral_cosine)
        found.append(best)
    return found


def _evidence(matches: list[tuple[float, _Term, _Term]], weights: Weights) -> float:
    """A word counts once on each side, in its best match."""
    total = 0.0
    mine_used: set[str] = set()
    asked_used: set[str] = set()
    for value, mine, asked in sorted(matches, key=lambda match: -match[0]):
        if not mine_used.issuperset(mine.stems) and not asked_used.issuperset(asked.stems):
            total += value * (weights.further if total else 1)
            mine_used.add(mine.stems[-1])
            asked_used.add(asked.stems[-1])
    return total


@functools.lru_cache(16384)
def _keys(terms: tuple[_Term, ...]) -> frozenset[object]:
    return frozenset(key for term in terms for key in (term.stems, *term.names, *term.examples))


def _both_ends(prompt: str) -> str:
    """The request is before or after what was pasted."""
    half = MAX_PROMPT_CHARS // 2
    return prompt if len(prompt) <= MAX_PROMPT_CHARS else f"{prompt[:half]}\n{prompt[-half:]}"


def _places(decision: Memory) -> str:
    return " ".join(
        each.symbol or each.path.rstrip("/").rpartition("/")[2].partition(".")[0] for each in decision.anchors
    )


@functools.lru_cache(8192)
def _described(text: str, reason: str, places: str) -> tuple[tuple[_Term, ...], tuple[_Term, ...]]:
    said = _terms(f"{text}. {places}")
    return said, tuple(term for term in _terms(reason) if term not in said)


@functools.lru_cache(8192)
def _names_in(text: str) -> list[str]:
    return stems_of(words_of(" ".join(_NAME.findall(text))))


def _terms(text: str) -> tuple[_Term, ...]:
    # "PDFs" is a plural, and "TypeScript" has nothing to do with types or scripts.
    words = words_of(_PRODUCT.sub(lambda found: (found[1] or found[0]).lower(), _FILE_ENDING.sub("", text)))
    known, stems, found, start = _known_terms(), stems_of(words), [], 0
    while start < len(stems):
        phrases = (tuple(stems[start : start + length]) for length in range(LONGEST_PHRASE, 1, -1))
        phrase = next((each for each in phrases if each in known), (stems[start],))
        found += [phrase] if len(phrase) > 1 or words[start] not in STOP_WORDS else []
        # The last word of "credit card" also meets "card number".
        found += [phrase[-1:]] if len(phrase) > 1 and words[start + len(phrase) - 1] not in STOP_WORDS else []
        start += len(phrase)
    found += [(name.lower(),) for name in _IDENTIFIER.findall(text)]
    return tuple(known.get(each) or _Term(each, frozenset(), frozenset()) for each in dict.fromkeys(found))


@functools.cache
def _known_terms() -> dict[tuple[str, ...], _Term]:
    subjects: dict[tuple[str, ...], tuple[set[int], set[int]]] = {}
    for number, line in enumerate(re.split(r"\n(?! {8})", vocabulary.SUBJECTS)):
        for side, phrases in enumerate(line.split(":")):
            for phrase in phrases.split():
                stems = tuple(stems_of(re.split(r"[+.]", phrase)))
                subjects.setdefault(stems, (set(), set()))[side].add(number)
    return {
        stems: _Term(stems, frozenset(names), frozenset(examples))
        for stems, (names, examples) in subjects.items()
    }


_FILLER = frozenset(stems_of(vocabulary.FILLER.split()))
_COMMON = frozenset(stems_of(vocabulary.COMMON.split()))
_EVERYDAY = frozenset(files(__package__).joinpath("everyday_words.txt").read_text(encoding="utf-8").split())
