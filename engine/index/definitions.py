"""Where a file's definitions begin and end. Chunks cannot say: a small type is one chunk, a long function several."""

from typing import NamedTuple

import msgspec

from ctxdeck.engine.syntax.facts import Facts, Outline
from ctxdeck.engine.syntax.model import Chunk

# A function up to this long is read as one, with the functions nested in it.
MAX_WHOLE_LINES = 150
MAX_DISTANCE = 0xFFFF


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
        owner = names[symbol.parent] if 0 <= symbol.parent < len(names) else symbol.owner.lstrip("*")
        if symbol.kind == "namespace":
            names.append("")
            continue
        names.append(f"{owner}.{symbol.name}" if owner else symbol.name)
        if detail:
            extents.append(Extent(detail.start, detail.end, names[-1]))
    return extents


def innermost_by_line(extents: list[Extent], lines: int) -> list[Extent | None]:
    """Indexed by line number. Of two that are as long, the later one."""
    innermost: list[Extent | None] = [None] * (lines + 1)
    for extent in sorted(extents, key=lambda extent: extent.start - extent.end):
        innermost[extent.start : extent.end + 1] = [extent] * (min(extent.end, lines) + 1 - extent.start)
    return innermost


def distances_from_openers(chunks: list[Chunk]) -> list[int]:
    """For each chunk, how many chunks earlier its definition begins."""
    openers = first_pieces(chunks)
    ends = last_lines(chunks)
    for position, chunk in enumerate(chunks):
        if chunk.parent >= 0 and (outer := chunks[chunk.parent]).kind == "function":
            is_short = ends[chunk.parent] - outer.start < MAX_WHOLE_LINES
            if is_short and chunk.symbol.startswith(f"{outer.symbol}."):
                openers[position] = openers[chunk.parent]
    return [
        position - opener if position - opener <= MAX_DISTANCE else 0
        for position, opener in enumerate(openers)
    ]


def last_lines(chunks: list[Chunk]) -> list[int]:
    """For each chunk that opens a definition, the last line of that definition and its members."""
    ends = [chunk.end for chunk in chunks]
    for position, first in reversed(list(enumerate(first_pieces(chunks)))):
        ends[first] = max(ends[first], ends[position])
        if (parent := chunks[position].parent) >= 0 and chunks[position].kind != "section":
            ends[parent] = max(ends[parent], ends[position])
    return ends


def first_pieces(chunks: list[Chunk]) -> list[int]:
    """For each chunk, the position of the first piece of its own definition."""
    firsts: dict[tuple[str, int], int] = {}
    return [
        firsts.setdefault((chunk.symbol, chunk.head), position) if chunk.head else position
        for position, chunk in enumerate(chunks)
    ]
