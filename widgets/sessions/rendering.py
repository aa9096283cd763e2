"""How sessions, turns and calls are drawn."""

from textual.content import Content
from textual.widgets import Static

from ctxdeck.engine.api.context import LoadedFile, LoadedFiles
from ctxdeck.engine.api.sessions import Event, Session, TouchedFile, Turn, Usage
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.dialogs import Option, Picker
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.pane import Go
from ctxdeck.widgets.parts.table import Column
from ctxdeck.widgets.parts.text import ACCENT, BAD, GOOD, MUTED, joined, one_line, path_text, short_number
from ctxdeck.widgets.sessions.payload import parsed


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.0f} h"


def usage_text(usage: Usage) -> str:
    counts = (
        (usage.input, "in"),
        (usage.output, "out"),
        (usage.cache_read, "cached"),
        (usage.cache_write, "to cache"),
    )
    return " · ".join(f"{short_number(count)} {name}" for count, name in counts if count)


def _number(count: int) -> Content:
    return one_line(short_number(count) if count else "–", MUTED)


def _when(session: Session) -> Content:
    return Content.styled("● live", GOOD) if session.live else one_line(clock.ago(session.last_seen), MUTED)


def _title(session: Session) -> Content:
    return one_line("↳ " if session.parent else "", MUTED) + one_line(session.title or session.id)


def _name(event: Event) -> Content:
    if event.failed:
        return one_line(f"✗ {event.name}", BAD)
    return one_line(event.name, ACCENT if event.kind == "tool" else MUTED)


def without_bookkeeping(events: list[Event]) -> list[Event]:
    """Leaves out the calls that an adapter made for the agent, unless they failed."""
    return [event for event in events if event.kind != "service" or event.failed]


def took(event: Event) -> Content:
    return one_line("" if event.duration_ms is None else duration(event.duration_ms / 1000), MUTED)


SESSION_COLUMNS: list[Column[Session]] = [
    Column("Active", _when, 10),
    Column("Agent", lambda session: one_line(session.client or "agent", ACCENT), 11, hide_below=44),
    Column("First prompt", _title),
    Column("Turns", lambda session: _number(session.turns), 5, "right", hide_below=70),
    Column("Tokens", lambda session: _number(session.usage.total), 6, "right", hide_below=56),
]
TURN_COLUMNS: list[Column[Turn]] = [
    Column("#", lambda turn: one_line(str(turn.number), MUTED), 4, "right"),
    Column("Summary", lambda turn: turn.summary or one_line("no prompt was reported", MUTED)),
    Column("Calls", lambda turn: _number(turn.calls), 5, "right", hide_below=54),
    Column("Tokens", lambda turn: _number(turn.usage.total), 6, "right"),
    Column("Took", lambda turn: one_line(duration(turn.seconds), MUTED), 6, "right", hide_below=70),
]
EVENT_COLUMNS: list[Column[Event]] = [
    Column("At", lambda event: one_line(clock.time_of_day(event.at), MUTED), 8, hide_below=76),
    Column("Call", _name),
    Column("About", lambda event: event.summary, weight=2),
    Column("~Tokens", lambda event: _number(event.tokens), 7, "right"),
    Column("Took", took, 6, "right", hide_below=56),
]


def replay_request(event: Event, arguments: str) -> dict[str, object]:
    """Our own searches run again as they were. Another tool's pattern goes to the exact-text search."""
    if event.name not in ("context_search", "search_code", "search_graph"):
        guessed = {"pattern": event.query, "regex": True, "ignore_case": None}
        return {"operation": "search_code", "params": guessed}
    params = {} if event.failed else parsed(arguments)
    return {"operation": event.name, "params": {"query": event.query, "pattern": event.query, **params}}


class About(Static, Linked):
    session: Session | None = None
    touched: list[TouchedFile] = []
    loaded: list[LoadedFile] = []

    def show(self, session: Session, touched: list[TouchedFile]) -> None:
        def show_loaded(result: LoadedFiles) -> None:
            self.loaded = result.files
            self._draw(session)
            self.refresh_bindings()

        if self.session is None or self.session.id != session.id:
            self.loaded = []
        self.session, self.touched = session, touched
        self._draw(session)
        self.ask("loaded_context_files", {"session_id": session.id}, LoadedFiles, show_loaded, lambda _: None)

    def list_files(self) -> None:
        """All of both kinds. Choosing one shows it."""
        options = [Option(file.path, path_text(file.path), _origin(file)) for file in self.loaded]
        options += [
            Option(file.path, path_text(file.path), f"read {file.reads}×, edited {file.edits}×")
            for file in self.touched
        ]
        picker = Picker("Context files, and the files most touched", options)
        self.open_dialog(picker, lambda path: self.post_message(Go("search", {"path": path})))

    def _draw(self, session: Session) -> None:
        origin = [session.client, session.model, session.branch, "imported" if session.imported else ""]
        lines = [
            joined(one_line(part, MUTED) for part in origin if part),
            one_line(usage_text(session.usage), MUTED),
            _named(
                "Most touched", [f"{file.path}{' (edited)' if file.edits else ''}" for file in self.touched]
            ),
            _named("Context files", [file.path for file in self.loaded]),
        ]
        self.display = any(lines)
        self.update(Content("\n").join(filter(None, lines)))


def _named(title: str, names: list[str]) -> Content:
    return one_line(f"{title} ", MUTED) + one_line(", ".join(names)) if names else Content()


def _origin(file: LoadedFile) -> str:
    return f"context, from {file.by}{'' if file.current else ', changed since'}"
