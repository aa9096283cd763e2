"""The main screen: one project's panes between the tabs and the status line."""

from collections.abc import Sequence
from importlib import resources
from typing import TYPE_CHECKING, Any, cast

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.widget import Widget

from ctxdeck.app.tui import menus
from ctxdeck.app.tui.monitor import Monitor
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts.footer import KeyBar
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.pane import SETTINGS_SAVED, Go, Pane, SettingsSaved
from ctxdeck.widgets.parts.text import ACTION
from ctxdeck.widgets.shell.spec import PaneSpec
from ctxdeck.widgets.shell.status import Overview, StatusLine, Tabs

if TYPE_CHECKING:
    from ctxdeck.app.tui.app import CtxdeckApp


class Deck(Screen[None], Linked, inherit_bindings=False):
    AUTO_FOCUS = ""
    ALLOW_IN_MAXIMIZED_VIEW = "#bottom, .-textual-system"
    BINDINGS = [
        bind("help", "question_mark,f1", "help", "help", "Show the keys of this pane"),
        bind("palette", "ctrl+p,colon", "palette", "commands", "Run any action, or jump to anything"),
        bind("next_panel", "tab", "app.focus_next", "next", "Focus the next panel", show=False),
        bind(
            "previous_panel",
            "shift+tab",
            "app.focus_previous",
            "previous",
            "Focus the previous panel",
            show=False,
        ),
        bind("full_screen", "f", "full_screen", "full screen", "Fill the screen with the focused panel"),
        bind("settings", "comma", "settings", "settings", "See and change the settings", show=False),
        bind("switch_project", "P", "switch_project", "project", "Switch to another project", show=False),
        bind("theme", "T", "choose_theme", "theme", "Choose a theme", show=False),
        bind("quit", "q,ctrl+c", "app.quit", "quit", "Quit, as ctrl+q always does"),
    ]

    def __init__(self, specs: Sequence[PaneSpec], start: str) -> None:
        super().__init__()
        self.specs = {spec.name: spec for spec in specs}
        self.current = start
        self.panes: dict[str, Pane] = {}
        self._tabs = Tabs(specs)
        self._status = StatusLine()
        self._body = Container(id="panes")
        self._monitor = Monitor(self, self._show_overview)
        for binding in (spec.binding for spec in specs):
            self._bindings.key_to_bindings[binding.key] = [binding]

    @property
    def shell(self) -> "CtxdeckApp":
        return cast("CtxdeckApp", self.app)

    @property
    def pane(self) -> Pane:
        return self.panes[self.current]

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._body
        yield Container(self._status, KeyBar(), id="bottom")

    async def on_mount(self) -> None:
        self._monitor.start()
        self.link.follow(self._hear)
        await self.action_show_pane(self.current)

    async def action_show_pane(self, name: str) -> None:
        if name not in self.specs:
            return
        self.minimize()
        if name not in self.panes:
            sheet = resources.files("ctxdeck.styles") / f"{name}.tcss"
            if sheet.is_file() and not self.app.stylesheet.has_source(str(sheet)):
                self.app.stylesheet.read(str(sheet))
            pane = self.specs[name].load()(id=name)
            await self._body.mount(pane)
            self.panes[name] = pane
        self.current = self._tabs.current = name
        for other, pane in self.panes.items():
            pane.display = other == name
        self.pane.enter()

    async def on_go(self, message: Go) -> None:
        if message.pane in self.specs:
            await self.action_show_pane(message.pane)
            self.pane.visit(message.request)

    def on_settings_saved(self, message: SettingsSaved) -> None:
        if message.settings.ui.theme in self.app.available_themes:
            self.app.theme = message.settings.ui.theme
        self._hear(SETTINGS_SAVED, message.settings)

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get(ACTION):
            await self.app.run_action(action, self)

    def action_full_screen(self) -> None:
        if self.maximized:
            self.minimize()
            return
        around = self.focused.ancestors_with_self if self.focused else []
        panel = next(
            (node for node in around if isinstance(node, Widget) and node.has_class("panel")), self.pane
        )
        self.maximized = panel

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if self.maximized and self.focused and self.maximized not in self.focused.ancestors_with_self:
            self.minimize()

    async def action_settings(self) -> None:
        await self.on_go(Go("index", {"setting": ""}))

    def action_help(self) -> None:
        menus.show_help(self)

    def action_palette(self) -> None:
        menus.show_palette(self)

    def action_choose_theme(self) -> None:
        menus.choose_theme(self)

    def action_use_theme(self, name: str) -> None:
        menus.use_theme(self, name)

    def action_switch_project(self) -> None:
        menus.choose_project(self)

    def _hear(self, kind: str, data: Any) -> None:
        self._monitor.hear(kind, data)
        for pane in self.panes.values():
            pane.hear(kind, data)

    def _show_overview(self, overview: Overview) -> None:
        self._status.overview = overview
        self._tabs.waiting = overview.waiting
        self.app.title = (
            f"ctxdeck: {counted(overview.waiting, 'decision')} waiting" if overview.waiting else "ctxdeck"
        )
