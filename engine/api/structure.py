"""Types of the operations that look at the graph as a whole: outlines, architecture, schema and Cypher."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import PathText, Result
from ctxdeck.engine.api.graph import DetailParams, GraphParams, Limit, Symbol
from ctxdeck.engine.api.search import Query
from ctxdeck.engine.api.settings import MIN_ANSWER_TOKENS

AspectName = Literal[
    "all",
    "overview",
    "languages",
    "structure",
    "packages",
    "entry_points",
    "routes",
    "hotspots",
    "dependencies",
    "boundaries",
    "layers",
    "clusters",
    "cycles",
    "file_tree",
]
_POSITION = re.compile(r"Line (\d+), column (\d+): ")


class CodeMapParams(DetailParams, frozen=True):
    path: Annotated[PathText, Meta(description="A file or folder. Default: the project.")] = ""
    max_tokens: Annotated[int, Meta(ge=MIN_ANSWER_TOKENS)] = 1500


class OutlineEntry(Result, frozen=True):
    symbol: Symbol
    depth: int
    """0 at the top level of its file."""


class FileOutline(Result, frozen=True):
    path: str
    language: str
    lines: int
    symbols: list[OutlineEntry]
    """In the order of the source. A document's headings have the label `Section`."""


class CodeMap(Result, frozen=True):
    files: list[FileOutline]
    omitted_symbols: int
    """In a large project, only those of the most imported files."""
    omitted_files: int
    stale: bool = False


class ArchitectureParams(DetailParams, frozen=True):
    aspects: Annotated[list[AspectName], Meta(max_length=20)] = []
    path: Annotated[PathText, Meta(description="Only this folder.")] = ""
    limit: Annotated[Limit, Meta(description="Entries for each aspect.")] | None = None


class Aspect(Result, frozen=True):
    total: int
    items: list[dict[str, Any]]


class Architecture(Result, frozen=True):
    aspects: dict[str, Aspect]
    stale: bool = False


class LabelCount(Result, frozen=True):
    label: str
    count: int
    description: str


class EdgeCount(Result, frozen=True):
    type: str
    count: int
    description: str


class GraphSchema(Result, frozen=True):
    node_labels: list[LabelCount]
    edge_types: list[EdgeCount]
    node_properties: list[str]
    edge_properties: list[str]
    stale: bool = False


class CypherParams(GraphParams, frozen=True):
    query: Query
    max_rows: Annotated[Limit, Meta(description="Default: 1,000, and as much text as fits.")] | None = None
    graph: Annotated[
        Literal["code", "missed"],
        Meta(description="`missed` holds the files that were skipped or not parsed."),
    ] = "code"


class Table(Result, frozen=True):
    columns: list[str]
    rows: list[list[Any]]
    """A node is an object with `name`, `label`, `qualified_name`, `file_path`, its lines and `handle`."""
    truncated: bool
    stale: bool = False
    doubts: dict[str, str] = {}
    """If the query asks for what is not used: by handle, why a symbol in the rows may be in use after all."""


def error_position(message: str) -> tuple[int, int] | None:
    """The line and column, from 1, at which a `bad_query` error points."""
    found = _POSITION.match(message)
    return (int(found[1]), int(found[2])) if found else None
