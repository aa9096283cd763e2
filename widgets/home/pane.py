"""The Home view. Until the user moves in it, its diff follows the latest edit."""

from collections.abc import Mapping
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from ctxdeck.engine.api.memory import Memory, MemoryList
from ctxdeck.engine.api.review import ChangeSet
from ctxdeck.engine.api.sessions import EventDetail
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.home.activity import AGENT_COLUMNS, NONE_RUNNING, NOT_WIRED, Activity, Agent, agents_of
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Notice
from ctxdeck.widgets.parts.pane import OVERVIEW, Go, Selection
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.parts.text import GOOD, WARNING
from ctxdeck.widgets.review.changes_pane import ChangesPane
from ctxdeck.widgets.review.file_context import recent_notes
from ctxdeck.widgets.review.items import (
    Item,
    ItemList,
    Tracked,
    breach_item,
    broken_items,
    decision_item,
    note_item,
    proposal_item,
)
from ctxdeck.widgets.sessions.rendering import replay_request
from ctxdeck.widgets.shell.status import Overview

CLOCK_SECONDS = 30
ITEM_ROWS = 2
MAX_DELIVERED_NOTES = 3
TIMELINE_EVENTS = ("session", "connected")


class HomePane(ChangesPane):
    ABOUT = (
        "What each attached agent is doing, what it has changed, and what needs you. With no agent, the work "
        "tree's changes. The diff and the calls follow the work until you move in them. Enter opens a change "
        "in Review, a call in Sessions, and a decision for your answer."
    )
    FOLLOWS = (*ChangesPane.FOLLOWS, "proposal")
    BINDINGS = [
        bind(
            "sessions_follow", "F", "follow", "follow", "Go to the latest edit and call, and stay with them"
        ),
        bind("home_calls", "a", "calls", "calls", "Go to the list of calls, or back to the changes"),
        bind("sessions_replay", "p", "replay", "replay", "Run the selected search again in the playground"),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id, classes="panel")
        self.agents: Tracked[Agent] = Tracked(
            AGENT_COLUMNS, "Agents", key=lambda each: each.session.id, id="agents"
        )
        self.needs = ItemList("Needs you", ITEM_ROWS, "needs")
        self.calls = Activity()
        self.agents.opens, self.files.opens = "session", "review"
        self._overview = Overview()
        self._proposals: list[Memory] | EngineError = []
        self._scope_chosen = False

    @property
    def following(self) -> bool:
        return not (self.files.moved or self.diff.moved or self.diff.is_focused)

    def compose(self) -> ComposeResult:
        yield Vertical(self.agents, self.needs, self.files, self.calls, id="lists")
        yield self.diff

    def on_mount(self) -> None:
        self.set_interval(CLOCK_SECONDS, self.agents.refresh)

    def home(self) -> Widget:
        return self.files

    def visit(self, request: Mapping[str, Any]) -> None:
        """Any request is for the calls."""
        self.action_calls()

    def hear(self, kind: str, data: Any) -> None:
        if kind == OVERVIEW:
            self._overview = data
            self._list_agents()
        super().hear(kind, data)
        if kind in TIMELINE_EVENTS and self.display:
            self.calls.reload()

    def enter(self) -> None:
        super().enter()
        self.calls.reload()

    def reload(self) -> None:
        super().reload()
        self.ask("list_memories", {"view": "inbox"}, MemoryList, self._on_inbox, self._on_inbox)

    def arrive(self, changes: ChangeSet, before: ChangeSet | None) -> None:
        known = {id for file in before.files for id in file.hunks} if before else set()
        fresh = [file for file in changes.files if not known.issuperset(file.hunks)]
        if self.following and fresh:
            latest = max(fresh, key=lambda file: file.changed_at)
            self.select_file(latest.path, ("hunk", [id in known for id in latest.hunks].index(False)))

    def redraw(self) -> None:
        self.files.label(self.scope_tabs, self.tally)
        self.diff.remark = Content.styled(*(("● following", GOOD) if self.following else ("paused", WARNING)))
        self.diff.relabel()
        self._list_needs()

    def selection(self) -> Selection | None:
        if self.calls.is_focused:
            return Selection(event.query or event.summary) if (event := self.calls.row) else None
        return super().selection()

    def near_items(self) -> list[Item]:
        selected = self.item is not None
        return [
            *super().near_items(),
            *(() if selected else (item for item in self.needs.items if item.decision)),
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "follow":
            return not (self.following and self.calls.following)
        return self.calls.is_focused if action == "replay" else super().check_action(action, parameters)

    def why_not(self, action: str) -> str:
        if action == "replay" and not (self.calls.row and self.calls.row.query):
            return "The selected call is not a search."
        return super().why_not(action)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.set_class(self.calls.is_focused, "-calls")
        self.redraw()

    def on_resize(self) -> None:
        self.needs.wraps = not self.screen.has_class("-narrow")
        self.needs.on_resize()

    def on_activity_changed(self) -> None:
        self._list_agents()

    def on_table_highlighted(self, moved: Table.Highlighted) -> None:
        if moved.table is self.agents and self.agents.moved and (agent := self.agents.row):
            self._watch(agent.session.id)

    def on_table_opened(self, opened: Table.Opened) -> None:
        if opened.table is self.calls and (event := self.calls.row):
            self.post_message(Go("sessions", {"session": event.session, "event": event.id}))
        elif opened.table is self.agents and (agent := self.agents.row):
            self.post_message(Go("sessions", {"session": agent.session.id, "turn": agent.session.turns}))
        elif opened.table is not self.files and (item := self.item):
            self.open_item(item)
        elif row := self.files.row:
            place = {"path": row.file.path, "hunk": self.diff.hunk, "session": self.session}
            self.post_message(Go("review", {"scope": self.scope, **place}))

    def action_show_scope(self, number: int) -> None:
        self._scope_chosen = True
        super().action_show_scope(number)

    def action_calls(self) -> None:
        self.set_class(wanted := not self.calls.is_focused, "-calls")
        self.screen.set_focus(self.calls if wanted else self.files)

    def action_follow(self) -> None:
        self.files.moved = self.diff.moved = self.agents.moved = False
        self.calls.action_edge(1)
        if self.diff.is_focused:
            self.screen.set_focus(self.files)
        self._list_agents()
        if self.changes:
            self.arrive(self.changes, None)

    def action_replay(self) -> None:
        def replay(detail: EventDetail) -> None:
            self.post_message(Go("search", replay_request(detail.event, detail.arguments)))

        if event := self.calls.row:
            self.ask("session_event", {"id": event.id}, EventDetail, replay)

    def _list_agents(self) -> None:
        overview = self._overview
        agents = agents_of(overview.live, overview.root, self.calls.latest_of)
        self.agents.always_marks_cursor = len(agents) > 1
        if agents and agents != self.agents.rows:
            self.agents.show(agents)
        elif not agents:
            self.agents.tell(NOT_WIRED if overview.needs_setup else NONE_RUNNING)
        main = [agent.session for agent in agents if not agent.is_subagent]
        # The view stays with an agent for as long as that is there, and with a reader in any case.
        if self.following and not any(agent.session.id == self.session for agent in agents):
            self._watch(max(main, key=lambda session: session.last_seen).id if main else "")
        if (agent := self.agents.row) and agent.session.id != self.session and not self.agents.is_focused:
            self.agents.select(lambda agent: agent.session.id == self.session)

    def _watch(self, session: str) -> None:
        if session != self.session:
            self.files.moved = self.diff.moved = False
            self.show_changes(
                self.scope if self._scope_chosen else "session" if session else "worktree", session
            )

    def _on_inbox(self, inbox: MemoryList | EngineError) -> None:
        self._proposals = inbox if isinstance(inbox, EngineError) else inbox.memories
        self._list_needs()

    def _list_needs(self) -> None:
        attention, inbox = self.attention, self._proposals
        breached = {each.decision.id for each in attention.breaches}
        symbols = self.impact.symbols if self.impact else ()
        notes = recent_notes(attention)
        items = [
            *map(breach_item, attention.breaches),
            *broken_items(each for symbol in symbols for each in symbol.broken if each.certain),
            *(decision_item(each) for each in attention.drifted if each.id not in breached),
            *(
                proposal_item(each)
                for each in (inbox if isinstance(inbox, list) else ())
                if each.inbox in ("waiting", "asked")
            ),
        ]
        self.needs.label(f"Needs you {len(items) + attention.more_breaches}" if items else "Needs you")
        items += [note_item(note) for note in notes if not note.delivered]
        items += [note_item(note) for note in notes if note.delivered][:MAX_DELIVERED_NOTES]
        self.set_class(not items and isinstance(inbox, list) and not self.needs.is_focused, "-calm")
        if isinstance(inbox, EngineError):
            self.needs.tell(Notice("failed", "Cannot read the inbox", inbox.message))
        elif not items:
            self.needs.items = ()
            self.needs.tell(Notice("empty", "Nothing needs you"))
        elif self.needs.notice or items != self.needs.items:
            self.needs.show_items(items, cursor=None if self.needs.is_focused else 0)
