"""Several reads and searches for exact text in one call, within one budget."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import asdict

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.index import Source
from ctxdeck.engine.api.search import GrepParams, GrepResult, Match, Sources
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.graph.tools.formatting import fair_shares
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.search.grep import grep
from ctxdeck.engine.search.grep_text import MAX_READ_CHARS
from ctxdeck.engine.search.handles import Located, locate, split_handles
from ctxdeck.engine.search.matches import by_text, list_matches
from ctxdeck.engine.search.quoting import is_within, location, quote
from ctxdeck.engine.search.traits import role_at

MAX_READS, MAX_PATTERNS = 30, 8
MIN_SHARE_CHARS = 400
NUMBER_CHARS = 5
MATCHES_FOUND = 300
# A pattern may hold blanks, or bare slashes, but with both it could not be told from a list of absolute paths.
_PATTERN = re.compile(r"(?<![^\s,;])(?:([^\s:,;]++):)?/((?:\\.|[^/\\\n])++|\S+?)/(i?)(?![^\s,;])")
_NOTHING = Source("", 0, 0, "", "", 0)


class Reading:
    """Found at once, and written later. What cannot be read is a line of the text, unless nothing can be."""

    def __init__(self, index: Index, given: str | list[str]) -> None:
        self._index = index
        self._places: list[Located] = []
        self._greps: list[tuple[GrepParams, GrepResult]] = []
        self._errors: list[EngineError] = []
        wishes = _wishes(index, [given] if isinstance(given, str) else given)
        paths = (one.partition(":")[0] for one in wishes if isinstance(one, str))
        near = [path for path in paths if path in index.files]
        for one in wishes:
            try:
                if isinstance(one, str):
                    self._places += locate(
                        index, one, self._places[-1].span.path if self._places else "", near
                    )
                else:
                    self._greps.append((one, grep(index, one)))
            except EngineError as error:
                self._errors.append(error)
        if not self._places and not self._greps:
            raise self._errors[0]

    def code_matches(self) -> list[list[Match]]:
        """The matches outside tests and docs, for each alternative of each pattern."""
        contents = self._index.contents
        return [
            group
            for _, result in self._greps
            for group in by_text(
                [one for one in result.matches if role_at(contents, one.path, one.line) == Role.CODE]
            )
        ]

    def write(
        self, above: Sequence[Span] = (), near: Collection[str] = ()
    ) -> tuple[Sources, str, list[Span]]:
        """`above` is what the same answer quotes, and `near` are the files that it names."""
        index, places = self._index, _without_repeats(self._places)
        searched = [
            list_matches(index, *one, MAX_READ_CHARS // 2 // len(self._greps), above, near)
            for one in self._greps
        ]
        repeated = [one for one in places if is_within(one.span, above)]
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
            *(f"[{error.message}]" for error in self._errors),
        ]
        return result, "\n\n".join(parts), [Span(one.path, one.start_line, one.end_line) for one in sources]


def _wishes(index: Index, texts: list[str]) -> list[str | GrepParams]:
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
    return [*handles, *patterns]


def _without_repeats(places: list[Located]) -> list[Located]:
    """A pasted heading gives one definition as a range, a name and an id."""
    spans = [one.span for one in places]
    return [one for position, one in enumerate(places) if not is_within(one.span, spans[:position])]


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
