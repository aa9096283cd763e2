"""Decisions that are close to one another without being the same."""

import functools
import heapq
import itertools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.embeddings import Embedding
from ctxdeck.engine.memory.recall import word_matches
from ctxdeck.engine.memory.words import STOP_WORDS, key_words, stems_of
from ctxdeck.engine.storage.sqlite import Connection

MAX_CONFLICTS = 3
MAX_COMPARED = 40
SHARED_WORDS = 0.5
SHARED_WORDS_ON_SAME_CODE = 0.3
CLOSE_COSINE = 0.62
# Nearly every decision has one of these, so sharing them says nothing.
_COMMON = frozenset(("use", "alway", "never", "must", "don", "keep", "prefer", "onli", "decid", "new"))
_ANNOUNCING = frozenset(("chose", "chosen", "went", "opt", "agre", "settl", "decis", "project", "like"))
_CORRECTION = ("instead", "rather than", "no longer", "switch to")
_TOKEN = re.compile(r"[\w<>=+#]+(?:[./@-][\w+#]+)*")
_REASON = re.compile(r",? (?:because|since|so that|as it|which|given)\b.*|, so .*| [—–] .*", re.DOTALL)
_ALTERNATIVE = r"(.+?)(?= (?:for|in|on|as|when|after)\b|[,;]|\W*$)"
_REFUSED = (
    re.compile(rf"(?:\b(?:over|instead of|rather than|in place of)|(?:,| and) not) {_ALTERNATIVE}"),
    re.compile(r"\bfrom (.+?) to\b"),
    re.compile(r"\breplac\w+ (.+?) (?:with|by)\b"),
)
_NEGATION = re.compile(
    r"\b(?:no longer|not|no|never|against|without|avoid|stop(?:ped)?|drop(?:ped)?|removed?|hate|dislike"
    r"|(?:do|does|did|wo|should|must)n['’]?t)\b"
)
_FILLER = frozenset(
    """a an the i we ve ll m re our my have has am are is will be do does to with on decided decision chose chosen
    opted agreed went go going settled use uses using used keep actually instead now anymore switched switch moved
    changed like prefer""".split()  # noqa: SIM905
)
_AFTERTHOUGHT = re.compile(r"\b(?:after all|any more|from now on|in the end|on reflection)\b")
_NUMBER_WORDS = "one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty|sixty|hundred"
# A number that counts, measures or ends the sentence. In "shard 2 is read-only" it only names.
_AMOUNT = re.compile(
    rf"(?<![\w.])(?:v?\d[\d.,]*\d|v?\d|{_NUMBER_WORDS})"
    r"(?:-?(?: ?(?:ms|s|sec|second|minute|hour|day|week|[kmg]i?b|%)s?\b|%)|(?= [a-z]{3,}s\b| for |\W*$))"
)
_SOME_AMOUNT = "0"


def possible_conflicts(db: Connection, memory: Memory, embedding: Embedding | None) -> list[Memory]:
    """Active and rejected decisions on the same subject, closest first."""
    cosines = embedding.neighbours(db, CLOSE_COSINE) if embedding else {}
    close = [
        other for other in similar(db, memory, cosines) if other.id in cosines or is_close(memory, other)
    ]
    return (close or _just_corrected(db, memory))[:MAX_CONFLICTS]


def similar(db: Connection, memory: Memory, cosines: Mapping[int, float]) -> list[Memory]:
    """The active and rejected decisions that share most with it."""
    shares = word_matches(db, key_words(memory.text))
    decisions = db.column(
        """SELECT memories.id FROM json_each(?) CROSS JOIN memories ON memories.id = value
           WHERE kind = 'decision' AND state IN ('active', 'rejected')""",
        json.dumps(list({*shares, *cosines} - {memory.id, memory.replaces})),
    )
    ids = heapq.nlargest(MAX_COMPARED, decisions, key=lambda n: (shares.get(n, 0) + cosines.get(n, 0), n))
    return records.load(db, ids)


