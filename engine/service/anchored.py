"""Telling a session of the decisions about the code that it is shown or touches."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.memory.decisions.anchors import anchored_to
from ctxdeck.engine.memory.memory_text import anchored_text, delivery_key
from ctxdeck.engine.service.memory import deliveries_of, memory_of
from ctxdeck.engine.service.registry import Call, Reply

DECISIONS_SENT = "decision"
ANCHORED_PER_ANSWER = 3


def with_decisions(call: Call, reply: Reply[Any]) -> Reply[Any]:
    found, more = unsent_decisions(call, reply.served) if reply.served else ([], 0)
    return replace(reply, text=f"{reply.text}\n\n{anchored_text(found, more)}") if found else reply


def unsent_decisions(call: Call, spans: Iterable[Span]) -> tuple[list[Memory], int]:
    """A few decisions, and how many more are left for the next answer about this code."""
    part = memory_of(call)
    with part.store.read() as db:
        found = {
            delivery_key(each): each for each in map(part.code.checked, anchored_to(db, part.code, spans))
        }
    held = deliveries_of(call).held(DECISIONS_SENT) if call.session else set()
    unsent = [key for key in found if key not in held]
    keys = unsent[:ANCHORED_PER_ANSWER]
    if call.session:
        keys = deliveries_of(call).send(DECISIONS_SENT, keys)
    return [found[key] for key in keys], max(0, len(unsent) - ANCHORED_PER_ANSWER)
