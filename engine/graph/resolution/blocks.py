"""A file's uses by outermost function. An edit keeps the edges of each such block that it cannot have changed."""

from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import astuple

from ctxdeck.engine.graph.resolution.units import MODULE_SLOT, Unit
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Call, Reference, Uses
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS

OUTSIDE_FUNCTIONS = 0
"""In place of a function's slot. This block is never kept."""
IMPORTS = MODULE_SLOT
"""Nor is this one, but while it stays the same, so do the guesses that prefer an imported file."""
IMPORTED_FILES = "<imported>"
"""The key that such a guess looks up."""


class Block(NamedTuple):
    calls: list[Call]
    references: list[Reference]


class Resolved(NamedTuple):
    """A block whose edges are in the graph."""

    sources: list[int]
    """The nodes that they start at."""
    lookups: bytes
    """The hashes of its keys, as an array."""


def block_slots(unit: Unit) -> list[int]:
    """By the position of a scope, which is -1 for the file's own."""
    slots: list[int] = []
    for each, slot in zip(unit.defs, unit.slots, strict=True):
        outer = slots[each.outer.position] if each.outer else OUTSIDE_FUNCTIONS
        is_function = each.kind in CALLABLE_KINDS and not each.flags & facts.HIDDEN
        slots.append(outer or (slot if is_function else OUTSIDE_FUNCTIONS))
    return [*slots, OUTSIDE_FUNCTIONS]


def blocks_of(slots: list[int], uses: Uses) -> dict[int, Block]:
    blocks: dict[int, Block] = defaultdict(lambda: Block([], []))
    for call in uses.calls:
        blocks[slots[call.scope]].calls.append(call)
    for reference in uses.references:
        blocks[slots[reference.scope]].references.append(reference)
    return dict(blocks)


def unchanged_blocks(old: Unit, old_uses: Uses, new: Unit, new_uses: Uses) -> dict[int, int]:
    """By slot, how many lines each has moved down."""
    before, moves = blocks_of(block_slots(old), old_uses), {}
    for slot, block in blocks_of(block_slots(new), new_uses).items():
        earlier = before.get(slot)
        if slot and earlier and _relative(earlier, old.slots) == _relative(block, new.slots):
            moves[slot] = _first_line(block) - _first_line(earlier)
    if [(link.value, link.name) for link in old.outline.links] == [
        (link.value, link.name) for link in new.outline.links
    ]:
        moves[IMPORTS] = 0
    return moves


def _first_line(block: Block) -> int:
    return block.calls[0].line if block.calls else block.references[0].lines[0]


def _relative(block: Block, slots: list[int]) -> list[tuple[object, ...]]:
    """Without the positions and the lines, which an edit above it changes."""
    first = _first_line(block)
    return [
        *[
            (callee, name, slots[scope], line - first, rest)
            for callee, name, scope, line, *rest in map(astuple, block.calls)
        ],
        *[
            (one.expr, slots[one.scope], one.kind, [line - first for line in one.lines])
            for one in block.references
        ],
    ]
