"""Keeping what extraction finds: marked as automatic, never as the owner's, and only once."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Anchor, Kind, Memory
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.conflicts import possible_conflicts
from ctxdeck.engine.memory.facts.extraction import SINGLE_VALUED, Fact, decisions_in, facts_in, read_fact
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.memory.words import key_words
from ctxdeck.engine.storage.sqlite import Connection

# A sentence that holds this much of a known decision is the agent telling of it, not a new one.
RETOLD_SHARE = 0.75

_ASIDE = re.compile(r"[,;(]| (?:for|over|to|than|because|so|but|any ?more|instead|in|on|with)\b")


@dataclass(frozen=True)
class Capture:
    store: MemoryStore
    profile: MemoryStore
    scrub: Scrubber
    session: str
    turn: int
    now: float

    def from_user(self, message: str) -> int:
        """How many facts were new."""
        new = 0
        for fact in facts_in(message):
            with (self.profile if fact.personal else self.store).write(durable=True) as db:
                new += self._keep_fact(db, fact)
        return new

    def from_agent(self, message: str, anchors_in: Callable[[str], list[Anchor]]) -> int:
        """How many decisions were new. They stay out of the inbox: nobody asked for them."""
        new = 0
        for text in map(self.scrub.text, decisions_in(message)):
            memory = self._memory("decision", text, anchors=anchors_in(text))
            with self.store.write(durable=True) as db:
                known = records.was_forgotten(db, text) or records.same_text(db, "decision", text)
                if not known and not _is_retold(db, memory):
                    Step(db, "capture", self.now).create(memory, "captured")
                    new += 1
        return new

    def _keep_fact(self, db: Connection, fact: Fact) -> bool:
        text = self.scrub.text(fact.sentence)
        if records.was_forgotten(db, text):
            return False
        known = records.select(db, "kind = 'fact' AND state = 'active'")
        if twin := next((each for each in records.same_text(db, "fact", text) if each in known), None):
            records.reinforce(db, twin, self.now)
            return False
        rivals = [each for each in known if _contradicts(fact, each)]
        # An old transcript must not overrule what was said since.
        if any(rival.reinforced > self.now for rival in rivals):
            return False
        step = Step(db, "capture", self.now)
        stored = step.create(self._memory("fact", text, key=fact.key), "captured")
        for rival in rivals:
            step.supersede(rival, stored)
        return True

    def _memory(self, kind: Kind, text: str, *, key: str = "", anchors: list[Anchor] | None = None) -> Memory:
        origin = {"source": "auto", "session": self.session, "turn": self.turn}
        return replace(Memory(0, kind, text, "agent", key=key, anchors=anchors or []), **origin)


def _contradicts(fact: Fact, known: Memory) -> bool:
    if fact.key == known.key and fact.key in SINGLE_VALUED:
        return True
    subject = _subject(fact)
    if not subject or not all(word in known.text.lower() for word in subject):
        return False
    earlier = read_fact(known.text)
    return earlier is not None and earlier.negated != fact.negated and _subject(earlier) == subject


def _subject(fact: Fact) -> set[str]:
    return set(key_words(_ASIDE.split(fact.subject)[0])) - {"not"}


def _is_retold(db: Connection, memory: Memory) -> bool:
    words = set(key_words(memory.text))
    known = (set(key_words(other.text)) for other in possible_conflicts(db, memory, None))
    return any(len(theirs & words) >= RETOLD_SHARE * len(theirs) for theirs in known)
