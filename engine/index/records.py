"""What the index keeps about a file, and the passages of it that are embedded."""

import hashlib
from enum import IntEnum
from typing import Literal

import msgspec

from ctxdeck.engine.api.settings import Indexer
from ctxdeck.engine.syntax.model import Chunk
from ctxdeck.engine.workspace.notebooks import Cell
from ctxdeck.engine.workspace.stamps import Stamp

CHUNK_ID_BYTES = 6
CHUNK_KINDS = ("type", "function", "variable", "imports", "code", "section", "text")
# Long inputs cost a long-context model quadratic memory, and tell a short one nothing more.
MAX_PASSAGE_CHARS = 2000
MAX_HEADER_IMPORTS = 4


class Role(IntEnum):
    """What a file is for, judging by its path."""

    CODE = 0
    TEST = 1
    EXAMPLE = 2
    DOCS = 3
    CHANGELOG = 4
    DATA = 5
    VENDORED = 6


class Definition(IntEnum):
    """The count of a `Field.DEFINED` posting."""

    LOCAL = 1
    MEMBER = 2
    VARIABLE = 3
    FUNCTION = 4
    TYPE = 5


class ParseSettings(msgspec.Struct, frozen=True, array_like=True):
    """The settings that shape what is stored. A file stored under others counts as changed."""

    redact: bool
    chunking: Literal["legacy", "ast-density"]
    budget_chars: int
    context_headers: bool

    @classmethod
    def of(cls, settings: Indexer) -> "ParseSettings":
        return cls(
            settings.redact_secrets, settings.chunking, settings.chunk_budget_chars, settings.context_headers
        )

    def key(self) -> int:
        return short_hash(repr(self), 4)


class FileRecord(msgspec.Struct, frozen=True, array_like=True, gc=False):
    path: str
    stamp: Stamp
    settings_key: int
    digest: str = ""
    """Of the stored text. Empty for a skipped file."""
    reason: str = ""
    """Why the file was skipped, or why it fell back to line chunks."""
    language: str = ""
    lines: int = 0
    chunks: int = 0
    role: int = 0
    vector_key: int = 0
    fingerprint: int = 0
    """Of its path and its postings."""
    raw_digest: str = ""
    """Of the bytes on disk."""

    @property
    def indexed(self) -> bool:
        return bool(self.digest)

    @property
    def modified(self) -> float:
        return self.stamp[1] / 1e9


class Outline(msgspec.Struct, frozen=True, array_like=True):
    chunks: list[Chunk]
    imports: list[str]
    names: list[str]
    """What the file defines at its top level, then its members."""
    cells: list[Cell]
    comments: list[tuple[int, int]]


class Content(msgspec.Struct, frozen=True, array_like=True):
    text: str
    outline: bytes
    facts: bytes
    chunk_rows: bytes
    chunk_postings: bytes
    file_postings: bytes
    words: list[str]


class Task(msgspec.Struct, frozen=True, array_like=True):
    """A file for a worker to read."""

    path: str
    stamp: Stamp
    settings: ParseSettings
    known_digest: str = ""
    """If the text still has this digest, it need not be parsed."""
    known_raw_digest: str = ""
    """If the bytes still have this one, they need not even be decoded."""
    retried: bool = False
    failure: str = ""
    """What became of the worker that last tried to parse it."""

    def is_same_work(self, other: "Task") -> bool:
        return (self.stamp, self.settings, self.known_digest) == (
            other.stamp,
            other.settings,
            other.known_digest,
        )


class Analysis(msgspec.Struct, frozen=True, array_like=True):
    record: FileRecord
    content: Content | None = None
    """None for a skipped file, and for one whose text has not changed."""


def short_hash(text: str, size: int) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=size).digest())


def context_header(path: str, chunk: Chunk, outline: Outline) -> str:
    fields = [f"file: {path}"]
    if chunk.symbol:
        fields.append(f"unit: {chunk.symbol}")
    if outline.imports:
        fields.append(f"imports: {', '.join(outline.imports[:MAX_HEADER_IMPORTS])}")
    return f"// {' | '.join(fields)}"


def chunk_passage(path: str, chunk: Chunk, outline: Outline, body: str, *, header: bool) -> str:
    return (f"{context_header(path, chunk, outline)}\n{body}" if header else body)[:MAX_PASSAGE_CHARS]


def file_passage(path: str, outline: Outline) -> str:
    return f"{path}: {', '.join(outline.names)}"[:MAX_PASSAGE_CHARS]


def passage_key(passage: str) -> int:
    """The content hash under which a passage's vector is cached. It fits a SQLite rowid."""
    return short_hash(passage, 8) >> 1
