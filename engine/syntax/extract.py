"""Gathers a scanned file's facts for the graph."""

import re

from msgspec import msgpack
from tree_sitter import Node

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.details import as_json, docstring, one_line
from ctxdeck.engine.syntax.expressions import Expressions
from ctxdeck.engine.syntax.facts import Call, Detail, Expr, Facts, Link, Outline, Uses
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.links import links_of, spelled_modules
from ctxdeck.engine.syntax.routes.frameworks import find_routes
from ctxdeck.engine.syntax.scan import Found, Scan
from ctxdeck.engine.syntax.symbols import Symbols

_MAX_ARGUMENT_CHARS = 60
_MAX_ARGUMENTS = 24
_LAST_NAME = re.compile(r"([\w$#]+[?!]?)\s*(?:(?:::)?<.*>|\[.*\])?\s*$", re.DOTALL)
_REFERENCE = re.compile(rb"(?:\w+=|&)?([A-Za-z_][\w.:]*+)")
_LABEL = re.compile(rb"\w+\s*(?::(?!:)|=(?![=>]))\s*")
_DECORATOR_NAME = re.compile(rb"@([\w.]+)")
_MAIN_GUARDS = (b"\nif __name__ ==", b"\nif (require.main ===", b"\nif __FILE__ ==")


def extract(scan: Scan, language: Language, line_count: int) -> tuple[bytes, list[str]]:
    """The encoded facts, and the imported modules."""
    expressions = Expressions(scan, language)
    # Inner calls first, so that a long chain never recurses far.
    for call in sorted(scan.calls, key=lambda found: found.node.end_byte):
        expressions.callee(call)
    symbols = Symbols(scan, expressions, language)
    positions = symbols.positions
    links = links_of(scan, expressions, language, positions)
    if symbols.default_export not in ("", facts.DEFAULT):
        links.append(Link(facts.DEFAULT, (symbols.default_export,), -1, 0, exported=True))
    modules = spelled_modules(links, language)
    package = ".".join(re.findall(r"\w+", scan.text(scan.packages[-1]))) if scan.packages else ""
    calls = _Calls(scan, expressions, language, positions).all()
    routes, mounts = find_routes(scan, expressions, language, positions)
    is_script = scan.source.startswith(b"#!/") or any(guard in scan.source for guard in _MAIN_GUARDS)
    encoded = Facts(
        msgpack.encode(Outline(language.name, package, symbols.symbols, links)),
        msgpack.encode(Uses(calls, _decorators(scan, positions), routes, mounts)),
        Detail(1, max(1, line_count), 1, doc=docstring(scan, scan.file_doc), is_entry_point=int(is_script)),
        symbols.details,
    )
    return msgpack.encode(encoded), modules


def _decorators(scan: Scan, positions: list[int]) -> list[tuple[int, Expr]]:
    return [
        (positions[definition.index], tuple(name[1].decode().strip(".").split(".")))
        for definition in scan.definitions
        for node in scan.decorators_of(definition)
        if (name := _DECORATOR_NAME.match(scan.source, node.start_byte)) and name[1].strip(b".")
    ]


class _Calls:
    def __init__(
        self, scan: Scan, expressions: Expressions, language: Language, positions: list[int]
    ) -> None:
        self._scan = scan
        self._expressions = expressions
        self._overloads = language.overloads
        self._positions = positions
        # `require("x")` is an import, and `cast(T, x)` only gives a type.
        self._not_calls = {found.node.id for found in scan.casts if "module" in found.captures}

    def all(self) -> list[Call]:
        calls = (self._call(found) for found in self._scan.calls if found.node.id not in self._not_calls)
        return [call for call in calls if call]

    def _call(self, found: Found) -> Call | None:
        _, node, captures, scope = found
        if "callee" not in captures and self._expressions.is_variable(found):
            return None
        callee = self._expressions.callee(found)
        named = captures["callee"][0] if "callee" in captures else node
        name = self._name(named)
        if not name:
            return None
        if (
            len(callee) == 1
            and callee[0][0] in (facts.UNKNOWN, facts.LITERAL)
            and self._is_member(found, name)
        ):
            callee = (*callee, name)
        arguments = self._arguments(found)
        source = self._scan.source
        texts = []
        values = []
        for argument in arguments[:_MAX_ARGUMENTS]:
            start, end = argument.byte_range
            if end - start <= _MAX_ARGUMENT_CHARS and b"\n" not in (raw := source[start:end]):
                texts.append(raw.decode(errors="replace"))
            else:
                text = source[start : min(end, start + 4 * _MAX_ARGUMENT_CHARS)].decode(errors="replace")
                texts.append(one_line(text, _MAX_ARGUMENT_CHARS))
            if self._overloads:
                label = _LABEL.match(source, start, end)
                values.append(self._expressions.between(label.end() if label else start, end, scope, end))
            elif reference := _REFERENCE.fullmatch(source, start, end):
                value = self._expressions.between(reference.start(1), end, scope, end)
                if value[0][0] not in "?!" and value[-1].isidentifier() and facts.CALL not in value:
                    values.append(value)
        position = self._positions[scope.definition.index] if scope.definition else -1
        line = named.end_point[0] + 1
        return Call(
            callee,
            name,
            position,
            line,
            as_json(texts),
            len(arguments),
            tuple(values),
            "reference" in captures,
        )

    def _name(self, callee: Node) -> str:
        end = callee.end_byte
        text = self._scan.source[max(callee.start_byte, end - 120) : end].decode(errors="replace")
        name = text.rpartition(".")[2]
        if name.isidentifier():
            return name
        last = _LAST_NAME.search(text)
        return last[1] if last else ""

    def _is_member(self, call: Found, name: str) -> bool:
        """Whether an unreadable callee ends in `.name`, rather than being a local variable."""
        callee = call.captures.get("callee", [call.node])[0]
        return callee.end_byte - call.node.start_byte > len(name.encode()) and call.role != "new"

    @staticmethod
    def _arguments(call: Found) -> list[Node]:
        arguments = call.captures.get("trailing", [])
        if "arguments" in call.captures:
            node = call.captures["arguments"][0]
            if node.type in ("generator_expression", "template_string"):
                return [node]
            return [child for child in node.named_children if not child.is_extra] + arguments
        return arguments
