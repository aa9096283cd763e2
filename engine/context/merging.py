"""Folding runs of lines that repeat, or that differ by one value."""

import re
from collections.abc import Iterator

from ctxdeck.engine.context import notation
from ctxdeck.engine.context.terminal import TROUBLE
from ctxdeck.engine.context.verbatim import is_code, is_setting

MAX_LINE_CHARS = 1000
MIN_SHARED_CHARS = 4

# A value is one part of a path or of an option where that is all that differs, else a whole word.
_GRAINS = (
    (re.compile(r"[\w.+-]+|.", re.DOTALL), re.compile(r"[\w.+-]+")),
    (re.compile(r"\S+|\s+"), re.compile(r"[^\s{}]+")),
)


def fold(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each line of the result, with the lines that it stands for."""
    start = 0
    while start < len(lines):
        runs = [_repeats(lines, start), *(_variants(lines, start, *grain) for grain in _GRAINS)]
        line, count = max(runs, key=lambda run: _saving(run[0], lines[start : start + run[1]]))
        covered = lines[start : start + count]
        if count > 1 and _saving(line, covered) > 0 and notation.expand_line(line) == covered:
            yield line, covered
        else:
            yield from ((plain, [plain]) for plain in covered)
        start += count


def _saving(line: str, covered: list[str]) -> int:
    return sum(len(plain) + 1 for plain in covered) - len(line) - 1


def _repeats(lines: list[str], start: int) -> tuple[str, int]:
    end = start + 1
    while end < len(lines) and lines[end] == lines[start]:
        end += 1
    count = end - start
    return (notation.repeated(lines[start], count), count) if count > 1 else (lines[start], 1)


def _variants(
    lines: list[str], start: int, pieces: re.Pattern[str], value: re.Pattern[str]
) -> tuple[str, int]:
    first = lines[start]
    frame = _shared_frame(first, lines[start + 1], pieces) if start + 1 < len(lines) else None
    if frame is None or is_code(first) or is_setting(first):
        return first, 1
    prefix, suffix = frame
    values = []
    for position in range(start, len(lines)):
        line = lines[position]
        middle = line[len(prefix) : len(line) - len(suffix)]
        # A failure must not hide among successes.
        if prefix + middle + suffix != line or not value.fullmatch(middle) or _is_verdict(middle):
            break
        values.append(middle)
    return (notation.merged(prefix, values, suffix), len(values)) if len(values) > 1 else (first, 1)


def _is_verdict(value: str) -> bool:
    return bool(TROUBLE.search(value)) and not re.search(r"\w[./_]\w", value)


def _shared_frame(first: str, second: str, pieces: re.Pattern[str]) -> tuple[str, str] | None:
    """What stands before and after the one piece in which two lines differ."""
    if max(len(first), len(second)) > MAX_LINE_CHARS:
        return None
    ours, theirs = pieces.findall(first), pieces.findall(second)
    if len(ours) != len(theirs):
        return None
    differing = [at for at, (one, other) in enumerate(zip(ours, theirs, strict=True)) if one != other]
    if len(differing) != 1:
        return None
    prefix, suffix = "".join(ours[: differing[0]]), "".join(ours[differing[0] + 1 :])
    return (prefix, suffix) if len((prefix + suffix).strip()) >= MIN_SHARED_CHARS else None
