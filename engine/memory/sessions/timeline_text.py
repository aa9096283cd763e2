"""The timeline as a model or a terminal reads it."""

import time

from ctxdeck.engine.api.sessions import Event, EventDetail, Session, SessionList, Timeline
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory.memory_text import defused, plain, quote

EXPIRED = "Its payload is not kept: see the setting `memory.payload_days`."


def session_line(session: Session) -> str:
    parts = (
        *(plain(name) for name in (session.id, session.client, session.model) if name),
        "live" if session.live else _moment(session.last_seen),
        counted(session.turns, "turn"),
        counted(session.calls, "call"),
        counted(session.usage.total, "token") if session.usage.total else "",
        quote(session.title) if session.title else "",
    )
    return " · ".join(filter(None, parts))


def sessions_text(listing: SessionList, offset: int) -> str:
    lines = list(map(session_line, listing.sessions))
    if (shown := offset + len(lines)) < listing.total:
        lines.append(f"[{listing.total - shown} more: offset={shown}]")
    return "\n".join(lines) or "No sessions. They appear when an agent connects, or after `ctxdeck import`."


def event_line(event: Event) -> str:
    facts = [f"~{counted(event.tokens, 'token')}"]
    facts += [f"{event.duration_ms:,.0f} ms"] if event.duration_ms is not None else []
    facts += ["failed"] if event.failed else []
    subject = f" {quote(event.summary)}" if event.summary else ""
    return f"event {event.id}: {plain(event.name)}{subject} ({', '.join(facts)})"


def timeline_text(timeline: Timeline, offset: int) -> str:
    if timeline.session is None:
        return "No session has been recorded yet."
    lines = [f"Session {session_line(timeline.session)}"]
    if timeline.files:
        lines.append(f"Most touched: {', '.join(plain(file.path) for file in timeline.files)}")
    for turn in timeline.turns:
        used = f", {counted(turn.usage.total, 'token')}" if turn.usage.total else ""
        lines.append(f"Turn {turn.number} ({_moment(turn.started)}{used}): {quote(turn.summary)}")
        events = [event for event in timeline.events if event.turn == turn.number]
        lines += [f"  {event_line(event)}" for event in events]
        if (unlisted := turn.calls - sum(event.kind == "tool" for event in events)) > 0:
            lines.append(f"  [{counted(unlisted, 'more call')}: turn={turn.number}]")
    if (shown := offset + len(timeline.turns)) < timeline.session.turns:
        lines.append(f"[{counted(timeline.session.turns - shown, 'more turn')}: offset={shown}]")
    return "\n".join(lines)


def event_text(detail: EventDetail) -> str:
    """The payload is set off line by line, so that nothing in it can pass for a label of ours."""
    lines = [f"{event_line(detail.event)}, turn {detail.event.turn}, {_moment(detail.event.at)}"]
    for title, text in (("Arguments", detail.arguments), ("Output", detail.output)):
        if text:
            lines += [f"{title}:", *(f"> {line}" for line in defused(text).splitlines())]
    return "\n".join(lines if detail.kept else [*lines, EXPIRED])


def _moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
