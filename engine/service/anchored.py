"""Telling a session of the owner's notes, and of the decisions that bear on its prompt, its code and its edits."""

import contextlib
import functools
import math
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.memory import DecisionCheck, Memory
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.anchors import anchored_to
from ctxdeck.engine.memory.decisions.breaches import find_edits, guarded
from ctxdeck.engine.memory.decisions.relevance import PER_PROMPT, bearing_on
from ctxdeck.engine.memory.embeddings import Embedding
from ctxdeck.engine.memory.facts.prose import without_injected
from ctxdeck.engine.memory.memory_text import anchored_text, delivery_key
from ctxdeck.engine.memory.recall import RULINGS
from ctxdeck.engine.review.notes import NOTES_SENT, hand_over
from ctxdeck.engine.service.registry import Call, Reply

DECISIONS_SENT = "decision"
IN_OPENING = "opening decision"
EDITS_KNOWN = "edit"
TOUCHES_TOLD = "touch"
ANCHORED_PER_ANSWER = 3
# A hook has about a second. What is slower goes on without holding it up.
MODEL_SECONDS = 0.15
# A session that reports no prompts may have begun its first command this long before we heard of it.
UNREPORTED_SECONDS = 60


def with_decisions(call: Call, reply: Reply[Any]) -> Reply[Any]:
    found, more = unsent_decisions(call, reply.served) if reply.served else ([], 0)
    return replace(reply, text=f"{reply.text}\n\n{anchored_text(found, more)}") if found else reply


def unsent_decisions(call: Call, spans: Iterable[Span]) -> tuple[list[Memory], int]:
    """A few decisions, and how many more are left for the next answer about this code."""
    part = call.memory
    with part.store.read() as db:
        found = {delivery_key(each): each for each in anchored_to(db, part.code, spans)}
    held = call.deliveries.held(DECISIONS_SENT) if call.session else set()
    unsent = [key for key in found if key not in held]
    keys = unsent[:ANCHORED_PER_ANSWER]
    if call.session:
        keys = call.deliveries.send(DECISIONS_SENT, keys)
    return [found[key] for key in keys], max(0, len(unsent) - ANCHORED_PER_ANSWER)


def decisions_for_prompt(call: Call, prompt: str) -> list[Memory]:
    part, prompt = call.memory, without_injected(prompt)
    with part.store.read() as db:
        if not prompt.strip() or not (rulings := records.select(db, RULINGS)):
            return []
        embedding = _quick_embedding(call, prompt)
        bearing = bearing_on(prompt, rulings, embedding.neighbours(db, -1) if embedding else None)
    found = {delivery_key(each): each for each in part.code.all_checked(bearing)}
    if not call.session:
        return list(found.values())[:PER_PROMPT]
    held = call.deliveries.held(DECISIONS_SENT) | call.deliveries.held(IN_OPENING)
    unsent = [key for key in found if key not in held][:PER_PROMPT]
    return [found[key] for key in call.deliveries.send(DECISIONS_SENT, unsent)]


def note_earlier_edits(call: Call, deadline: float) -> None:
    """At the start of a turn: what is in the work tree already is not the agent's doing.

    It takes at most half the time that is left, and then goes on in the background.
    """
    part, (decisions, began, _), now = call.memory, _guarded_since(call), time.time()
    if decisions:
        deliveries = call.deliveries
        noting = part.background.submit(
            lambda: deliveries.note(EDITS_KNOWN, find_edits(part.code, decisions, began, (0, now)).keys)
        )
        with contextlib.suppress(TimeoutError):
            noting.result(max(0, deadline - time.time()) / 2 if deadline else None)


def untold_edits(call: Call, named: list[str]) -> DecisionCheck:
    """Each new breach, and once a session each decision without a check whose code has changed."""
    decisions, began, since = _guarded_since(call)
    if not decisions:
        return DecisionCheck([], 0)
    found = find_edits(call.memory.code, decisions, began, (since, math.inf), named)
    deliveries = call.deliveries
    held = deliveries.held(EDITS_KNOWN)
    deliveries.release(EDITS_KNOWN, found.mended(held))
    told = deliveries.held(TOUCHES_TOLD)
    due = [
        each
        for each in found.only(set(found.keys) - held)
        if each.breaches or str(each.decision.id) not in told
    ]
    # The rest stay due, and come after the next call.
    due = due[:ANCHORED_PER_ANSWER]
    ids = {each.decision.id for each in due}
    deliveries.send(EDITS_KNOWN, [key for key, breach in found.breaches.items() if breach.decision in ids])
    deliveries.send(TOUCHES_TOLD, [str(each.decision.id) for each in due if not each.breaches])
    deliveries.send(DECISIONS_SENT, [delivery_key(each.decision) for each in due])
    unchecked = deliveries.send("unchecked", found.check.unchecked)
    return DecisionCheck(due, sum(len(each.breaches) for each in due), unchecked)


def _guarded_since(call: Call) -> tuple[list[Memory], float, float]:
    """The owner's decisions that an edit could touch, when the turn began, and from when its edits may date."""
    with call.memory.store.read() as db:
        prompted, started = db.run(
            """SELECT (SELECT max(started) FROM turns WHERE session = ?1 AND prompt != ''),
                      coalesce((SELECT started FROM sessions WHERE id = ?1), ?2)""",
            call.required_session,
            time.time(),
        ).fetchone()
        decisions = guarded(records.owner_decisions(db))
    return decisions, prompted or started, prompted or started - UNREPORTED_SECONDS


def _quick_embedding(call: Call, text: str) -> Embedding | None:
    if (embedder := call.engine.index.embedder()) is None:
        return None
    work = call.memory.background.submit(functools.partial(Embedding.of, embedder, text, query=True))
    try:
        return work.result(MODEL_SECONDS)
    except (TimeoutError, EngineError):
        work.cancel()
        return None


def due_notes(call: Call, room: int = 0) -> tuple[list[int], str]:
    """The owner's notes for this session. They count as delivered, unless the answer turns out not to arrive."""
    ids, text = hand_over(call.memory.store, call.required_session, room)
    if ids:
        call.sent.append((NOTES_SENT, list(map(str, ids))))
    return ids, text
