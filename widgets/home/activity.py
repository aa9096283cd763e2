"""The attached agents, and their prompts and calls as they happen."""

import os
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from ctxdeck.engine.api.sessions import MAX_PAGE, Event, EventList, Session
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.lines import Notice, failure
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.table import PAGE_ROWS, Column, Table
from ctxdeck.widgets.parts.text import (
    ACCENT,
    BAD,
    FAINT,
    GOOD,
    MUTED,
    WARNING,
    joined,
    one_line,
    short_number,
)
from ctxdeck.widgets.sessions.rendering import took, without_bookkeeping

RECENT_EVENTS = 50
ROWS_AHEAD = 200
"""Earlier events are fetched when the cursor comes this near to the first."""
NO_CALLS = Notice("empty", "No agent has called yet")
NOT_WIRED = Notice("empty", "No agent is attached", keys=(("setup", "connect an agent"),))
NONE_RUNNING = Notice(
    "empty", "No agent is attached", "Start one in this folder.", (("setup", "connect another"),)
)


def event_cell(event: Event) -> Content:
    if event.kind == "prompt":
        return Content.styled("❯ ", f"bold {GOOD}") + one_line(event.summary, "bold")
    if event.kind == "reply":
        return Content.styled("◂ ", GOOD) + one_line(event.summary, f"italic {MUTED}")
    colour = BAD if event.failed else ACCENT if event.kind == "tool" else MUTED
    name = one_line(f"{'✗' if event.failed else ' '} {event.name or event.kind} ", colour)
    return name + one_line(event.summary, "" if event.kind == "tool" else MUTED)


COLUMNS: list[Column[Event]] = [
    Column("", lambda event: Content.styled(clock.time_of_day(event.at), FAINT), 8, hide_below=54),
    Column("", lambda event: one_line(event.session, FAINT), 12, hide_below=130),
    Column("", event_cell),
    Column("", lambda event: one_line(short_number(event.tokens) if event.tokens else "", MUTED), 5, "right"),
    Column("", took, 6, "right", hide_below=76),
]


class Activity(Table[Event], Linked):
    always_marks_cursor = False

    class Changed(Message):
        pass

    def __init__(self) -> None:
        super().__init__(COLUMNS, "Calls", key=lambda event: event.id, id="calls")
        self.opens = "payload"
        self._events: list[Event] = []
        self._earlier = False

    @property
    def following(self) -> bool:
        return self.cursor >= len(self.rows) - 1

    def latest_of(self, session: str) -> Event | None:
        recent = reversed(self.rows[-PAGE_ROWS:])
        return next((event for event in recent if event and event.session == session), None)

    def reload(self) -> None:
        self._ask_latest(RECENT_EVENTS if self._events else PAGE_ROWS)

    def on_table_highlighted(self) -> None:
        self._annotate()
        if self._earlier and self._events and self.cursor < ROWS_AHEAD:
            params = {"before": self._events[0].id, "limit": MAX_PAGE // 2}
            self.ask("list_events", params, EventList, self._on_earlier, slot="earlier")

    def _ask_latest(self, limit: int) -> None:
        def merge(latest: EventList) -> None:
            joins = bool(self._events and latest.more and latest.events[0].id <= self._events[-1].id)
            if self._events and latest.more and not joins and limit < MAX_PAGE:
                self._ask_latest(MAX_PAGE)
                return
            kept = bisect_left(self._events, latest.events[0].id, key=lambda event: event.id) if joins else 0
            self._earlier = self._earlier if joins else latest.more
            self._show([*self._events[:kept], *latest.events])

        self.ask("list_events", {"limit": limit}, EventList, merge, self._on_failure, slot=f"latest {limit}")

    def _on_earlier(self, page: EventList) -> None:
        if self._events:
            self._earlier = page.more
            self._show([*(event for event in page.events if event.id < self._events[0].id), *self._events])

    def _show(self, events: list[Event]) -> None:
        self._events = events
        if shown := without_bookkeeping(events):
            self.show(shown, cursor=-1 if self.following else None)
            self._annotate()
        else:
            self.tell(NO_CALLS)
        self.post_message(self.Changed().set_sender(self))

    def _annotate(self) -> None:
        if self.rows:
            paused = Content.styled(f"paused, {len(self.rows) - 1 - self.cursor:,} newer", WARNING)
            self.annotate(Content.styled("● following", GOOD) if self.following else paused)

    def _on_failure(self, error: EngineError) -> None:
        self._events = []
        self.tell(failure(error, "Cannot read the timeline"))


@dataclass(frozen=True)
class Agent:
    session: Session
    latest: Event | None
    is_subagent: bool
    elsewhere: str
    """The name of its worktree, if that is another."""


def agents_of(live: Sequence[Session], root: str, latest: Callable[[str], Event | None]) -> list[Agent]:
    """In the order in which they came, each with its subagents."""
    started = {session.id: session.started for session in live}
    return [
        Agent(
            session,
            latest(session.id),
            session.id.startswith(f"{session.parent}/") and session.parent in started,
            "" if session.worktree in ("", root) else os.path.basename(session.worktree),
        )
        for session in sorted(live, key=lambda each: (started.get(each.parent, each.started), each.started))
    ]


def _name(agent: Agent) -> Content:
    idle = agent.latest is None or agent.latest.kind == "reply"
    mark = Content.styled("○ ", MUTED) if idle else Content.styled("● ", GOOD)
    name = one_line("↳ subagent" if agent.is_subagent else agent.session.client or "agent", f"bold {ACCENT}")
    return mark + joined([name, one_line(agent.elsewhere and f"in {agent.elsewhere}", MUTED)], " ")


def _doing(agent: Agent) -> Content:
    if agent.latest is None:
        return one_line(agent.session.title or "waits for a prompt", MUTED)
    cell = event_cell(agent.latest)
    return cell[2:] if cell.plain.startswith("  ") else cell


AGENT_COLUMNS: list[Column[Agent]] = [
    Column("", _name),
    Column("", _doing, weight=2),
    Column("", lambda agent: one_line(clock.ago(agent.session.last_seen), MUTED), 10, "right", hide_below=60),
]
