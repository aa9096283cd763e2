"""Decisions that are close to one another without being the same."""

import functools
import heapq
import itertools
import json
from collections.abc import Mapping

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.embeddings import Embedding
from ctxdeck.engine.memory.recall import word_matches
from ctxdeck.engine.memory.words import key_words, stems_of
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
