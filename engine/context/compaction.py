"""Making command output shorter without losing a value."""

import re
from collections.abc import Iterator
from itertools import groupby

from ctxdeck.engine.agents import shell
from ctxdeck.engine.context import notation
from ctxdeck.engine.context.logs import is_log
from ctxdeck.engine.context.matches import Located, locate
from ctxdeck.engine.context.merging import fold
from ctxdeck.engine.context.terminal import settle
from ctxdeck.engine.context.verbatim import must_stay

# Clients show a model far less than this, and the work would hold the agent up.
MAX_CHARS = 2_000_000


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
