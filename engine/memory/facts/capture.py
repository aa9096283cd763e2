"""Keeping what extraction finds: marked as automatic, never as the owner's, and only once."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Anchor, Kind, Memory
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.conflicts import Statement, is_close, similar
from ctxdeck.engine.memory.decisions.proposals import awaits_owner
from ctxdeck.engine.memory.facts.extraction import (
    SINGLE_VALUED,
    Fact,
    changes_of_mind_in,
    decisions_in,
    facts_in,
    read_fact,
)
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.memory.store.database import MemoryStore, note_change
from ctxdeck.engine.memory.words import key_words
from ctxdeck.engine.storage.sqlite import Connection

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
        """How many decisions were new. They stay out of the inbox, unless they go against the owner's."""
        new, decided = 0, decisions_in(message)
        for sentence in dict.fromkeys([*decided, *changes_of_mind_in(message)]):
            memory = self._memory("decision", sentence)
            memory = replace(memory, anchors=anchors_in(memory.text))
            with self.store.write(durable=True) as db:
                new += self._keep_decision(db, memory, only_if_known=sentence not in decided)
        return new

    def _keep_decision(self, db: Connection, memory: Memory, *, only_if_known: bool) -> bool:
        statement, others = Statement.of(memory.text), similar(db, memory, {})
        active = [each for each in others if each.state == "active"]
        rivals = [each for each in active if statement.reverses(Statement.of(each.text))]
        if records.was_forgotten(db, memory.text) or self._is_outdated(rivals):
            return False
        if only_if_known and not rivals and not any(is_close(memory, each) for each in active):
            return False
        retold = [
            each
            for each in others
            if each.variant == memory.variant and statement.repeats(Statement.of(each.text))
        ]
        if retold and all(each.state == "rejected" for each in retold):
            return False
        step = Step(db, "capture", self.now)
        stored = next((each for each in retold if each.state == "active"), None)
        owners = next((each for each in rivals if each.by == "owner"), None)
        if stored is None and owners:
            stored = step.create(replace(memory, replaces=owners.id, inbox="waiting"), "captured")
            note_change(db, "proposal", stored.id)
        stored = stored or step.create(memory, "captured")
        for rival in rivals:
            if rival.by != "owner" and not awaits_owner(rival):
                step.supersede(rival, stored)
        return not retold

    def _keep_fact(self, db: Connection, fact: Fact) -> bool:
        memory = self._memory("fact", fact.sentence, key=fact.key)
        if records.was_forgotten(db, memory.text):
            return False
        if twin := next((each for each in records.same_text(db, memory) if each.state == "active"), None):
            records.reinforce(db, twin, self.now)
            return False
        known = records.select(db, "kind = 'fact' AND state = 'active'")
        rivals = [each for each in known if _contradicts(fact, each)]
        if self._is_outdated(rivals):
            return False
        step = Step(db, "capture", self.now)
        stored = step.create(memory, "captured")
        for rival in rivals:
            step.supersede(rival, stored)
        return True

    def _is_outdated(self, rivals: list[Memory]) -> bool:
        """An old transcript must not overrule what was said since."""
        return any(rival.reinforced > self.now for rival in rivals)

    def _memory(self, kind: Kind, sentence: str, key: str = "") -> Memory:
        text = self.scrub.text(sentence)
        origin = {"source": "auto", "session": self.session, "turn": self.turn}
        return replace(
            Memory(0, kind, text, "agent", key=key, variant=records.variant_of(sentence, text)), **origin
        )


def _contradicts(fact: Fact, known: Memory) -> bool:
    if fact.key == known.key and fact.key in SINGLE_VALUED:
        return True
    if Statement.of(fact.sentence).reverses(Statement.of(known.text)):
        return True
    subject = _subject(fact)
    if not fact.role and (not subject or not all(word in known.text.lower() for word in subject)):
        return False
    if (earlier := read_fact(known.text)) is None:
        return False
    if earlier.negated != fact.negated:
        return _subject(earlier) == subject and earlier.role == fact.role
    return bool(fact.role) and earlier.role == fact.role and not fact.negated


def _subject(fact: Fact) -> set[str]:
    return set(key_words(_ASIDE.split(fact.subject)[0])) - {"not"}
