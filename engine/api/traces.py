"""Types of the operations that follow edges: traces and related code."""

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
    Use,
    Word,
    Words,
)

MAX_TRACE_DEPTH = 10

Direction = Literal["inbound", "outbound", "both"]
Depth = Annotated[int, Meta(ge=1, le=MAX_TRACE_DEPTH)]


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
    uses: list[Use] = []
    """Other than calls, by kind."""
    possible_uses: list[Use] = []
    """Lines that hold the name, have no edge, and are likely to mean this symbol."""
    other_mentions: dict[str, int] = {}
    """How many other lines hold the name, by why they are not listed. `unread` counts files."""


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
