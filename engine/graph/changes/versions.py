"""One text of a file, parsed for comparison with another."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import msgpack

from ctxdeck.engine.api.changes import Change
from ctxdeck.engine.graph.resolution.units import plain_name
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Detail, Expr, Facts, Link, Outline, Reference, Symbol, Uses
from ctxdeck.engine.syntax.model import Parsed, Signature
from ctxdeck.engine.syntax.parse import parse_source
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS
from ctxdeck.engine.workspace.reading import MAX_FILE_BYTES, Skipped, source_text
from ctxdeck.engine.workspace.secrets import redact_secrets

TOP_LEVEL = "(module)"
REMEMBERED_TEXTS = 128

_COMMENT = re.compile(r"\s*(?:#|//|/\*|\*)")

Use = Call | Reference | Link
Key = tuple[str, ...]
"""The names from the top of the file down to a definition."""


class Source(NamedTuple):
    """The changed symbol that a finding goes back to."""

    path: str
    title: str = TOP_LEVEL


@dataclass(frozen=True)
class Definition:
    key: Key
    symbol: Symbol
    detail: Detail
    declarations: list[str] = field(default_factory=list)
    """The lines above that of its name, which hold its decorators and overloads."""
    own_lines: list[str] = field(default_factory=list)
    """Without those of the definitions inside it, so that a changed method is not a changed class."""
    all_signatures: Callable[[], dict[str, list[Signature]]] = field(default=dict, compare=False)

    @property
    def signatures(self) -> list[Signature]:
        """Several if it has overload declarations. The first call may parse its file."""
        namesakes = self.all_signatures().get(self.symbol.name, ())
        return [one for one in namesakes if self.detail.start <= one.line <= self.detail.line]

    def has_header_of(self, other: "Definition") -> bool:
        if self.symbol.kind not in CALLABLE_KINDS or other.symbol.kind not in CALLABLE_KINDS:
            return (self.symbol.kind in CALLABLE_KINDS) == (other.symbol.kind in CALLABLE_KINDS)
        if self.detail.signature != other.detail.signature:
            return False
        if self.declarations == other.declarations and not self.detail.signature.endswith("…"):
            return True
        ours, theirs = ([(each.parameters, each.returns) for each in one.signatures] for one in (self, other))
        return ours == theirs


@dataclass(frozen=True)
class Version:
    path: str
    lines: list[str]
    outline: Outline | None = None
    """None if the text is not parsed."""
    keys: list[Key] = field(default_factory=list)
    """One for each symbol of the outline, hidden ones included."""
    definitions: list[Definition] = field(default_factory=list)
    failure: str = ""
    """Why a text in a language that we parse has no outline."""
    encoded_uses: bytes = b""

    @property
    def error_line(self) -> int:
        return min(self.outline.errors)[0] if self.outline and self.outline.errors else 0

    @functools.cached_property
    def uses(self) -> list[Use]:
        if not self.outline:
            return []
        stored = msgpack.decode(self.encoded_uses, type=Uses)
        return [*self.outline.links, *stored.calls, *stored.references]

    @functools.cached_property
    def used_names(self) -> set[str]:
        return {expression_of(one)[-1] for one in self.uses}

    @functools.cached_property
    def unbound_names(self) -> set[str]:
        """Those that it uses bare, and neither defines nor imports."""
        parts = (self.outline.symbols, self.outline.links) if self.outline else ()
        bound = {one.name for part in parts for one in part}
        return {expr[0] for expr in map(expression_of, self.uses) if len(expr) == 1} - bound

    @functools.cached_property
    def by_key(self) -> dict[Key, list[Definition]]:
        return grouped(self.definitions, lambda one: one.key)


@dataclass(frozen=True)
class FileChange:
    """A file that does not exist has a version without lines."""

    change: Change
    old: Version
    new: Version

    @property
    def path(self) -> str:
        return self.new.path

    @functools.cached_property
    def removed_lines(self) -> set[str]:
        return set(self.old.lines) - set(self.new.lines)

    @functools.cached_property
    def names_on_removed_lines(self) -> set[str]:
        return self.old.used_names.intersection(re.findall(r"#?[\w$]+", "\n".join(self.removed_lines)))


def expression_of(use: Use) -> Expr:
    return use.callee if isinstance(use, Call) else use.value if isinstance(use, Link) else use.expr


def title_of(key: Key) -> str:
    return ".".join(key[-2:])


def stored_version(path: str, raw: bytes, *, redact: bool) -> Version:
    """From the text that the index would hold, so that equal code compares equal."""
    try:
        text = source_text(path, raw, redact=False).text
    except Skipped as reason:
        return Version(path, [], failure=str(reason))
    if len(text) > MAX_FILE_BYTES:
        return Version(path, [], failure="too large")
    return _parse(path, redact_secrets(text, path) if redact else text)


@functools.lru_cache(REMEMBERED_TEXTS)
def _parse(path: str, text: str) -> Version:
    """An agent asks again and again while it works, and most texts stay the same."""
    if not text:
        return Version(path, [])
    parsed = parse_source(path, text, with_signatures=True)
    if not parsed.facts:
        return Version(path, text.removesuffix("\n").split("\n"), failure=parsed.note)
    signatures = _by_name(parsed)
    return _decode(path, text, parsed.facts, lambda: signatures)


@functools.lru_cache(REMEMBERED_TEXTS)
def _as_indexed(path: str, text: str, encoded: bytes) -> Version:
    """The index keeps no signatures, and most edits need none."""
    signatures = functools.cache(lambda: _by_name(parse_source(path, text, with_signatures=True)))
    return _decode(path, text, encoded, signatures)


def _by_name(parsed: Parsed) -> dict[str, list[Signature]]:
    return grouped(parsed.signatures, lambda one: one.name)


def _decode(
    path: str, text: str, encoded: bytes, signatures: Callable[[], dict[str, list[Signature]]]
) -> Version:
    lines, stored = text.removesuffix("\n").split("\n"), msgpack.decode(encoded, type=Facts)
    outline = msgpack.decode(stored.outline, type=Outline)
    keys = _keys(outline)
    found = [Definition((TOP_LEVEL,), Symbol(TOP_LEVEL, "module", -1), Detail(1, len(lines), 1))]
    for key, symbol, detail in zip(keys, outline.symbols, stored.details, strict=True):
        if detail and not symbol.flags & facts.HIDDEN:
            found.append(
                Definition(key, symbol, detail, lines[detail.start - 1 : detail.line - 1], [], signatures)
            )
    _assign_lines(lines, found)
    return Version(path, lines, outline, keys, found, encoded_uses=stored.uses)


def _keys(outline: Outline) -> list[Key]:
    keys: list[Key] = []
    for symbol in outline.symbols:
        outer = keys[symbol.parent] if 0 <= symbol.parent < len(keys) else ()
        name = plain_name(symbol.name) if symbol.kind == "extension" else symbol.name
        own = () if symbol.kind == "namespace" else filter(None, (plain_name(symbol.owner), name))
        keys.append((*outer, *own))
    return keys


def _assign_lines(lines: list[str], definitions: list[Definition]) -> None:
    """Each line goes to the innermost definition that holds it, and a comment to the one below it."""
    owners = [definitions[0]] * len(lines)
    for one in sorted(definitions[1:], key=lambda one: one.detail.start - one.detail.end):
        first = one.detail.start
        while 1 < first <= len(lines) and _COMMENT.match(lines[first - 2]):
            first -= 1
        for number in range(first, min(one.detail.end, len(lines)) + 1):
            owners[number - 1] = one
    for line, owner in zip(lines, owners, strict=True):
        if line.strip():
            owner.own_lines.append(line.rstrip())


def current_version(view: View, path: str) -> Version:
    """A file that has crashed or stalled a parser is not given to one again."""
    record = view.index.files.get(path)
    text = (view.index.text(path) or "") if record and not record.reason else ""
    encoded = dict(view.index.contents.store.facts([path])).get(path) if text else None
    return _as_indexed(path, text, encoded) if encoded else _parse(path, text)


def definitions_of(view: View, node: Node) -> list[Definition]:
    found = current_version(view, node.file_path).definitions
    return [one for one in found if one.symbol.name == node.name and one.detail.start == node.start_line]
