"""Making command output shorter without losing a value."""

import re
from collections.abc import Iterator
from itertools import groupby

from ctxdeck.engine.agents import shell
from ctxdeck.engine.context import notation
from ctxdeck.engine.context.notation import Located, locate
from ctxdeck.engine.context.terminal import TROUBLE, settle
from ctxdeck.engine.context.verbatim import is_code, is_log, is_setting, must_stay

# Clients show a model far less than this, and the work would hold the agent up.
MAX_CHARS = 2_000_000
MAX_LINE_CHARS = 1000
MIN_SHARED_CHARS = 4

# A value is one part of a path or of an option where that is all that differs, else a whole word.
_GRAINS = (
    (re.compile(r"[\w.+-]+|.", re.DOTALL), re.compile(r"[\w.+-]+")),
    (re.compile(r"\S+|\s+"), re.compile(r"[^\s{}]+")),
)


def compact(text: str, command: str = "") -> str:
    """The text itself, unless there is a shorter form that is safe to give."""
    if len(text) > MAX_CHARS or must_stay(text, command):
        return text
    settled = settle(text)
    searched = shell.only_runs(command, shell.SEARCHERS)
    if not searched and not is_log(settled, command):
        # Only a program that draws on a terminal prints these. A file's line ends must stay.
        return min(text, settled, key=len) if re.search(r"\x1b\[|\r(?!\n)", text) else text
    return min(text, settled, rewrite(settled, searched=searched), key=len)


def rewrite(text: str, *, searched: bool = False) -> str:
    lines = text.split("\n")
    written: list[str] = []
    after_heading = False
    for grouped, block in _blocks(lines, locate(lines, searched=searched)):
        if grouped:
            written += block
            after_heading = True
            continue
        # What a search found is file content, even where it has no path in front.
        for line, covered in ((line, [line]) for line in block) if searched else fold(block):
            # Such a line would be read as one more match of the file above it.
            adopted = after_heading and notation.is_under_heading(line)
            if adopted or (len(covered) == 1 and notation.looks_compacted(line)):
                written += [plain + notation.VERBATIM for plain in covered]
            else:
                written.append(line)
            after_heading = notation.is_path(written[-1]) or (after_heading and line == notation.GAP)
    return "\n".join(written)


def _blocks(lines: list[str], places: list[Located | None]) -> Iterator[tuple[bool, list[str]]]:
    """Search results, already under their headings, and the stretches of other lines between them."""
    plain: list[str] = []
    pairs = zip(lines, places, strict=True)
    for is_search, run in groupby(pairs, key=lambda pair: pair[1] is not None or pair[0] == notation.GAP):
        block = list(run)
        original = [line for line, _ in block]
        grouped = _under_headings(block) if is_search else original
        if len("\n".join(grouped)) < len("\n".join(original)):
            yield False, plain
            yield True, grouped
            plain = []
        else:
            plain += original
    yield False, plain


def _under_headings(block: list[tuple[str, Located | None]]) -> list[str]:
    lines: list[str] = []
    heading = ""
    for line, place in block:
        if place and place.path != heading:
            heading = place.path
            lines.append(heading)
        lines.append(place.rest if place else line)
    return lines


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
