"""The help for where the user stands, and the command palette."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.binding import Binding
from textual.content import Content

from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.dialogs import Dialog, Option, Picker, matching
from ctxdeck.widgets.parts.keys import bind, keys_for
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.pane import Jump
from ctxdeck.widgets.parts.text import ACCENT, FAINT, KEY, MUTED, one_line, plain
from ctxdeck.widgets.parts.viewer import TextView
from ctxdeck.widgets.shell.spec import PaneSpec

MIN_JUMP_CHARS = 2
JUMP_KINDS = ("file", "symbol", "decision", "setting")
KEY_CELLS = 14
ABOUT_CELLS = 58
ID_CELLS = 18
REMAPPING = 'To change a key, put its id under [ui.keys] in config.toml, as in: copy = "c,ctrl+y"'


@dataclass(frozen=True)
class Command:
    action: str
    pane: str = ""
    """Shown first, and runs the action. Without one, the screen does."""


Choice = Command | Jump


def entry(choice: Choice, prefix: str, title: str, detail: str = "") -> Option[Choice]:
    return Option(choice, Content.assemble((f"{prefix}: ", MUTED), one_line(title)), detail)


class Palette(Picker[Choice]):
    def __init__(self, commands: Sequence[Option[Choice]], panes: Sequence[PaneSpec]) -> None:
        super().__init__("Commands", commands, hint="An action, a file, a symbol, a decision or a setting")
        self._panes = panes
        self._waiting = self._chosen_early = False

    def offer(self, words: str) -> None:
        commands = matching(self.options, words)
        self._waiting = len(words) >= MIN_JUMP_CHARS
        self._chosen_early = False
        if commands or not self._waiting:
            self.list_options(commands, cursor=0)
        if not self._waiting:
            self.link.drop(self, "jumps")
            return

        def add(jumps: list[Jump]) -> None:
            found = [entry(jump, jump.kind, jump.title, jump.detail) for jump in jumps]
            self.list_options([*commands, *found], cursor=None if commands else 0)
            self._waiting = False
            if self._chosen_early:
                self.action_choose()

        link = self.link
        link.latest(self, "jumps", words, lambda: self._jumps(link, words), add, self.complain)

    def action_choose(self) -> None:
        """Enter may come before the answer. It must not choose from the list of the words before."""
        self.narrow()
        if self._waiting and not matching(self.options, self.box.words):
            self._chosen_early = True
        else:
            super().action_choose()

    def _jumps(self, link: EngineLink, words: str) -> list[Jump]:
        prefix, _, rest = words.partition(":")
        kinds, words = ((prefix,), rest.strip()) if prefix in JUMP_KINDS else (JUMP_KINDS, words)
        jumps: list[Jump] = []
        for pane in self._panes:
            try:
                jumps += pane.load().jumps(link, words)
            except EngineError:
                # The status line already tells of an engine in trouble, and the commands still work.
                continue
        return [jump for jump in jumps if jump.kind in kinds]


class Help(Dialog[None]):
    BINDINGS = [bind("close_help", "question_mark,f1,q", "close", "", "Close the help")]

    def __init__(self, title: str, about: str, sections: Sequence[tuple[str, Sequence[Binding]]]) -> None:
        self._about = about
        self._sections = sections
        self._view = TextView(classes="")
        super().__init__(f"Help: {title}", self._view)

    def on_resize(self) -> None:
        lines = [plain(self._about)]
        for heading, bindings in self._sections:
            if bindings:
                lines += [Content(), Content.styled(heading, f"bold {ACCENT}")]
                lines += [line for binding in bindings for line in self._entry(binding)]
        self._view.show(Content("\n").join([*lines, Content(), plain(REMAPPING, MUTED)]), keep_place=True)

    def _entry(self, binding: Binding) -> list[Content]:
        keys = one_line(" ".join(keys_for(self.app, binding.id or "")).ljust(KEY_CELLS - 1) + " ", KEY)
        room = max(10, self.query_one(".dialog").size.width - KEY_CELLS - 3)
        about = Content(binding.tooltip)
        if room >= ABOUT_CELLS + ID_CELLS:
            about = Content.assemble(binding.tooltip.ljust(ABOUT_CELLS), (f" {binding.id}", FAINT))
        first, *rest = about.wrap(room)
        return [keys + first, *(line.pad_left(KEY_CELLS) for line in rest)]
