"""The text box that drives a list."""

from typing import Any

from textual import events
from textual.widgets import Input

from ctxdeck.engine.api.base import MAX_PATH_CHARS
from ctxdeck.engine.api.text import printable
from ctxdeck.widgets.parts.keys import bind, is_typed, key_name
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.parts.textual_internals import QuietScrollView


def on_one_line(text: str) -> str:
    lines = text.splitlines()
    return " ".join(map(str.strip, lines)) if len(lines) > 1 else "".join(lines)


class TextBox(Input, QuietScrollView):
    """One line of text. What is pasted cannot drive the terminal, and its lines are joined, not dropped."""

    def __init__(self, placeholder: str = "", *, value: str = "", id: str | None = None) -> None:
        super().__init__(printable(value), placeholder, id=id, select_on_focus=True)
        # A blinking cursor would wake an idle terminal twice a second.
        self.cursor_blink = False

    def check_consume_key(self, key: str, character: str | None) -> bool:
        # Textual does not know the characters of a few keys, such as `slash`.
        return super().check_consume_key(key, character) or is_typed(key_name(key))

    def replace(self, text: str, start: int, end: int) -> None:
        super().replace(printable(text.replace("\t", " ")), start, end)

    def on_paste(self, event: events.Paste) -> None:
        event.text = on_one_line(event.text)


class FilterBox(TextBox):
    """Keeps the focus while the arrows move through its table. Enter hands the focus to the table."""

    BINDINGS = [
        bind("box_down", "down", "move(1)", "", "Move down the list while typing"),
        bind("box_up", "up", "move(-1)", "", "Move up the list while typing"),
        bind("box_page_down", "pagedown", "page(1)", "", "Move down a page while typing"),
        bind("box_page_up", "pageup", "page(-1)", "", "Move up a page while typing"),
        bind("box_accept", "enter", "accept", "to list", "Go from the text box to its list"),
    ]

    def __init__(self, table: Table[Any], placeholder: str = "/ to filter", *, id: str | None = None) -> None:
        super().__init__(placeholder, id=id)
        self.table = table

    @property
    def words(self) -> str:
        return self.value.strip()[:MAX_PATH_CHARS]

    def action_move(self, step: int) -> None:
        self.table.action_move(step)

    def action_page(self, step: int) -> None:
        self.table.action_page(step)

    async def action_accept(self) -> None:
        self.screen.set_focus(self.table)
        await self.action_submit()
