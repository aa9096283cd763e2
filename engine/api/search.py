"""Types of the search operations."""

from typing import Annotated, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import MAX_PATH_CHARS, MAX_QUERY_CHARS, Params, PathText, Result, Span
from ctxdeck.engine.api.index import Source
from ctxdeck.engine.api.settings import (
    MAX_TOP_K,
    MIN_ANSWER_TOKENS,
    CompressionLevel,
    RankingMode,
    RerankMode,
)

Confidence = Literal["high", "medium", "low"]
FileKind = Literal["code", "tests", "docs"]
PartRole = Literal["hit", "related", "path", "helper", "state", "caller", "test", "mention"]
PartForm = Literal["whole", "cut", "held", "line", "pointer"]
Query = Annotated[str, Meta(min_length=1, max_length=MAX_QUERY_CHARS)]
MAX_REPORT_CHARS = 100_000
MAX_HANDLES = 100
MAX_MATCHES = 1000
Handle = Annotated[str, Meta(max_length=MAX_PATH_CHARS)]


class SearchParams(Params, frozen=True):
    query: Annotated[
        str,
        Meta(
            min_length=1,
            max_length=MAX_REPORT_CHARS,
            description="Likely names, then words that the code may hold. Or a whole error.",
        ),
    ]
    top_k: Annotated[int, Meta(ge=1, le=MAX_TOP_K)] | None = None
    max_tokens: Annotated[int, Meta(ge=MIN_ANSWER_TOKENS)] | None = None
    path: Annotated[PathText, Meta(description="Only this folder, file or glob.")] = ""
    language: str = ""
    kind: FileKind | None = None
    also: Annotated[Handle, Meta(description="Greps and reads to add, as for expand_chunk.")] = ""
    imports: Annotated[bool, Meta(description="Set it if you will edit: names what the file imports.")] = (
        False
    )
    compression: CompressionLevel | None = None
    ranking: RankingMode | None = None
    rerank: RerankMode | None = None
    explain: Annotated[bool, Meta(description="Give each hit's signals.")] = False


class Signal(Result, frozen=True):
    name: str
    label: str
    value: float
    contribution: float
    """What it adds to the hit's `points`; can be negative."""


class Hit(Result, frozen=True):
    id: str
    path: str
    start_line: int
    end_line: int
    symbol: str
    score: float
    """From 0 to 1, falling down the list."""
    language: str
    shown: Literal["code", "pointer", "hidden"]
    """How the answer's text carries this hit."""
    points: float
    """The sum of the signals' contributions, by which hits are ordered."""
    signals: list[Signal] = []
    definition: Span | None = None
    """The whole definition. If that is long, the hit's own lines are its best-matching chunk."""


class Part(Result, frozen=True):
    """A definition that the text quotes or names."""

    role: PartRole
    path: str
    start_line: int
    end_line: int
    symbol: str
    form: PartForm
    """`held`: the conversation has it already. `line`: only its use of a hit is quoted."""
    quoted: list[Span] = []


class SearchResult(Result, frozen=True):
    confidence: Confidence
    hits: list[Hit]
    quality: float
    """The number from 0 to 1 behind `confidence`."""
    tokens: int
    """Estimated size of the text."""
    highlights: list[str]
    """Lower-case pieces of words that matched, for marking in a preview."""
    parts: list[Part] = []
    stale: bool = False


class ExpandParams(Params, frozen=True):
    id: Annotated[
        Handle | Annotated[list[Handle], Meta(max_length=MAX_HANDLES)],
        Meta(description="Any mix of path:start-end, Class.method, path:name, /regex/ and folder:/regex/."),
    ]


class EnclosingParams(Params, frozen=True):
    matches: Annotated[list[Span], Meta(max_length=MAX_MATCHES, description="Each counts by its first line.")]


class Enclosing(Result, frozen=True):
    path: str
    start_line: int
    end_line: int
    symbol: str


class EnclosingDefinitions(Result, frozen=True):
    definitions: list[Enclosing]
    tokens: int
    stale: bool = False


class GrepParams(Params, frozen=True):
    pattern: Query
    regex: bool = False
    ignore_case: bool = False
    limit: Annotated[int, Meta(ge=1, le=100_000)] = 50
    offset: Annotated[int, Meta(ge=0)] = 0
    file_pattern: Annotated[PathText, Meta(description="Only this folder, file or glob.")] = ""
    path_filter: Annotated[PathText, Meta(description="A regex that paths must match.")] = ""
    mode: Annotated[
        Literal["compact", "full", "files"],
        Meta(description="Lines, whole enclosing symbols, or file names."),
    ] = "compact"
    context: Annotated[int, Meta(ge=0, le=20, description="Lines around each match.")] = 0
    max_symbol_lines: Annotated[int, Meta(ge=1)] = 80
    full_output: bool = False
    include_metadata: bool = False
    project: PathText = ""


class Match(Result, frozen=True):
    path: str
    line: int
    text: str
    symbol: str
    """The enclosing definition, if any."""
    start_column: int
    end_column: int


class FileMatches(Result, frozen=True):
    path: str
    count: int


class GrepResult(Result, frozen=True):
    total: int
    """Matching lines in all indexed files, whatever the limit."""
    matches: list[Match]
    files: list[FileMatches]
    complete: bool
    """False if the deadline passed, which makes `total` a lower bound."""
    unsearched: dict[str, str] = {}
    """The first skipped files that pass the filters, each with the reason."""
    unsearched_total: int = 0
    stale: bool = False


class Sources(Source, frozen=True):
    """The first place that was read, and the others. With only patterns, the first is empty."""

    more: list[Source] = []
    matches: list[Match] = []
    truncated: bool = False
