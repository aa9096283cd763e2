"""The promise that an answer covers every write that finished before it was asked, or says that it may not."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec

from ctxdeck.engine.api.base import Params
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.runtime.graph import GraphPart
from ctxdeck.engine.service.registry import Call, Reply
from ctxdeck.engine.storage.sqlite import is_damage, sqlite3

log = logging.getLogger(__name__)

ATTEMPTS = 8
# Of those, how many may be lost to files that keep changing.
REREADS = 3
GRAPH_PATIENCE = 5.0
# When the index is behind too, the caller has already been kept waiting.
SHORT_GRAPH_PATIENCE = 1.0


def answer_fresh(call: Call, params: Params) -> Reply[Any]:
    """Runs the operation again if a file that it names changes, or the index is reset or damaged, meanwhile."""
    index = call.engine.index
    graph = call.engine.part(GraphPart) if call.operation.reads == "graph" else None
    # An error does not say which file is damaged, so the cheaper one is rebuilt first.
    repairs: list[Callable[[], object]] = [*([graph.discard] if graph else []), index.rebuild_damaged]
    index.wait_until_loaded()
    caught_up, behind, rereads = None, "", 0
    for _ in range(ATTEMPTS):
        corpus, doubt = index.contents.corpus, ""
        try:
            if caught_up is not corpus:
                behind, caught_up = index.catch_up(build=not call.passive), corpus
            lag = graph.catch_up(SHORT_GRAPH_PATIENCE if behind else GRAPH_PATIENCE) if graph else ""
            doubt = behind or lag
            with index.reading():
                overtaken = graph is not None and not doubt and not graph.in_step
                reply = call.operation.handler(call, params)
                changed = index.changed_on_disk({*(span.path for span in reply.served), *reply.cited})
        except sqlite3.DatabaseError as error:
            if not is_damage(error) or not repairs:
                raise
            repairs.pop(0)()
        except msgspec.DecodeError:
            log.exception("A stored value is damaged; rebuilding the index")
            index.rebuild_damaged()
        except EngineError as error:
            if index.contents.corpus is not corpus:
                continue
            if doubt and error.code == "not_found":
                raise EngineError(error.code, f"{error.message} [{doubt}]", error.status) from None
            raise
        else:
            if index.contents.corpus is not corpus:
                continue
            if not changed and not overtaken:
                return _marked(reply, doubt) if doubt else reply
            rereads += 1
            if (changed and not index.refresh_now(changed)) or rereads == REREADS:
                names = ", ".join(sorted(changed)[:3]) or "files"
                return _marked(reply, f"may be stale: {names} changed while this was being answered")
    raise EngineError("index_busy", "The index keeps being reset while this is answered. Ask again.", 503)


def _marked(reply: Reply[Any], doubt: str) -> Reply[Any]:
    data = msgspec.structs.replace(reply.data, stale=True) if hasattr(reply.data, "stale") else reply.data
    return replace(reply, data=data, text=f"[{doubt}]\n{reply.text}")
