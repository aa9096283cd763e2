"""The texts that are embedded: one for each chunk, and one that sums up the file."""

from ctxdeck.engine.index.records import Outline, short_hash
from ctxdeck.engine.syntax.model import Chunk

# Long inputs cost a long-context model quadratic memory, and tell a short one nothing more.
MAX_PASSAGE_CHARS = 2000
MAX_HEADER_IMPORTS = 4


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
