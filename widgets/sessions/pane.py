"""The Sessions pane. Each panel shows what is selected in the one before it."""

from collections.abc import Mapping
from typing import Any

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from ctxdeck.engine.api.memory import Forgotten
from ctxdeck.engine.api.sessions import (
    MAX_NAME_CHARS,
    MAX_PAGE,
    Event,
    EventDetail,
    EventList,
    Session,
    SessionList,
    Timeline,
    Turn,
)
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.box import FilterBox
from ctxdeck.widgets.parts.dialogs import Confirm
from ctxdeck.widgets.parts.keys import bind, keys_for
from ctxdeck.widgets.parts.lines import LOADING, Lines, Notice, failure, no_match
from ctxdeck.widgets.parts.pane import Go, Pane, Selection
from ctxdeck.widgets.parts.table import PAGE_ROWS, Table
from ctxdeck.widgets.parts.text import GOOD, joined, one_line
from ctxdeck.widgets.parts.viewer import TextView
from ctxdeck.widgets.sessions import rendering
from ctxdeck.widgets.sessions.payload import drawn_payload, raw_payload, written_by
from ctxdeck.widgets.sessions.rendering import About

SESSIONS, TURNS, CALLS = range(3)
LAST = -1
SCROLLBAR_AND_MARGINS = 3
MIN_PAYLOAD_CELLS = 20
NO_SESSIONS = Notice(
    "empty",
    "No sessions yet",
    "An agent's turns and tool calls appear here as they happen.",
    (
        ("setup", "connect an agent"),
        ("sessions_import", "import this project's pi and Claude Code transcripts"),
    ),
)