def with_conflicts_marked(shown: list[Memory]) -> list[Memory]:
    """An agent that records a decision is told of its conflicts. Nobody is when one is captured, so the reader is."""
    active = [each for each in shown if each.state == "active" and each.kind in ("decision", "fact")]
    rivals: dict[tuple[str, int], list[int]] = {}
    for one, other in itertools.combinations(active, 2):
        comparable = (one.kind, one.scope) == (other.kind, other.scope)
        if comparable and "auto" in (one.source, other.source) and is_close(one, other):
            for marked, rival in ((one, other), (other, one)):
                if marked.by != "owner" and marked.replaces != rival.id:
                    rivals.setdefault((marked.scope, marked.id), []).append(rival.id)
    return [replace(each, conflicts_with=rivals.get((each.scope, each.id), [])) for each in shown]


def is_close(one: Memory, other: Memory) -> bool:
    ours, theirs = _subject(one.text), _subject(other.text)
    shared, fewer = len(ours & theirs), min(len(ours), len(theirs))
    if {anchor.name for anchor in one.anchors} & {anchor.name for anchor in other.anchors}:
        return shared >= max(1, SHARED_WORDS_ON_SAME_CODE * fewer)
    return shared >= max(1 if fewer <= 2 else 2, SHARED_WORDS * fewer)


def _just_corrected(db: Connection, memory: Memory) -> list[Memory]:
    """A bare "use Y instead" shares no word with what it corrects: the decision before it in its session."""
    if not any(cue in memory.text.lower() for cue in _CORRECTION) or len(_subject(memory.text)) > 2:
        return []
    return records.select(
        db,
        """session = ?1 AND +kind = 'decision' AND state = 'active' AND (id < ?2 OR ?2 = 0) AND id IS NOT ?3
           ORDER BY id DESC LIMIT 1""",
        *(memory.session, memory.id, memory.replaces),
    )


@functools.lru_cache(1024)
def _subject(text: str) -> set[str]:
    return set(stems_of(key_words(text))) - _COMMON - _ANNOUNCING


@dataclass(frozen=True)
class Statement:
    words: tuple[str, ...]
    """Stemmed and in order, without the reason, the negation and what was turned down."""
    refused: frozenset[str]
    negated: bool
    amounts: tuple[str, ...]

    @classmethod
    def of(cls, sentence: str) -> "Statement":
        text = _AFTERTHOUGHT.sub("", _REASON.sub("", sentence.lower())).rstrip(".!, ")
        refused = ""
        for pattern in _REFUSED:
            if found := pattern.search(text):
                refused, text = found[1], f"{text[: found.start()]} {text[found.end() :]}"
                break
        text, negations = _NEGATION.subn(" ", text)
        words = _stems(_AMOUNT.sub(f" {_SOME_AMOUNT} ", text))
        return cls(words, frozenset(_stems(refused)), negations % 2 == 1, tuple(_AMOUNT.findall(text)))

    @property
    def subject(self) -> frozenset[str]:
        return frozenset(self.words) - STOP_WORDS

    def repeats(self, known: "Statement") -> bool:
        said, was = ((each.words, each.negated, each.amounts) for each in (self, known))
        return said == was and self.refused <= known.refused

    def reverses(self, known: "Statement") -> bool:
        if self.negated != known.negated:
            denied, affirmed = (self, known) if self.negated else (known, self)
            same_amounts = set(denied.amounts) <= set(affirmed.amounts)
            return bool(denied.subject) and denied.subject <= affirmed.subject and same_amounts
        if self.subject == known.subject and self.amounts != known.amounts:
            return len(self.amounts) == len(known.amounts)
        if self.negated or not self.refused or not self.refused <= known.subject - self.subject:
            return False
        return known.subject - self.refused <= self.subject or self.subject <= known.subject | known.refused


def _stems(text: str) -> tuple[str, ...]:
    return tuple(stems_of([word for word in _TOKEN.findall(text) if word not in _FILLER]))
