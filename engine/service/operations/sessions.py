"""What adapters report, and the recording of every call that carries a session."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from ctxdeck.engine.api.base import NoParams, Params
from ctxdeck.engine.api.sessions import (
    CompactionParams,
    PromptParams,
    Reported,
    SessionStartParams,
    ToolCallParams,
    TurnEndParams,
    UsageParams,
)
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.memory.facts.capture import Capture
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.records import fingerprint
from ctxdeck.engine.memory.sessions.recorder import MAX_NAME_CHARS, Recorder, scrub_event
from ctxdeck.engine.memory.sessions.timeline import get_session
from ctxdeck.engine.memory.store.change_log import note_change
from ctxdeck.engine.memory.tool_use import describe_use
from ctxdeck.engine.service.memory import (
    COMPACTION_LISTENERS,
    LEFT_OUT_OF_TIMELINE,
    TOOL_CALL_LISTENERS,
    leave_out_of_timeline,
    memory_of,
    surviving_damage,
    tell,
)
from ctxdeck.engine.service.registry import Call, Reply, after_call, after_failure, before_call, operation
from ctxdeck.engine.workspace.secrets import redact_secrets

TIMELINE_ORDER = 90


@operation()
@surviving_damage
def report_session_start(call: Call, params: SessionStartParams) -> Reply[Reported]:
    """Open or resume the session, and say whose it is."""
    with recording(call) as recorder:
        recorder.describe(client=params.client, model=params.model, parent=params.parent, pid=params.pid)
        if params.fork and params.parent:
            memory_of(call).delivered.copy(params.parent, recorder.session)
        return _reported(recorder)


@operation()
@surviving_damage
def report_prompt(call: Call, params: PromptParams) -> Reply[Reported]:
    """Start a turn with the user's message, and capture the facts in it."""
    with recording(call) as recorder:
        recorder.prompt(params.prompt)
        turn = recorder.turn_number
        session = get_session(recorder.db, recorder.session)
    # A subagent's prompt is a model's words. A fork has a parent too, but also a person.
    subagent = session is not None and session.id.startswith(f"{session.parent}/")
    wanted = call.settings.memory.capture and params.typed and not subagent
    return _captured(call, turn, _capture(call, recorder, turn).from_user(params.prompt) if wanted else 0)


@operation()
@surviving_damage
def report_tool_call(call: Call, params: ToolCallParams) -> Reply[Reported]:
    """Add a finished tool call to the timeline, unless the engine answered it and so has it already."""
    use = describe_use(params.tool, params.arguments, call.engine.project.root, params.cwd)
    entry = scrub_event(call.settings.memory, "tool", use, params.arguments, params.output)
    with recording(call) as recorder:
        new = recorder.reported_call(
            entry, duration_ms=params.duration_ms, failed=params.failed, call_id=params.call_id
        )
        reply = _reported(recorder)
    if new and not params.failed:
        tell(TOOL_CALL_LISTENERS, call, use)
    return reply


@operation()
@surviving_damage
def report_usage(call: Call, params: UsageParams) -> Reply[Reported]:
    """Add the tokens of a model response to the current turn."""
    with recording(call) as recorder:
        recorder.add_usage(params.usage, params.model)
        return _reported(recorder)


@operation()
@surviving_damage
def report_turn_end(call: Call, params: TurnEndParams) -> Reply[Reported]:
    """End the turn: summarise it, and capture the decisions in the agent's closing message."""
    with recording(call) as recorder:
        recorder.add_usage(params.usage, params.model)
        recorder.end_turn(params.reply)
        turn = recorder.turn_number
    if not call.settings.memory.capture:
        return _captured(call, turn, 0)
    finder = memory_of(call).finder
    new = _capture(call, recorder, turn).from_agent(params.reply, lambda text: finder.find([], text)[0])
    return _captured(call, turn, new)


@operation()
@surviving_damage
def report_compaction(call: Call, params: CompactionParams) -> Reply[Reported]:
    """Note that the agent's context was compacted, so that what it was sent can be sent again."""
    with recording(call) as recorder:
        recorder.compaction(params.trigger, params.summary)
        memory_of(call).delivered.clear(recorder.session)
        reply = _reported(recorder)
    tell(COMPACTION_LISTENERS, call)
    return reply


