"""Reading the timeline."""

from ctxdeck.engine.api.base import NoParams
from ctxdeck.engine.api.sessions import (
    EventDetail,
    EventList,
    EventParams,
    ListEventsParams,
    ListSessionsParams,
    MemoryStatus,
    SessionList,
    Timeline,
    TimelineParams,
)
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory.sessions import timeline
from ctxdeck.engine.memory.sessions.timeline_text import event_line, event_text, sessions_text, timeline_text
from ctxdeck.engine.service.registry import Call, Reply, operation

TOUCHED_FILES = 8
LISTED_EVENTS = 120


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
