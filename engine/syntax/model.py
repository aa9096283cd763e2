"""What one parse of a file yields. Lines count from 1 and ranges include both ends."""

from typing import Literal

import msgspec

ChunkKind = Literal["type", "function", "variable", "imports", "code", "section", "text"]


class Chunk(msgspec.Struct, frozen=True, array_like=True):
    """A run of whole lines. A file's chunks are in order, never overlap, and hold every non-blank line."""

    start: int
    end: int
    kind: ChunkKind
    symbol: str = ""
    """The definition as `Class.method`, or a Markdown heading path as `Install > Linux`."""
    part: int = 0
    """Above 0 for the later pieces of a definition or section that was split."""
    head: int = 0
    """The line of the signature or heading that the chunk belongs to, which may precede it; 0 if none."""
    parent: int = -1
    """Position in the file's chunks of the one that opens the enclosing type or section."""


class Name(msgspec.Struct, frozen=True, array_like=True):
    """A name that the file defines, for search."""

    name: str
    line: int
    kind: Literal["type", "function", "variable"]
    member: bool = False
    """Defined inside a type or function."""


class Parameter(msgspec.Struct, frozen=True, array_like=True):
    name: str
    type: str
    optional: bool
    collects: Literal["", "positional", "named"]
    by_position: bool
    by_name: bool


class Signature(msgspec.Struct, frozen=True, array_like=True):
    """What a function accepts. A parameter that receives the object is among the others."""

    name: str
    line: int
    parameters: list[Parameter]
    returns: str
    is_async: bool
    is_declaration: bool = False
    """It has no body, as an overload in TypeScript has none."""


class Parsed(msgspec.Struct, frozen=True, array_like=True):
    chunks: list[Chunk]
    names: list[Name] = []
    imports: list[str] = []
    """Imported modules as the source spells them."""
    comments: list[tuple[int, int]] = []
    """Line ranges of docstrings and of comments that stand on lines of their own, in order."""
    facts: bytes = b""
    """Symbols, imports and calls for the graph, encoded here so that the index can store them unread."""
    note: str = ""
    """Why the file fell back to line chunks, if it did."""
    signatures: list[Signature] = []
    error_line: int = 0
    """Where the first syntax error is. This and the signatures are read only on request."""
