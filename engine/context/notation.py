"""The notation of compacted output, and of the search results that it groups.

GET /health {204, 404}           one line for each value
retrying [repeated 3 times]      that line, three times
src/a.py                         a heading for the lines after it that start with `12:`, `12-` or `:`
a set {1, 2} [verbatim]          a line that only looks like one of these
"""

import re
from dataclasses import dataclass

VERBATIM = " [verbatim]"
GAP = "--"
"""What grep prints between groups of context lines. It does not end a heading's reach."""

_VALUES = re.compile(r"\{((?:[^\s{}]+, )++[^\s{}]++)\}")
_REPEATED = re.compile(r" \[repeated ([1-9]\d{0,7}) times\]\Z")
_UNDER_HEADING = re.compile(r"\d+[:-]|:")
# A name with an extension may hold spaces and colons. One without must be a plain word or a path.
_PATH = re.compile(r"[^\s{}][^\t{}]*\.[A-Za-z][\w+-]{0,11}|(?:[^\s{}:]*/)?[A-Za-z_.][\w.+-]*")
MAX_PATH_CHARS = 400
_MATCH = re.compile(r":\d+:|::(?=\w)")
_ANY_MATCH = re.compile(r"(?:^|:)(?=(\d{1,9}):)")
_CONTEXT = re.compile(r"-(?=\d+-)")


def is_path(text: str) -> bool:
    return len(text) <= MAX_PATH_CHARS and not _UNDER_HEADING.match(text) and bool(_PATH.fullmatch(text))


def is_under_heading(line: str) -> bool:
    return _UNDER_HEADING.match(line) is not None


def merged(prefix: str, values: list[str], suffix: str) -> str:
    return f"{prefix}{{{', '.join(values)}}}{suffix}"


def repeated(line: str, times: int) -> str:
    return f"{line} [repeated {times} times]"


def looks_compacted(line: str) -> bool:
    return line.endswith(VERBATIM) or bool(_REPEATED.search(line) or _VALUES.search(line))


def expand_line(line: str) -> list[str]:
    if line.endswith(VERBATIM):
        return [line.removesuffix(VERBATIM)]
    if found := _REPEATED.search(line):
        return [line[: found.start()]] * int(found[1])
    if found := _VALUES.search(line):
        return [line[: found.start()] + value + line[found.end() :] for value in found[1].split(", ")]
    return [line]


@dataclass(frozen=True)
class Located:
    path: str
    rest: str
    """The line as it stands under its file's heading."""


def locate(lines: list[str], *, searched: bool) -> list[Located | None]:
    """With `searched`, the lines are known to come from a search, so `path:match` counts too."""
    matches = [_as_match(line) for line in lines]
    paths = {match.path for match in matches if match}
    if searched and not paths:
        return [_as_unnumbered(line) for line in lines]
    return [_as_context(line, paths, match) or match for line, match in zip(lines, matches, strict=True)]


def context_lines(lines: list[str]) -> set[int]:
    """The positions of lines that surely are context: their path and numbers run on from a match's."""
    found: set[int] = set()
    for position, line in enumerate(lines):
        for match in _ANY_MATCH.finditer(line, 0, MAX_PATH_CHARS):
            prefix = f"{line[: match.start()]}-" if match[0] else ""
            for step in (-1, 1):
                at = position + step
                while 0 <= at < len(lines) and _is_context(lines[at], prefix, int(match[1]) + at - position):
                    found.add(at)
                    at += step
    return found


def _is_context(line: str, prefix: str, number: int) -> bool:
    # `2-setup.md:5:hit` is a match, even after a line 1.
    doubtful = line.endswith(VERBATIM) or re.match(r"\S*?\.\w+:\d+:", line[:MAX_PATH_CHARS])
    return line.startswith(f"{prefix}{number}-") and not doubtful


def _as_match(line: str) -> Located | None:
    if line.endswith(VERBATIM):
        return None
    for found in _MATCH.finditer(line, 0, MAX_PATH_CHARS):
        path = line[: found.start()]
        # `std::vector` is no file, and in `at noon:30:15` only the colons suggest one.
        if is_path(path) and ("." in path or found[0] != "::") and not re.search(r"T\d\d\Z", path):
            return Located(path, line[found.start() + (found[0] != "::") :])
    return None


def _as_context(line: str, paths: set[str], match: Located | None) -> Located | None:
    """Only a file that has a match can have context. Of two readings, the shorter path is the true one."""
    if paths and not line.endswith(VERBATIM):
        for found in _CONTEXT.finditer(line, 0, len(match.path) if match else MAX_PATH_CHARS):
            if line[: found.start()] in paths:
                return Located(line[: found.start()], line[found.end() :])
    return None


def _as_unnumbered(line: str) -> Located | None:
    path, colon, rest = line.partition(":")
    if colon and is_path(path) and re.search(r"[./]", path) and not line.endswith(VERBATIM):
        return Located(path, colon + rest)
    return None
