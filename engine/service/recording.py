"""Writing a session's timeline: what its adapter reports, and the calls that the engine answers itself."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.api.base import Params
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.api.sessions import MAX_NAME_CHARS, Reported, SessionStartParams, Usage
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.facts.capture import Capture
from ctxdeck.engine.memory.sessions.recorder import Recorder, ToolEffect, scrub_event
from ctxdeck.engine.memory.sessions.timeline import get_session
from ctxdeck.engine.memory.store.database import note_change
from ctxdeck.engine.review.keeping import note_writing_call
from ctxdeck.engine.runtime.review import ReviewPart
from ctxdeck.engine.service.booking import book_own_call, book_usage
from ctxdeck.engine.service.registry import Call, Reply


def session_start(call: Call, known: SessionStartParams) -> Reported:
    with _recorder(call) as recorder:
        recorder.describe(client=known.client, model=known.model, parent=known.parent, pid=known.pid)
        if known.fork and known.parent:
            call.deliveries.inherit(known.parent)
        return _reported(recorder)


def prompt(call: Call, text: str, *, typed: bool) -> Reported:
    with _recorder(call) as recorder:
        recorder.prompt(text)
        turn = recorder.turn_number
        session = get_session(recorder.db, recorder.session)
    call.engine.part(ReviewPart).look()
    # A subagent's prompt is a model's words. A fork has a parent too, but also a person.
    subagent = session is not None and session.id.startswith(f"{session.parent}/")
    wanted = call.settings.memory.capture and typed and not subagent
    return _captured(call, turn, _capture(call, recorder, turn).from_user(text) if wanted else 0)


def tool_call(call: Call, use: ToolUse, effect: ToolEffect, duration_ms: float | None) -> Reported:
    """`use` holds the output as the model reads it."""
    event = scrub_event(call.settings.memory, "tool", effect, use.arguments, use.output, call.memory.secrets)
    with _recorder(call) as recorder:
        call_id = use.id[:MAX_NAME_CHARS]
        new = recorder.reported_call(event, duration_ms=duration_ms, failed=use.failed, call_id=call_id)
        is_command = any(use.arguments.get(key) for key in ("command", "cmd"))
        if new and (is_command or (effect.edited and not use.failed)):
            root = str(call.engine.project.root)
            note_writing_call(recorder.db, root, event.edited, duration_ms, is_command=is_command)
        reported = _reported(recorder)
    call.engine.part(ReviewPart).look()
    if new and not use.failed:
        book_own_call(call, effect, event.tokens)
    return reported


def usage(call: Call, tokens: Usage, model: str) -> Reported:
    with _recorder(call) as recorder:
        recorder.add_usage(tokens, model)
        book_usage(call)
        return _reported(recorder)


def turn_end(call: Call, reply: str) -> Reported:
    with _recorder(call) as recorder:
        recorder.end_turn(reply)
        turn = recorder.turn_number
    call.engine.part(ReviewPart).look()
    if not call.settings.memory.capture:
        return _captured(call, turn, 0)
    finder = call.memory.finder
    new = _capture(call, recorder, turn).from_agent(reply, lambda text: finder.find([], text)[0])
    return _captured(call, turn, new)


def compaction(call: Call, summary: str, trigger: str = "") -> Reported:
    with _recorder(call) as recorder:
        recorder.compaction(trigger, summary)
        call.deliveries.clear()
        return _reported(recorder)


def session_end(call: Call) -> Reported:
    with _recorder(call) as recorder:
        recorder.end_session()
        return _reported(recorder)


def own_call(call: Call, params: Params, reply: Reply[Any], seconds: float) -> None:
    if not call.operation.timeline or not (reply.text or call.operation.tool):
        _open_quietly(call)
        return
    defaults = {
        each.name: each.default_factory() if callable(each.default_factory) else each.default
        for each in msgspec.structs.fields(params)
    }
    given = {name: value for name, value in msgspec.structs.asdict(params).items() if value != defaults[name]}
    # A search shows many files that the agent never wanted. Only its best hit counts as touched.
    read = tuple(span.path for span in reply.served[:1])
    _own(call, ToolUse("", call.operation.name, msgspec.to_builtins(given), reply.text), read, seconds)


def own_failure(call: Call, arguments: Mapping[str, Any], error: Exception, seconds: float) -> None:
    if not call.operation.timeline:
        _open_quietly(call)
        return
    message = error.message if isinstance(error, EngineError) else type(error).__name__
    _own(call, ToolUse("", call.operation.name, dict(arguments), message, failed=True), (), seconds)


def _own(call: Call, use: ToolUse, read: tuple[str, ...], seconds: float) -> None:
    root = call.engine.project.root
    effect = replace(ToolCall(use, str(root)).effect(root), read=read)
    event = scrub_event(
        call.settings.memory,
        "tool" if call.operation.tool else "service",
        effect,
        use.arguments,
        use.output,
        call.memory.secrets,
    )
    with _recorder(call) as recorder:
        recorder.own_call(event, duration_ms=seconds * 1000, failed=use.failed, call_id=call.origin.call_id)
    # A client without hooks reports no edits. They are kept all the same, as its turn's.
    call.engine.part(ReviewPart)


@contextlib.contextmanager
def _recorder(call: Call) -> Iterator[Recorder]:
    """A transaction on the call's session, which it opens."""
    session, project = call.required_session, call.engine.project
    with call.memory.store.write() as db:
        recorder = Recorder(db, call.settings.memory, session, time.time(), call.memory.secrets)
        recorder.describe(overwrite=False, client=call.origin.client.name, model=call.origin.model)
        recorder.describe(worktree=str(project.root), branch=project.branch())
        yield recorder


def _open_quietly(call: Call) -> None:
    """Leaves a known session alone, since this very call may have ended it."""
    with call.memory.store.read() as db:
        if db.run("SELECT 1 FROM sessions WHERE id = ?", call.session).fetchone():
            return
    with _recorder(call):
        pass


def _capture(call: Call, recorder: Recorder, turn: int) -> Capture:
    part, scrub = call.memory, call.scrubber
    return Capture(part.store, part.profile, scrub, recorder.session, turn, recorder.now)


def _reported(recorder: Recorder) -> Reported:
    return Reported(recorder.session, recorder.turn_number)


def _captured(call: Call, turn: int, count: int) -> Reported:
    if count:
        # The profile is a file of its own, whose change log nobody follows.
        with call.memory.store.write() as db:
            note_change(db, "memory")
    return Reported(call.required_session, turn, count)
