"""Every use of Textual's private names. Check each before raising the bound in pyproject.toml."""

import asyncio
import string
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from rich.console import RenderableType
from textual import constants
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._compositor import LayoutUpdate
from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.geometry import Size
from textual.keys import _character_to_key
from textual.message import Message
from textual.reactive import Reactive
from textual.screen import Screen
from textual.scroll_view import ScrollView
from textual.widgets._toast import ToastHolder, ToastRack

T = TypeVar("T")

ESCAPE_SECONDS = 0.025
# These begin the terminal's own sequences, or are how macOS terminals move by a word.
RESERVED = "[]OPbf"


class BaseApp(App[None]):
    def __init__(self) -> None:
        super().__init__()
        self.drawn = asyncio.Event()

    def write_to_terminal(self, text: str) -> None:
        if self._driver and not self.is_headless:
            self._driver.write(text)

    def is_notifying(self, message: str) -> bool:
        return any(shown.message == message for shown in self._notifications)

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        # Textual drops the frames that it draws while starting, and its public hooks fire for those too.
        super()._display(screen, renderable)
        if self.drawn.is_set() or renderable is None:
            return
        if isinstance(renderable, LayoutUpdate) and not self._batch_count:
            self.drawn.set()
        else:
            screen.refresh()

    def _refresh_notifications(self) -> None:
        # Textual leaves the holder of a withdrawn toast behind, and each would push later toasts down a row.
        wanted = set(map(ToastRack._toast_id, self._notifications))
        for screen in self.screen_stack:
            for holder in screen.query(ToastHolder):
                if holder.id not in wanted:
                    holder.remove()
        super()._refresh_notifications()


class BaseScreen(Screen[T]):
    _laid_out: Any = None

    def add_binding(self, binding: Binding) -> None:
        self._bindings.key_to_bindings[binding.key] = [binding]

    def _refresh_layout(self, size: Size | None = None, scroll: bool = False) -> None:
        # Textual finds the Resize events that are due by comparing a layout with its last map of the widgets.
        # But asking for any widget's size can rebuild that map early, and then nothing seems to have changed.
        if scroll and not self._layout_widgets:
            super()._refresh_layout(size, scroll)
            return
        self._compositor._full_map = self._laid_out or self._compositor._full_map
        super()._refresh_layout(size, scroll)
        self._laid_out = self._compositor._full_map


class QuietScrollView(ScrollView):
    """Textual lays out the whole screen when any contents change size. That is most of a keystroke's cost."""

    virtual_size = Reactive(Size(0, 0), init=False)

    @property
    def is_focused(self) -> bool:
        """For deciding what a key does. `has_focus` follows a message later, and the next key may not wait."""
        return self.screen.focused is self

    def watch_virtual_size(self, size: Size) -> None:
        self._scroll_update(size)
        if self.styles.is_auto_height:
            self.refresh(layout=True)


class FaultTolerant(DOMNode):
    """Textual ends the app when a handler raises."""

    def report_fault(self, error: Exception) -> None:
        raise error

    async def _dispatch_message(self, message: Message) -> None:
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            self.report_fault(error)


def separate_escape() -> None:
    """A terminal sends Escape and then `1` just as it sends Alt+1, which Textual types into the box as `¡`.

    Leaving a text box and switching pane is the most common pair of keys here, and nothing is bound to Alt.
    So, as in vim, the pair always means its two keys.
    """
    sequences = cast(dict[str, Any], ANSI_SEQUENCES_KEYS)
    for character in set(string.ascii_letters + string.digits + string.punctuation) - set(RESERVED):
        names = ("escape", _character_to_key(character))
        sequences[f"\x1b{character}"] = tuple(SimpleNamespace(value=name) for name in names)
    if constants.get_environ("ESCDELAY") is None:
        cast(Any, constants).ESCAPE_DELAY = ESCAPE_SECONDS
