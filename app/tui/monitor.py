"""Keeps the status line's facts current, and says when the engine goes and comes back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec

from ctxdeck.engine.api.index import IndexStatus
from ctxdeck.engine.api.sessions import MemoryStatus
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.keys import keys_for
from ctxdeck.widgets.parts.link import CONNECTED, LOST, Linked
from ctxdeck.widgets.shell.status import Overview


class Monitor:
    def __init__(self, node: Linked, show: Callable[[Overview], None]) -> None:
        self._node = node
        self._show = show
        self._overview = Overview()
        self._lost = False
        self._waiting: int | None = None
        self._notices: set[str] = set()

    def start(self) -> None:
        self._update(root=self._node.link.client.root)

    def hear(self, kind: str, data: Any) -> None:
        if kind == "index":
            self._node.link.drop(self._node, "index_status")
            self._on_status(msgspec.convert(data, IndexStatus))
        elif kind == "memory_status":
            self._node.link.drop(self._node, "memory_status")
            self._on_memory(msgspec.convert(data, MemoryStatus))
        elif kind == "savings":
            self._node.ask("index_status", {}, IndexStatus, self._on_status, self._on_failure)
        elif kind == CONNECTED:
            if self._lost:
                self._node.app.clear_notifications()
                self._node.app.notify("The engine stopped, and has been restarted.")
            self._lost = False
            self._node.send("attach", {}, object, lambda _: self._ask_status(), self._on_failure)
        elif kind == LOST:
            if not self._lost:
                self._node.app.notify(f"{data} Starting it again…", severity="warning")
            self._lost = True
            self._update(trouble="engine down")

    def _ask_status(self) -> None:
        self._node.ask("index_status", {}, IndexStatus, self._on_status, self._on_failure)
        self._node.ask("memory_status", {}, MemoryStatus, self._on_memory, lambda _: None)

    def _on_memory(self, status: MemoryStatus) -> None:
        """A new proposal raises a count and a notice. It never takes the focus."""
        app = self._node.app
        if self._waiting is not None and status.waiting > self._waiting:
            key = keys_for(app, "pane_memory")[0]
            app.notify(f"An agent has proposed a decision. Review it in Memory ({key}).")
        for notice in set(status.notices) - self._notices:
            app.notify(notice, severity="warning")
        self._waiting, self._notices = status.waiting, set(status.notices)
        live = {session.id for session in status.live}
        agents = tuple(session.client or "agent" for session in status.live if session.parent not in live)
        self._update(agents=agents, waiting=status.waiting)

    def _on_status(self, status: IndexStatus) -> None:
        self._update(index=status, trouble="", net_tokens=status.net_tokens)

    def _on_failure(self, error: EngineError) -> None:
        self._update(trouble="bad settings" if error.code == "bad_settings" else "engine error")

    def _update(self, **facts: Any) -> None:
        self._overview = replace(self._overview, **facts)
        self._show(self._overview)
