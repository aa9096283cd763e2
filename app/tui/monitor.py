"""Keeps the status line's facts current, and says when the engine goes, hangs and comes back."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from textual.timer import Timer

from ctxdeck.engine.api.index import IndexStatus
from ctxdeck.engine.api.review import Attention
from ctxdeck.engine.api.sessions import MemoryStatus
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.keys import key_now
from ctxdeck.widgets.parts.link import CONNECTED, LOST, SLOW, Linked
from ctxdeck.widgets.parts.pane import SETTINGS_SAVED
from ctxdeck.widgets.shell.status import Overview

RETRY_SECONDS = 2.0
PING_SECONDS = 3.0


class Monitor:
    """`recovered` runs when an engine that refused its calls, say over broken settings, answers again."""

    def __init__(self, node: Linked, show: Callable[[Overview], None], recovered: Callable[[], None]) -> None:
        self._node = node
        self._show = show
        self._recovered = recovered
        self.overview = Overview()
        self._lost = self._refused = self._held_back = False
        self._waiting: int | None = None
        self._notices: set[str] = set()
        self._announced: set[object] | None = None
        self._ping: Timer | None = None

    def update(self, **facts: Any) -> None:
        self.overview = replace(self.overview, **facts)
        self._show(self.overview)

    def hear(self, kind: str, data: Any) -> None:
        if kind == "index":
            self._node.link.drop(self._node, "index_status")
            self._on_status(msgspec.convert(data, IndexStatus))
        elif kind == "memory_status":
            self._node.link.drop(self._node, "memory_status")
            self._on_memory(msgspec.convert(data, MemoryStatus))
        elif kind in ("memory", "review"):
            self._ask_attention()
        elif kind == "savings":
            self._ask_index()
        elif kind == SETTINGS_SAVED and self._held_back:
            # The setting that kept the first build from starting may be the one that changed.
            self._attach()
        elif kind == CONNECTED:
            if self._lost:
                self._node.app.clear_notifications()
                self._node.app.notify("The engine stopped, and has been restarted.")
            self._lost = False
            self._attach()
        elif kind == LOST:
            if not self._lost:
                self._node.app.notify(f"{data} Starting it again…", severity="warning")
            self._lost = True
            self.update(trouble="engine down")
        elif kind == SLOW and self._ping is None:
            self._check_engine()

    def restart(self) -> None:
        """The link sees the engine go, and starts another."""
        node = self._node
        node.app.notify("Stopping the engine…")
        node.link.latest(node, "restart", None, node.link.client.stop, lambda _: None, node.complain)

    def check_wiring(self) -> None:
        node, root = self._node, Path(self._node.link.client.root)

        def is_wired() -> bool:
            from ctxdeck.app.agents.setup.plans import detect_agents

            return any(agent.wiring == "wired" for agent in detect_agents(root))

        node.link.latest(
            node, "wiring", None, is_wired, lambda wired: self.update(wired=wired), node.complain
        )

    def _attach(self) -> None:
        self._node.ask("attach", {}, object, self._on_attached, self._on_failure)

    def _on_attached(self, _: object) -> None:
        self._ask_index()
        self._node.ask("memory_status", {}, MemoryStatus, self._on_memory, self._node.complain)

    def _ask_index(self) -> None:
        self._node.ask("index_status", {}, IndexStatus, self._on_status, self._on_failure)

    def _check_engine(self) -> None:
        """One slow call proves nothing. An engine that cannot even list its settings is stuck."""
        node, trouble = self._node, "not answering"

        def silent() -> None:
            self.update(trouble=trouble)
            advice = f"Press {key_now(node.app, 'restart_engine')} to restart it."
            node.app.notify(f"The engine is not answering. {advice}", severity="warning", timeout=15)

        def ended(_: object) -> None:
            timer.stop()
            self._ping = None
            if self.overview.trouble == trouble:
                self._attach()

        self._ping = timer = node.set_timer(PING_SECONDS, silent)
        node.ask("settings", {}, object, ended, ended, slot="ping")

    def _on_memory(self, status: MemoryStatus) -> None:
        """A new proposal raises a count and a notice. It never takes the focus."""
        app = self._node.app
        if self._waiting is not None and status.waiting > self._waiting:
            app.notify(f"A decision was proposed. It waits in Memory ({key_now(app, 'pane_memory')}).")
        if self._waiting is None:
            self.check_wiring()
        for notice in sorted(set(status.notices) - self._notices):
            app.notify(notice, severity="warning")
        self._waiting, self._notices = status.waiting, set(status.notices)
        self.update(live=status.live, waiting=status.waiting)

    def _ask_attention(self) -> None:
        self._node.ask("review_attention", {}, Attention, self._on_attention, lambda _: None)

    def _on_attention(self, attention: Attention) -> None:
        """Each decision raises a notice when it is first broken in a file, or when it drifts."""
        app = self._node.app
        news: dict[object, str] = {
            each.id: f"The code under your decision #{each.id} has changed." for each in attention.drifted
        }
        for breach in reversed(attention.breaches):
            decision = breach.decision
            news[decision.id] = ""
            news[decision.id, breach.path] = (
                f"{breach.path}:{breach.line} breaks your decision #{decision.id}."
            )
        if fresh := [text for key, text in news.items() if text and key not in (self._announced or ())]:
            more = f" And {len(fresh) - 1} more." if fresh[1:] else ""
            if self._announced is not None:
                app.notify(f"{fresh[-1]}{more} See Home ({key_now(app, 'pane_follow')}).", severity="warning")
        self._announced = set(news)
        self.update(attention=attention)

    def _on_status(self, status: IndexStatus) -> None:
        before = self.overview.content
        self.update(index=status, trouble="")
        if self.overview.content != before and (before is None or status.state != "indexing"):
            self._ask_attention()
        self._held_back = status.pause is not None or (self._held_back and not status.files)
        if self._refused:
            self._refused = False
            self._recovered()

    def _on_failure(self, error: EngineError) -> None:
        self._refused = True
        if not self._lost:
            self.update(trouble="bad settings" if error.code == "bad_settings" else "engine error")
            self._node.set_timer(RETRY_SECONDS, self._attach)
