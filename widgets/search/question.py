"""Where a search is put together: the box, its mode, the tuning bar, and earlier searches."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.widgets import Input

from ctxdeck.engine.api.base import MAX_QUERY_CHARS
from ctxdeck.engine.api.settings import (
    MAX_TOP_K,
    MIN_ANSWER_TOKENS,
    CompressionLevel,
    RankingMode,
    RerankMode,
    Settings,
)
from ctxdeck.widgets.parts.box import FilterBox, on_one_line
from ctxdeck.widgets.parts.dialogs import Option, Picker
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Lines
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.recent import SavedSearch, past_searches
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.parts.text import ACCENT, MUTED, WARNING, Clickable, choices, clickable, one_line
from ctxdeck.widgets.search.ask import ASK, FILTER_PARAMS
from ctxdeck.widgets.search.cypher import CYPHER
from ctxdeck.widgets.search.exact import EXACT, as_typed
from ctxdeck.widgets.search.results import Row
from ctxdeck.widgets.search.symbols import SYMBOLS

MODES = (ASK, SYMBOLS, EXACT, CYPHER)


@dataclass(frozen=True)
class Parameter:
    label: str
    param: str
    setting: str
    steps: tuple[Any, ...]

    def saved(self, settings: Settings) -> Any:
        section, name = self.setting.split(".")
        return getattr(getattr(settings, section), name)

    def takes(self, value: Any) -> bool:
        return value in self.steps or (type(value) is int is type(self.steps[0]) and value >= self.steps[0])

    def turned(self, value: Any, step: int) -> Any:
        """Numbers stop at their ends, and words go round."""
        if isinstance(value, str):
            return self.steps[(self.steps.index(value) + step) % len(self.steps)]
        return next((each for each in self.steps[::step] if (each - value) * step > 0), value)


PARAMETERS = (
    Parameter("top_k", "top_k", "retrieval.top_k", (1, 3, 5, 10, 15, 20, 30, 50, 100, MAX_TOP_K)),
    Parameter(
        "budget",
        "max_tokens",
        "retrieval.max_tokens",
        (MIN_ANSWER_TOKENS, 100, 250, 500, 750, 1000, 1500, 2000, 3000, 4000, 8000, 16000),
    ),
    Parameter("compression", "compression", "compression.level", get_args(CompressionLevel)),
    Parameter("ranking", "ranking", "retrieval.ranking", get_args(RankingMode)),
    Parameter("rerank", "rerank", "retrieval.rerank", get_args(RerankMode)),
)


class TuningBar(Lines, Clickable):
    """A changed value carries a star until it is saved."""

    BINDINGS = [
        bind("knob_next", "right,l", "choose(1)", "next", "Tuning: choose the next parameter"),
        bind("knob_previous", "left,h", "choose(-1)", "", "Tuning: choose the previous parameter"),
        bind("knob_up", "up,k,plus,space", "turn(1)", "more", "Tuning: raise the value"),
        bind("knob_down", "down,j,minus", "turn(-1)", "less", "Tuning: lower the value"),
    ]

    class Changed(Message):
        pass

    def __init__(self) -> None:
        super().__init__(id="tuning", classes="")
        self.notice = None
        self.changes: dict[str, Any] = {}
        """Values by parameter, where they differ from the settings."""
        self._settings = Settings()
        self._chosen = 0

    @property
    def as_settings(self) -> dict[str, Any]:
        return {
            parameter.setting: self.changes[parameter.param]
            for parameter in PARAMETERS
            if parameter.param in self.changes
        }

    def use(self, settings: Settings) -> None:
        self._settings = settings
        self.try_out(self.changes)

    def try_out(self, params: Mapping[str, Any]) -> None:
        before = self.changes
        self.changes = {
            parameter.param: params[parameter.param]
            for parameter in PARAMETERS
            if parameter.takes(params.get(parameter.param))
            and params[parameter.param] != parameter.saved(self._settings)
        }
        self.refresh(layout=True)
        if self.changes != before:
            self.post_message(self.Changed())

    def action_choose(self, step: int) -> None:
        self._chosen = (self._chosen + step) % len(PARAMETERS)
        self.refresh()

    def action_turn(self, step: int) -> None:
        parameter = PARAMETERS[self._chosen]
        self.try_out({**self.changes, parameter.param: parameter.turned(self._value(parameter), step)})

    def action_press(self, number: int, step: int) -> None:
        self._chosen = number
        self.action_turn(step)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def draw(self, y: int, width: int) -> Strip:
        rows = self._rows(width)
        return self.strip(rows[y] if y < len(rows) else Content(), width)

    def _value(self, parameter: Parameter) -> Any:
        return self.changes.get(parameter.param, parameter.saved(self._settings))

    def _rows(self, width: int) -> list[Content]:
        rows = [Content()]
        for number, parameter in enumerate(PARAMETERS):
            cell = self._cell(number, parameter)
            if rows[-1] and rows[-1].cell_length + cell.cell_length > width:
                rows.append(Content())
            rows[-1] += cell
        return rows

    def _cell(self, number: int, parameter: Parameter) -> Content:
        chosen, changed = self.has_focus and number == self._chosen, parameter.param in self.changes
        label = Content.assemble(("▸" if chosen else " ", ACCENT), (f"{parameter.label} ", MUTED))
        value = Content.styled(
            f"{self._value(parameter)}{'*' if changed else ' '}", f"bold {WARNING}" if changed else ""
        )
        cell = clickable(label, f"press({number}, -1)") + clickable(value, f"press({number}, 1)")
        return cell.stylize_before("on $primary 25%") if chosen else cell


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
