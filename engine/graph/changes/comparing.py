"""Which symbols differ between two versions of a file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from ctxdeck.engine.api.changes import Change, ChangedSymbol
from ctxdeck.engine.graph.resolution.units import plain_name
from ctxdeck.engine.syntax.facts import Facts, Outline
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS

TOP_LEVEL = "(module)"

_COMMENT = re.compile(r"\s*(?:#|//|/\*|\*)")


@dataclass
class Definition:
    key: tuple[str, ...]
    """The names from the top of the file down to it."""
    start: int
    end: int
    signature: str = ""
    own_lines: list[str] = field(default_factory=list)
    """Without those of the definitions inside it, so that a changed method is not a changed class."""

    def changed(self, path: str, change: Change, *, signature: bool = False) -> ChangedSymbol:
        return ChangedSymbol(
            self.key[-1], ".".join(self.key[-2:]), path, self.start, self.end, change, signature
        )


def definitions(encoded_facts: bytes, lines: list[str]) -> list[Definition]:
    if not encoded_facts:
        return []
    facts = msgspec.msgpack.decode(encoded_facts, type=Facts)
    keys: list[tuple[str, ...]] = []
    found = [Definition((TOP_LEVEL,), 1, len(lines))]
    for symbol, detail in zip(
        msgspec.msgpack.decode(facts.outline, type=Outline).symbols, facts.details, strict=True
    ):
        outer = keys[symbol.parent] if 0 <= symbol.parent < len(keys) else ()
        name = plain_name(symbol.name) if symbol.kind == "extension" else symbol.name
        own = () if symbol.kind == "namespace" else filter(None, (plain_name(symbol.owner), name))
        keys.append((*outer, *own))
        if detail:
            signature = detail.signature if symbol.kind in CALLABLE_KINDS else ""
            found.append(Definition(keys[-1], detail.start, detail.end, signature))
    owners = [found[0]] * len(lines)
    for one in sorted(found[1:], key=lambda one: one.start - one.end):
        first = one.start
        while 1 < first <= len(lines) and _COMMENT.match(lines[first - 2]):
            first -= 1
        for number in range(first, min(one.end, len(lines)) + 1):
            owners[number - 1] = one
    for line, owner in zip(lines, owners, strict=True):
        if line.strip():
            owner.own_lines.append(line.rstrip())
    return found


def compare(path: str, old: list[Definition], new: list[Definition]) -> list[ChangedSymbol]:
    before, after = _by_key(old), _by_key(new)
    changes = [
        one
        for key in {**before, **after}
        for one in _compare_namesakes(path, before.get(key, []), after.get(key, []))
    ]
    # A file that came or went says as much about its top level.
    kept = [one for one in changes if one.name != TOP_LEVEL or one.change == "modified"]
    return sorted(kept, key=lambda one: (one.change == "deleted", one.start_line, -one.end_line, one.name))


def _by_key(found: list[Definition]) -> dict[tuple[str, ...], list[Definition]]:
    grouped: dict[tuple[str, ...], list[Definition]] = {}
    for one in found:
        grouped.setdefault(one.key, []).append(one)
    return grouped


def _compare_namesakes(path: str, old: list[Definition], new: list[Definition]) -> Iterator[ChangedSymbol]:
    """Overloads are paired by their text, then by their signatures, then in order."""
    before, after = [one.own_lines for one in old], [one.own_lines for one in new]
    old, new = (
        [one for one in old if one.own_lines not in after],
        [one for one in new if one.own_lines not in before],
    )
    for one in sorted(new, key=lambda one: all(one.signature != other.signature for other in old)):
        if not old:
            yield one.changed(path, "added")
            continue
        earlier = next((other for other in old if other.signature == one.signature), old[0])
        old.remove(earlier)
        yield one.changed(path, "modified", signature=earlier.signature != one.signature)
    yield from (one.changed(path, "deleted") for one in old)
