"""Whole definitions, put together from the chunks that they are indexed as."""

import bisect
import functools
from dataclasses import dataclass, field

import numpy as np

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.definitions import first_pieces, last_lines
from ctxdeck.engine.index.records import FileRecord
from ctxdeck.engine.syntax.model import ChunkKind

MAX_HIT_LINES = 80


@dataclass(frozen=True)
class Definition:
    """With its leading comment. A section, or code that is in no definition, counts as one too."""

    path: str
    start: int
    end: int
    symbol: str = field(compare=False)
    kind: ChunkKind = field(compare=False)
    head: int = field(compare=False)
    """The line of its signature or heading; 0 if it has none."""
    chunk: int = field(compare=False)
    """The position among its file's chunks of the one that it begins in."""

    @property
    def lines(self) -> int:
        return self.end - self.start + 1

    @property
    def span(self) -> Span:
        return Span(self.path, self.start, self.end)

    def holds(self, path: str, line: int) -> bool:
        return path == self.path and self.start <= line <= self.end


def definition_of(contents: Contents, slot: int) -> Definition:
    """The one that the chunk in this slot is a piece of."""
    corpus = contents.corpus
    file = corpus.chunks["file"].item(slot)
    record = corpus.records[file]
    chunks = contents.outline(record.path).chunks
    position = slot - corpus.chunks["from_opener"].item(slot) - corpus.files["first_chunk"].item(file)
    chunk, following = chunks[position], chunks[min(position + 1, len(chunks) - 1)]
    end = chunk.end
    if chunk.part or following.part or following.parent == position:
        firsts, ends = _bounds(contents, record)
        position = firsts[position]
        chunk, end = chunks[position], ends[position]
    return Definition(record.path, chunk.start, end, chunk.symbol, chunk.kind, chunk.head, position)


def definition_at(contents: Contents, path: str, line: int) -> Definition | None:
    corpus = contents.corpus
    slots = corpus.chunk_slots(corpus.slot_of[path]) if path in corpus.slot_of else range(0)
    position = bisect.bisect_left(corpus.chunks["end"], line, slots.start, slots.stop)
    return definition_of(contents, position) if position < slots.stop else None


def hit_span(contents: Contents, slot: int) -> Span:
    """A hit's own lines: all its definition's pieces, or in a long one only this chunk."""
    corpus, chunks = contents.corpus, contents.corpus.chunks
    file, opener = chunks["file"].item(slot), slot - chunks["from_opener"].item(slot)
    distances = chunks["from_opener"][opener : corpus.chunk_slots(file).stop]
    last = opener + (distances == np.arange(len(distances))).nonzero()[0].item(-1)
    if chunks["end"].item(last) - chunks["start"].item(opener) >= MAX_HIT_LINES:
        opener = last = slot
    return Span(corpus.records[file].path, chunks["start"].item(opener), chunks["end"].item(last))


@functools.lru_cache(512)
def _bounds(contents: Contents, record: FileRecord) -> tuple[list[int], list[int]]:
    chunks = contents.outline(record.path).chunks
    return first_pieces(chunks), last_lines(chunks)
