"""The steps of every call, whether it came over the socket or from another operation."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from ctxdeck.engine.api.base import Params
from ctxdeck.engine.api.validation import InvalidValue, convert
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.memory.store.database import MemoryRestored
from ctxdeck.engine.service import booking, recording
from ctxdeck.engine.service.anchored import due_notes, with_decisions
from ctxdeck.engine.service.forwarding import forward
from ctxdeck.engine.service.fresh import answer_fresh
from ctxdeck.engine.service.held_code import note_sent
from ctxdeck.engine.service.registry import OPERATIONS, Call, Operation, R, Reply

log = logging.getLogger(__name__)

P = TypeVar("P", bound=Params)
T = TypeVar("T")


def run(call: Call, arguments: Mapping[str, Any]) -> Reply[Any]:
    """Check the arguments and answer. For a session, then attach decisions and notes, book and record."""
    started, operation = time.perf_counter(), call.operation
    try:
        params = checked(operation, arguments, operation.params)
        reply = forward(call, params) or _answer(call, params)
    except Exception as error:
        if call.session:
            with optional("book a failure", call):
                booking.book_failure(call, error)
            with optional("record a failure", call):
                recording.own_failure(call, arguments, error, time.perf_counter() - started)
        raise
    if call.session:
        seconds = time.perf_counter() - started
        with optional("attach decisions", call):
            reply = with_decisions(call, reply)
        with optional("attach notes", call):
            if operation.tool and (notes := due_notes(call)[1]):
                reply = replace(reply, text=f"{reply.text}\n\n{notes}")
        with optional("book a call", call):
            booking.book_call(call, params, reply)
        with optional("note the code sent", call):
            note_sent(call, reply)
        with optional("record a call", call):
            recording.own_call(call, params, reply, seconds)
    return reply


def ask(call: Call, handler: Callable[[Call, P], Reply[R]], params: P) -> Reply[R]:
    """Run another operation for the same session, with all of those steps."""
    return run(replace(call, operation=OPERATIONS[handler.__name__]), msgspec.to_builtins(params))


def checked(operation: Operation, given: Mapping[str, Any], kind: type[T]) -> T:
    try:
        return convert(given, kind)
    except InvalidValue as error:
        raise bad_argument(f"{operation.name}: {error}") from None


@contextlib.contextmanager
def optional(step: str, call: Call) -> Iterator[None]:
    """If the step fails, that is logged and the agent still gets its answer."""
    try:
        yield
    except Exception:
        log.exception("Could not %s in %s", step, call.operation.name)


def _answer(call: Call, params: Params) -> Reply[Any]:
    answer = answer_fresh if call.operation.reads else call.operation.handler
    try:
        return answer(call, params)
    except MemoryRestored:
        # It met a damaged memory file, which has been restored by now.
        return answer(call, params)
