"""From what an agent calls some code (a hit's id, a range, a path or a name) to its lines."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.suggest import close_names, did_you_mean
from ctxdeck.engine.errors import EngineError, bad_argument, not_found
from ctxdeck.engine.index.explaining import indexed_file
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.postings import Field
from ctxdeck.engine.index.records import CHUNK_ID_BYTES, FileRecord, Role
from ctxdeck.engine.index.terms import definition_key, term_hash
from ctxdeck.engine.search.definitions import definition_at, definition_of, hit_span
from ctxdeck.engine.search.places import matching_paths

MAX_PIECES = 400
MAX_NAMESAKES, MAX_NAMESAKE_FILES = 3, 40
TAIL_LINES = 20

_ID = re.compile(rf"(?:id=)?([0-9a-f]{{{2 * CHUNK_ID_BYTES}}})\)?")
_RANGE = re.compile(r"(?:(.*?)(?::|#(?=L)))?L?(\d{1,9})(?:(?:[-–:]|\.\.)L?(\d{1,9}))?")
_NAME = re.compile(r"(?:(.+\.\w+)(?:::?|#))?([\w$]+(?:(?:\.|::|#)[\w$]+)*[?!]?)(?:\(\))?")
_QUALIFIER = re.compile(r"\.|::|#")


@dataclass(frozen=True)
class Located:
    span: Span
    title: str = ""
    note: str = ""
    """How it differs from what was asked for."""


def chunk_id(number: int) -> str:
    return f"{number:0{2 * CHUNK_ID_BYTES}x}"


def locate(index: Index, handle: str, last_path: str = "", near: Sequence[str] = ()) -> list[Located]:
    """What a handle stands for now. A bare range lies in `last_path`. Namesakes close to it or `near` come first."""
    handle = handle.strip().strip("`'\"")
    if given := _ID.fullmatch(handle):
        corpus = index.contents.corpus
        slots = np.flatnonzero((corpus.chunks["id"] == int(given[1], 16)) & corpus.chunks["alive"])
        if not len(slots):
            raise not_found(f"No chunk has the id {given[1]}. Its code was renamed or removed: search again.")
        slot = int(slots[0])
        return [Located(hit_span(index.contents, slot), definition_of(index.contents, slot).symbol)]
    if (given := _RANGE.fullmatch(handle)) and (given[1] or last_path):
        return [_range(*_file(index, given[1] or last_path), int(given[2]), int(given[3] or given[2]))]
    name = _NAME.fullmatch(handle)
    if (
        name
        and handle not in index.files
        and (found := _named(index, name[2], name[1] or "", [last_path, *near]))
    ):
        return found
    if "/" in handle or "\\" in handle or handle in index.files or matching_paths(index.contents, handle)[0]:
        record, note = _file(index, handle)
        return [Located(Span(record.path, 1, record.lines), note=note)]
    if name:
        raise not_found(
            f"No definition or file is named `{handle[:100]}`. context_search finds similar names."
        )
    raise bad_argument(f"`{handle[:100]}` is not a hit's id, path:start-end, a path or a name.")


def split_handles(index: Index, text: str) -> Iterator[str]:
    """At commas and blanks, except those in the path of a file."""
    pieces = re.split(r"([,;\s]+)", text.strip())[:MAX_PIECES]
    start = 0
    while start < len(pieces):
        joins = (
            ("".join(pieces[start:end]), end) for end in range(min(start + 15, len(pieces)), start + 1, -1)
        )
        handle, end = next(
            (one for one in joins if one[1] % 2 and _is_file(index, one[0])), (pieces[start], start + 1)
        )
        if handle:
            yield handle
        start = end + 1


def _is_file(index: Index, handle: str) -> bool:
    path = re.sub(r":[\w.-]+$", "", handle).removeprefix(f"{index.project.root}/").removeprefix("./")
    return path in index.files


def _file(index: Index, given: str) -> tuple[FileRecord, str]:
    """The file, or the only one whose path ends like it or is a slip away from it, with a note that says so."""
    try:
        return indexed_file(index, given), ""
    except EngineError as error:
        if error.code != "not_found" or (index.project.root / given).exists():
            raise
        spelt = given.replace("\\", "/")
        paths = matching_paths(index.contents, spelt)[0]
        if len(paths) > 1:
            raise not_found(
                f"{given} could be {', '.join(sorted(paths)[:5])}. Give more of its path."
            ) from None
        paths = paths or [path for path in close_names(spelt, index.files) if _is_slip(spelt, path)]
        if len(paths) != 1:
            raise
        return indexed_file(index, paths[0]), f"there is no {given}, so this is {paths[0]}"


def _is_slip(given: str, path: str) -> bool:
    from rapidfuzz.distance import OSA

    return given.rpartition(".")[0] == path.rpartition(".")[0] or OSA.distance(given, path) <= 1


def _range(record: FileRecord, note: str, start: int, end: int) -> Located:
    start, end = sorted((max(start, 1), max(end, 1)))
    if start > record.lines:
        start = max(1, record.lines - min(end - start, TAIL_LINES - 1))
        note = "; ".join(
            filter(None, (note, f"the file has only {record.lines} lines, and these are its last"))
        )
    return Located(Span(record.path, start, min(end, record.lines)), note=note)


def _named(index: Index, name: str, file: str, near: Sequence[str]) -> list[Located]:
    """The definitions of `name` or `Class.name`, code before tests."""
    contents, parts = index.contents, _QUALIFIER.split(name)
    chunks = contents.corpus.chunks
    if file:
        records = [_file(index, file)[0]]
    else:
        key = term_hash(definition_key(parts[-1])) ^ Field.DEFINED
        files = chunks["file"][chunks.postings.find([key], chunks.alive_filter)[1]]
        records = [contents.corpus.records[slot] for slot in set(files.tolist())]
        owner = definition_key(parts[-2]) if len(parts) > 1 else ""
        records.sort(
            key=lambda one: (
                one.role != Role.CODE,
                owner not in definition_key(one.path),
                -max(len(posixpath.commonpath([path, one.path])) for path in near),
                one.path,
            )
        )
    found = [
        (record, extent)
        for record in records[:MAX_NAMESAKE_FILES]
        for extent in contents.extents(record.path)
        if [*record.path.rpartition(".")[0].split("/"), *extent.symbol.split(".")][-len(parts) :] == parts
    ]
    if file and not found:
        names = [extent.symbol for extent in contents.extents(records[0].path)]
        raise not_found(f"{records[0].path} defines no `{name[:100]}`.{did_you_mean(name, names)}")
    found = [one for one in found if one[0].role == Role.CODE] or found
    places = []
    for record, (start, end, symbol) in found:
        whole = definition_at(contents, record.path, start)
        start = whole.start if whole and whole.symbol == symbol and whole.start < start else start
        places.append(Located(Span(record.path, start, end), symbol))
    if rest := places[MAX_NAMESAKES:]:
        listed = ", ".join(f"{one.span.path}:{one.span.start_line}-{one.span.end_line}" for one in rest[:10])
        last = places[MAX_NAMESAKES - 1]
        places[MAX_NAMESAKES - 1 :] = [Located(last.span, last.title, f"more are named so: {listed}")]
    return places
