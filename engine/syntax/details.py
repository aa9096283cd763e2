"""How a definition is shown: its signature, documentation, visibility and measures."""

import re
from inspect import cleandoc

import msgspec
from tree_sitter import Node

from ctxdeck.engine.syntax.facts import Detail
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.scan import Occurrence, Scan
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, Definition, last_line

_MAX_SIGNATURE_CHARS = 400
_MAX_VALUE_CHARS = 120
_MAX_DOC_CHARS = 1000
_MAX_DECORATOR_CHARS = 200

_QUOTES = re.compile(r"\A[A-Za-z]{0,2}(?:\"\"\"|'''|\"|')|(?:\"\"\"|'''|\"|')\Z")
_COMMENT_MARKERS = re.compile(
    r"^[ \t]*(?:/\*+!?|//[/!]?|#+|---?(?:\[\[)?|\*+(?!/))[ ]?|\s*\*+/\s*\Z|</?summary>", re.MULTILINE
)
_WORD = re.compile(rb"[a-z]+(?:\(\w+\))?")
_ENTRY_DECORATOR = re.compile(r"@(?:main\b|[\w.]+\.(?:command|group)\b)")
_VISIBILITIES = {
    b"public": "public",
    b"pub": "public",
    b"open": "public",
    b"protected": "protected",
    b"private": "private",
    b"fileprivate": "private",
    b"internal": "internal",
    b"pub(crate)": "internal",
    b"pub(super)": "internal",
}


def as_json(texts: list[str]) -> str:
    return msgspec.json.encode(texts).decode()


