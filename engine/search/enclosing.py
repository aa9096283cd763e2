"""The definitions around the matches of an agent's own grep, so that it can read exactly those next."""

from collections import Counter
from collections.abc import Iterable

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import Enclosing, EnclosingDefinitions
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.tokens import estimate_tokens

MAX_TOKENS = 150
MAX_FILES = 20
MIN_LINES = 3
OPENING = "[ctxdeck: the matches lie in"


def name_enclosing(index: Index, matches: Iterable[Span]) -> tuple[EnclosingDefinitions, str]:
    """Code comes before tests, then the definitions with most matches. No text if none lies in a definition."""
    by_file: dict[str, list[int]] = {}
    for match in matches:
        if (record := index.files.get(match.path)) and record.indexed:
            by_file.setdefault(match.path, []).append(match.start_line)
    paths = sorted(by_file, key=lambda path: index.files[path].role != Role.CODE)
    counts = Counter[Enclosing]()
    for path in paths[:MAX_FILES]:
        extents = [one for one in index.contents.extents(path) if one.end - one.start + 1 >= MIN_LINES]
        for line in by_file[path]:
            if holders := [one for one in extents if one.start <= line <= one.end]:
                start, end, symbol = min(reversed(holders), key=lambda one: one.end - one.start)
                counts[Enclosing(path, start, end, symbol[-60:])] += 1
    ranked = sorted(counts, key=lambda one: (index.files[one.path].role != Role.CODE, -counts[one]))
    named: list[Enclosing] = []
    for one in ranked:
        if estimate_tokens(_text([*named, one], is_all=False)) > MAX_TOKENS:
            break
        named.append(one)
    text = _text(named, is_all=len(named) == len(ranked) and len(paths) <= MAX_FILES) if named else ""
    return EnclosingDefinitions(named, estimate_tokens(text)), text


def _text(named: list[Enclosing], *, is_all: bool) -> str:
    files = [
        f"{path}:"
        + ", ".join(f"{one.start_line}-{one.end_line} {one.symbol}" for one in named if one.path == path)
        for path in dict.fromkeys(one.path for one in named)
    ]
    return f"{OPENING} {'; '.join(files)}{'' if is_all else '; and more'}]"
