"""Source lines as answers show them."""

from collections.abc import Iterable, Sequence

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.index import Source
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.workspace.notebooks import INNER_BREAK


def location(index: Index, span: Span) -> str:
    return f"{span.path}:{span.start_line}-{span.end_line}{cells_of(index, span)}"


def cells_of(index: Index, span: Span) -> str:
    """A suffix that names a notebook's cells. Empty for any other file."""
    cells = index.outline(span.path).cells
    numbers = [cell.number for cell in cells if cell.start <= span.end_line and cell.end >= span.start_line]
    if len(numbers) > 1:
        return f" (cells {numbers[0]}-{numbers[-1]})"
    return f" (cell {numbers[0]})" if numbers else ""


def is_within(inner: Span, spans: Sequence[Span]) -> bool:
    return any(
        outer.path == inner.path and outer.start_line <= inner.start_line <= inner.end_line <= outer.end_line
        for outer in spans
    )


def numbered(lines: Sequence[str], numbers: Iterable[int]) -> list[str]:
    """Each line, unchanged, after its number and one space.

    A long run of empty lines, as a notebook's outputs leave, keeps only its first two.
    """
    return [
        f"{number} {line}".replace(INNER_BREAK, f"\n{number} ")
        if (line := lines[number - 1])
        else str(number)
        for number in numbers
        if lines[number - 1] or any(lines[max(0, number - 3) : number])
    ]


def quote(index: Index, span: Span, title: str = "") -> tuple[Source, str]:
    """A range of an indexed file, whole: as data, and as text under its location."""
    record, lines = index.files[span.path], index.lines(span.path)
    code = "\n".join(lines[span.start_line - 1 : span.end_line]).replace(INNER_BREAK, "\n")
    source = Source(span.path, span.start_line, span.end_line, code, record.language, record.lines)
    body = numbered(lines, range(span.start_line, span.end_line + 1))
    return source, "\n".join([f"{location(index, span)} {title}".rstrip(), *body])
