"""Dialogs: the frame that they share, a question, a line of text, and a list to pick from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static

from ctxdeck.widgets.parts.box import FilterBox, TextBox
from ctxdeck.widgets.parts.keys import KeyBar, bind
from ctxdeck.widgets.parts.lines import Notice
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.table import Column, Table
from ctxdeck.widgets.parts.text import MUTED, one_line, plain
from ctxdeck.widgets.parts.textual_internals import BaseScreen

T = TypeVar("T")

MIN_PICKER_ROWS, MAX_PICKER_ROWS = 3, 24


class Dialog(ModalScreen[T | None], BaseScreen[T | None], Linked, Generic[T]):
    """A titled frame around its `body`, with its keys beneath. Escape, or a click outside, gives None."""

    BINDINGS = [bind("close", "escape,ctrl+c", "close", "close", "Close the dialog")]

    def __init__(self, title: str, *body: Widget) -> None:
        super().__init__()
        self._heading = title
        self._body = body

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = one_line(self._heading)
            yield from self._body
            yield KeyBar()

    def finish(self, result: T | None) -> None:
        """Close, once: a second key press or a late answer must not close the screen beneath."""
        if self.is_active:
            self.dismiss(result)

    def action_close(self) -> None:
        self.finish(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()


class Confirm(Dialog[bool]):
    """For what is hard to undo. Only `y` agrees, so that a repeated Enter cannot."""

    BINDINGS = [
        bind("yes", "y", "agree", "yes", "Agree"),
        bind("no", "n", "close", "no", "Decline"),
    ]

    def __init__(self, title: str, question: Content | str) -> None:
        super().__init__(
            title, Static(plain(question) if isinstance(question, str) else question, classes="prose")
        )

    def action_agree(self) -> None:
        self.finish(True)


class _PromptBox(TextBox):
    BINDINGS = [bind("submit", "enter", "submit", "save", "Accept the text")]


class Prompt(Dialog[str]):
    def __init__(self, title: str, about: str, value: str = "") -> None:
        super().__init__(title, Static(plain(about, MUTED), classes="prose"), _PromptBox(value=value))

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        self.finish(submitted.value)


@dataclass(frozen=True)
class Option(Generic[T]):
    value: T
    title: Content
    detail: str = ""


class _PickerBox(FilterBox):
    BINDINGS = [bind("choose", "enter", "accept", "choose", "Choose the selected entry")]

    async def action_accept(self) -> None:
        await self.screen.run_action("choose")


class Picker(Dialog[T]):
    """Type to narrow a list. `preview` hears of each entry that the cursor rests on."""

    def __init__(
        self,
        title: str,
        options: Sequence[Option[T]],
        *,
        hint: str = "Type to filter",
        start: int = 0,
        preview: Callable[[T], object] = lambda _: None,
    ) -> None:
        column: Column[Option[T]] = Column(
            "", lambda each: each.title, aside=lambda each: one_line(each.detail, MUTED)
        )
        self.table = Table([column], classes="")
        self.table.can_focus = False
        self.table.styles.height = min(max(len(options), MIN_PICKER_ROWS), MAX_PICKER_ROWS)
        self.box = _PickerBox(self.table, hint)
        super().__init__(title, self.box, self.table)
        self.options = options
        self._start = start
        self._preview = preview
        self._listed_for: str | None = None

    def on_mount(self) -> None:
        self.narrow()
        self.table.move_to(self._start)

    def offer(self, words: str) -> None:
        self.list_options(matching(self.options, words), cursor=0)

    def list_options(self, options: Sequence[Option[T]], cursor: int | None) -> None:
        if options:
            self.table.show(options, cursor=cursor)
        else:
            self.table.tell(Notice("no_match", "Nothing matches"))

    def on_table_opened(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        self.narrow()
        if self.table.row:
            self.finish(self.table.row.value)

    @on(Input.Changed)
    def narrow(self) -> None:
        if self._listed_for != self.box.words:
            self._listed_for = self.box.words
            self.offer(self.box.words)

    @on(Table.Highlighted)
    def _moved(self) -> None:
        if self.table.row and self.is_active:
            self._preview(self.table.row.value)


def matching(options: Sequence[Option[T]], words: str) -> list[Option[T]]:
    """Those whose title holds every word. Titles in which the words begin words come first."""
    wanted = words.lower().split()
    found = [option for option in options if all(word in option.title.plain.lower() for word in wanted)]
    return sorted(
        found, key=lambda option: sum(f" {w}" not in f" {option.title.plain.lower()}" for w in wanted)
    )
