"""The application: themes, keys, and the link to one project's engine."""

import asyncio
import contextlib
import functools
import traceback
from collections.abc import Mapping, Sequence
from importlib import resources

from rich.console import RenderableType
from textual import events
from textual.actions import ActionParseResult
from textual.app import App
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.widgets import Input

from ctxdeck.app.tui.interface import complaints, usable_keys
from ctxdeck.app.tui.main_screen import MainScreen
from ctxdeck.app.tui.panes import PANES
from ctxdeck.app.tui.themes import DARK, LIGHT, theme_names
from ctxdeck.engine.api.settings import Interface
from ctxdeck.engine.client import Client
from ctxdeck.widgets.parts.keys import bind, why_not
from ctxdeck.widgets.parts.lines import Lines
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.pane import Go
from ctxdeck.widgets.parts.text import visible
from ctxdeck.widgets.parts.textual_internals import BaseApp
from ctxdeck.widgets.shell.spec import PaneSpec, ProjectChosen

MAX_NOTIFICATION_CHARS = 600
ALWAYS_QUITS = "ctrl+q"
PUSH_TITLE, POP_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class CtxdeckApp(BaseApp, inherit_bindings=False):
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
        request: Mapping[str, object] | None = None,
        interface: Interface | None = None,
    ) -> None:
        super().__init__()
        self.link = EngineLink(client, self._record_fault)
        self.faults: list[Exception] = []
        self.remapped: Mapping[str, str] = {}
        self._flag = ""
        self._panes = panes
        self._start = Go(next((pane for pane in panes if pane.name == start), panes[0]).name, request or {})
        self.animation_level = "none"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self._interface = interface or Interface()
        # Assigning to `theme` would parse and apply every style sheet a second time before the first frame.
        self.set_reactive(
            App.theme, self._interface.theme if self._interface.theme in theme_names(self) else DARK.name
        )
        self.stylesheet.set_variables(self.get_css_variables())

    async def on_mount(self) -> None:
        self._remap()
        await self.push_screen(MainScreen(self._panes, self._start))

    def on_unmount(self) -> None:
        self.link.close()

    def on_main_screen_settings_saved(self, saved: MainScreen.SettingsSaved) -> None:
        interface = saved.settings.ui
        if interface != self._interface:
            self._interface = interface
            self.theme = interface.theme if interface.theme in theme_names(self) else self.theme
            self._remap()
            self.screen.refresh()

    def on_main_screen_opened(self) -> None:
        """Warn of `[ui]` settings that can have no effect. Knowing every id takes importing every pane."""
        if self._interface != Interface():
            check = functools.partial(complaints, self._interface, theme_names(self), self._panes)
            self.link.latest(self, "interface", None, check, self._warn, self._record_fault)

    def _warn(self, warnings: Sequence[str]) -> None:
        for warning in warnings:
            self.notify(warning, severity="warning", timeout=15)

    def _remap(self) -> None:
        self.remapped = usable_keys(self._interface)
        self.set_keymap(self.remapped)

    def on_main_screen_flagged(self, flagged: MainScreen.Flagged) -> None:
        self._flag_title(flagged.text)

    def _flag_title(self, flag: str) -> None:
        """Put a note in the terminal's title, where it shows from another tab. "" gives the title back."""
        if flag != self._flag:
            restore = POP_TITLE if self._flag else ""
            self.write_to_terminal(restore + (f"{PUSH_TITLE}\x1b]2;ctxdeck: {flag}\x07" if flag else ""))
        self._flag = flag

    def exit(self, result: None = None, return_code: int = 0, message: RenderableType | None = None) -> None:
        self.link.close()
        self._flag_title("")
        super().exit(result, return_code, message)

    def on_project_chosen(self, chosen: ProjectChosen) -> None:
        self.link.close()
        self.link = EngineLink(chosen.client, self._record_fault)
        self.switch_screen(MainScreen(self._panes, Go(chosen.pane)))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent) and not event.is_forwarded:
            if isinstance(self.screen, MainScreen):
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
        if not self.is_notifying(message):
            super().notify(message, title=title, severity=severity, timeout=timeout, markup=False)

    def _record_fault(self, error: Exception) -> None:
        """A bug in one action or one answer should not cost the user their place."""
        self.faults.append(error)
        log = self.link.client.files.log
        with contextlib.suppress(OSError), open(log, "a", encoding="utf-8") as file:
            traceback.print_exception(error, file=file)
        self.notify(f"Internal error ({type(error).__name__}). See {log}.", severity="error")
