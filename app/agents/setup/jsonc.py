"""Editing JSON in place, comments and trailing commas allowed. All that is not edited keeps its bytes."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Keys = tuple[str | int, ...]

_BLANK = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t]+|//[^\n]*|/\*[^\n]*?\*/)*+")
_CLOSERS = {"{": "}", "[": "]"}
_decode = json.JSONDecoder().raw_decode


@dataclass
class _Node:
    start: int
    end: int
    value: Any
    children: dict[str | int, "_Node"] = field(default_factory=dict)
    lead: int = 0
    """Where its key begins, or else the value itself."""
    comma: int | None = None


class JsonDocument:
    """Raises ValueError, with the line, for text that is not JSON."""

    def __init__(self, text: str) -> None:
        self._load(text if _skip(text, 0) < len(text) else text + "{}\n")

    @property
    def value(self) -> Any:
        return self._root.value

    def put(self, keys: Keys, value: Any) -> None:
        node = self._root
        for depth, key in enumerate(keys):
            if key not in node.children:
                for inner in reversed(keys[depth + 1 :]):
                    value = {inner: value}
                self._insert(node, f"{json.dumps(key)}: ", value)
                return
            node = node.children[key]
        self._splice(node.start, node.end, self._render(value, self._indent_at(node.lead)))

    def append(self, keys: Keys, item: Any) -> None:
        self._insert(self._find(keys), "", item)

    def delete(self, keys: Keys) -> None:
        parent, node, text = self._find(keys[:-1]), self._find(keys), self.text
        start = len(text[: node.lead].rstrip(" \t"))
        end = node.end if node.comma is None else node.comma + 1
        # The line break before it goes too, unless that would pull what follows into a comment.
        if text[start - 1] == "\n" and not text[end:].partition("\n")[0].strip():
            start -= 1
        text = text[:start] + text[end:]
        earlier = [child for child in parent.children.values() if child.start < node.start]
        if node.comma is None and earlier and (comma := earlier[-1].comma):
            text = text[:comma] + text[comma + 1 :]
        closer = parent.end - 1 - (len(self.text) - len(text))
        if not text[parent.start + 1 : closer].strip():
            text = text[: parent.start + 1] + text[closer:]
        self._load(text)

    def _insert(self, parent: _Node, label: str, value: Any) -> None:
        text, outer = self.text, self._indent_at(parent.start)
        last = max(parent.children.values(), key=lambda child: child.start, default=None)
        if last is None:
            indent, end = outer + self._step(), parent.end - 1
            added = f"\n{indent}{label}{self._render(value, indent)}\n{outer}"
            self._splice(len(text[:end].rstrip()), end, added)
        elif "\n" not in text[parent.start : parent.end]:
            self._splice(last.end, last.end, f", {label}{json.dumps(value, ensure_ascii=False)}")
        else:
            indent = self._indent_at(last.lead)
            added = f"\n{indent}{label}{self._render(value, indent)}"
            # A remark at the end of the last line stays with that line.
            after = _skip(text, last.end if last.comma is None else last.comma + 1, _REST_OF_LINE)
            between = text[last.end : after]
            self._splice(
                last.end, after, f",{between}{added}" if last.comma is None else f"{between}{added},"
            )

    def _render(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self._step(), ensure_ascii=False).replace("\n", f"\n{indent}")

    def _step(self) -> str:
        return next((self._indent_at(child.lead) for child in self._root.children.values()), "") or "  "

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _find(self, keys: Keys) -> _Node:
        node = self._root
        for key in keys:
            node = node.children[key]
        return node

    def _splice(self, start: int, end: int, text: str) -> None:
        self._load(self.text[:start] + text + self.text[end:])

    def _load(self, text: str) -> None:
        try:
            root = _parse(text, _skip(text, 0))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        if _skip(text, root.end) < len(text):
            raise json.JSONDecodeError("Extra data", text, _skip(text, root.end))
        self.text, self._root = text, root


def _skip(text: str, position: int, blank: re.Pattern[str] = _BLANK) -> int:
    found = blank.match(text, position)
    return found.end() if found else position


def _parse(text: str, start: int) -> _Node:
    closer = _CLOSERS.get(text[start : start + 1])
    if closer is None:
        value, end = _decode(text, start)
        return _Node(start, end, value)
    children: dict[str | int, _Node] = {}
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        key, at = _key(text, position) if closer == "}" else (len(children), position)
        child = children[key] = _parse(text, at)
        child.lead, position = position, _skip(text, child.end)
        if text.startswith(",", position):
            child.comma, position = position, _skip(text, position + 1)
        elif not text.startswith(closer, position):
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
    values = {key: child.value for key, child in children.items()}
    return _Node(start, position + 1, values if closer == "}" else list(values.values()), children)


def _key(text: str, position: int) -> tuple[str | int, int]:
    """A member's name, and where its value begins."""
    if text.startswith('"', position):
        key, end = _decode(text, position)
        if text.startswith(":", colon := _skip(text, end)):
            return key, _skip(text, colon + 1)
    raise json.JSONDecodeError("Expecting a quoted name and ':'", text, position)
