"""Help for where the user stands, built from the bindings in force."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content

from ctxdeck.widgets.parts.dialogs import Dialog
from ctxdeck.widgets.parts.keys import bind, keys_for
from ctxdeck.widgets.parts.text import ACCENT, FAINT, KEY, MUTED, one_line, plain
from ctxdeck.widgets.parts.viewer import TextView

KEY_CELLS = 14
ABOUT_CELLS = 58
ID_CELLS = 18
REMAPPING = 'To change a key, put its id under [ui.keys] in config.toml, as in: copy = "c,ctrl+y"'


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
