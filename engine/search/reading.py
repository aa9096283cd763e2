"""Several reads and searches for exact text in one call, within one budget."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import asdict, replace

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.index import Source
from ctxdeck.engine.api.search import GrepParams, Match, Sources
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.graph.tools.formatting import fair_shares
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.search.grep import grep
from ctxdeck.engine.search.grep_text import MAX_READ_CHARS, GrepText
from ctxdeck.engine.search.handles import Located, locate, split_handles
from ctxdeck.engine.search.quoting import location, quote
from ctxdeck.engine.search.traits import role_at

MAX_READS, MAX_PATTERNS = 30, 8
MIN_SHARE_CHARS = 400
NUMBER_CHARS = 5
MATCHES_FOUND, MATCHES_SHOWN, OTHER_MATCHES = 300, 20, 3
# So few matches come with the lines around them, or with all of a short function.
FEW_MATCHES, CONTEXT_LINES, WHOLE_LINES = 8, 2, 16
_PATTERN = re.compile(r"(?<![^\s,;])(?:([^\s:,;]++):)?/((?:\\.|[^/\\\n])++)/(i?)(?![^\s,;])")
_NOTHING = Source("", 0, 0, "", "", 0)


def read(
    index: Index, given: str | list[str], above: Sequence[Span] = (), near: Collection[str] = ()
) -> tuple[Sources, str, list[Span]]:
    """What cannot be read is a line of the text, unless nothing can be.

    `above` is what the same answer quotes, and `near` are the files that it names.
    """
    texts = [given] if isinstance(given, str) else given
    patterns = [
        GrepParams(pattern, True, bool(flag), MATCHES_FOUND, file_pattern=path)
        for text in texts
        for path, pattern, flag in _PATTERN.findall(text)
    ]
    handles = [handle for text in texts for handle in split_handles(index, _PATTERN.sub(" ", text))]
    if not handles and not patterns:
        raise bad_argument("expand_chunk: `id` is blank.")
    if len(handles) > MAX_READS or len(patterns) > MAX_PATTERNS:
        raise bad_argument(
            f"expand_chunk takes at most {MAX_READS} places and {MAX_PATTERNS} patterns at once."
        )
    places: list[Located] = []
    searched: list[tuple[list[Match], str]] = []
    errors: list[EngineError] = []
    wishes: list[str | GrepParams] = [*handles, *patterns]
    for one in wishes:
        try:
            if isinstance(one, str):
                places += locate(index, one, places[-1].span.path if places else "")
            else:
                searched.append(_search(index, one, MAX_READ_CHARS // 2 // len(patterns), above, near))
        except EngineError as error:
            errors.append(error)
    if not places and not searched:
        raise errors[0]
    places = _without_repeats(places)
    repeated = [one for one in places if _is_within(one.span, above)]
    places = [one for one in places if one not in repeated]
    sizes = [[len(line) + NUMBER_CHARS for line in _lines(index, one.span)] for one in places]
    room = MAX_READ_CHARS - sum(len(text) for _, text in searched)
    shares = fair_shares(list(map(sum, sizes)), room, MIN_SHARE_CHARS)
    quoted = [_quoted(index, *one) for one in zip(places, sizes, shares, strict=True)]
    sources = [source for source, _, _ in quoted]
    result = Sources(
        **asdict(sources[0] if sources else _NOTHING),
        more=sources[1:],
        matches=[match for matches, _ in searched for match in matches],
        truncated=any(is_cut for _, _, is_cut in quoted),
    )
    parts = [
        *(f"{location(index, one.span)} is quoted above" for one in repeated),
        *(text for _, text, _ in quoted),
        *(text for _, text in searched),
        *(f"[{error.message}]" for error in errors),
    ]
    return result, "\n\n".join(parts), [Span(one.path, one.start_line, one.end_line) for one in sources]


def _search(
    index: Index, params: GrepParams, room: int, above: Sequence[Span], near: Collection[str]
) -> tuple[list[Match], str]:
    """The first matches: code before tests and docs, and those in the files that are `near` before others."""
    result = grep(index, params)
    new = [one for one in result.matches if not _is_within(Span(one.path, one.line, one.line), above)]
    roles = {one: role_at(index.contents, one.path, one.line) for one in new}
    new.sort(key=lambda one: (roles[one], one.path not in near))
    code = sum(role == Role.CODE for role in roles.values())
    # Tests and docs repeat what code says, so beside code a few of them are enough.
    matches = new[: min(code + OTHER_MATCHES, MATCHES_SHOWN) if code else MATCHES_SHOWN]
    params = replace(params, context=CONTEXT_LINES * (len(matches) <= FEW_MATCHES))
    writer = GrepText(
        index,
        params,
        room,
        advice="search_code lists them all",
        quoted_above=len(result.matches) - len(new),
        whole_lines=WHOLE_LINES * (code <= FEW_MATCHES),
    )
    return matches, f"/{params.pattern}/ {writer.render(replace(result, matches=matches))}"


def _without_repeats(places: list[Located]) -> list[Located]:
    """A pasted heading gives one definition as a range, a name and an id."""
    spans = [one.span for one in places]
    return [one for position, one in enumerate(places) if not _is_within(one.span, spans[:position])]


def _is_within(inner: Span, spans: Sequence[Span]) -> bool:
    return any(
        outer.path == inner.path and outer.start_line <= inner.start_line <= inner.end_line <= outer.end_line
        for outer in spans
    )


def _lines(index: Index, span: Span) -> list[str]:
    return index.lines(span.path)[span.start_line - 1 : span.end_line]


def _quoted(index: Index, place: Located, sizes: list[int], share: int) -> tuple[Source, str, bool]:
    asked = place.span
    count = max(1, int(np.searchsorted(np.cumsum(sizes), share, side="right")))
    span = Span(asked.path, asked.start_line, min(asked.end_line, asked.start_line + count - 1))
    source, text = quote(index, span, place.title)
    notes = [place.note] * bool(place.note)
    if is_clipped := len(source.source) > share:
        kept = source.source[:share]
        source = Source(span.path, span.start_line, span.end_line, kept, source.language, source.total_lines)
        text = f"{text.partition(chr(10))[0]}\n{span.start_line} {kept}…"
        notes.append(
            f"cut inside a line of {sizes[0] - NUMBER_CHARS:,} characters: search_code finds a place in it"
        )
    if span != asked:
        notes.append(f"cut: read on with {asked.path}:{span.end_line + 1}-{asked.end_line}")
    return source, "\n".join([text, *(f"[{note}]" for note in notes)]), is_clipped or span != asked
