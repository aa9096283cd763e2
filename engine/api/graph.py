"""Types of the operations that find and read symbols."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import MAX_PATH_CHARS, Params, PathText, Result

MAX_BATCH = 50
MAX_ROWS = 100_000

Certainty = Literal["resolved", "guessed"]
LookupStatus = Literal["ok", "ambiguous", "not_found"]
Neighbors = Literal["none", "callers", "callees", "both"]
TextFormat = Literal["tree", "json"]
Limit = Annotated[int, Meta(ge=1, le=MAX_ROWS)]
Count = Annotated[int, Meta(ge=0, le=1_000_000_000)]
Word = Annotated[str, Meta(max_length=MAX_PATH_CHARS)]
Words = Annotated[list[Word], Meta(max_length=MAX_BATCH)]
SymbolName = Annotated[
    str, Meta(max_length=MAX_PATH_CHARS, description="A name, Class.method, qualified name or path:line.")
]
Scope = Annotated[str, Meta(max_length=MAX_PATH_CHARS, description="Only this folder, file or glob.")]


class GraphParams(Params, frozen=True, kw_only=True):
    project: Annotated[PathText, Meta(description="Another indexed project, by name or path.")] = ""


class DetailParams(GraphParams, frozen=True, kw_only=True):
    include_metadata: bool = False


class SourceParams(DetailParams, frozen=True, kw_only=True):
    max_symbol_lines: Limit | None = None
    full_output: bool = False


class Symbol(Result, frozen=True):
    """A node of the graph. Lines are 0 for a file or folder."""

    name: str
    qualified_name: str
    label: str
    file_path: str
    start_line: int
    end_line: int
    title: str
    """`Class.method` for a member, else the name."""
    handle: str
    """`path:start-end title`, which any operation takes in place of a name."""
    signature: str
    parent_class: str
    visibility: str
    is_test: bool
    route_method: str
    route_path: str
    metadata: dict[str, Any]
    """Filled by `include_metadata` or `fields`."""


class Step(Result, frozen=True):
    """A symbol that was reached over an edge."""

    symbol: Symbol
    depth: int
    parent: str
    """The handle of the symbol that it was reached from."""
    type: str
    confidence: Certainty
    path: str
    """The file in which the calls stand."""
    lines: list[int]
    via: str = ""
    """The constructor, class, overridden method or route that the edge really touches."""
    arguments: list[str] = []
    """With `data_flow`: what each call passes."""
    risk: str = ""
    overrides: int = 0
    """Of a callee: how many methods outside tests replace it, and so may be what really runs."""
    kinds: list[str] = []
    """How it is used, if not by a plain call: `indirect`, `property`, `raise`, `read` and so on."""


class Use(Result, frozen=True):
    """A line that uses a symbol, or may."""

    path: str
    line: int
    symbol: str
    """The title of the definition around it."""
    kind: str = ""
    """If resolved: `read`, `write`, `type`, `base`, `raise`, `catch`, `decorator`, `import`, `export` or `string`."""
    text: str = ""
    """The line, if it is not resolved."""
    confidence: Certainty = "guessed"


class SymbolQuery(Params, frozen=True):
    name: SymbolName = ""
    file_path: PathText = ""
    parent_class: Word = ""
    label: Word = ""
    qualified_name: Word = ""
    route_path: Word = ""
    route_method: Word = ""


class ResolveParams(SymbolQuery, frozen=True):
    limit: Limit = 20
    include_metadata: bool = False
    project: PathText = ""


class Resolution(Result, frozen=True):
    status: LookupStatus
    total: int
    candidates: list[Symbol]
    suggestions: list[str]
    stale: bool = False


class ReadSymbolParams(SymbolQuery, frozen=True):
    neighbors: Neighbors = "none"
    neighbor_limit: Limit = 10
    max_symbol_lines: Limit | None = None
    full_output: bool = False
    include_metadata: bool = False
    project: PathText = ""


class ReadSymbolsParams(SourceParams, frozen=True):
    symbols: Annotated[list[Word | SymbolQuery], Meta(min_length=1, max_length=MAX_BATCH)]
    neighbors: Neighbors = "none"
    neighbor_limit: Limit = 10


class SnippetOptions(SourceParams, frozen=True, kw_only=True):
    include_neighbors: bool = False

    @property
    def neighbors(self) -> Neighbors:
        return "both" if self.include_neighbors else "none"


class SnippetParams(SnippetOptions, frozen=True):
    qualified_name: SymbolName


class SnippetsParams(SnippetOptions, frozen=True):
    qualified_names: Annotated[list[Word], Meta(min_length=1, max_length=MAX_BATCH)]


class InspectParams(SourceParams, frozen=True):
    name: SymbolName
    file_path: PathText = ""
    parent_class: Word = ""
    signature_only: Annotated[bool, Meta(description="The signature and doc, without the body.")] = False


class SymbolSource(Result, frozen=True):
    status: LookupStatus
    source: str = ""
    """Empty unless the status is `ok`."""
    candidates: list[Symbol] = []
    symbol: Symbol | None = None
    truncated: bool = False
    callers: list[Step] = []
    callees: list[Step] = []
    suggestions: list[str] = []
    error: str = ""
    """Why nothing was found."""
    stale: bool = False


class SymbolSources(Result, frozen=True):
    results: list[SymbolSource]
    """One for each symbol asked for, in order."""
    stale: bool = False


class SymbolFilter(DetailParams, frozen=True, kw_only=True):
    query: Annotated[Word, Meta(description="Words of a name, signature or doc.")] = ""
    semantic_query: Annotated[Words, Meta(description="Phrases that say what the code does.")] = []
    label: Word = ""
    name_pattern: Annotated[Word, Meta(description="A regex.")] = ""
    qn_pattern: Annotated[Word, Meta(description="A regex for the qualified name.")] = ""
    file_pattern: Scope = ""
    relationship: Annotated[Word, Meta(description="An edge type that it must have, and degrees count.")] = ""
    min_degree: Count | None = None
    max_degree: Count | None = None
    direction: Annotated[
        Literal["inbound", "outbound", "both"], Meta(description="Which edges a degree counts.")
    ] = "both"
    exclude_entry_points: bool = False
    include_tests: bool = True
    offset: Count = 0


class SearchGraphParams(SymbolFilter, frozen=True):
    include_connected: bool = False
    fields: Annotated[Words, Meta(description="More properties to give.")] = []
    detail: Literal["default", "ids"] = "default"
    limit: Limit = 50
    format: TextFormat = "tree"


class SearchAndReadParams(SymbolFilter, frozen=True):
    read_limit: Annotated[int, Meta(ge=1, le=MAX_BATCH)] = 5
    limit: Annotated[Limit, Meta(description="Matches to name, with those that are read.")] = 12
    max_symbol_lines: Limit | None = None
    full_output: bool = False


class SymbolMatch(Result, frozen=True):
    symbol: Symbol
    in_degree: int
    out_degree: int
    connected: list[str] = []
    """Handles of its neighbours, with `include_connected`."""
    doubt: str = ""
    """With `max_degree` 0: why it may be in use after all."""


class SymbolMatches(Result, frozen=True):
    total: int
    results: list[SymbolMatch]
    has_more: bool
    stale: bool = False
    partial: bool = False
    """The project is large, so `query` was tried on the likeliest files only."""


class MatchesRead(Result, frozen=True):
    total: int
    results: list[SymbolSource]
    unread: list[Symbol]
    stale: bool = False
    partial: bool = False