@operation()
@surviving_damage
def report_session_end(call: Call, params: NoParams) -> Reply[Reported]:
    """Close the session. Any later call opens it again."""
    with recording(call) as recorder:
        recorder.end_session()
        return _reported(recorder)


leave_out_of_timeline(
    "report_session_start",
    "report_prompt",
    "report_tool_call",
    "report_usage",
    "report_turn_end",
    "report_compaction",
    "report_session_end",
)


@contextlib.contextmanager
def recording(call: Call) -> Iterator[Recorder]:
    """A transaction on the call's session, which it opens."""
    if not call.session:
        raise bad_argument(f"{call.operation.name}: `session` is required. Give the agent's session id.")
    project = call.engine.project
    with memory_of(call).store.write() as db:
        recorder = Recorder(db, call.settings.memory, call.session, time.time())
        recorder.describe(overwrite=False, client=_origin(call, "client"), model=_origin(call, "model"))
        recorder.describe(worktree=str(project.root), branch=project.branch())
        yield recorder


@before_call
def _without_secret_in_id(call: Call) -> Call:
    """A session's id is stored and shown in many places, and any caller can choose it."""
    if call.session and redact_secrets(call.session) != call.session:
        return replace(call, session=fingerprint(call.session))
    return call


@after_call(TIMELINE_ORDER)
def _record_call(call: Call, params: Params, reply: Reply[Any], seconds: float) -> Reply[Any]:
    fields = msgspec.structs.fields(params)
    defaults = {
        each.name: each.default_factory() if callable(each.default_factory) else each.default
        for each in fields
    }
    given = {name: value for name, value in msgspec.structs.asdict(params).items() if value != defaults[name]}
    served = tuple(dict.fromkeys(span.path for span in reply.served))
    _record(call, given, reply.text, seconds, served, failed=False)
    return reply


@after_failure
def _record_failure(call: Call, arguments: Mapping[str, Any], error: Exception, seconds: float) -> None:
    message = error.message if isinstance(error, EngineError) else type(error).__name__
    _record(call, arguments, message, seconds, (), failed=True)


def _record(
    call: Call, given: Mapping[str, Any], text: str, seconds: float, served: tuple[str, ...], *, failed: bool
) -> None:
    name = call.operation.name
    if name in LEFT_OUT_OF_TIMELINE or not (text or call.operation.tool):
        _open_quietly(call)
        return
    arguments = msgspec.to_builtins(dict(given))
    use = describe_use(name, arguments, call.engine.project.root)
    # A search shows many files that the agent never wanted. Only its best hit counts as touched.
    use = replace(use, read=served[:1])
    entry = scrub_event(
        call.settings.memory, "tool" if call.operation.tool else "service", use, arguments, text
    )
    with recording(call) as recorder:
        recorder.own_call(entry, duration_ms=seconds * 1000, failed=failed, call_id=_origin(call, "call_id"))


def _open_quietly(call: Call) -> None:
    """Leaves a known session alone, since this very call may have ended it."""
    with memory_of(call).store.read() as db:
        if db.conn.execute("SELECT 1 FROM sessions WHERE id = ?", [call.session]).fetchone():
            return
    with recording(call):
        pass


def _origin(call: Call, key: str) -> str:
    value = call.origin.get(key)
    return value[:MAX_NAME_CHARS] if isinstance(value, str) else ""


def _capture(call: Call, recorder: Recorder, turn: int) -> Capture:
    part, scrub = memory_of(call), Scrubber(call.settings.memory.redact_pii)
    return Capture(part.store, part.profile, scrub, recorder.session, turn, recorder.now)


def _reported(recorder: Recorder) -> Reply[Reported]:
    return Reply(Reported(recorder.session, recorder.turn_number), "Recorded.")


def _captured(call: Call, turn: int, count: int) -> Reply[Reported]:
    if count:
        # The profile is a file of its own, whose change log nobody follows.
        with memory_of(call).store.write() as db:
            note_change(db, "memory")
    return Reply(Reported(call.session or "", turn, count), "Recorded.")
