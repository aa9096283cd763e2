"""The promise that an answer covers every write that finished before it was asked, or says that it may not."""

from typing import Any

from ctxdeck.engine.api.base import Params
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.service.graph import GraphKeeper
from ctxdeck.engine.service.registry import Call, Reply
from ctxdeck.engine.storage.sqlite import is_damage, sqlite3

ATTEMPTS = 3
GRAPH_PATIENCE = 5.0
# When the index is behind too, the caller has already been kept waiting.
SHORT_GRAPH_PATIENCE = 1.0


def answer_fresh(call: Call, params: Params) -> tuple[Reply[Any], str]:
    """The reply, and why it may be stale; empty if it is not."""
    # An error does not say which file is damaged, so the cheaper one is rebuilt first.
    repairs = [call.engine.part(GraphKeeper).discard] if call.operation.reads == "graph" else []
    for repair in (*repairs, call.engine.index.rebuild_damaged):
        try:
            return _answer(call, params)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        repair()
    return _answer(call, params)


def _answer(call: Call, params: Params) -> tuple[Reply[Any], str]:
    index = call.engine.index
    graph = call.engine.part(GraphKeeper) if call.operation.reads == "graph" else None
    behind = index.catch_up(build=not call.passive)
    for _ in range(ATTEMPTS):
        lag = graph.catch_up(SHORT_GRAPH_PATIENCE if behind else GRAPH_PATIENCE) if graph else ""
        doubt = behind or lag
        with index.reading():
            overtaken = graph is not None and not doubt and not graph.in_step
            reply = _run(call, params, doubt)
            changed = index.changed_on_disk({*(span.path for span in reply.served), *reply.cited})
        if not changed and not overtaken:
            return reply, doubt
        if changed and not index.refresh_now(changed):
            break
    names = ", ".join(sorted(changed)[:3]) or "files"
    return reply, f"may be stale: {names} changed while this was being answered"


def _run(call: Call, params: Params, doubt: str) -> Reply[Any]:
    try:
        return call.operation.handler(call, params)
    except EngineError as error:
        if doubt and error.code == "not_found":
            raise EngineError(error.code, f"{error.message} [{doubt}]", error.status) from None
        raise
