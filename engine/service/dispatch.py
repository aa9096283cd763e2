"""From a request to a call: which operation, for which session, and what the caller is told of a failure."""

import logging
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ctxdeck.engine.agents.conversation import Origin
from ctxdeck.engine.api.settings import ToolSet
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import RunFiles, state_home
from ctxdeck.engine.memory.records import fingerprint
from ctxdeck.engine.runtime.engine import Engine
from ctxdeck.engine.service import operations  # noqa: F401  (registers them)
from ctxdeck.engine.service.calls import checked, run
from ctxdeck.engine.service.forwarding import relay
from ctxdeck.engine.service.registry import OPERATIONS, Call, Operation, Reply
from ctxdeck.engine.storage.database import disk_refusal
from ctxdeck.engine.storage.sqlite import sqlite3
from ctxdeck.engine.workspace.secrets import redact_id

log = logging.getLogger(__name__)


class Envelope(msgspec.Struct):
    """What any request may carry beside its operation's own arguments."""

    session: Annotated[str, Meta(max_length=256)] | None = None
    tool_set: ToolSet = "all"
    """Part of the released interface. No answer depends on it."""
    origin: dict[str, Any] = {}


def find_operation(name: str) -> Operation:
    if name not in OPERATIONS:
        advice = did_you_mean(name, OPERATIONS) or f" The operations are: {', '.join(sorted(OPERATIONS))}."
        raise EngineError("unknown_operation", f"There is no operation `{name[:100]}`.{advice}", 404)
    return OPERATIONS[name]


def dispatch(
    engine: Engine, operation: Operation, body: dict[str, Any], *, passive: bool = False
) -> Reply[Any]:
    engine.check_in_place()
    settings = engine.live_settings.refresh().settings
    # Models often send null for an argument that they mean to leave out.
    given = {name: value for name, value in body.items() if value is not None}
    envelope = checked(operation, given, Envelope)
    own = operation.params.__struct_fields__
    arguments = {
        name: value for name, value in given.items() if name in own or name not in Envelope.__struct_fields__
    }
    origin = Origin.read(envelope.origin)
    conversations = engine.conversations
    session = conversations.session_of(origin) or envelope.session or None
    # A session's id is stored and shown in many places, and any caller can choose it.
    if session and redact_id(session) != session:
        session = fingerprint(session)
    sent = conversations.sent_with(origin.request_id)
    is_sure = conversations.is_sure_of(origin)
    call = Call(engine, operation, settings, session, passive, origin, is_sure, sent)
    # An event says where the agent is now, so it finds its own way.
    worktree = conversations.worktree_of(session) if session and operation.name != "agent_event" else None
    return relay(call, worktree, arguments) if worktree else run(call, arguments)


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
