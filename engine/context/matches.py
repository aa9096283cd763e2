"""Recognising the lines of a search's output: `path:12:match`, `path-11-context` and `path::test`."""

import re
from dataclasses import dataclass

from ctxdeck.engine.context.notation import MAX_PATH_CHARS, VERBATIM, is_path

_MATCH = re.compile(r":\d+:|::(?=\w)")
_ANY_MATCH = re.compile(r"(?:^|:)(?=(\d{1,9}):)")
_CONTEXT = re.compile(r"-(?=\d+-)")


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
