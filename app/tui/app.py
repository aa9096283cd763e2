"""The application: themes, keys, and the link to one project's engine."""

import asyncio
import contextlib
import functools
import traceback
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

from rich.console import RenderableType
from textual import events
from textual._compositor import LayoutUpdate
from textual.actions import ActionParseResult
from textual.app import App
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.widgets import Input
from textual.widgets._toast import ToastHolder, ToastRack

from ctxdeck.app.tui.deck import Deck
from ctxdeck.app.tui.interface import complaints, usable_keys
from ctxdeck.app.tui.panes import PANES
from ctxdeck.app.tui.themes import DARK, LIGHT
from ctxdeck.engine.api.settings import Interface
from ctxdeck.engine.client import Client
from ctxdeck.widgets.parts.keys import bind, why_not
from ctxdeck.widgets.parts.lines import Lines
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.text import visible
from ctxdeck.widgets.shell.spec import PaneSpec

MAX_NOTIFICATION_CHARS = 600
ALWAYS_QUITS = "ctrl+q"
PUSH_TITLE, POP_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class CtxdeckApp(App[None], inherit_bindings=False):
    TITLE = "ctxdeck"
    CSS_PATH = str(resources.files("ctxdeck.styles") / "base.tcss")
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-medium"), (160, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]
    BINDINGS = [bind("suspend", "ctrl+z", "suspend_process", "", "Suspend to the shell")]

    def __init__(
        self,
        client: Client,
        panes: Sequence[PaneSpec] = PANES,
        *,
        start: str = "",
        interface: Interface | None = None,
    ) -> None:
        super().__init__()
        self.link = EngineLink(client, self._record_fault)
        self.drawn = asyncio.Event()
        self.faults: list[Exception] = []
        self.remapped: Mapping[str, str] = {}
        self._flag = ""
        self._panes = panes
        self._start = start or panes[0].name
        self.animation_level = "none"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self._interface = interface or Interface()
        # Assigning to `theme` would parse and apply every style sheet a second time before the first frame.
        self.set_reactive(
            App.theme, self._interface.theme if self._interface.theme in self.theme_names else DARK.name
        )
        self.stylesheet.set_variables(self.get_css_variables())

    @property
    def theme_names(self) -> list[str]:
        """Ours first. ANSI themes are left out: the panes blend colours, which those cannot do."""
        names = (name for name in self.available_themes if "ansi" not in name)
        return sorted(names, key=lambda name: (name not in (DARK.name, LIGHT.name), name))

    async def on_mount(self) -> None:
        self._remap()
        await self.push_screen(Deck(self._panes, self._start))

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        # Textual drops the frames that it draws while starting, and its public hooks fire for those too.
        super()._display(screen, renderable)
        if self.drawn.is_set() or renderable is None:
            return
        if isinstance(renderable, LayoutUpdate) and not self._batch_count:
            self.drawn.set()
        else:
            screen.refresh()

    def on_unmount(self) -> None:
        self.link.close()

    def use_interface(self, interface: Interface) -> None:
        if interface != self._interface:
            self._interface = interface
            self.theme = interface.theme if interface.theme in self.theme_names else self.theme
            self._remap()
            self.screen.refresh()

    def check_interface(self, node: DOMNode) -> None:
        """Warn of `[ui]` settings that can have no effect. Knowing every id takes importing every pane."""
        if self._interface != Interface():
            check = functools.partial(complaints, self._interface, self.theme_names, self._panes)
            self.link.latest(node, "interface", None, check, self._warn, self._record_fault)

    def _warn(self, warnings: Sequence[str]) -> None:
        for warning in warnings:
            self.notify(warning, severity="warning", timeout=15)

    def _remap(self) -> None:
        self.remapped = usable_keys(self._interface)
        self.set_keymap(self.remapped)

    def flag_title(self, flag: str) -> None:
        """Put a note in the terminal's title, where it shows from another tab. "" gives the title back."""
        if flag != self._flag and self._driver and not self.is_headless:
            restore = POP_TITLE if self._flag else ""
            self._driver.write(restore + (f"{PUSH_TITLE}\x1b]2;ctxdeck: {flag}\x07" if flag else ""))
        self._flag = flag

    def exit(self, result: None = None, return_code: int = 0, message: RenderableType | None = None) -> None:
        self.link.close()
        self.flag_title("")
        super().exit(result, return_code, message)

    def open_project(self, client: Client, pane: str) -> None:
        self.link.close()
        self.link = EngineLink(client, self._record_fault)
        self.switch_screen(Deck(self._panes, pane))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent) and not event.is_forwarded:
            if isinstance(self.screen, Deck):
                await self.screen.opened.wait()
            if isinstance(event, events.Key) and await self._run_key(event):
                return
        await super().on_event(event)

    async def _run_key(self, event: events.Key) -> bool:
        """Run a key's action before the next key is looked at.

        Textual runs it only once the key has bubbled up from the focused widget. By then the keys typed
        after it have gone to that widget too, and a quickly typed `/reset` would be taken for commands.
        """
        key, focused = event.key, self.focused
        if key == ALWAYS_QUITS:
            self.exit()
            return True
        if isinstance(focused, Input) and event.is_printable:
            return False
        if not isinstance(focused, Lines | Input | None) or (key == "escape" and self.screen.maximized):
            return False
        if not (active := self.screen.active_bindings.get(key)):
            return False
        if isinstance(focused, Input):
            typed = asyncio.Event()
            if focused.call_later(typed.set):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(typed.wait(), 1)
        return await self.run_action(active.binding.action, active.node)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        if isinstance(action, str) and default_namespace and (reason := why_not(default_namespace, action)):
            self.notify(reason, severity="warning", timeout=3)
            return True
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except Exception as error:
            self._record_fault(error)
            return True

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Never as markup: messages quote paths, code and what agents wrote."""
        message = visible(message[:MAX_NOTIFICATION_CHARS])
        if not any(shown.message == message for shown in self._notifications):
            super().notify(message, title=title, severity=severity, timeout=timeout, markup=False)

    def _refresh_notifications(self) -> None:
        # Textual leaves the holder of a withdrawn toast behind, and each would push later toasts down a row.
        wanted = set(map(ToastRack._toast_id, self._notifications))
        for screen in self.screen_stack:
            for holder in screen.query(ToastHolder):
                if holder.id not in wanted:
                    holder.remove()
        super()._refresh_notifications()

    def _record_fault(self, error: Exception) -> None:
        """A bug in one action or one answer should not cost the user their place."""
        self.faults.append(error)
        log = self.link.client.files.log
        with contextlib.suppress(OSError), open(log, "a") as file:
            traceback.print_exception(error, file=file)
        self.notify(f"Internal error ({type(error).__name__}). See {log}.", severity="error")
