"""The operations through which hooks and the pi extension report a conversation."""

import time
from dataclasses import replace

from ctxdeck.engine.api.agents import AgentAnswer, AgentEvent, IndexNotice, IndexNoticeParams
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.service.agents.conversations import Conversations
from ctxdeck.engine.service.agents.events import Happening
from ctxdeck.engine.service.memory import leave_out_of_timeline, surviving_damage
from ctxdeck.engine.service.registry import Call, Reply, before_call, operation
from ctxdeck.engine.service.status import StatusFeed

INDEX_POLL_SECONDS = 0.2
MAX_INDEX_WAIT_SECONDS = 3600

leave_out_of_timeline("agent_event")


@before_call
def _join_session(call: Call) -> Call:
    session = call.engine.part(Conversations).session_of(call.origin) if call.origin else None
    return replace(call, session=session) if session else call


@operation()
@surviving_damage
def agent_event(call: Call, params: AgentEvent) -> Reply[AgentAnswer]:
    """Record an event of a conversation, and say what to add to the agent's context or change in it."""
    if not call.session:
        raise bad_argument("agent_event: `session` is required. Give the agent's session id.")
    answer = Happening(call, call.session, params).answer()
    return Reply(answer, answer.shown or "\n".join(injection.text for injection in answer.injections))


@operation()
def index_notice(call: Call, params: IndexNoticeParams) -> Reply[IndexNotice]:
    """Say what a person who has just opened an agent should know about the index. Often nothing."""
    give_up = time.monotonic() + MAX_INDEX_WAIT_SECONDS
    while params.wait and call.engine.index.state == "indexing" and time.monotonic() < give_up:
        time.sleep(INDEX_POLL_SECONDS)
    status = call.engine.part(StatusFeed).status()
    if trouble := status.error or (
        status.pause and status.pause.cause != "switched_off" and status.pause.message
    ):
        return Reply(IndexNotice(pending=False, warning=True), f"ctxdeck: {trouble}")
    if status.state == "indexing":
        first = not params.wait and not status.files and status.indexed_at is None
        return Reply(IndexNotice(pending=True), "ctxdeck is building the first index…" if first else "")
    if status.state == "ready" and not status.files:
        return Reply(IndexNotice(pending=False), "ctxdeck found no files to index.")
    changed = (status.indexed_at or 0) >= params.since
    text = f"ctxdeck updated its index, which holds {counted(status.files, 'file')}."
    return Reply(IndexNotice(pending=False), text if changed else "")
