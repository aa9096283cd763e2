"""Chunks that follow a file's definitions."""

import re
from collections.abc import Iterator
from typing import Literal

from tree_sitter import Node

from ctxdeck.engine.syntax.lines import Lines
from ctxdeck.engine.syntax.model import Chunk
from ctxdeck.engine.syntax.scan import Scan
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS, Definition, last_line

# A variable, a prototype or a helper inside a function needs this many lines to be a chunk of its own.
_MINOR_LINES = 5
# Statements shorter than this are never cut, so the search for cuts need not look inside them.
_WHOLE_LINES = 10
_MAX_CUT_DEPTH = 11
_CLOSERS = re.compile(r"(?:[\s)\]};,(]|end\b|#\s*endif\b.*|\?>)*+")
_OPENERS = re.compile(r"\s*(?:<\?php|(?:public|private|protected):?|#\s*(?:if|el|region).*)?\s*")
_CONTINUATION = ("{", "}", ")", "]", ".")


def chunk_kind(definition: Definition) -> Literal["type", "function", "variable"]:
    if definition.kind in CALLABLE_KINDS:
        return "function"
    return "variable" if definition.kind in ("variable", "field") else "type"


class Chunker:
    def __init__(self, lines: Lines, scan: Scan, root: Node) -> None:
        self._lines = lines
        self._scan = scan
        self._root = root
        self._chunks: list[Chunk] = []
        self._import_lines = {
            line
            for found in scan.imports
            if found.scope.function is None
            for line in range(found.node.start_point[0] + 1, last_line(found.node) + 1)
        }

    def chunks(self) -> list[Chunk]:
        self._fill(1, self._lines.count, None, "", -1)
        return self._chunks

    def _fill(self, first: int, last: int, owner: Definition | None, symbol: str, parent: int) -> None:
        """Chunk the members of a file or long definition, and the code between them."""
        members = list(_members(owner.children if owner else self._scan.top_level))
        opening = len(self._chunks) if owner else -1
        between: list[Definition] = []
        part = 0
        at = first
        for member in members:
            # A member on the line of its owner's signature leaves that line to the owner.
            if member.first < at or (owner and member.first <= owner.line):
                continue
            start = self._start(member, max(at, owner.line + 1) if owner else at)
            end = min(member.last, last)
            if _is_minor(member, owner) and end - start + 1 < _MINOR_LINES:
                between.append(member)
                continue
            if at < start and all(_OPENERS.fullmatch(text) for text in self._lines.text[at:start]):
                start = self._lines.trim(at, start)[0]
            part = self._between(at, start - 1, between, owner, symbol, part, opening if part else parent)
            self._definition(start, end, member, symbol if owner and owner.kind != "test" else "", opening)
            between = []
            at = end + 1
        self._between(at, last, between, owner, symbol, part, opening if part else parent)

    def _definition(self, first: int, last: int, definition: Definition, prefix: str, parent: int) -> None:
        first, last = self._lines.trim(first, last)
        prefix = _type_name(definition.owner) or prefix
        name = _type_name(definition.name) if definition.kind == "extension" else definition.name
        symbol = f"{prefix}.{name}" if prefix else name
        if not self._lines.fits(first, last):
            self._fill(first, last, definition, symbol, parent)
        elif first <= last:
            self._chunks.append(
                Chunk(first, last, chunk_kind(definition), symbol, 0, definition.line, parent)
            )

    def _between(
        self,
        first: int,
        last: int,
        minor: list[Definition],
        owner: Definition | None,
        symbol: str,
        part: int,
        parent: int,
    ) -> int:
        """Chunk lines that no member claims. Returns the owner's next part number."""
        lines, chunks = self._lines, self._chunks
        first, last = lines.trim(first, last)
        if chunks and (part or not owner):
            first, last = lines.trim(self._absorb_closers(first, last), last)
        if first > last:
            return part
        if owner is None:
            self._module_code(first, last, minor)
            return part
        for start, end in lines.split(first, last, self._cuts(owner.node, first, last)):
            chunks.append(Chunk(start, end, chunk_kind(owner), symbol, part, owner.line, parent))
            if not part and owner.kind in TYPE_KINDS:
                parent = len(chunks) - 1
            part += 1
        return part

    def _absorb_closers(self, first: int, last: int) -> int:
        """Give closing brackets to the chunk before them. Returns the first line left."""
        at = first
        previous = self._chunks[-1]
        while at <= last and at - first < _WHOLE_LINES and _CLOSERS.fullmatch(self._lines.text[at]):
            at += 1
        start, end = self._lines.trim(first, at - 1)
        if start <= end and first - previous.end < _WHOLE_LINES:
            self._chunks[-1] = Chunk(
                previous.start,
                end,
                previous.kind,
                previous.symbol,
                previous.part,
                previous.head,
                previous.parent,
            )
            return at
        return first

    def _module_code(self, first: int, last: int, minor: list[Definition]) -> None:
        imports = self._import_lines
        minor = [each for each in minor if each.line not in imports]
        last_import = max((line for line in range(first, last + 1) if line in imports), default=0)
        if last_import and not any(each.line < last_import for each in minor):
            for start, end in self._lines.split(
                first, last_import, self._cuts(self._root, first, last_import)
            ):
                has_imports = not imports.isdisjoint(range(start, end + 1))
                self._chunks.append(Chunk(start, end, "imports" if has_imports else "code"))
            first = self._absorb_closers(last_import + 1, last)
        for start, end in self._lines.split(first, last, self._cuts(self._root, first, last)):
            inside = [each for each in minor if start <= each.line <= end]
            if len(inside) == 1 and 2 * (inside[0].last - self._start(inside[0], start) + 1) > end - start:
                only = inside[0]
                self._chunks.append(Chunk(start, end, chunk_kind(only), only.name, 0, only.line))
            else:
                self._chunks.append(Chunk(start, end, "code"))

    def _start(self, definition: Definition, floor: int) -> int:
        """The first line of the comments and decorators above a definition."""
        return max(floor, self._above(definition.first))

    def _above(self, line: int) -> int:
        leading = self._scan.leading
        while line - 1 in leading:
            line = leading[line - 1][0]
        return line

    def _cuts(self, node: Node, first: int, last: int) -> dict[int, int]:
        """The lines where a statement starts, with their depth in the tree."""
        cuts: dict[int, int] = {}
        if self._lines.fits(first, last):
            return cuts
        text = self._lines.text
        level = [node]
        for depth in range(_MAX_CUT_DEPTH):
            deeper = []
            for outer in level:
                previous_end = outer.start_point[0]
                for child in outer.named_children:
                    row, end = child.start_point[0], child.end_point[0]
                    if row >= last:
                        break
                    if end + 1 >= first and not child.is_extra:
                        if end - row >= _WHOLE_LINES:
                            deeper.append(child)
                        opens_body = child.type in ("block", "body_statement")
                        starts_line = row > previous_end and not text[row + 1].lstrip().startswith(
                            _CONTINUATION
                        )
                        if starts_line and not opens_body:
                            line = self._above(row + 1)
                            cuts.setdefault(line, depth + bool(text[line - 1].strip()))
                        previous_end = end
            level = deeper
        return cuts


def _members(definitions: list[Definition]) -> Iterator[Definition]:
    """A namespace is no unit of meaning: its members count as its parent's."""
    for definition in definitions:
        if definition.kind == "namespace" or _only_wraps_types(definition):
            yield from _members(definition.children)
        elif definition.kind != "type_parameter" and "anonymous" not in definition.captures:
            yield definition


def _only_wraps_types(definition: Definition) -> bool:
    children = definition.children
    return "mixin" in definition.captures and bool(children) and all(c.kind in TYPE_KINDS for c in children)


def _is_minor(member: Definition, owner: Definition | None) -> bool:
    if member.kind in ("variable", "field", "macro", "alias") or "hidden" in member.captures:
        return True
    if member.body_start < 0 and member.first == member.last:
        return True
    return owner is not None and owner.kind in CALLABLE_KINDS and owner.kind != "test"


def _type_name(text: str) -> str:
    """`Stack` from `*Stack[T]`, `&'a mut Stack<T>` or `Stack.prototype`."""
    words = re.findall(r"[\w$]+", re.split(r"(?<=\w)[<\[]", text)[0])
    return words[-1] if words and words[-1] != "this" else ""
