"""Read-only views of text: code with line numbers, a project's file, and wrapped prose."""

import re

from rich.cells import cell_len
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from ctxdeck.engine.api.index import Source
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Lines, Notice
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.syntax import Document
from ctxdeck.widgets.parts.text import (
    ACCENT,
    FAINT,
    MATCH,
    MAX_LINE_CHARS,
    MUTED,
    clipped,
    fitted,
    path_text,
    plain,
)

LINES_ABOVE = 2
SIDEWAYS_CELLS = 8
TITLE_MARGIN = 6
KEPT_FILES = 16


class CodeView(Lines):
    """Source, scrolled to a marked range of lines. Long lines scroll sideways."""

    BINDINGS = [
        bind("left", "h,left", "sideways(-1)", "", "Move left, or fold"),
        bind("right", "l,right", "sideways(1)", "", "Move right, or unfold"),
    ]

    document = Document("")
    _marked = range(0)
    _matches: re.Pattern[str] | None = None
    _digits = 0

    def show(
        self,
        document: Document,
        marked: tuple[int, int] | None = None,
        pattern: str = "",
        *,
        keep_place: bool = False,
    ) -> None:
        """`marked` is a first and a last line, in which the matches of `pattern` stand out."""
        self.document, self.notice = document, None
        self._marked = range(marked[0], marked[1] + 1) if marked else range(0)
        self._matches = re.compile(pattern) if pattern else None
        self._digits = len(str(len(document.lines)))
        widest = cell_len(max(document.lines, key=len)[:MAX_LINE_CHARS])
        self.virtual_size = Size(widest + self._digits + 4, len(document.lines))
        if not keep_place:
            self._reveal()
        self.refresh()

    def on_resize(self) -> None:
        self._reveal()

    def action_sideways(self, step: int) -> None:
        self.scroll_to(x=self.scroll_x + step * SIDEWAYS_CELLS, animate=False, force=True)

    def draw(self, y: int, width: int) -> Strip:
        left, top = self.scroll_offset
        if top + y >= len(self.document.lines):
            return self.strip(Content(), width)
        number = top + y + 1
        marked = number in self._marked
        gutter = Content.assemble(
            (f" {number:>{self._digits}}", MUTED if marked else FAINT), ("▎" if marked else " ", ACCENT)
        )
        line = clipped(self.document.line(top + y))
        if self._matches and (marked or not self._marked):
            line = line.highlight_regex(self._matches, style=MATCH)
        room = max(0, width - gutter.cell_length)
        goes_on = int(room > 0 and line.cell_length > left + room)
        code = self.strip(line, left + room).crop(left, left + room - goes_on)
        return Strip.join([self.strip(gutter, width - room), code, self.strip(Content("›"), goes_on, ACCENT)])

    def _reveal(self) -> None:
        above = min(LINES_ABOVE, max(0, self.size.height - len(self._marked)), self.size.height // 5)
        top = self._marked.start - 1 - above if self._marked else 0
        self.scroll_to(0, max(0, top), animate=False, force=True)


class TextView(Lines):
    """Text of any length, wrapped to the width."""

    class Rewrapped(Message):
        """The width has changed, for whoever drew the text to fit it."""

    text = Content()
    hanging = 0
    """How far the rest of a wrapped line is indented."""
    _rows: list[Content] = []
    _wrapped_at = 0

    def show(self, text: Content | str, *, keep_place: bool = False) -> None:
        """A string is drawn as plain text."""
        self.text = plain(text) if isinstance(text, str) else text
        self.notice = None
        self._wrap()
        if not keep_place:
            self.scroll_to(y=0, animate=False, force=True)

    def on_resize(self) -> None:
        if self.notice is None and self._room != self._wrapped_at:
            self._wrap()
            self.post_message(self.Rewrapped().set_sender(self))

    def draw(self, y: int, width: int) -> Strip:
        index = self.scroll_offset.y + y
        return self.strip(self._rows[index].pad_left(1) if index < len(self._rows) else Content(), width)

    @property
    def _room(self) -> int:
        return max(0, self.size.width - 2)

    def _wrap(self) -> None:
        self._wrapped_at = room = self._room
        lines = self.text.split("\n", allow_blank=True) if room > 1 else []
        self._rows = [row for line in lines for row in _wrapped(line, room, self.hanging * (room > 20))]
        self.virtual_size = Size(0, len(self._rows))
        self.refresh()


def _wrapped(line: Content, width: int, hanging: int) -> list[Content]:
    if line.cell_length <= width:
        return [line]
    # Looking for breaks between words is too slow for a line as long as a file.
    first, *rest = (line.fold if len(line) > MAX_LINE_CHARS * 10 else line.wrap)(width - hanging)
    return [first, *(row.pad_left(hanging) for row in rest)]


class SourceView(CodeView, Linked):
    """Names the file in its bottom border. A recent file shows at once, and is then checked for changes."""

    def __init__(self, title: str = "", *, id: str | None = None, classes: str = "panel") -> None:
        super().__init__(title, id=id, classes=classes)
        self._recent: LRUCache[str, Document] = LRUCache(KEPT_FILES)
        self._shown: tuple[str, tuple[int, int] | None, str] = ("", None, "")

    def open(self, path: str, marked: tuple[int, int] | None = None, pattern: str = "") -> None:
        link, known, wanted = self.link, self._recent.get(path), (path, marked, pattern)

        def read() -> Document:
            source, _ = link.fetch("read_file", {"path": path}, Source)
            if known and known.text == source.source:
                return known
            document = Document(source.source, source.language)
            # The first use of a lexer compiles it, which is too slow for the UI thread.
            document.line(min(marked[0] if marked else 1, len(document.lines)) - 1)
            return document

        def show(document: Document) -> None:
            self._recent[path] = document
            if self.notice or document is not self.document or wanted != self._shown:
                same_place, self._shown = not self.notice and wanted[:2] == self._shown[:2], wanted
                self.show(document, marked, pattern, keep_place=same_place)
                self._name_file()

        def failed(error: EngineError) -> None:
            self._recent.discard(path)
            self.tell(Notice("failed", f"Cannot show {path}", error.message))

        if known:
            show(known)
        link.latest(self, "source", wanted, read, show, failed)

    def tell(self, notice: Notice) -> None:
        self.link.drop(self, "source")
        super().tell(notice)

    def on_resize(self) -> None:
        if self.notice is None:
            self._name_file()

    def _name_file(self) -> None:
        path, marked, _ = self._shown
        name = path_text(path, f":{marked[0]}" + f"-{marked[1]}" * (marked[1] > marked[0]) if marked else "")
        self.annotate(fitted(name, min(name.cell_length, self.size.width - TITLE_MARGIN), "path"))
