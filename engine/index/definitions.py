"""Where a file's definitions begin and end. Chunks cannot say: a small type is one chunk, a long function several."""

from typing import NamedTuple

import msgspec

from ctxdeck.engine.syntax.facts import Facts, Outline


class Extent(NamedTuple):
    start: int
    end: int
    symbol: str


def read_extents(encoded_facts: bytes) -> list[Extent]:
    if not encoded_facts:
        return []
    facts = msgspec.msgpack.decode(encoded_facts, type=Facts)
    names: list[str] = []
    extents = []
    for symbol, detail in zip(
        msgspec.msgpack.decode(facts.outline, type=Outline).symbols, facts.details, strict=True
    ):
        owner = names[symbol.parent] if 0 <= symbol.parent < len(names) else symbol.owner
        if symbol.kind == "namespace":
            names.append("")
            continue
        names.append(f"{owner}.{symbol.name}" if owner else symbol.name)
        if detail:
            extents.append(Extent(detail.start, detail.end, names[-1]))
    return extents
