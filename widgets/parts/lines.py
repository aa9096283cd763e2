"""The base of every scrolling view: it draws only the lines on screen, or a notice in their place."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from rich.segment import Segment
from textual.app import App
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.style import Style

from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.keys import bind, key_now
from ctxdeck.widgets.parts.text import ACCENT, BAD, KEY, MUTED, WARNING, one_line, plain
from ctxdeck.widgets.parts.textual_internals import QuietScrollView

Kind = Literal["empty", "loading", "no_match", "failed"]
STYLES: dict[Kind, tuple[str, str]] = {
    "empty": ("○", ACCENT),
    "loading": ("◌", MUTED),
    "no_match": ("∅", WARNING),
    "failed": ("✗", BAD),
}
MAX_WIDTH = 68
MAX_DETAIL_CHARS = 2000


@dataclass(frozen=True)
class Notice:
    kind: Kind
    title: str
    detail: str = ""
    keys: tuple[tuple[str, str], ...] = ()
    """Ways forward: a binding's id, and what it does."""

    def lines(self, app: App[None], width: int, height: int) -> list[Content]:
        """In the middle of the space."""
        block = self.block(app, width, height)
        indent = max(0, (width - max(line.rstrip().cell_length for line in block)) // 2)
        return [Content()] * ((height - len(block)) // 3) + [line.pad_left(indent) for line in block]

    def block(self, app: App[None], width: int, height: int) -> list[Content]:
        """When the space is tight, the gaps go first and the keys last."""
        symbol, colour = STYLES[self.kind]
        # With nothing to explain and nothing to do, an empty view should not draw the eye.
        style = MUTED if self.kind == "empty" and not (self.detail or self.keys) else f"bold {colour}"
        room = max(8, min(width - 2, MAX_WIDTH))
        title = plain(f"{symbol} {self.title}"[:MAX_DETAIL_CHARS], style).wrap(room)
        detail = plain(self.detail[:MAX_DETAIL_CHARS], MUTED).wrap(room) if self.detail else []
        names = [key_now(app, id) for id, _ in self.keys]
        keys = [
            Content.assemble((name.ljust(max(map(len, names))), KEY), "  ", plain(does))
            for name, (_, does) in zip(names, self.keys, strict=True)
        ]
        spare = height - len(title) - len(keys)
        gap = [Content()] if keys and spare > len(detail) else []
        return [*title, *detail[: max(0, spare)], *gap, *keys]


LOADING = Notice("loading", "Loading…")


def no_match(title: str, detail: str = "", *more_keys: tuple[str, str]) -> Notice:
    return Notice("no_match", title, detail, (("back", "clear the filter"), *more_keys))


def failure(error: EngineError, title: str = "That did not work") -> Notice:
    return Notice("failed", title, error.message, (("refresh", "try again"), ("copy", "copy this message")))


class Lines(QuietScrollView, can_focus=True, inherit_bindings=False):
    """By itself, a panel that only ever holds a notice."""

    ALLOW_SELECT = False
    DEFAULT_CLASSES = "panel"
    BINDINGS = [
        bind("down", "j,down", "move(1)", "", "Move down"),
        bind("up", "k,up", "move(-1)", "", "Move up"),
        bind("page_down", "pagedown,ctrl+d", "page(1)", "", "Move down a page"),
        bind("page_up", "pageup,ctrl+u", "page(-1)", "", "Move up a page"),
        bind("top", "g,home", "edge(-1)", "", "Go to the top"),
        bind("bottom", "G,end", "edge(1)", "", "Go to the bottom"),
    ]

    def __init__(self, title: str = "", *, id: str | None = None, classes: str = "panel") -> None:
        super().__init__(id=id, classes=classes)
        self.notice: Notice | None = LOADING
        self._notice_lines: tuple[object, list[Content]] = (None, [])
        self._title = self._note = Content()
        self.label(title)

    def on_mount(self) -> None:
        # Which keys a notice names depends on where the focus is.
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.notice and self.refresh())

    def label(self, title: Content | str, note: Content | str | None = None) -> None:
        """Write in the top border and, if given, in the bottom one."""
        # Assigning to a border redraws the whole view.
        if not (title := one_line(title) if isinstance(title, str) else title).is_same(self._title):
            self._title, self.border_title = title, title or None
        if note is not None:
            self.annotate(note)

    def annotate(self, note: Content | str) -> None:
        if not (note := one_line(note) if isinstance(note, str) else note).is_same(self._note):
            self._note, self.border_subtitle = note, note or None

    def tell(self, notice: Notice) -> None:
        """Show a notice in place of the contents. The view keeps its focus and its keys."""
        if notice == self.notice:
            return
        self.notice = notice
        self.virtual_size = Size(0, 0)
        self.annotate("")
        self.refresh(layout=self.styles.is_auto_height)

    def failing(self, title: str = "That did not work") -> Callable[[EngineError], None]:
        """For a call whose failure is to be shown here."""
        return lambda error: self.tell(failure(error, title))

    def draw(self, y: int, width: int) -> Strip:
        """The line `y` rows below the top of the view."""
        return self.strip(Content(), width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """For `height: auto`. Textual would size a frame around this view without regard to its `max-height`."""
        rows = (
            len(self.notice.block(self.app, width, viewport.height))
            if self.notice
            else self.virtual_size.height
        )
        limit = self.styles.max_height
        return min(rows, int(limit.resolve(container, viewport))) if limit else rows

    def render_line(self, y: int) -> Strip:
        if self.notice is None:
            return self.draw(y, self.scrollable_content_region.width)
        width, height = self.size
        if self._notice_lines[0] != (key := (self.notice, width, height, self.app.focused)):
            self._notice_lines = (key, self.notice.lines(self.app, width, height))
        lines = self._notice_lines[1]
        return self.strip(lines[y] if y < len(lines) else Content(), width)

    def strip(self, content: Content, width: int, style: str = "") -> Strip:
        base = self.visual_style + self._parsed(style) if style else self.visual_style
        pieces = content.render(base, "", self._parsed)
        drawn = Strip([Segment(text, style.rich_style) for text, style in pieces])
        return drawn.adjust_cell_length(width, base.rich_style)

    def action_move(self, step: int) -> None:
        self.scroll_to(y=self.scroll_y + step, animate=False)

    def action_page(self, step: int) -> None:
        self.action_move(step * max(1, self.size.height - 2))

    def action_edge(self, step: int) -> None:
        self.action_move(step * self.virtual_size.height)

    def _parsed(self, style: str | Style) -> Style:
        return self.app.stylesheet.parse_style(style)
