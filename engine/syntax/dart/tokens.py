"""Dart's tokens, nested by their brackets."""

import re
from bisect import bisect_right
from collections.abc import Sequence

_TOKEN = re.compile(
    rb"\s*+(?:(?P<comment>//.*|\A#!.*)|(?P<block>/\*)|(?P<string>r?(?:'''|\"\"\"|['\"]))"
    rb"|(?P<name>[A-Za-z_$][\w$]*)|(?P<number>\d\w*(?:\.\d\w*)?)|\.\.\.\??|\??\.\.|\?\.|=>|\?\?=?|&&|\|\||[-+*/%!=<]=|\S)"
)
_COMMENT_MARK = re.compile(rb"/\*|\*/")
_IN_STRING = re.compile(rb"\\[\s\S]|'''|\"\"\"|['\"\n]|\$\{|\$[A-Za-z_]\w*")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_IN_TYPES = frozenset({"name", ",", ".", "?", "(", "<>"})
_MAX_TYPE_TOKENS = 40
_MAX_DEPTH = 100


class Token:
    """A token, a pair of brackets with their contents, or a run of those. It has what we use of a `Node`."""

    __slots__ = ("_lines", "children", "end_byte", "start_byte", "text", "type")

    parent = prev_sibling = None
    is_extra = has_error = False

    def __init__(self, lines: list[int], kind: str, start: int, end: int, text: str = "") -> None:
        self._lines = lines
        self.type = kind
        self.text = text or kind
        self.start_byte = start
        self.end_byte = end
        self.children: list[Token] = []

    def through(self, last: "Token", children: Sequence["Token"] = ()) -> "Token":
        run = Token(self._lines, "run", self.start_byte, last.end_byte)
        run.children = list(children)
        return run

    def first_byte(self) -> "Token":
        return Token(self._lines, "run", self.start_byte, self.start_byte + 1)

    @property
    def id(self) -> int:
        return id(self)

    @property
    def byte_range(self) -> tuple[int, int]:
        return self.start_byte, self.end_byte

    @property
    def start_point(self) -> tuple[int, int]:
        return self._point(self.start_byte)

    @property
    def end_point(self) -> tuple[int, int]:
        return self._point(self.end_byte)

    @property
    def child_count(self) -> int:
        return len(self.children)

    @property
    def named_children(self) -> list["Token"]:
        return self.children

    def child_by_field_name(self, name: str) -> None:
        return None

    def _point(self, at: int) -> tuple[int, int]:
        row = bisect_right(self._lines, at) - 1
        return row, at - self._lines[row]


def run_of(tokens: Sequence[Token]) -> Token:
    return tokens[0].through(tokens[-1], tokens)


def split(tokens: list[Token]) -> list[list[Token]]:
    """At the commas."""
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.type == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return list(filter(None, parts))


class Lexer:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._lines = [0, *(found.end() for found in re.finditer(b"\n", source))]
        self._at = 0
        self.comments: list[Token] = []
        self.root = Token(self._lines, "file", 0, len(source))
        self._fill(self.root, "", 0)

    def _fill(self, group: Token, closer: str, depth: int) -> None:
        tokens = group.children
        while found := _TOKEN.match(self._source, self._at):
            written = found[0].lstrip()
            start, self._at, text = found.end() - len(written), found.end(), written.decode("latin-1")
            if text == closer:
                break
            if text == "}" and closer:
                # A bracket that was left open ends with its block.
                self._at = start
                break
            token = Token(self._lines, found.lastgroup or text, start, self._at, text)
            if token.type in ("comment", "block"):
                token.end_byte = self._at = self._comment_end() if text == "/*" else self._at
                self.comments.append(token)
                continue
            tokens.append(token)
            if token.type == "string":
                self._string(token, depth)
            elif text in _CLOSERS and depth < _MAX_DEPTH:
                self._fill(token, _CLOSERS[text], depth + 1)
            elif text == ">":
                self._fold_type_arguments(tokens)
        group.end_byte = self._at

    def _comment_end(self) -> int:
        depth = 1
        for mark in _COMMENT_MARK.finditer(self._source, self._at):
            depth += 1 if mark[0] == b"/*" else -1
            if not depth:
                return mark.end()
        return len(self._source)

    def _string(self, token: Token, depth: int) -> None:
        is_raw, quote = token.text[0] == "r", token.text.removeprefix("r").encode()
        while found := _IN_STRING.search(self._source, self._at):
            mark, self._at = found[0], found.end()
            if mark.startswith(quote) or (mark == b"\n" and len(quote) == 1):
                self._at = found.start() + len(quote)
                break
            if is_raw:
                self._at = found.start() + 1
            elif mark == b"${" and depth < _MAX_DEPTH:
                token.children.append(Token(self._lines, "[", found.start(), self._at))
                self._fill(token.children[-1], "}", depth + 1)
            elif mark[:1] == b"$" and mark != b"${":
                name = Token(self._lines, "name", found.start() + 1, self._at, mark[1:].decode())
                token.children.append(name.through(name, [name]))
        token.end_byte = self._at

    def _fold_type_arguments(self, tokens: list[Token]) -> None:
        """A `<` that compares has a blank after it, or is followed by what no type holds."""
        for at in range(len(tokens) - 2, max(-1, len(tokens) - _MAX_TYPE_TOKENS), -1):
            opener = tokens[at]
            if opener.type == "<" and self._source[opener.end_byte] != ord(" "):
                opener.type = opener.text = "<>"
                opener.children, opener.end_byte = tokens[at + 1 : -1], tokens[-1].end_byte
                del tokens[at + 1 :]
            if opener.type not in _IN_TYPES or at == len(tokens) - 1:
                return
