"""Exhaustive search for a literal or a regex, with a true total."""

import os
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from ctxdeck.engine.api.search import FileMatches, GrepParams, GrepResult, Match
from ctxdeck.engine.index.definitions import Extent
from ctxdeck.engine.index.explaining import why
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.search.definitions import definition_at
from ctxdeck.engine.search.filters import path_matcher
from ctxdeck.engine.workspace.patterns import compile_pattern

if TYPE_CHECKING:
    import regex

DEADLINE_SECONDS = 5.0
MAX_LINE_CHARS = 240
MAX_UNSEARCHED = 100


def grep(index: Index, params: GrepParams) -> GrepResult:
    import regex

    deadline = time.monotonic() + DEADLINE_SECONDS
    source = params.pattern if params.regex else regex.escape(params.pattern)
    pattern = compile_pattern(source, ignore_case=params.ignore_case)
    wanted = path_matcher(index.project, params.file_pattern)
    path_filter = compile_pattern(params.path_filter)
    literal = "" if params.regex or params.ignore_case else params.pattern
    matches: list[Match] = []
    counts: dict[str, int] = {}
    total = 0
    try:
        for path, text in index.contents.store.texts(literal) if index.files else ():
            if wanted(path) and path_filter.search(path, timeout=_remaining(deadline)):
                for line, start, end in _first_on_each_line(pattern, text, deadline):
                    if params.offset <= total < params.offset + params.limit:
                        matches.append(_describe(index, path, text, line, start, end))
                    counts[path] = counts.get(path, 0) + 1
                    total += 1
    except TimeoutError:
        complete = False
    else:
        complete = True
    files = [FileMatches(*count) for count in counts.items()]
    skipped = _unsearched(
        index, params, lambda path: wanted(path) and bool(path_filter.search(path, timeout=1))
    )
    return GrepResult(total, matches, files, complete, dict(skipped[:MAX_UNSEARCHED]), len(skipped))


def _unsearched(index: Index, params: GrepParams, is_wanted: Callable[[str], bool]) -> list[tuple[str, str]]:
    """Each path with the reason, binary files last. What a link leads to is searched under its own name."""
    skipped = [
        (path, record.reason)
        for path, record in index.files.items()
        if not record.indexed and not record.reason.startswith("link to ") and is_wanted(path)
    ]
    named = index.project.relative(params.file_pattern.strip())
    if named and not skipped and os.path.exists(index.project.root / named):
        verdict = why(index, named)
        skipped += [] if verdict.indexed else [(named, verdict.reason)]
    return sorted(skipped, key=lambda one: (one[1] == "binary", one[0]))


def _remaining(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _first_on_each_line(
    pattern: "regex.Pattern[str]", text: str, deadline: float
) -> Iterator[tuple[int, int, int]]:
    """The line's number, and the match's span in the text."""
    line, position, last = 1, 0, len(text) - text.endswith("\n")
    while position < len(text):
        found = pattern.search(text, position, concurrent=True, timeout=_remaining(deadline))
        if found is None or found.start() > last:
            return
        line += text.count("\n", position, found.start())
        yield line, *found.span()
        line += 1
        position = text.find("\n", found.start()) + 1 or len(text)


def _describe(index: Index, path: str, text: str, line: int, start: int, end: int) -> Match:
    column = start - text.rfind("\n", 0, start) - 1
    whole = index.lines(path)[line - 1].replace("\r", " ")
    left = max(0, column - MAX_LINE_CHARS // 3) if len(whole) > MAX_LINE_CHARS else 0
    shown = (
        "…" * (left > 0) + whole[left : left + MAX_LINE_CHARS] + "…" * (len(whole) > left + MAX_LINE_CHARS)
    )
    column += (left > 0) - left
    symbol = enclosing_extent(index, path, line).symbol
    return Match(path, line, shown, symbol, column, min(column + end - start, len(shown)))


def enclosing_extent(index: Index, path: str, line: int) -> Extent:
    """The innermost definition that holds a line; failing that, its section, or the one whose comment it is."""
    if extent := index.contents.innermost_extent(path, line):
        return extent
    around = definition_at(index.contents, path, line)
    if around is None or around.start > line:
        return Extent(line, line, "")
    return Extent(around.start, around.end, around.symbol)
