"""Whether two sentences say the same, or the later takes the earlier back. When in doubt, neither."""

import re
from dataclasses import dataclass

from ctxdeck.engine.memory.words import STOP_WORDS, stems_of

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