class SessionsPane(Pane):
    ABOUT = (
        "Live and past sessions, their turns, and each turn's calls: edits as diffs, reads as code. "
        "Enter goes deeper and esc comes back. On the last call of the last turn, it follows a live session."
    )
    FOLLOWS = ("session", "memory_status")
    BINDINGS = [
        bind("sessions_replay", "p", "replay", "replay", "Run the selected search again in the playground"),
        bind(
            "sessions_files", "c", "files", "files", "List the session's context files and most touched files"
        ),
        bind("sessions_raw", "v", "raw", "raw", "Show the call's raw arguments and output, or draw it again"),
        bind("sessions_changes", "D", "changes", "diff", "Review what the session, or the turn, changed"),
        bind("sessions_fold", "z", "fold", "", "Unfold or fold ctxdeck's own bookkeeping among the calls"),
        bind("sessions_follow", "F", "follow", "follow", "Go to the latest call, and stay with it"),
        bind(
            "sessions_import", "i", "import", "import", "Import this project's pi and Claude Code transcripts"
        ),
        bind("sessions_forget", "X", "forget", "forget", "Forget the session for good, backups included"),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes=f"-at-{SESSIONS}")
        self.sessions: Table[Session] = Table(rendering.SESSION_COLUMNS, key=lambda each: each.id, classes="")
        self.turns: Table[Turn] = Table(rendering.TURN_COLUMNS, key=lambda each: each.number, classes="")
        self.calls: Table[Event] = Table(
            rendering.EVENT_COLUMNS, "Calls", key=lambda each: each.id, id="calls"
        )
        self.payload = TextView("Payload", id="payload")
        self.box = FilterBox(self.sessions)
        self.about = About(id="about-session")
        self.session_frame = Vertical(self.box, self.sessions, id="session-list", classes="panel")
        self.turn_frame = Vertical(self.about, self.turns, id="turns", classes="panel")
        self._levels: tuple[Lines, ...] = (self.sessions, self.turns, self.calls, self.payload)
        self.sessions.opens, self.turns.opens, self.calls.opens = "turns", "calls", "payload"
        self._level = self._visit_level = SESSIONS
        self._raw, self._folded = False, True
        self._turns_of = ""
        self._calls_of = ("", 0)
        self._detail: EventDetail | None = None
        self._sought: dict[str, Any] = {}
        """What `visit` asked for and has not been reached yet."""

    def compose(self) -> ComposeResult:
        yield Vertical(self.session_frame, self.turn_frame, self.calls, id="session-lists")
        yield self.payload

    def on_mount(self) -> None:
        self.session_frame.border_title = "Sessions"
        self.turn_frame.border_title = "Turns"

    def home(self) -> Widget:
        return self._levels[self._level]

    def reload(self) -> None:
        self._list_sessions()

    def visit(self, request: Mapping[str, Any]) -> None:
        """Takes a `session`, and in it a `turn` or an `event`."""

        def seek(sought: Mapping[str, Any]) -> None:
            self._sought = {name: value for name, value in sought.items() if value}
            with self.box.prevent(FilterBox.Changed):
                self.box.value = ""
            self._visit_level = CALLS if len(self._sought) > 1 else SESSIONS
            self._go_to(self._visit_level)
            self._list_sessions()

        def located(detail: EventDetail) -> None:
            self._folded &= detail.event.kind != "service"
            seek({"session": detail.event.session, "turn": detail.event.turn, "event": detail.event.id})

        if request.get("event"):
            self.ask("session_event", {"id": request["event"]}, EventDetail, located, slot="visit")
        else:
            seek(request)

    def selection(self) -> Selection | None:
        level = self._focused_level()
        if level >= CALLS and (detail := self._current_detail()):
            return Selection(detail.output or detail.arguments or detail.event.summary, "the payload")
        if level == TURNS and self.turns.row:
            return Selection(self.turns.row.summary, "the summary")
        return Selection(self.sessions.row.id) if self.sessions.row else None

    def can_go_back(self) -> bool:
        return self._focused_level() != SESSIONS

    def go_back(self) -> None:
        self._go_to(self._focused_level() - 1)

    def is_where_opened(self) -> bool:
        return self._focused_level() == self._visit_level

    def label_for(self, id: str) -> str:
        return "drawn" if id == "sessions_raw" and self._raw else super().label_for(id)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "edit" and super().check_action(action, parameters)

    def why_not(self, action: str) -> str:
        if action == "replay" and not (self.calls.row and self.calls.row.query):
            return "The selected call is not a search."
        if action == "files" and not (self.sessions.row and (self.about.loaded or self.about.touched)):
            return "The session holds no context files and has touched no file."
        if action in ("forget", "follow", "changes") and not self.sessions.row:
            return "No session is selected."
        return super().why_not(action)

    def on_text_view_rewrapped(self) -> None:
        self._show_payload()

    def on_input_changed(self) -> None:
        self._list_sessions(cursor=0)

    def on_table_wanted(self, wanted: Table.Wanted) -> None:
        params = self._page(wanted.offset)
        self.ask("list_sessions", params, SessionList, lambda page: wanted.fill(page.sessions), slot="page")

    def on_table_highlighted(self, moved: Table.Highlighted) -> None:
        if moved.table is self.sessions:
            self._list_turns()
        elif moved.table is self.turns:
            self._list_calls()
        else:
            self._show_payload()
        self._note_following()
        self.refresh_bindings()

    def on_table_opened(self, opened: Table.Opened) -> None:
        self._go_to(self._levels.index(opened.table) + 1)

    def action_replay(self) -> None:
        if event := self.calls.row:
            detail = self._current_detail()
            self.post_message(
                Go("search", rendering.replay_request(event, detail.arguments if detail else ""))
            )

    def action_raw(self) -> None:
        self._raw = not self._raw
        self._show_payload()
        self.refresh_bindings()

    def action_changes(self) -> None:
        if session := self.sessions.row:
            turn = self.turns.row.number if self.turns.row and self._focused_level() != SESSIONS else 0
            self.post_message(
                Go("review", {"scope": "turn" if turn else "session", "session": session.id, "turn": turn})
            )

    def action_fold(self) -> None:
        self._folded = not self._folded
        self._list_calls()

    def action_files(self) -> None:
        self.about.list_files()

    def action_follow(self) -> None:
        self._go_to(CALLS)
        for table in (self.turns, self.calls):
            table.move_to(len(table.rows) - 1)

    def action_import(self) -> None:
        def done(outcome: tuple[str, list[str]]) -> None:
            sentence, problems = outcome
            rest = f" {counted(len(problems), 'problem')}; the first: {problems[0]}" if problems else ""
            self.notify(sentence + rest, severity="warning" if problems else "information")
            self.reload()

        self.notify("Reading transcripts…")
        self.write_memory(lambda memory: memory.import_transcripts(), done)

    def action_forget(self) -> None:
        if (session := self.sessions.row) is None:
            return

        def forget(_: bool) -> None:
            self.send(
                "forget_session",
                {"session_id": session.id},
                Forgotten,
                lambda done: self.notify(done.message),
            )

        consequence = (
            "Its turns, payloads and diffs are erased, backups included. Its decisions stay. No undo."
        )
        question = Confirm("Forget this session for good?", f"{session.title or session.id}\n\n{consequence}")
        self.open_dialog(question, forget)

    def _go_to(self, level: int) -> None:
        """A narrow screen has room for two panels: this level's and its neighbour's."""
        self.remove_class(f"-at-{self._level}").add_class(f"-at-{level}")
        self._level = level
        self.screen.set_focus(self._levels[level])
        self._note_following()

    def _focused_level(self) -> int:
        return next((level for level, view in enumerate(self._levels) if view.is_focused), SESSIONS)

    def _current_detail(self) -> EventDetail | None:
        return self._detail if self._detail and self._detail.event == self.calls.row else None

    def _follows(self) -> bool:
        """Someone who is reading a payload, or has moved up a list, is left where they are."""
        at_ends = all(table.cursor >= len(table.rows) - 1 for table in (self.turns, self.calls))
        return at_ends and not self.payload.is_focused

    def _note_following(self) -> None:
        live = self.sessions.row is not None and self.sessions.row.live
        following = one_line("● following", GOOD) if live and self._follows() else ""
        self.calls.label(
            joined([f"Calls of turn {self.turns.row.number}" if self.turns.row else "Calls", following])
        )

    def _page(self, offset: int) -> dict[str, Any]:
        return {"filter": self.box.words[:MAX_NAME_CHARS], "offset": offset, "limit": PAGE_ROWS}

    def _list_sessions(self, cursor: int | None = None) -> None:
        offset = self.sessions.page_offset if cursor is None and not self._sought else 0

        def show(page: SessionList) -> None:
            self.session_frame.border_subtitle = counted(page.total, "session") if page.total else None
            if not page.total:
                self._tell_instead(
                    no_match(f"No session matches “{self.box.words}”") if self.box.words else NO_SESSIONS
                )
                return
            self.remove_class("-bare")
            before = self.sessions.row
            self.sessions.show(page.sessions, total=page.total, offset=offset, cursor=cursor)
            sought = self._sought.pop("session", None)
            if sought and not self.sessions.select(lambda each: each.id == sought):
                self._sought = {}
                self.notify("That session is not among the latest ones of this project.")
            if self._sought or self.sessions.row == before:
                self._list_turns()

        def failed(error: EngineError) -> None:
            self._tell_instead(failure(error, "Cannot read the sessions"))

        self.ask("list_sessions", self._page(offset), SessionList, show, failed)

    def _tell_instead(self, notice: Notice) -> None:
        self.sessions.tell(notice)
        self._sought = {}
        if not self.box.is_focused:
            self._go_to(SESSIONS)
        self.add_class("-bare")

    def _list_turns(self) -> None:
        if (session := self.sessions.row) is None:
            self.link.drop(self, "session_timeline")
            self.turns.tell(LOADING)
            return

        def show(timeline: Timeline) -> None:
            to_end = self._turns_of != session.id or self._follows()
            self._turns_of = session.id
            self.about.show(session, timeline.files)
            self.turn_frame.border_title = one_line(f"Turns of {session.id[:8]}")
            self.turn_frame.border_subtitle = f"the latest {MAX_PAGE:,}" if session.turns > MAX_PAGE else None
            if not timeline.turns:
                self.turns.tell(Notice("empty", "No turns yet"))
                self._list_calls()
                return
            before = self.turns.row
            self.turns.show(timeline.turns, cursor=LAST if to_end else None)
            if "session" not in self._sought and (sought := self._sought.pop("turn", None)):
                self.turns.select(lambda turn: turn.number == sought)
            # A turn that has ended can gain an event without changing itself.
            if self.turns.row == before:
                self._list_calls()

        params = {"session_id": session.id, "limit": MAX_PAGE, "offset": max(0, session.turns - MAX_PAGE)}
        self.ask("session_timeline", params, Timeline, show, self.turns.failing())

    def _list_calls(self) -> None:
        if (turn := self.turns.row) is None:
            self.link.drop(self, "list_events")
            self.calls.tell(Notice("empty", "No calls yet"))
            self._show_payload()
            return
        shown = (self._turns_of, turn.number)

        def show(listing: EventList) -> None:
            to_end = self._calls_of != shown or self._follows()
            self._calls_of = shown
            if not listing.events:
                self.calls.tell(Notice("empty", "No calls are kept for this turn"))
                self._show_payload()
                return
            events = (self._folded and rendering.without_bookkeeping(listing.events)) or listing.events
            self.calls.show(events, cursor=LAST if to_end else None)
            folded = len(listing.events) - len(events)
            unfold = f"{keys_for(self.app, 'sessions_fold')[0]} unfolds {folded:,}" if folded else ""
            self.calls.annotate(
                joined([f"the latest {MAX_PAGE:,}" * listing.more, unfold, rendering.usage_text(turn.usage)])
            )
            if self._sought.keys() == {"event"}:
                sought = self._sought.pop("event")
                self.calls.select(lambda event: event.id == sought)
            self._note_following()

        params = {"session_id": shown[0], "turn": turn.number, "limit": MAX_PAGE}
        self.ask("list_events", params, EventList, show, self.calls.failing())

    def _show_payload(self) -> None:
        if (event := self.calls.row) is None:
            self.link.drop(self, "session_event")
            self.payload.label("Payload")
            self.payload.tell(Notice("empty", "A call's payload shows here"))
            return

        link, raw, width = self.link, self._raw, self.payload.size.width - SCROLLBAR_AND_MARGINS

        def draw() -> tuple[EventDetail, Content]:
            detail, _ = link.fetch("session_event", {"id": event.id}, EventDetail)
            if raw:
                return detail, raw_payload(detail)
            room = max(MIN_PAYLOAD_CELLS, width)
            return detail, drawn_payload(detail, room, written_by(link, event, room))

        def show(drawn: tuple[EventDetail, Content]) -> None:
            same, self._detail = drawn[0] == self._detail, drawn[0]
            self.payload.label(f"Payload of {event.name}", f"event {event.id}")
            self.payload.show(drawn[1], keep_place=same)

        question = (event.id, raw, width)
        link.latest(self, "session_event", question, draw, show, self.payload.failing())
