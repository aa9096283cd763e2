"""Choosing which of a pattern's matches to list, when a grep is only one part of an answer."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence

from msgspec.structs import replace

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import GrepParams, GrepResult, Match
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.search.grep_text import GrepText
from ctxdeck.engine.search.quoting import is_within
from ctxdeck.engine.search.traits import is_comment, role_at

# A list that lacks only a few lines of code would be asked for again, so it may run longer.
MATCHES_SHOWN, WHOLE_LIST, OTHER_MATCHES = 20, 40, 3
# So few matches come with the lines around them, or with all of a short definition or block.
FEW_MATCHES, CONTEXT_LINES, WHOLE_LINES = 8, 2, 16
MAX_ALTERNATIVES = 8
MAX_FILES_NAMED = 4


def by_text(matches: list[Match]) -> list[list[Match]]:
    """For `a|b` those of `a` and those of `b`. A pattern that matches many texts gives one list."""
    groups = grouped(matches, lambda one: one.text[one.start_column : one.end_column].lower())
    return list(groups.values()) if len(groups) <= MAX_ALTERNATIVES else [matches]


def list_matches(
    index: Index,
    params: GrepParams,
    result: GrepResult,
    room: int,
    above: Sequence[Span],
    near: Collection[str],
) -> tuple[list[Match], str]:
    """Code before tests and docs, and files that are `near` before others. What is quoted `above` is left out."""
    new = [one for one in result.matches if not is_within(Span(one.path, one.line, one.line), above)]
    roles = {one: role_at(index.contents, one.path, one.line) for one in new}
    new.sort(key=lambda one: (roles[one], one.path not in near))
    code, others = ([one for one in new if (roles[one] == Role.CODE) == is_code] for is_code in (True, False))
    chosen = set(code)
    if len(code) > WHOLE_LIST:
        best = sorted(_varied(code), key=lambda one: is_comment(index.contents, one.path, one.line))
        chosen = set(best[:MATCHES_SHOWN])
    # Tests and docs repeat what code says, so beside code a few of them are enough. Snapshots say least.
    others.sort(key=lambda one: not one.symbol)
    room_left = min(OTHER_MATCHES, max(0, MATCHES_SHOWN - len(code))) if code else MATCHES_SHOWN
    chosen.update(_in_turns(others, lambda one: one.path)[:room_left])
    matches = [one for one in new if one in chosen]
    is_all_found = result.complete and result.total == len(result.matches)
    writer = GrepText(
        index,
        replace(params, context=CONTEXT_LINES * (len(matches) <= FEW_MATCHES)),
        room,
        advice=lambda shown: (_rest(code, shown) if is_all_found else "") + "search_code lists them all",
        quoted_above=len(result.matches) - len(new),
        whole_lines=WHOLE_LINES * (len(code) <= FEW_MATCHES),
    )
    return matches, f"/{params.pattern}/ {writer.render(replace(result, matches=matches))}"


def _varied(matches: list[Match]) -> list[Match]:
    """A common alternative must not crowd out a rare one, nor one definition the others."""
    groups = by_text(_in_turns(matches, lambda one: (one.path, one.symbol)))
    numbers = {match: number for number, group in enumerate(groups) for match in group}
    return _in_turns(list(numbers), numbers.__getitem__)


def _in_turns(matches: list[Match], group_of: Callable[[Match], Hashable]) -> list[Match]:
    """The first of each group, then the second of each, and so on."""
    seen, turns = Counter[Hashable](), {}
    for match in matches:
        turns[match] = seen[group_of(match)]
        seen[group_of(match)] += 1
    return sorted(matches, key=turns.__getitem__)


def _rest(code: list[Match], shown: list[Match]) -> str:
    """Where the unlisted matches are, so that the reader can tell whether they matter."""
    files = Counter(one.path for one in code if one not in shown)
    if not files:
        return "all in tests, examples, docs, data or vendored code. "
    named = [f"{path} ({count})" for path, count in files.most_common(MAX_FILES_NAMED)]
    named += [counted(len(files) - len(named), "more file")] * (len(files) > len(named))
    return f"of code, in {', '.join(named)}. "
