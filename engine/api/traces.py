"""Types of the operations that follow edges: traces, related code and the impact of changes."""

from typing import Annotated, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import PathText, Result
from ctxdeck.engine.api.graph import (
    Count,
    DetailParams,
    Limit,
    LookupStatus,
    Step,
    Symbol,
    SymbolName,
    TextFormat,
    Word,
    Words,
)

MAX_TRACE_DEPTH = 10

Direction = Literal["inbound", "outbound", "both"]
Depth = Annotated[int, Meta(ge=1, le=MAX_TRACE_DEPTH)]
Change = Literal["added", "modified", "deleted", "renamed"]


class TraceParams(DetailParams, frozen=True):
    function_name: SymbolName
    direction: Direction = "both"
    depth: Depth = 3
    include_tests: bool = False
    file_path: PathText = ""
    parent_class: Word = ""
    mode: Literal["calls", "data_flow", "cross_service"] = "calls"
    parameter_name: Annotated[Word, Meta(description="Follow only this parameter's value.")] = ""
    edge_types: Words = []
    exclude_paths: Annotated[Words, Meta(description="Folders, files or globs not to enter.")] = []
    risk_labels: bool = False
    include_evidence: Annotated[bool, Meta(description="Quote the line of each call.")] = False
    limit: (
        Annotated[Limit, Meta(description="Symbols in each direction. Default: 100, or what fits.")] | None
    ) = None
    cursor: Count = 0
    format: TextFormat = "tree"


class Trace(Result, frozen=True):
    status: LookupStatus
    symbol: Symbol | None = None
    callers: list[Step] = []
    """Nearest first."""
    callees: list[Step] = []
    unresolved_calls: int = 0
    """Calls of this name that have no edge and might be to this symbol."""
    hidden_tests: int = 0
    truncated: bool = False
    candidates: list[Symbol] = []
    suggestions: list[str] = []
    stale: bool = False


class RelatedParams(DetailParams, frozen=True):
    id: Annotated[Word, Meta(description="A hit's id, a symbol, a file or path:line.")]
    depth: Annotated[int, Meta(ge=1, le=3)] = 1
    limit: Limit = 15
    include_tests: bool = False


class Related(Result, frozen=True):
    symbol: Symbol
    relation: str
    """What it is to the symbol that it was reached from, such as `caller` or `base`."""
    confidence: str
    depth: int
    centrality: float


class RelatedCode(Result, frozen=True):
    status: LookupStatus
    symbol: Symbol | None = None
    total: int = 0
    related: list[Related] = []
    """Most central first."""
    candidates: list[Symbol] = []
    stale: bool = False


class ChangesParams(DetailParams, frozen=True):
    since: Annotated[Word, Meta(description="A git ref. Default: uncommitted changes.")] = ""
    base_branch: Annotated[Word, Meta(description="Compare with where HEAD left this branch.")] = ""
    depth: Depth = 2
    scope: Literal["impact", "files"] = "impact"
    direction: Direction = "inbound"
    limit: Annotated[Limit, Meta(description="Entries in each list. Default: 200, or what fits.")] | None = (
        None
    )
    format: TextFormat = "tree"


class ChangedFile(Result, frozen=True):
    path: str
    change: Change
    old_path: str = ""


class ChangedSymbol(Result, frozen=True):
    name: str
    title: str
    file_path: str
    start_line: int
    """Of a deleted symbol, where it was."""
    end_line: int
    change: Change
    signature_changed: bool = False


class Changes(Result, frozen=True):
    base: str
    """The commit that the working tree was compared with; empty before the first."""
    index_freshness: str
    files: list[ChangedFile]
    symbols: list[ChangedSymbol] = []
    impacted: list[Step] = []
    """Nearest first."""
    dependencies: list[Step] = []
    """What the changed symbols call, with direction `outbound` or `both`."""
    tests: list[Step] = []
    """A changed test has depth 0."""
    test_helpers: list[Step] = []
    """Fixtures and other test code that reach the change, and whose own users are not known."""
    truncated: bool = False
    stale: bool = False
