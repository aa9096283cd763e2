"""The promise that an answer covers every write that finished before it was asked, or says that it may not."""

from typing import Any

from ctxdeck.engine.api.base import Params
from ctxdeck.engine.index.sqlite import is_damage, sqlite3
from ctxdeck.engine.service.registry import Call, Reply

ATTEMPTS = 3


def answer_fresh(call: Call, params: Params) -> tuple[Reply[Any], str]:
    """The reply, and why it may be stale; empty if it is not."""
    try:
        return _answer(call, params)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        call.engine.index.rebuild_damaged()
        return _answer(call, params)


def _answer(call: Call, params: Params) -> tuple[Reply[Any], str]:
    index = call.engine.index
    doubt = index.catch_up(build=not call.passive)
    for _ in range(ATTEMPTS):
        with index.reading():
            reply = call.operation.handler(call, params)
            changed = index.changed_on_disk({*(span.path for span in reply.served), *reply.cited})
        if not changed:
            return reply, doubt
        if not index.refresh_now(changed):
            break
    return reply, f"may be stale: {', '.join(sorted(changed)[:3])} changed while this was being answered"
