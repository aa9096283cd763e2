"""A file's calls, with their arguments."""

import re
from functools import lru_cache

from tree_sitter import Node

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.details import as_json, one_line
from ctxdeck.engine.syntax.expressions import Expressions
from ctxdeck.engine.syntax.facts import Call, Expr
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.scan import Occurrence, Scan

_MAX_ARGUMENT_CHARS = 60
MAX_ARGUMENTS = 24
_LAST_NAME = re.compile(r"([\w$#]+[?!]?)\s*(?:(?:::)?<.*>|\[.*\])?\s*$", re.DOTALL)
_LOCAL_RECEIVER = re.compile(rb"\$?(\w++)[?!&]?(?:[.:]|->)\w+[?!]?")
_LABEL = re.compile(rb"\w+\s*(?::(?!:)|=(?![=>]))\s*")
# Most argument lists can be split at their commas without visiting their nodes.
_PLAIN_ARGUMENTS = re.compile(rb"""\((?:[\w .,=*&+-]++|"[^"\\,\n]*+"|'[^'\\,\n]*+'|(?<=-)>)*+\)""")


@lru_cache(maxsize=4096)
def _plain_arguments(text: bytes) -> tuple[str, int, tuple[Expr, ...]] | None:
    if not _PLAIN_ARGUMENTS.fullmatch(text):
        return None
    texts = list(filter(None, map(str.strip, text[1:-1].decode("utf-8", "replace").split(","))))
    return as_json(texts), len(texts), ()


class CallReader:
    def __init__(self, scan: Scan, expressions: Expressions, language: Language) -> None:
        self._scan = scan
        self._source = scan.source
        self._expressions = expressions
        self._overloads = language.overloads

    def all(self) -> list[Call]:
        calls = self._scan.calls
        # `require("x")` is an import.
        if imports := {found.node.id for found in self._scan.casts if "module" in found.captures}:
            calls = [found for found in calls if found.node.id not in imports]
        return list(filter(None, map(self._call, calls)))

    def _call(self, found: Occurrence) -> Call | None:
        captures, scope, expressions = found.captures, found.scope, self._expressions
        if "callee" not in captures and expressions.is_variable(found):
            return None
        named = captures["callee"][0] if "callee" in captures else found.node
        start, end = named.byte_range
        text = self._source[start if end - start < 120 else end - 120 : end].decode("utf-8", "replace")
        name = text.rpartition(".")[2]
        name_end = end
        if "never_local" in captures:
            name = text
        elif not name.isidentifier():
            last = _LAST_NAME.search(text)
            if last is None:
                return None
            name, name_end = last[1], end - len(text[last.end(1) :].encode())
        marks = self._scan.marks
        raises = marks.get(end) == facts.RAISE
        marks[name_end] = facts.IGNORED
        callee = expressions.callee(found)
        # An unreadable receiver still leaves the member's name, which a local variable does not have.
        if len(callee) == 1 and callee[0][0] in "?!" and found.role != "new":
            is_member = end - found.node.start_byte > len(name.encode())
            callee = (*callee, name) if is_member else callee
        arguments, count, values = self._arguments(found)
        line, is_passed, is_new = named.end_point[0] + 1, "passed" in captures, found.role == "new"
        first, receiver = found.node.start_byte, ""
        flags = is_passed, raises, is_new, text == name and start == first
        if len(callee) > 1 and callee[-2] != facts.THIS and not callee[-2].isidentifier():
            local = _LOCAL_RECEIVER.fullmatch(self._source, first, name_end)
            receiver = local[1].decode() if local else ""
        return Call(callee, name, scope.position, line, arguments, count, values, *flags, receiver)

    def _arguments(self, call: Occurrence) -> tuple[str, int, tuple[Expr, ...]]:
        if self._overloads:
            nodes = _argument_nodes(call)
            values = tuple([self._value(node, call) for node in nodes[:MAX_ARGUMENTS]])
            return as_json(self._texts(nodes)), len(nodes), values
        start, end = call.captures["arguments"][0].byte_range if "arguments" in call.captures else (0, 0)
        if end - start <= _MAX_ARGUMENT_CHARS and (plain := _plain_arguments(self._source[start:end])):
            return plain
        nodes = _argument_nodes(call)
        return as_json(self._texts(nodes)), len(nodes), ()

    def _texts(self, nodes: list[Node]) -> list[str]:
        texts = []
        for node in nodes[:MAX_ARGUMENTS]:
            start, end = node.byte_range
            text = self._source[start : min(end, start + 4 * _MAX_ARGUMENT_CHARS)].decode("utf-8", "replace")
            texts.append(one_line(text, _MAX_ARGUMENT_CHARS))
        return texts

    def _value(self, argument: Node, call: Occurrence) -> Expr:
        start, end = argument.byte_range
        label = _LABEL.match(self._source, start, end)
        return self._expressions.between(label.end() if label else start, end, call.scope, end)


def _argument_nodes(call: Occurrence) -> list[Node]:
    trailing = call.captures.get("trailing", [])
    if "arguments" not in call.captures:
        return trailing
    node = call.captures["arguments"][0]
    if node.type in ("generator_expression", "template_string"):
        return [node]
    return [child for child in node.named_children if not child.is_extra] + trailing
