"""The main screen: one project's panes between the tabs and the status line."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING, Any, cast

import msgspec
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.message import Message
from textual.widget import Widget

from ctxdeck.app.tui.monitor import Monitor
from ctxdeck.engine.api.settings import Settings, SettingsResult
from ctxdeck.widgets.parts.keys import KeyBar, bind
from ctxdeck.widgets.parts.link import CONNECTED, Linked
from ctxdeck.widgets.parts.pane import CONTENT_CHANGED, OVERVIEW, SETTINGS_SAVED, Go, Pane
from ctxdeck.widgets.parts.text import Clickable
from ctxdeck.widgets.parts.textual_internals import BaseApp, BaseScreen
from ctxdeck.widgets.shell.spec import PaneSpec
from ctxdeck.widgets.shell.status import Overview, StatusLine, Tabs

if TYPE_CHECKING:
    from ctxdeck.app.tui.menus import Menus

FIRST_FRAME_SECONDS = 1
WARM_UP_SECONDS = 0.6
WARM_LANGUAGES = 3


class MainScreen(BaseScreen[None], Clickable, Linked, inherit_bindings=False):
    AUTO_FOCUS = ""
    ALLOW_IN_MAXIMIZED_VIEW = "#bottom, .-textual-system"
    BINDINGS = [
        bind("help", "question_mark,f1", "help", "help", "Show the keys of this pane"),
        bind("palette", "ctrl+p,colon", "palette", "commands", "Run any action, or jump to anything"),
        bind("next_panel", "tab", "app.focus_next", "", "Focus the next panel"),
        bind("previous_panel", "shift+tab", "app.focus_previous", "", "Focus the previous panel"),
        bind("full_screen", "f", "full_screen", "full screen", "Fill the screen with the focused panel"),
        bind("settings", "comma", "settings", "", "See and change the settings"),
        bind("switch_project", "P", "switch_project", "", "Switch to another project"),
        bind("setup", "A", "setup", "", "Connect an agent: pi, Claude Code, Codex and others"),
        bind("theme", "T", "choose_theme", "", "Choose a theme"),
        bind("restart_engine", "exclamation_mark", "restart_engine", "", "Restart the engine"),
        bind("quit", "q,ctrl+c", "app.quit", "quit", "Quit, as ctrl+q always does"),
    ]

    class Opened(Message):
        pass

    @dataclass
    class SettingsSaved(Message):
        settings: Settings

    @dataclass
    class Flagged(Message):
        text: str

    def __init__(self, specs: Sequence[PaneSpec], start: Go) -> None:
        super().__init__()
        self.specs = {spec.name: spec for spec in specs}
        self.current = start.pane
        self._request = start.request
        self.panes: dict[str, Pane] = {}
        self.opened = asyncio.Event()
        self._mounting = asyncio.Lock()
        self._tabs = Tabs(specs)
        self._status = StatusLine()
        self._body = Container(id="panes")
        self._monitor = Monitor(self, self._show_overview, lambda: self._tell_panes(CONNECTED, None))
        for spec in specs:
            self.add_binding(spec.binding)

    @property
    def pane(self) -> Pane:
        return self.panes[self.current]

    @property
    def _menus(self) -> "Menus":
        """Imported on first use, to keep the dialogs out of the first frame's way."""
        from ctxdeck.app.tui.menus import Menus

        return Menus(self, self.specs, self.current, self.on_go)

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._body
        yield Container(self._status, KeyBar(), id="bottom")

    def on_mount(self) -> None:
        self._tabs.current = self.current
        self._monitor.update(root=self.link.client.root)
        self.run_worker(self._open())

    async def _open(self) -> None:
        """All that can wait for the first frame."""
        # A terminal that reports no size never gets a frame.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(cast(BaseApp, self.app).drawn.wait(), FIRST_FRAME_SECONDS)
        # Lets the thread that writes to the terminal have its turn.
        await asyncio.sleep(0.001)
        self.link.follow(self._hear)
        await self.action_show_pane(self.current)
        if self._request:
            self.pane.visit(self._request)
        self.opened.set()
        self.app.post_message(self.Opened())
        self.set_timer(WARM_UP_SECONDS, self._warm_up)

    async def action_show_pane(self, name: str) -> None:
        if name not in self.specs:
            return
        # One frame for the whole change: each costs more than the pane's own work does.
        with self.app.batch_update():
            self.minimize()
            async with self._mounting:
                if name not in self.panes:
                    await self._mount_pane(name)
            self.current = self._tabs.current = name
            for other, pane in self.panes.items():
                pane.display = other == name
            self.pane.opened_from = ""
            self.pane.enter()

    async def _mount_pane(self, name: str) -> None:
        sheet = resources.files("ctxdeck.styles") / f"{name}.tcss"
        if sheet.is_file() and not self.app.stylesheet.has_source(str(sheet)):
            self.app.stylesheet.read(str(sheet))
            self.app.stylesheet.parse()
        pane = self.specs[name].load()(id=name)
        await self._body.mount(pane)
        self.panes[name] = pane
        pane.hear(OVERVIEW, self._monitor.overview)

    def _warm_up(self) -> None:
        """Import the other panes and compile the project's lexers on a thread, before a key needs them."""
        index = self._monitor.overview.index
        languages = [count.language for count in index.languages[:WARM_LANGUAGES]] if index else []

        def load() -> None:
            from ctxdeck.widgets.parts.syntax import Document

            for spec in self.specs.values():
                spec.load()
            for language in languages:
                Document("", language)

        self.link.latest(self, "warm up", None, load, lambda _: None, self.complain)

    async def on_go(self, message: Go) -> None:
        if message.pane in self.specs:
            origin = self.current if message.pane != self.current else self.pane.opened_from
            await self.action_show_pane(message.pane)
            self.pane.opened_from = origin if message.returns else ""
            self.pane.visit(message.request)

    def action_full_screen(self) -> None:
        if self.maximized:
            self.minimize()
            return
        around = self.focused.ancestors_with_self if self.focused else []
        panel = next(
            (node for node in around if isinstance(node, Widget) and node.has_class("panel")), self.pane
        )
        self.maximized = panel

    def watch_maximized(self) -> None:
        self.refresh_bindings()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if self.maximized and self.focused and self.maximized not in self.focused.ancestors_with_self:
            self.minimize()

    async def action_settings(self) -> None:
        await self.on_go(Go("index", {"setting": ""}, returns=False))

    def action_help(self) -> None:
        self._menus.show_help()

    def action_palette(self) -> None:
        self._menus.show_palette()

    def action_choose_theme(self) -> None:
        self._menus.choose_theme()

    def action_use_theme(self, name: str) -> None:
        self._menus.use_theme(name)

    def action_switch_project(self) -> None:
        self._menus.choose_project()

    def action_setup(self) -> None:
        from ctxdeck.app.tui.setup import Setup

        Setup(self, self._monitor.check_wiring).offer()

    def action_restart_engine(self) -> None:
        self._monitor.restart()

    def _hear(self, kind: str, data: Any) -> None:
        if kind == SETTINGS_SAVED:
            self.app.post_message(self.SettingsSaved(msgspec.convert(data, SettingsResult).settings))
        self._monitor.hear(kind, data)
        self._tell_panes(kind, data)

    def _tell_panes(self, kind: str, data: Any) -> None:
        for pane in self.panes.values():
            pane.hear(kind, data)

    def _show_overview(self, overview: Overview) -> None:
        before, self._status.overview = self._status.overview, overview
        self._tabs.counts = {"memory": overview.to_answer, "home": overview.breaches}
        self._tell_panes(OVERVIEW, overview)
        if overview.content != before.content:
            self._tell_panes(CONTENT_CHANGED, None)
        self.app.post_message(self.Flagged(overview.flag))
