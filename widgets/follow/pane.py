"""Every agent's calls as they happen, with the decisions that wait beneath them."""

from bisect import bisect_left

from textual.app import ComposeResult
from textual.content import Content

from ctxdeck.engine.api.memory import Memory, MemoryList, visible
from ctxdeck.engine.api.sessions import MAX_PAGE, Event, EventDetail, EventList
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.notice import Notice, failure
from ctxdeck.widgets.parts.pane import Go, Pane, Selection
from ctxdeck.widgets.parts.table import PAGE_ROWS, Column, Table
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, GOOD, MUTED, WARNING, one_line, short_number
from ctxdeck.widgets.sessions.rendering import replay_request, took

RECENT_EVENTS = 50
ROWS_AHEAD = 200
"""Earlier events are fetched when the cursor comes this near to the first."""
MAX_WAITING_ROWS = 5
NO_CALLS = Notice(
    "empty",
    "No agent has called yet",
    "Prompts and tool calls appear here as they happen.",
    (("setup", "connect an agent"),),
)


def _event_cell(event: Event) -> Content:
    if event.kind == "prompt":
        return Content.styled("❯ ", f"bold {GOOD}") + one_line(event.summary, "bold")
    if event.kind == "reply":
        return Content.styled("◂ ", GOOD) + one_line(event.summary, f"italic {MUTED}")
    colour = BAD if event.failed else ACCENT if event.kind == "tool" else MUTED
    name = one_line(f"{'✗' if event.failed else ' '} {event.name or event.kind} ", colour)
    return name + one_line(event.summary, "" if event.kind == "tool" else MUTED)


CALL_COLUMNS: list[Column[Event]] = [
    Column("", lambda event: Content.styled(clock.time_of_day(event.at), FAINT), 8, hide_below=54),
    Column("", lambda event: one_line(event.session, FAINT), 12, hide_below=130),
    Column("", _event_cell),
    Column("", lambda event: one_line(short_number(event.tokens) if event.tokens else "", MUTED), 5, "right"),
    Column("", took, 6, "right", hide_below=76),
]
WAITING_COLUMNS: list[Column[Memory]] = [
    Column("", lambda memory: Content.styled("!" if memory.inbox == "asked" else "?", f"bold {WARNING}"), 1),
    Column("", lambda memory: visible(memory.text)),
]


class FollowPane(Pane):
    ABOUT = (
        "For a narrow split beside an agent: its prompts and calls as they happen, with the tokens that each "
        "returned, and the decisions waiting beneath. Moving up pauses it, and going to the bottom resumes. "
        "Enter opens a call in Sessions, or a decision in Memory."
    )
    FOLLOWS = ("session", "memory", "proposal")
    BINDINGS = [
        bind("memory_review", "c", "review", "review", "Review a waiting decision in Memory"),
        bind("sessions_replay", "p", "replay", "replay", "Run the selected search again in the playground"),
        bind("sessions_follow", "F", "latest", "follow", "Go to the latest call, and stay with it"),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.calls: Table[Event] = Table(CALL_COLUMNS, "Calls", key=lambda event: event.id, id="calls")
        self.waiting: Table[Memory] = Table(
            WAITING_COLUMNS, "Waiting", key=lambda memory: memory.id, id="waiting"
        )
        self.calls.opens = "payload"
        self._events: list[Event] = []
        self._earlier = False

    @property
    def following(self) -> bool:
        return self.calls.cursor >= len(self.calls.rows) - 1

    def compose(self) -> ComposeResult:
        yield from (self.calls, self.waiting)

    def reload(self) -> None:
        self._ask_latest(RECENT_EVENTS if self._events else PAGE_ROWS)
        self.ask("list_memories", {"view": "inbox"}, MemoryList, self._on_waiting, self._on_waiting_failure)

    def selection(self) -> Selection | None:
        if self.waiting.is_focused:
            return Selection(memory.text) if (memory := self.waiting.row) else None
        return Selection(event.query or event.summary) if (event := self.calls.row) else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        hidden = action == "edit" or (action == "latest" and self.following)
        return not hidden and super().check_action(action, parameters)

    def why_not(self, action: str) -> str:
        if action == "review" and self.waiting.row is None:
            return "No decision is waiting."
        if action == "replay" and not (self.calls.row and self.calls.row.query):
            return "The selected call is not a search."
        return super().why_not(action)

    def on_table_highlighted(self) -> None:
        self._annotate()
        if self._earlier and self._events and self.calls.cursor < ROWS_AHEAD:
            params = {"before": self._events[0].id, "limit": MAX_PAGE // 2}
            self.ask("list_events", params, EventList, self._on_earlier, slot="earlier")

    def on_table_opened(self, opened: Table.Opened) -> None:
        if opened.table is self.waiting:
            self.action_review()
        elif event := self.calls.row:
            self.post_message(Go("sessions", {"session": event.session, "event": event.id}))

    def action_review(self) -> None:
        if memory := self.waiting.row:
            self.post_message(Go("memory", {"decision": memory.id}))

    def action_replay(self) -> None:
        def replay(detail: EventDetail) -> None:
            self.post_message(Go("search", replay_request(detail.event, detail.arguments)))

        if event := self.calls.row:
            self.ask("session_event", {"id": event.id}, EventDetail, replay)

    def action_latest(self) -> None:
        self.calls.action_edge(1)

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
        if events:
            self.calls.show(events, cursor=-1 if self.following else None)
            self._annotate()
        else:
            self.calls.tell(NO_CALLS)

    def _annotate(self) -> None:
        if self.calls.rows:
            paused = Content.styled(
                f"paused, {len(self.calls.rows) - 1 - self.calls.cursor:,} newer", WARNING
            )
            self.calls.annotate(Content.styled("● following", GOOD) if self.following else paused)

    def _on_failure(self, error: EngineError) -> None:
        self._events = []
        self.calls.tell(failure(error, "Cannot read the timeline"))

    def _on_waiting(self, inbox: MemoryList) -> None:
        waiting = [memory for memory in inbox.memories if memory.inbox != "deferred"]
        self.waiting.styles.height = 2 + max(1, min(len(waiting), MAX_WAITING_ROWS))
        self.waiting.label(f"{counted(len(waiting), 'decision')} waiting" if waiting else "Waiting")
        if waiting:
            self.waiting.show(waiting)
        else:
            self.waiting.tell(Notice("empty", "No decision is waiting"))

    def _on_waiting_failure(self, error: EngineError) -> None:
        self.waiting.tell(Notice("failed", "Cannot read the inbox", error.message))
