"""Reading the timeline, and reporting one fact at a time to it. `agent_event` does that, and more, for whole events."""

from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.api.base import NoParams, Result
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.api.sessions import (
    CompactionParams,
    EventDetail,
    EventList,
    EventParams,
    ListEventsParams,
    ListSessionsParams,
    MemoryStatus,
    PromptParams,
    Reported,
    SessionList,
    SessionStartParams,
    Timeline,
    TimelineParams,
    ToolCallParams,
    TurnEndParams,
    UsageParams,
)
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory.sessions import timeline
from ctxdeck.engine.memory.sessions.timeline_text import event_line, event_text, sessions_text, timeline_text
from ctxdeck.engine.service import booking, recording
from ctxdeck.engine.service.registry import Call, Reply, operation

TOUCHED_FILES = 8
LISTED_EVENTS = 120
RECORDED = "Recorded."


@operation(tool="extra")
def session_timeline(call: Call, params: TimelineParams) -> Reply[Timeline]:
    """A session's turns, oldest first, with their tool calls."""
    offset, limit = (params.turn - 1, 1) if params.turn else (params.offset, params.limit)
    with call.memory.store.read() as db:
        if params.session_id:
            session = timeline.find_session(db, params.session_id)
        else:
            latest = next(iter(timeline.list_sessions(db, limit=1).sessions), None)
            found = timeline.get_session(db, call.session or "") or latest
            if found is None:
                return Reply(Timeline(None, [], []), timeline_text(Timeline(None, [], []), 0))
            session = found
        turns = timeline.list_turns(db, session.id, limit, offset)
        each = LISTED_EVENTS // max(1, len(turns))
        events = [
            event for turn in turns for event in timeline.first_events(db, session.id, turn.number, each)
        ]
        result = Timeline(session, turns, timeline.most_touched(db, session.id, TOUCHED_FILES), events)
    return Reply(result, timeline_text(result, offset))


@operation(tool="extra")
def session_event(call: Call, params: EventParams) -> Reply[EventDetail]:
    """The raw arguments and output behind one event of the timeline."""
    with call.memory.store.read() as db:
        detail = timeline.event_detail(db, params.id)
    return Reply(detail, event_text(detail))


@operation()
def list_sessions(call: Call, params: ListSessionsParams) -> Reply[SessionList]:
    """The repository's sessions, the most recently active first."""
    with call.memory.store.read() as db:
        listing = timeline.list_sessions(db, params.filter, params.limit, params.offset)
    return Reply(listing, sessions_text(listing, params.offset))


@operation()
def list_events(call: Call, params: ListEventsParams) -> Reply[EventList]:
    """The latest events of a turn, a session or all sessions."""
    with call.memory.store.read() as db:
        listing = timeline.list_events(db, params)
    lines = [f"[earlier ones: before={listing.events[0].id}]"] if listing.more else []
    return Reply(listing, "\n".join([*lines, *map(event_line, listing.events)]) or "No events.")


@operation()
def memory_status(call: Call, params: NoParams) -> Reply[MemoryStatus]:
    """The attached agents and the count of decisions waiting. Changes follow as `memory_status` events."""
    found = call.memory.status()
    line = f"{counted(len(found.live), 'live session')}, {counted(found.waiting, 'decision')} waiting."
    return Reply(found, "\n".join([line, *found.notices]))


@operation(timeline=False)
def report_session_start(call: Call, params: SessionStartParams) -> Reply[Reported]:
    """Open or resume the session, and say whose it is."""
    return Reply(recording.session_start(call, params), RECORDED)


@operation(timeline=False)
def report_prompt(call: Call, params: PromptParams) -> Reply[Reported]:
    """Start a turn with the user's message, and capture the facts in it."""
    return Reply(recording.prompt(call, params.prompt, typed=params.typed), RECORDED)


@operation(timeline=False)
def report_tool_call(call: Call, params: ToolCallParams) -> Reply[Reported]:
    """Add a finished tool call to the timeline, unless the engine answered it and so has it already."""
    root = call.engine.project.root
    use = ToolUse(params.call_id, params.tool, params.arguments, params.output, params.failed)
    effect = ToolCall(use, str(root / params.cwd)).effect(root)
    return Reply(recording.tool_call(call, use, effect, params.duration_ms), RECORDED)


@operation(timeline=False)
def report_usage(call: Call, params: UsageParams) -> Reply[Reported]:
    """Add the tokens of a model response to the current turn."""
    return Reply(recording.usage(call, params.usage, params.model), RECORDED)


@operation(timeline=False)
def report_turn_end(call: Call, params: TurnEndParams) -> Reply[Reported]:
    """End the turn: summarise it, and capture the decisions in the agent's closing message."""
    recording.usage(call, params.usage, params.model)
    return Reply(recording.turn_end(call, params.reply), RECORDED)


@operation(timeline=False)
def report_compaction(call: Call, params: CompactionParams) -> Reply[Reported]:
    """Note that the agent's context was compacted, so that what it was sent can be sent again."""
    return Reply(recording.compaction(call, params.summary, params.trigger), RECORDED)


@operation(timeline=False)
def report_cancelled(call: Call, params: NoParams) -> Reply[Result]:
    """Say that the call with this `origin.request_id` was cancelled. What its answer carried is due again."""
    booking.book_cancelled(call)
    call.deliveries.take_back()
    return Reply(Result(), RECORDED)


@operation(timeline=False)
def report_session_end(call: Call, params: NoParams) -> Reply[Reported]:
    """Close the session. Any later call opens it again."""
    return Reply(recording.session_end(call), RECORDED)
