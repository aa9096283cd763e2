"""What all panes have in common: the shared keys, and staying current without working while hidden."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from textual import events, on
from textual.message import Message
from textual.widget import Widget

from ctxdeck.widgets.parts.box import FilterBox, TextBox
from ctxdeck.widgets.parts.desktop import copy_text, edit_file
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Lines
from ctxdeck.widgets.parts.link import CONNECTED, EngineLink, Linked
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.parts.text import Clickable

RELOAD_SECONDS = 0.1
SETTINGS_SAVED = "settings"
CONTENT_CHANGED = "content_changed"
"""An event of the UI's own: indexed files have changed, or the index has."""
OVERVIEW = "overview"
"""An event of the UI's own, whose data is what the status line shows."""


@dataclass(frozen=True)
class Selection:
    """What the copy and edit keys act on."""

    text: str
    name: str = ""
    """Completes "Copied …". By default, the text itself."""
    path: str = ""
    line: int = 1


@dataclass
class Go(Message):
    """Open a pane, and hand `request` to its `visit`."""

    pane: str
    request: Mapping[str, Any] = field(default_factory=dict)
    returns: bool = True
    """Going back from there comes back here."""


@dataclass(frozen=True)
class Jump:
    """Something that the palette can go to."""

    kind: str
    title: str
    detail: str
    pane: str
    request: Mapping[str, Any]


class Pane(Clickable, Linked):
    """Mounted when first shown, along with `styles/<its name>.tcss`."""

    ABOUT: ClassVar[str] = ""
    """A sentence or two for the help and the manual."""
    FOLLOWS: ClassVar[tuple[str, ...]] = ()
    """Kinds of event after which `reload` runs."""
    BINDINGS = [
        bind("filter", "slash", "filter", "filter", "Type in the pane's text box"),
        bind("edit", "e,ctrl+o", "edit", "edit", "Open the selection in $EDITOR, at its line"),
        bind("copy", "y,ctrl+y", "copy", "copy", "Copy the selection, or the error on screen"),
        bind("refresh", "r", "refresh", "", "Load the pane again"),
        bind("back", "escape", "back", "", "Leave the text box, go back, or clear the filter"),
    ]

    opened_from = ""
    """The pane whose request this one is showing, to which going back returns."""
    _outdated = True
    _cooling = False
    _last_focus: Widget | None = None

    @classmethod
    def jumps(cls, link: EngineLink, words: str) -> Sequence[Jump]:
        """What the palette offers for these words. Runs on a thread, so `link.fetch` may be used."""
        return ()

    def reload(self) -> None:
        """Ask for what the pane shows. Runs on first sight, after a reconnection and after `FOLLOWS`."""

    def visit(self, request: Mapping[str, Any]) -> None:
        """Show what a `Go` or a `Jump` asked for."""

    def selection(self) -> Selection | None:
        return None

    def can_go_back(self) -> bool:
        """Whether a step into detail is there to be undone."""
        return False

    def go_back(self) -> None:
        """Undo the last step into detail."""

    def is_where_opened(self) -> bool:
        """Whether no step has been taken since `visit`."""
        return self.screen.focused is self.home() and not self.can_go_back()

    def end_visit(self) -> None:
        """The user goes back to the pane that asked."""

    def why_not(self, action: str) -> str:
        """Why an action is unavailable just now. The footer dims it, and its key shows this reason."""
        if action == "copy" and not (self._failure() or self.selection()):
            return "Nothing is selected."
        if action == "edit" and type(self).action_edit is Pane.action_edit:
            return "" if (selection := self.selection()) and selection.path else "No file is selected."
        return ""

    def label_for(self, id: str) -> str:
        if id != "back":
            return ""
        if isinstance(self.screen.focused, TextBox):
            return "leave box"
        is_away = self.opened_from or self.screen.maximized or self.screen.focused is not self.home()
        return "back" if is_away or self.can_go_back() else ""

    def hear(self, kind: str, data: Any) -> None:
        """Gets every event, even while hidden."""
        if kind == CONNECTED or kind in self.FOLLOWS:
            self._outdated = True
            self._catch_up()

    def enter(self) -> None:
        """The pane has come to the front."""
        last = self._last_focus
        usable = last is not None and last.is_attached and _is_shown(last) and not isinstance(last, TextBox)
        self.screen.set_focus(last if usable else self.home())
        self._catch_up()

    def home(self) -> Widget | None:
        """Where the focus rests: by default, in the first list or view."""
        return next((view for view in self.query(Lines) if _is_shown(view)), None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "filter" or self._box() is not None

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._last_focus = event.widget

    @on(Table.Highlighted)
    def _selection_changed(self) -> None:
        self.refresh_bindings()

    def action_refresh(self) -> None:
        self.reload()

    def action_filter(self) -> None:
        self.screen.minimize()
        self.screen.set_focus(self._box())

    async def action_back(self) -> None:
        focused = self.screen.focused
        if isinstance(focused, TextBox):
            self.screen.set_focus(focused.table if isinstance(focused, FilterBox) else self.home())
        elif self.opened_from and self.is_where_opened():
            self.end_visit()
            await self.app.run_action(f"show_pane({self.opened_from!r})", self.screen)
        elif self.can_go_back():
            self.go_back()
        elif focused is not self.home():
            self.screen.set_focus(self.home())
        elif box := self._box():
            box.clear()

    def action_copy(self) -> None:
        if selection := self._failure() or self.selection():
            copy_text(self, selection.text, selection.name)

    def report(self, message: str) -> None:
        """Say what has been changed, and show it."""
        self.notify(message)
        self.reload()

    def action_edit(self) -> None:
        if (selection := self.selection()) and selection.path:
            edit_file(self.app, os.path.join(self.link.client.root, selection.path), selection.line)
            self.reload()

    def _box(self) -> FilterBox | None:
        return next((box for box in self.query(FilterBox) if _is_shown(box)), None)

    def _failure(self) -> Selection | None:
        focused = self.screen.focused
        view = focused.table if isinstance(focused, FilterBox) else focused
        if isinstance(view, Lines) and view.notice and view.notice.kind == "failed":
            return Selection(view.notice.detail, "the error")
        return None

    def _catch_up(self) -> None:
        """Reload at once, then at most every `RELOAD_SECONDS` for as long as events keep coming."""
        if self._outdated and self.display and not self._cooling:
            self._outdated, self._cooling = False, True
            self.set_timer(RELOAD_SECONDS, self._cooled)
            self.reload()

    def _cooled(self) -> None:
        self._cooling = False
        self._catch_up()


def _is_shown(widget: Widget) -> bool:
    return all(node.display for node in widget.ancestors_with_self if isinstance(node, Widget))
