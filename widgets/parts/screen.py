"""What the main screen and the dialogs share."""

from typing import Any, TypeVar

from textual.geometry import Size
from textual.screen import Screen

from ctxdeck.widgets.parts.link import Linked

T = TypeVar("T")


class BaseScreen(Screen[T], Linked):
    """Sends every Resize event that is due.

    Textual finds them by comparing a layout with its last map of the widgets. But asking for any widget's
    size can rebuild that map early, and then nothing seems to have changed.
    """

    _laid_out: Any = None

    def _refresh_layout(self, size: Size | None = None, scroll: bool = False) -> None:
        if scroll and not self._layout_widgets:
            super()._refresh_layout(size, scroll)
            return
        self._compositor._full_map = self._laid_out or self._compositor._full_map
        super()._refresh_layout(size, scroll)
        self._laid_out = self._compositor._full_map