def one_line(text: str, limit: int) -> str:
    if "\n" in text:
        text = " ".join(text.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _decorator_text(scan: Scan, node: Node) -> str:
    """Without the comment that Python's grammar counts as its end."""
    end = next((child.end_byte for child in reversed(node.children) if not child.is_extra), node.end_byte)
    return one_line(scan.source[node.start_byte : end].decode("utf-8", "replace"), _MAX_DECORATOR_CHARS)


def docstring(scan: Scan, node: Node | None) -> str:
    if node is None:
        return ""
    text = _QUOTES.sub("", scan.text(node))
    return _cut(cleandoc(text[: 2 * _MAX_DOC_CHARS]) if "\n" in text else text)


def _cut(doc: str) -> str:
    doc = doc.replace("\r", "").strip()
    return doc if len(doc) <= _MAX_DOC_CHARS else doc[: _MAX_DOC_CHARS - 1] + "…"


def assigned_detail(scan: Scan, found: Occurrence, name: Node, language: Language) -> Detail:
    start, end = found.node.byte_range
    text = scan.source[start : min(end, start + 4 * _MAX_VALUE_CHARS)].decode("utf-8", "replace")
    declared = found.captures.get("type")
    is_private = scan.text(name).startswith(("#", "@", "_" if language.visibility == "underscore" else "#"))
    return Detail(
        found.node.start_point[0] + 1,
        last_line(found.node),
        name.start_point[0] + 1,
        one_line(text, _MAX_VALUE_CHARS),
        declared_type=one_line(scan.text(declared[0]), _MAX_VALUE_CHARS).removeprefix(": ")
        if declared
        else "",
        visibility="private" if is_private or text.startswith("private ") else "public",
    )


class Header:
    """The part of a definition before its body."""

    def __init__(self, scan: Scan, definition: Definition, language: Language) -> None:
        self._scan = scan
        self._definition = definition
        self._language = language
        self.decorators = definition.decorators
        self.decorator_texts = [_decorator_text(scan, node) for node in self.decorators]
        self._start = self._first_byte()
        self.words = _WORD.findall(scan.source, self._start, definition.name_start)
        """The modifiers and keywords before the name."""

    def _first_byte(self) -> int:
        """Takes in words such as `export const`, which are outside the definition's own node."""
        definition = self._definition
        if definition.decorators:
            return definition.decorators[-1].end_byte
        start = definition.start
        before = self._scan.source[start - min(definition.node.start_point[1], 80) : start]
        if before.isspace() or not before:
            return start
        return start - len(re.split(rb"[{};(,:]", before)[-1])

    def detail(self, parameters: list[str], first: int) -> Detail:
        definition = self._definition
        declared = definition.captures.get("type")
        is_function = definition.kind in CALLABLE_KINDS
        is_main = definition.name in ("main", "Main") and (not definition.outer or b"static" in self.words)
        return Detail(
            first,
            definition.last,
            definition.line,
            self._signature(),
            docstring(self._scan, definition.doc) or self._comment(first),
            one_line(self._scan.text(declared[0]), _MAX_VALUE_CHARS).removeprefix(": ") if declared else "",
            self._visibility(),
            int((is_function and is_main) or any(map(_ENTRY_DECORATOR.match, self.decorator_texts))),
            definition.branches + 1 if is_function else -1,
            len(parameters) if is_function else -1,
            as_json(parameters) if is_function else "",
            as_json(self.decorator_texts) if self.decorators else "",
        )

    def first_line(self) -> int:
        first = self._definition.first
        leading = self._scan.leading.get(first - 1)
        if leading and leading[1] == "prefix":
            first = leading[0]
        return min(first, self.decorators[0].start_point[0] + 1) if self.decorators else first

    def _signature(self) -> str:
        definition = self._definition
        source = self._scan.source
        end, limit = definition.body_start, _MAX_SIGNATURE_CHARS
        if end < 0:
            end = definition.end
            if definition.kind not in CALLABLE_KINDS:
                limit = _MAX_VALUE_CHARS
            elif definition.last > definition.line and self._language.bare_calls:
                end = source.find(b"\n", definition.name_start)
        elif (before := definition.captures["body"][0].prev_sibling) and before.is_extra:
            while before.prev_sibling and before.is_extra:
                before = before.prev_sibling
            end = before.end_byte
        text = source[self._start : min(end, self._start + 4 * limit)].decode("utf-8", "replace")
        return one_line(text.strip().removesuffix("=>").rstrip(":;{\\ \t\r\n"), limit)

    def _comment(self, first: int) -> str:
        leading = self._scan.leading
        comments = []
        while first - 1 in leading:
            first, role, node = leading[first - 1]
            if role == "comment":
                comments.append(self._scan.text(node).rstrip())
        if not comments:
            return ""
        return _cut(_COMMENT_MARKERS.sub("", "\n".join(reversed(comments))[: 2 * _MAX_DOC_CHARS]))

    def _visibility(self) -> str:
        definition, rule = self._definition, self._language.visibility
        name, outer = definition.name, definition.outer
        if rule == "underscore":
            return "private" if name[0] == "_" and not name.endswith("__") else "public"
        if rule == "capital":
            return "public" if name[0].isupper() else "private"
        for word in self.words:
            if word in _VISIBILITIES:
                return _VISIBILITIES[word]
        if outer and outer.sections:
            before = [node for node in outer.sections if node.start_byte < definition.start]
            if before:
                return self._scan.text(before[-1])
        if outer and (outer.kind in ("interface", "enum") or (outer.kind == "extension" and outer.bases)):
            return "public"
        if rule == "export":
            is_member = outer is not None and outer.kind not in CALLABLE_KINDS and outer.kind != "namespace"
            public = is_member or definition.owner or self.is_exported()
            return "public" if public and name[0] != "#" else "private"
        if self.is_file_only() or (outer and "closed" in outer.captures):
            return "private"
        return "public" if rule == "static" else rule

    def is_exported(self) -> bool:
        definition = self._definition
        return (
            b"export" in self.words
            or "exported" in definition.captures
            or definition.name in self._scan.exported
        )

    def is_file_only(self) -> bool:
        outer = self._definition.outer
        top_level = outer is None or outer.kind == "namespace"
        return top_level and self._language.visibility == "static" and b"static" in self.words
