"""Where a search is put together: the box, its mode, the tuning bar, and earlier searches."""

from collections.abc import Mapping
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import Input

from ctxdeck.engine.api.base import MAX_QUERY_CHARS
from ctxdeck.widgets.parts.box import FilterBox, on_one_line
from ctxdeck.widgets.parts.dialogs import Option, Picker
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.recent import SavedSearch, past_searches
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.parts.text import choices, one_line
from ctxdeck.widgets.search.ask import ASK, FILTER_PARAMS
from ctxdeck.widgets.search.cypher import CYPHER
from ctxdeck.widgets.search.exact import EXACT, as_typed
from ctxdeck.widgets.search.modes import Row
from ctxdeck.widgets.search.symbols import SYMBOLS
from ctxdeck.widgets.search.tuning import TuningBar

MODES = (ASK, SYMBOLS, EXACT, CYPHER)


class Question(Vertical, Linked):
    class Changed(Message):
        pass

    def __init__(self, results: Table[Row]) -> None:
        super().__init__(id="question", classes="panel")
        self.box = FilterBox(results, id="query")
        self.tuning = TuningBar()
        self.mode = ASK

    @property
    def text(self) -> str:
        return self.box.value[:MAX_QUERY_CHARS] if self.box.value.strip() else ""

    def compose(self) -> ComposeResult:
        yield from (self.box, self.tuning)

    def on_mount(self) -> None:
        self.choose_mode(0)

    def step_mode(self, step: int) -> None:
        self.choose_mode((MODES.index(self.mode) + step) % len(MODES))

    def choose_mode(self, number: int) -> None:
        self.mode = MODES[number]
        self.box.placeholder = self.mode.hint
        if self.tuning.is_focused:
            self.screen.set_focus(self.box.table)
        self.tuning.display = self.mode is ASK
        self.border_title = choices((mode.name for mode in MODES), number, "show_mode")
        self.announce()

    def put(self, text: str) -> None:
        self.box.clear()
        self.box.insert_text_at_cursor(on_one_line(text))

    def replay(self, operation: str, params: Mapping[str, Any]) -> None:
        """Set up the search that an agent made. Its arguments are whatever it sent, valid or not."""
        mode = next((mode for mode in MODES if mode.operation == operation), ASK)
        text = str(params.get(mode.argument) or params.get("query") or params.get("name_pattern") or "")
        if mode is EXACT:
            text = as_typed(
                text, regex=bool(params.get("regex")), ignore_case=params.get("ignore_case", False)
            )
        if mode is ASK:
            self.tuning.try_out(params)
            text += "".join(
                f" {word}:{params[name]}" for word, name in FILTER_PARAMS.items() if params.get(name)
            )
        elif params.get("file_pattern"):
            text += f" path:{params['file_pattern']}"
        self._recall(SavedSearch(mode.name, text))

    @on(Input.Changed)
    @on(TuningBar.Changed)
    def announce(self) -> None:
        self.post_message(self.Changed())

    @on(Input.Submitted)
    def remember(self) -> None:
        if self.text:
            history, search = past_searches(self.link.client), SavedSearch(self.mode.name, self.text)
            self.perform(lambda: history.mark([search]))

    def offer_history(self) -> None:
        def offer(searches: list[SavedSearch]) -> None:
            examples = [SavedSearch(self.mode.name, example) for example in self.mode.examples]
            options = [Option(past, one_line(past.text), past.mode) for past in searches]
            options += [
                Option(past, one_line(past.text), "example") for past in examples if past not in searches
            ]
            if not options:
                self.notify("No searches yet. One is kept each time you press Enter.")
            else:
                self.open_dialog(Picker("Earlier searches", options), self._recall)

        self.perform(past_searches(self.link.client).read, offer)

    def _recall(self, past: SavedSearch) -> None:
        self.put(past.text)
        self.choose_mode(next((at for at, mode in enumerate(MODES) if mode.name == past.mode), 0))
