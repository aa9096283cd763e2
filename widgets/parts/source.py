"""A preview of a project file, which fetches what it shows."""

from textual.cache import LRUCache

from ctxdeck.engine.api.index import Source
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.notice import Notice
from ctxdeck.widgets.parts.syntax import Document
from ctxdeck.widgets.parts.text import fitted, path_text
from ctxdeck.widgets.parts.viewer import CodeView

TITLE_MARGIN = 6
KEPT_FILES = 16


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
