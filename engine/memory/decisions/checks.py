"""A decision's check: a pattern that added lines must not match."""

import functools
import re
import time
from collections.abc import Iterable

from ctxdeck.engine.api.memory import MAX_PATTERN_CHARS, Anchor, CheckMatches, MatchedLine, Memory, is_hidden
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.memory.decisions.code_reader import CodeReader
from ctxdeck.engine.memory.privacy import one_line
from ctxdeck.engine.workspace.diff import read_text
from ctxdeck.engine.workspace.patterns import compile_pattern
from ctxdeck.engine.workspace.reading import Skipped
from ctxdeck.engine.workspace.secrets import redact_secrets

LINE_SECONDS = 0.25
SURVEY_SECONDS = 1.5
SHOWN_MATCHES = 5
SHOWN_CHARS = 200
TRIAL_REPEATS = 60
# These could see past the end of a line, so a search of the whole text cannot rule a match out.
_LOOKS_AROUND = re.compile(r"\(\?<?[!=>]|\\[AZzGK]|[*+?}]\+|\(\*|\(\?[a-zA-Z]*-")


class SlowPattern(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def validate_pattern(pattern: str) -> None:
    """Raises with the reason why it cannot be a check."""
    if len(pattern) > MAX_PATTERN_CHARS:
        raise bad_argument(f"A check may have at most {MAX_PATTERN_CHARS} characters.")
    if any(map(is_hidden, pattern)):
        raise bad_argument(r"A check matches one line, and spells out hidden characters, as in \t or \u200b.")
    if redact_secrets(pattern) != pattern:
        raise bad_argument("The check holds what looks like a secret. Describe its shape instead.")
    compiled = compile_pattern(pattern)
    deadline = time.thread_time() + 2 * LINE_SECONDS
    try:
        if compiled.search("", timeout=LINE_SECONDS) and compiled.search("\0", timeout=LINE_SECONDS):
            raise bad_argument(f"`{pattern}` matches everywhere. To forbid any added line, use `.`.")
        # Runaway backtracking shows on a long run of something that the pattern nearly accepts.
        opening = re.split(r"[\\(\[.*+?{|]", pattern.lstrip("^"))[0]
        for piece in {*re.findall(r"\w+|\w", pattern), *pattern, *"aA0 "}:
            compiled.search(f"{opening}{piece * TRIAL_REPEATS}\0", timeout=LINE_SECONDS)
            if time.thread_time() > deadline:
                raise TimeoutError
    except TimeoutError:
        raise bad_argument(
            f"`{pattern}` is too slow on a long line. Avoid a repeat inside a repeat."
        ) from None


def matching_lines(pattern: str, text: str) -> tuple[int, ...]:
    """Their numbers. Raises `SlowPattern`."""
    compiled = compile_pattern(pattern)
    try:
        if not _LOOKS_AROUND.search(pattern) and not compiled.search(text, timeout=LINE_SECONDS):
            return ()
    except TimeoutError:
        pass
    found, deadline = [], time.thread_time() + 4 * LINE_SECONDS + len(text) / 1e6
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        try:
            if compiled.search(line, timeout=LINE_SECONDS):
                found.append(number)
        except TimeoutError:
            raise SlowPattern(number) from None
        if number % 16 == 0 and time.thread_time() > deadline:
            raise SlowPattern(number)
    return tuple(found)


def covers(anchor: Anchor, path: str) -> bool:
    return path.startswith(anchor.path) if anchor.path.endswith("/") else path == anchor.path


def shown_lines(path: str, text: str, numbers: Iterable[int]) -> list[tuple[int, str]]:
    """A check may well be there to catch a secret, so it reads the true text, and only the quotation is redacted."""
    lines = _redacted(text, path).split("\n")
    return [(number, one_line(lines[number - 1], SHOWN_CHARS)) for number in numbers]


def matches_today(code: CodeReader, decision: Memory, seconds: float = SURVEY_SECONDS) -> CheckMatches:
    deadline = time.monotonic() + seconds
    files = code.files([anchor.path for anchor in decision.anchors] or [code.folder])
    paths = sorted(path for path in files if code.in_project(path))
    first: list[MatchedLine] = []
    total = 0
    for done, path in enumerate(paths):
        if done and time.monotonic() > deadline:
            return CheckMatches(first, total, f"Only {done:,} of {len(paths):,} files were searched in time.")
        inner = code.in_project(path)
        try:
            numbers = _matches_in(str(code.project.root), inner, files[path], decision.forbid)
        except SlowPattern as slow:
            return CheckMatches(first, total, f"The pattern is too slow at {inner}:{slow.line}.")
        anchors = [anchor for anchor in decision.anchors if covers(anchor, path)]
        if numbers and anchors and all(anchor.symbol for anchor in anchors):
            ranges = [span for anchor in anchors for span in code.ranges(anchor)]
            numbers = tuple(n for n in numbers if any(start <= n <= end for start, end in ranges))
        total += len(numbers)
        if numbers and len(first) < SHOWN_MATCHES:
            shown = shown_lines(
                inner, read_text(str(code.project.root), inner), numbers[: SHOWN_MATCHES - len(first)]
            )
            first += [MatchedLine(inner, *line) for line in shown]
    return CheckMatches(first, total)


_redacted = functools.lru_cache(16)(redact_secrets)


@functools.lru_cache(65536)
def _matches_in(root: str, path: str, stamp: object, pattern: str) -> tuple[int, ...]:
    try:
        return matching_lines(pattern, read_text(root, path))
    except Skipped:
        return ()
