"""Finding memories by words and by meaning, and putting them in order."""

import heapq
import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from ctxdeck.engine.api.memory import Memory, Scope
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.embeddings import Embedding
from ctxdeck.engine.memory.store.expiry import DAY
from ctxdeck.engine.memory.words import key_words
from ctxdeck.engine.storage.sqlite import Connection

MAX_CANDIDATES = 500
# A word that only begins another, as `auth` begins `authenticate`, is weaker evidence.
PREFIX_WEIGHT = 0.7
SHORTEST_PREFIX = 4
# With MiniLM, unrelated sentences stay below the first cosine and paraphrases pass the second.
UNRELATED_COSINE = 0.28
SAME_TOPIC_COSINE = 0.6
MEANING_FLOOR = 0.3
AGREEMENT_BONUS = 0.25
# A hit is relevant when it matches at least this well, compared with the best.
RELEVANT_SHARE = 0.45
KIND_WEIGHTS = {"decision": 1.0, "area": 0.9, "fact": 0.8, "turn": 0.5}
REJECTION_WEIGHT = 0.9

# Turning down a change to a decision is no word against the decision, which may read the same.
REJECTIONS = """kind = 'decision' AND state = 'rejected' AND NOT EXISTS (
    SELECT 1 FROM memories AS kept WHERE +kept.state = 'active' AND +kept.kind = 'decision'
    AND (kept.uid = memories.uid OR (kept.fingerprint = memories.fingerprint AND kept.variant = memories.variant)))"""
RULINGS = (
    f"(kind = 'decision' AND state = 'active' AND author = 'owner') OR (rejected NOT NULL AND {REJECTIONS})"
)


def strength(age_days: float, uses: int, half_life_days: float) -> float:
    """Halves with each half-life, and grows with the logarithm of use."""
    return math.pow(0.5, max(0.0, age_days) / half_life_days) * (0.5 + 0.5 * math.log2(1 + uses))


def word_matches(db: Connection, words: list[str]) -> dict[int, float]:
    """For each memory, the share of the words that it has. Rare words count for more."""
    # Near enough to weigh words by, and free.
    memories = db.value("SELECT coalesce(max(id), 0) FROM memories")
    shares: defaultdict[int, float] = defaultdict(float)
    found = []
    for word in words:
        # In quotes, which no word holds, it is never an operator of FTS5.
        exact = _having(db, f'"{word}"')
        longer = _having(db, f'"{word}"*') - exact if len(word) >= SHORTEST_PREFIX else set()
        found.append((math.log(1 + (memories + 1) / (len(exact) + len(longer) + 1)), exact, longer))
    total = sum(rarity for rarity, _, _ in found)
    for rarity, exact, longer in found:
        for ids, share in ((exact, rarity / total), (longer, PREFIX_WEIGHT * rarity / total)):
            for number in ids:
                shares[number] += share
    return shares


class _Candidate(NamedTuple):
    scope: Scope
    id: int
    owner: bool
    relevance: float
    score: float


@dataclass(frozen=True)
class Search:
    topic: str
    embedding: Embedding | None
    now: float
    half_life_days: float

    def run(self, sources: Mapping[Scope, Connection], limit: int) -> tuple[list[Memory], int]:
        """The best hits, and how many were relevant. The owner's decisions and rejections lead."""
        found = [each for scope, db in sources.items() for each in self._candidates(db, scope)]
        least = RELEVANT_SHARE * max((each.relevance for each in found), default=0)
        relevant = [each for each in found if each.relevance >= least]
        best = heapq.nlargest(limit, relevant, key=lambda each: (each.owner, each.score, each.id))
        hits = [
            msgspec.structs.replace(records.get(sources[each.scope], each.id, each.scope), score=each.score)
            for each in best
        ]
        return hits, len(relevant)

    def _candidates(self, db: Connection, scope: Scope) -> list[_Candidate]:
        relevance = self._relevance(db)
        ids = list(relevance)
        if len(ids) > MAX_CANDIDATES:
            # However many turns match as well, no owner decision is crowded out.
            owned = db.run(f"SELECT id FROM memories WHERE {RULINGS}")
            ids.sort(reverse=True)
            ids.sort(key=relevance.__getitem__, reverse=True)
            ids = list({*ids[:MAX_CANDIDATES], *(number for (number,) in owned if number in relevance)})
        rows = db.run(
            f"""SELECT memories.id, kind, state, author = 'owner' OR rejected NOT NULL, reinforced, uses
               FROM json_each(?) CROSS JOIN memories ON memories.id = value
               WHERE (state = 'active' AND kind != 'withdrawal') OR ({REJECTIONS})""",
            json.dumps(ids),
        )
        candidates = []
        for number, kind, state, owner, reinforced, uses in rows:
            kept = 1.0 if owner else strength((self.now - reinforced) / DAY, uses, self.half_life_days)
            weight = REJECTION_WEIGHT if state == "rejected" else 1
            score = relevance[number] * kept * KIND_WEIGHTS[kind] * weight
            candidates.append(_Candidate(scope, number, bool(owner), relevance[number], score))
        return candidates

    def _relevance(self, db: Connection) -> dict[int, float]:
        relevance = word_matches(db, key_words(self.topic))
        near = self.embedding.neighbours(db, UNRELATED_COSINE) if self.embedding else {}
        for number, cosine in near.items():
            closeness = min(1.0, (cosine - UNRELATED_COSINE) / (SAME_TOPIC_COSINE - UNRELATED_COSINE))
            weaker, stronger = sorted(
                (MEANING_FLOOR + (1 - MEANING_FLOOR) * closeness, relevance.get(number, 0))
            )
            relevance[number] = stronger + AGREEMENT_BONUS * weaker
        return relevance


def _having(db: Connection, term: str) -> set[int]:
    return set(json.loads(db.value("SELECT json_group_array(rowid) FROM words WHERE words MATCH ?", term)))
