"""The notation of compacted output.

GET /health {204, 404}           one line for each value
retrying [repeated 3 times]      that line, three times
src/a.py                         a heading for the lines after it that start with `12:`, `12-` or `:`
a set {1, 2} [verbatim]          a line that only looks like one of these
"""

import re

VERBATIM = " [verbatim]"
GAP = "--"
"""What grep prints between groups of context lines. It does not end a heading's reach."""

_VALUES = re.compile(r"\{((?:[^\s{}]+, )++[^\s{}]++)\}")
_REPEATED = re.compile(r" \[repeated ([1-9]\d{0,7}) times\]\Z")
_UNDER_HEADING = re.compile(r"\d+[:-]|:")
# A name with an extension may hold spaces and colons. One without must be a plain word or a path.
_PATH = re.compile(r"[^\s{}][^\t{}]*\.[A-Za-z][\w+-]{0,11}|(?:[^\s{}:]*/)?[A-Za-z_.][\w.+-]*")
MAX_PATH_CHARS = 400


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
