"""Syntax colours for a file of any size: only the stretches that come into view are lexed."""

import re
from bisect import bisect_right
from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound
from textual.content import Content, Span

from ctxdeck.widgets.parts.text import MAX_LINE_CHARS, MUTED, visible

MIN_STRETCH_LINES = 12
MAX_STRETCH_LINES = 200
# Some lexers are quadratic, and the UI waits for them.
MAX_STRETCH_CHARS = 20_000
LEXER_NAMES = {
    "astro": "html",
    "svelte": "html",
    "erb": "rhtml",
    "c_sharp": "csharp",
    "c-sharp": "csharp",
    "notebook": "python",
    "shell": "bash",
}
CLOSERS = {'"""': '"""', "'''": "'''", "```": "```", "/*": "*/"}
DELIMITER = re.compile(r"\"\"\"|'''|```|(?<![^\s(])/\*|\*/")
STYLES = {
    Token.Comment: f"italic {MUTED}",
    Token.Comment.Preproc: "$text-accent",
    Token.Keyword: "$text-secondary",
    Token.Operator.Word: "$text-secondary",
    Token.Literal.String: "$text-success",
    Token.Literal.String.Doc: "$text-success 80%",
    Token.Literal.Number: "$text-warning",
    Token.Name.Builtin: "$text-accent",
    Token.Name.Class: "bold $text-primary",
    Token.Name.Function: "bold $text-primary",
    Token.Name.Decorator: "$text-accent",
    Token.Name.Tag: "$text-primary",
    Token.Generic.Heading: "bold $text-primary",
    Token.Generic.Subheading: "bold $text-primary",
    Token.Generic.Strong: "bold",
    Token.Generic.Emph: "italic",
    Token.Generic.Inserted: "$text-success",
    Token.Generic.Deleted: "$text-error",
}


class Document:
    """Lines that are safe to draw. Build a large one off the UI thread."""

    def __init__(self, text: str, language: str = "") -> None:
        self.text = text
        self.lines = visible(text).removesuffix("\n").split("\n")
        self._lexer = _lexer(language) if language else None
        self._starts = _stretch_starts(self.lines) if self._lexer else []
        self._coloured: dict[int, Content] = {}

    def line(self, index: int) -> Content:
        if self._lexer is None:
            return Content(self.lines[index])
        if index not in self._coloured:
            stretch = bisect_right(self._starts, index)
            start, end = self._starts[stretch - 1], self._starts[stretch]
            self._coloured.update(enumerate(_coloured(self.lines[start:end], self._lexer), start))
        return self._coloured[index]


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(LEXER_NAMES.get(language, language), startinline=True)
    except ClassNotFound:
        return None


def _stretch_starts(lines: list[str]) -> list[int]:
    """Places where a lexer can start afresh: blank lines outside long strings and comments, and the end."""
    starts, awaited = [0], ""
    for index, line in enumerate(lines):
        length = index - starts[-1]
        if length >= MAX_STRETCH_LINES or (length >= MIN_STRETCH_LINES and not line and not awaited):
            starts.append(index)
        for delimiter in DELIMITER.findall(line):
            awaited = "" if delimiter == awaited else awaited or CLOSERS.get(delimiter, "")
    return [*starts, len(lines)]


def _coloured(lines: list[str], lexer: Lexer) -> list[Content]:
    source = "\n".join(lines) + "\n"
    if len(source) > MAX_STRETCH_CHARS or max(map(len, lines)) > MAX_LINE_CHARS:
        return [Content(line) for line in lines]
    spans: list[list[Span]] = [[]]
    column = 0
    for _, kind, token in lexer.get_tokens_unprocessed(source):
        for number, piece in enumerate(token.split("\n")):
            if number:
                spans.append([])
                column = 0
            if piece and (style := _style(kind)):
                spans[-1].append(Span(column, column + len(piece), style))
            column += len(piece)
    spans += [[]] * (len(lines) - len(spans))
    return [Content(line, found) for line, found in zip(lines, spans, strict=False)]


@lru_cache(maxsize=512)
def _style(kind: _TokenType) -> str:
    return STYLES.get(kind) or (_style(kind.parent) if kind.parent else "")
