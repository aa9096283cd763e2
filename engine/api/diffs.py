"""Comparing texts line by line, for the engine and its faces."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

CONTEXT_LINES = 3
# Aligning takes a bit of memory for each pair of lines. A larger stretch counts as replaced.
MAX_ALIGNED_PAIRS = 200_000_000


class Block(NamedTuple):
    """Old lines that new ones replace, as slices."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def diff_lines(old: Sequence[str], new: Sequence[str]) -> list[Block]:
    """A patience diff: lines that occur once on each side line up first, so that braces and blanks do not."""
    blocks: list[Block] = []
    old_at = new_at = 0
    for old_end, new_end in [*_unique_matches(old, new), (len(old), len(new))]:
        if old[old_at:old_end] != new[new_at:new_end]:
            blocks += _aligned(old, new, Block(old_at, old_end, new_at, new_end))
        old_at, new_at = old_end + 1, new_end + 1
    floors = [0, *(block.old_end + 1 for block in blocks)]
    return [_slid(block, old, new, floor) for block, floor in zip(blocks, floors, strict=False)]


def group_hunks(blocks: Sequence[Block]) -> list[list[Block]]:
    """Blocks whose context would touch are one hunk."""
    hunks: list[list[Block]] = []
    for block in blocks:
        if hunks and block.old_start - hunks[-1][-1].old_end <= 2 * CONTEXT_LINES:
            hunks[-1].append(block)
        else:
            hunks.append([block])
    return hunks


def new_position(blocks: Sequence[Block], old: int) -> int:
    """Where the old line of this index is now, or what took its place."""
    if not (before := bisect_right(blocks, old, key=lambda block: block.old_start)):
        return old
    block = blocks[before - 1]
    if old >= block.old_end:
        return old - block.old_end + block.new_end
    return min(old - block.old_start + block.new_start, max(block.new_start, block.new_end - 1))


def _unique_matches(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run of them that keeps its order."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if new_counts[line] == old_counts[line] == 1}
    pairs = [(at, places[line]) for at, line in enumerate(old) if line in places and line.strip()]
    ends: list[int] = []
    lengths = []
    for _, place in pairs:
        lengths.append(length := bisect_left(ends, place))
        ends[length : length + 1] = [place]
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(run):
            run.append(pair)
    return run[::-1]


def _aligned(old: Sequence[str], new: Sequence[str], gap: Block) -> Iterator[Block]:
    old_at, old_end, new_at, new_end = gap
    while old_at < old_end and new_at < new_end and old[old_at] == new[new_at]:
        old_at, new_at = old_at + 1, new_at + 1
    while old_at < old_end and new_at < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    if not 1 < (old_end - old_at) * (new_end - new_at) <= MAX_ALIGNED_PAIRS:
        yield Block(old_at, old_end, new_at, new_end)
        return
    old_base, new_base = old_at, new_at
    for same in Indel.opcodes(old[old_at:old_end], new[new_at:new_end]).as_matching_blocks():
        block = Block(old_at, old_base + same.a, new_at, new_base + same.b)
        if block[::2] != block[1::2]:
            yield block
        old_at, new_at = block.old_end + same.size, block.new_end + same.size


def _slid(block: Block, old: Sequence[str], new: Sequence[str], floor: int) -> Block:
    """An insertion that could as well lie higher moves up to end on a blank line, and so takes its decorator."""
    if block.old_start < block.old_end and block.new_start < block.new_end:
        return block
    lines, start, end = (old, *block[:2]) if block.old_start < block.old_end else (new, *block[2:])
    for step in range(block.old_start - floor + 1):
        if not lines[end - step - 1].strip():
            return Block(*(at - step for at in block))
        if lines[start - step - 1] != lines[end - step - 1]:
            break
    return block
