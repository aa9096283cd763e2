"""A preview of a project file, which fetches what it shows."""

from collections.abc import Iterable

from ctxdeck.engine.api.index import Source
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.notice import Notice
from ctxdeck.widgets.parts.syntax import Document
from ctxdeck.widgets.parts.text import fitted, path_text
from ctxdeck.widgets.parts.viewer import CodeView

TITLE_MARGIN = 8


class SourceView(CodeView, Linked):
    """Names the file in its bottom border."""

    _path = ""
    _range = ""

    def open(self, path: str, marked: tuple[int, int] | None = None, words: Iterable[str] = ()) -> None:
        link, known, words = self.link, self.document, tuple(words)

        def read() -> Document:
            source, _ = link.fetch("read_file", {"path": path}, Source)
            document = known if source.source == known.text else Document(source.source, source.language)
            # The first use of a lexer compiles it, which is too slow for the UI thread.
            document.line(min(marked[0] if marked else 1, len(document.lines)) - 1)
            return document

        def show(document: Document) -> None:
            if path != self._path:
                self.scroll_to(0, 0, animate=False, force=True)
                self.notice = Notice("loading", "")
            self._path = path
            self._range = "" if not marked else f":{marked[0]}" + f"-{marked[1]}" * (marked[1] > marked[0])
            self.show(document, marked, words)
            self._name_file()

        def failed(error: EngineError) -> None:
            self.tell(Notice("failed", f"Cannot show {path}", error.message))

        link.latest(self, "source", (path, marked, words), read, show, failed)

    def tell(self, notice: Notice) -> None:
        self.link.drop(self, "source")
        super().tell(notice)

    def on_resize(self) -> None:
        if self.notice is None:
            self._name_file()

    def _name_file(self) -> None:
        name = path_text(self._path, self._range)
        self.annotate(fitted(name, min(name.cell_length, self.size.width - TITLE_MARGIN), "path"))
