"""Running one operation: checking its arguments, catching up first, and telling the observers afterwards."""

import logging
import time
from dataclasses import replace
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ctxdeck.engine.api.base import Params
from ctxdeck.engine.api.settings import ToolSet
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.validation import InvalidValue, convert
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.locations import RunFiles, state_home
from ctxdeck.engine.service import operations  # noqa: F401  (registers them)
from ctxdeck.engine.service.engine import Engine
from ctxdeck.engine.service.fresh import answer_fresh
from ctxdeck.engine.service.projects import forward
from ctxdeck.engine.service.registry import (
    FAILURE_OBSERVERS,
    OBSERVERS,
    OPERATIONS,
    PREPARERS,
    Call,
    Operation,
    Reply,
)
from ctxdeck.engine.storage.database import disk_refusal
from ctxdeck.engine.storage.sqlite import sqlite3

log = logging.getLogger(__name__)

ATTEMPTS = 4


class Envelope(msgspec.Struct):
    """What any request may carry beside its operation's own arguments."""

    session: Annotated[str, Meta(max_length=256)] | None = None
    tool_set: ToolSet = "all"
    origin: dict[str, Any] = {}


def find_operation(name: str) -> Operation:
    if name not in OPERATIONS:
        advice = did_you_mean(name, OPERATIONS) or f" The operations are: {', '.join(sorted(OPERATIONS))}."
        raise EngineError("unknown_operation", f"There is no operation `{name[:100]}`.{advice}", 404)
    return OPERATIONS[name]


def dispatch(
    engine: Engine, operation: Operation, body: dict[str, Any], *, passive: bool = False
) -> Reply[Any]:
    started = time.perf_counter()
    engine.check_in_place()
    settings = engine.live_settings.refresh().settings
    # Models often send null for an argument that they mean to leave out.
    given = {name: value for name, value in body.items() if value is not None}
    envelope = _checked(operation, given, Envelope)
    own = operation.params.__struct_fields__
    arguments = {
        name: value for name, value in given.items() if name in own or name not in Envelope.__struct_fields__
    }
    call = Call(
        engine, operation, settings, envelope.session or None, passive, envelope.tool_set, envelope.origin
    )
    for prepare in PREPARERS:
        call = prepare(call)
    try:
        params = _checked(operation, arguments, operation.params)
        reply = _run(call, params)
    except Exception as error:
        for observe_failure in FAILURE_OBSERVERS if call.session else ():
            try:
                observe_failure(call, arguments, error, time.perf_counter() - started)
            except Exception:
                log.exception("Could not record a failure of %s", operation.name)
        raise
    seconds = time.perf_counter() - started
    for _, observe in OBSERVERS if call.session else ():
        try:
            reply = observe(call, params, reply, seconds)
        except Exception:
            log.exception("Could not record a call of %s", operation.name)
    return reply


def _run(call: Call, params: Params) -> Reply[Any]:
    if forwarded := forward(call, params):
        return forwarded
    if call.operation.reads is None:
        return call.operation.handler(call, params)
    reply, doubt = _answer_whole(call, params)
    if not doubt:
        return reply
    data = msgspec.structs.replace(reply.data, stale=True) if hasattr(reply.data, "stale") else reply.data
    return replace(reply, data=data, text=f"[{doubt}]\n{reply.text}")


def _answer_whole(call: Call, params: Params) -> tuple[Reply[Any], str]:
    """Asks again if the index was thrown away between catching up and reading, by a reset or for damage."""
    index = call.engine.index
    index.wait_until_loaded()
    for _ in range(ATTEMPTS):
        corpus = index.contents.corpus
        try:
            answer = answer_fresh(call, params)
        except EngineError:
            if index.contents.corpus is corpus:
                raise
        except msgspec.DecodeError:
            log.exception("A stored value is damaged; rebuilding the index")
            index.rebuild_damaged()
        else:
            if index.contents.corpus is corpus:
                return answer
    raise EngineError("index_busy", "The index keeps being reset while this is answered. Ask again.", 503)


def _checked(operation: Operation, given: dict[str, Any], kind: type[Any]) -> Any:
    try:
        return convert(given, kind)
    except InvalidValue as error:
        raise bad_argument(f"{operation.name}: {error}") from None


def explain_failure(error: Exception, root: str) -> EngineError:
    """What to tell the caller, who never gets a traceback. The log does."""
    if isinstance(error, EngineError):
        return error
    log.error("A request failed", exc_info=error)
    if refusal := disk_refusal(error, state_home()):
        return refusal
    log_path = RunFiles(root).log
    if isinstance(error, sqlite3.Error | OSError):
        return EngineError("storage_failed", f"Cannot use ctxdeck's state: {error}. See {log_path}.", 500)
    return EngineError("internal", f"Internal error ({type(error).__name__}). See {log_path}.", 500)
