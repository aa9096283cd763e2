"""The `ast-density` chunking: split what exceeds a budget, then merge neighbours that fit in it together."""

from bisect import bisect_right
from itertools import accumulate

from tree_sitter import Node

from ctxdeck.engine.syntax.lines import Lines
from ctxdeck.engine.syntax.model import Chunk


def density_chunks(lines: Lines, root: Node | None, ordinary: list[Chunk], budget: int) -> list[Chunk]:
    """Chunks of at most `budget` non-blank characters, where lines allow, that tile the whole file.

    Each takes its kind and symbol from the `ordinary` chunk that it overlaps most.
    """
    if not ordinary:
        return [Chunk(1, lines.count, "text")] if lines.count else []
    weights = list(accumulate(len("".join(text.split())) for text in lines.text))
    tiles: list[list[int]] = []
    for first, last in _units(lines, root, ordinary, weights, budget):
        fits = tiles and weights[last] - weights[tiles[-1][0] - 1] <= budget
        # Sections stay apart, or their heading paths would be wrong.
        if tiles and (weights[last] == weights[first - 1] or (fits and not _opens_section(ordinary, first))):
            tiles[-1][1] = last
        else:
            tiles.append([first, last])
    return _labelled(tiles, ordinary)


def _opens_section(ordinary: list[Chunk], line: int) -> bool:
    chunk = ordinary[bisect_right(ordinary, line, key=lambda each: each.start) - 1]
    return chunk.kind == "section" and chunk.start == line and not chunk.part


def _units(
    lines: Lines, root: Node | None, ordinary: list[Chunk], weights: list[int], budget: int
) -> list[tuple[int, int]]:
    """The largest runs of lines that follow the syntax and fit the budget, in order."""
    pending: list[tuple[int, int, Node | None]]
    if root is None:
        starts = sorted({1, *(chunk.start for chunk in ordinary[1:])})
        ends = [start - 1 for start in starts[1:]] + [lines.count]
        pending = [(first, last, None) for first, last in zip(starts[::-1], ends[::-1], strict=True)]
    else:
        pending = [(1, lines.count, root)]
    units = []
    while pending:
        first, last, node = pending.pop()
        if first == last or weights[last] - weights[first - 1] <= budget:
            units.append((first, last))
        elif node is None:
            units.extend((line, line) for line in range(first, last + 1))
        else:
            pending.extend(reversed(_children(node, first, last)))
    return units


def _children(node: Node, first: int, last: int) -> list[tuple[int, int, Node | None]]:
    """Shares out lines among a node's children. Comments and other trivia go with what follows them."""
    shares: list[tuple[int, int, Node | None]] = []
    at = first
    for child in node.named_children:
        end = min(child.end_point[0] + bool(child.end_point[1]), last)
        if end >= at and not child.is_extra:
            shares.append((at, end, child))
            at = end + 1
    if at <= last:
        shares.append((at, last, None))
    return shares


def _labelled(tiles: list[list[int]], ordinary: list[Chunk]) -> list[Chunk]:
    tile_starts = [first for first, _ in tiles]
    starts = [chunk.start for chunk in ordinary]
    parts: dict[int, int] = {}
    chunks: list[Chunk] = []
    for first, last in tiles:
        overlapping = ordinary[max(0, bisect_right(starts, first) - 1) : max(1, bisect_right(starts, last))]
        main = max(overlapping, key=lambda each: min(each.end, last) - max(each.start, first))
        part = parts[main.head] = parts.get(main.head, -1) + 1
        parent = bisect_right(tile_starts, starts[main.parent]) - 1 if main.parent >= 0 else -1
        parent = parent if parent < len(chunks) else -1
        chunks.append(Chunk(first, last, main.kind, main.symbol, part if main.head else 0, main.head, parent))
    return chunks
