"""What the index holds: why a path is in it or is not, its folders, and the files that went wrong."""

import os
from collections.abc import Iterable

from ctxdeck.engine.api.index import FolderCount, IndexOverview, IndexProblem, WhyResult
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.errors import EngineError, not_found
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.records import FileRecord
from ctxdeck.engine.workspace.catalog import is_indexed
from ctxdeck.engine.workspace.listing import parent_of
from ctxdeck.engine.workspace.reading import Skipped, read_source
from ctxdeck.engine.workspace.stamps import MISSING, stamp_of

MAX_FOLDERS = 12
MAX_DEPTH = 4
PROBLEMS = ("unreadable", "too large", "not a valid notebook", "chunked by lines")


def why(index: Index, path: str) -> WhyResult:
    if record := index.files.get(path) or _in_other_case(index, path):
        return WhyResult(record.path, record.indexed, _describe(record))
    prefix = f"{path}/" if path else ""
    if inside := [record for known, record in index.files.items() if known.startswith(prefix)]:
        indexed = sum(record.indexed for record in inside)
        reason = f"a folder with {counted(indexed, 'indexed file')} and {len(inside) - indexed:,} skipped"
        return WhyResult(path, indexed > 0, reason)
    return WhyResult(path, False, _why_absent(index, path))


def indexed_file(index: Index, given: str) -> FileRecord:
    """The record for a caller's path, or an error that says why there is none."""
    path = index.project.relative(given)
    record = index.files.get(path) or _in_other_case(index, path)
    if record is None or not record.indexed:
        raise not_indexed(index, path)
    return record


def not_indexed(index: Index, path: str) -> EngineError:
    return not_found(
        f"{path or '.'} is not an indexed file: {why(index, path).reason.rstrip('.')}.".replace("?.", "?")
    )


def _in_other_case(index: Index, path: str) -> FileRecord | None:
    """On a disk that ignores case, the same file under git's spelling."""
    if (stamp := stamp_of(index.project.root / path)) == MISSING:
        return None
    alike = (record for record in index.files.values() if record.stamp == stamp)
    return next((record for record in alike if record.path.casefold() == path.casefold()), None)


def _describe(record: FileRecord) -> str:
    if not record.indexed:
        return record.reason
    counts = f"{record.language}, {counted(record.lines, 'line')} in {counted(record.chunks, 'chunk')}"
    return f"{counts}; {record.reason}" if record.reason else counts


def _why_absent(index: Index, path: str) -> str:
    root = index.project.root
    if not os.path.lexists(root / path):
        return f"there is no such file.{did_you_mean(path, index.files)}"
    if ".git" in path.split("/"):
        return "it is one of git's own files"
    folder = path
    while folder := parent_of(folder):
        if folder in index.files:
            return f"it lies in {folder}: {index.files[folder].reason}"
    if ignored := index.indexer.tracker.lister.why_ignored(path):
        return ignored
    if (root / path).is_dir() and not (root / path).is_symlink():
        return "a folder with no indexed files"
    try:
        read_source(str(root), path, redact=False)
    except Skipped as skipped:
        return str(skipped)
    if index.pause:
        return f"it would be, but indexing is paused. {index.pause.message}"
    return (
        "it has not been reached yet"
        if is_indexed(index.project)
        else "it will be, once you run `ctxdeck index`"
    )


def overview(records: list[FileRecord]) -> IndexOverview:
    problems = [
        IndexProblem(cause, len(found), min(one.path for one in found), not found[0].indexed)
        for cause in PROBLEMS
        if (found := [record for record in records if record.reason.startswith(cause)])
    ]
    indexed = [record for record in records if record.indexed]
    folders = _folders(indexed, 1, len(indexed))
    return IndexOverview(sorted(folders, key=lambda one: (-one.files, one.path))[:MAX_FOLDERS], problems)


def _folders(records: list[FileRecord], depth: int, total: int) -> Iterable[FolderCount]:
    inside: dict[str, list[FileRecord]] = {}
    for record in records:
        if len(parts := record.path.split("/", depth)) > depth:
            inside.setdefault("/".join(parts[:depth]) + "/", []).append(record)
    for path, files in inside.items():
        deeper = (
            list(_folders(files, depth + 1, total)) if 2 * len(files) > total and depth < MAX_DEPTH else []
        )
        if 2 * sum(one.files for one in deeper) > len(files):
            yield from deeper
        else:
            yield FolderCount(path, len(files), sum(file.lines for file in files))
