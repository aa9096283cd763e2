"""From a hit's id back to its lines."""

import re

import numpy as np

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.errors import bad_argument, not_found
from ctxdeck.engine.index.explaining import indexed_file
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.records import CHUNK_ID_BYTES

_ID = re.compile(rf"(?:id=)?([0-9a-f]{{{2 * CHUNK_ID_BYTES}}})")
_RANGE = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")


def chunk_id(number: int) -> str:
    return f"{number:0{2 * CHUNK_ID_BYTES}x}"


def locate(index: Index, handle: str) -> tuple[Span, str]:
    """The lines that an id or a `path:start-end` stands for now, and their symbol."""
    if given := _ID.fullmatch(handle.strip()):
        corpus = index.contents.corpus
        slots = np.flatnonzero((corpus.chunks["id"] == int(given[1], 16)) & corpus.chunks["alive"])
        if not len(slots):
            raise not_found(f"No chunk has the id {given[1]}. Its code was renamed or removed: search again.")
        path, chunk = index.contents.chunk_at(int(slots[0]))
        return Span(path, chunk.start, chunk.end), chunk.symbol
    if given := _RANGE.fullmatch(handle.strip()):
        record = indexed_file(index, given[1])
        start, end = int(given[2]), int(given[3] or given[2])
        if not 1 <= start <= min(end, record.lines):
            raise bad_argument(
                f"{record.path} has lines 1-{record.lines}, so {start}-{end} is not a range in it."
            )
        return Span(record.path, start, min(end, record.lines)), ""
    raise bad_argument(f"`{handle[:100]}` is neither a hit's id nor path:start-end.")
