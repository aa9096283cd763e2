"""Building the index and asking about it."""

import time

from ctxdeck.engine.api.base import NoParams, Span
from ctxdeck.engine.api.index import (
    FileEntry,
    FileList,
    IndexOverview,
    IndexStatus,
    ListFilesParams,
    PathParams,
    ReadFileParams,
    ReindexParams,
    ReindexResult,
    ResetResult,
    Source,
    WhyResult,
)
from ctxdeck.engine.api.text import byte_size, counted
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.index import explaining
from ctxdeck.engine.index.explaining import overview
from ctxdeck.engine.runtime.graph import GraphPart, SearchPart
from ctxdeck.engine.runtime.status import StatusFeed, render_status
from ctxdeck.engine.search.quoting import quote
from ctxdeck.engine.service.registry import Call, Reply, operation

# Long enough for a catch-up with nothing to do, so that a current index is not reported as indexing.
STATUS_PATIENCE = 1.0


@operation(tool="extra")
def index_status(call: Call, params: NoParams) -> Reply[IndexStatus]:
    """Say whether the index is current, what it holds, and how many tokens it has saved."""
    call.engine.index.catch_up(build=False, patience=STATUS_PATIENCE)
    status = call.engine.part(StatusFeed).status()
    return Reply(status, render_status(status))


@operation(tool="extra", writes=True)
def reindex(call: Call, params: ReindexParams) -> Reply[ReindexResult]:
    """Refresh a path or the whole project. Rarely needed: changes are picked up before each answer."""
    started, index = time.monotonic(), call.engine.index
    scope = call.engine.project.relative(params.path)
    if scope:
        with index.reading():
            if not (index.project.root / scope).exists() and not explaining.why(index, scope).indexed:
                raise explaining.not_indexed(index, scope)
    jobs = index.reindex(scope, full=params.full)
    for job in jobs if params.wait else ():
        job.done.wait()
        if job.error:
            raise EngineError("index_failed", f"Indexing failed: {job.error}", 500)
    if params.wait:
        call.engine.part(GraphPart).catch_up(patience=None)
    status = call.engine.part(StatusFeed).status()
    updated, removed = max(job.updated for job in jobs), sum(job.removed for job in jobs)
    seconds = round(time.monotonic() - started, 3)
    result = ReindexResult(
        params.wait, updated, removed, status.files, status.chunks, status.skipped, seconds
    )
    if not params.wait:
        return Reply(result, "Indexing has started.")
    held = f"{counted(status.files, 'file')} in {counted(status.chunks, 'chunk')}, {status.skipped:,} skipped"
    return Reply(result, f"Indexed {held} ({updated:,} updated, {removed:,} removed).")


@operation(writes=True)
def reset_index(call: Call, params: NoParams) -> Reply[ResetResult]:
    """Delete this worktree's index and cached vectors. Memory, sessions and the ledger are kept."""
    # Once it exists, search discards its summaries along with the index.
    call.engine.part(SearchPart)
    result = ResetResult(*call.engine.index.reset())
    freed = f"{counted(result.files, 'file')}, {byte_size(result.bytes_freed)} freed"
    return Reply(result, f"Deleted the index: {freed}. Memory is untouched.")


@operation()
def list_files(call: Call, params: ListFilesParams) -> Reply[FileList]:
    """List the indexed files with their chunk counts, or the skipped ones with their reasons."""
    index, words = call.engine.index, params.filter.lower().split()
    index.catch_up(build=False, patience=STATUS_PATIENCE)
    with index.reading():
        records = [record for record in index.files.values() if record.indexed != params.skipped]
    for word in words:
        records = [one for one in records if word in f"{one.path} {one.language} {one.reason}".lower()]
    records.sort(key=lambda record: (-record.chunks if params.order == "chunks" else 0, record.path))
    if params.order == "dotfiles_last":
        records.sort(key=lambda record: "/." in f"/{record.path}")
    page = [
        FileEntry(one.path, one.language, one.chunks, one.lines, max(0, one.stamp[0]), one.reason)
        for one in records[params.offset : params.offset + params.limit]
    ]
    lines = [f"{one.path}: {one.reason if params.skipped else counted(one.chunks, 'chunk')}" for one in page]
    if (rest := len(records) - params.offset - len(page)) > 0:
        lines.append(f"[{rest:,} more: pass offset={params.offset + len(page)}]")
    return Reply(FileList(len(records), page), "\n".join(lines) or "No files.")


@operation()
def index_overview(call: Call, params: NoParams) -> Reply[IndexOverview]:
    """Give the largest folders, and count the files that could not be read or parsed."""
    index = call.engine.index
    index.catch_up(build=False, patience=STATUS_PATIENCE)
    with index.reading():
        records = list(index.files.values())
    result = overview(records)
    lines = [f"{one.cause}: {counted(one.files, 'file')}, such as {one.example}" for one in result.problems]
    lines += [f"{one.path} {counted(one.files, 'file')}" for one in result.folders]
    return Reply(result, "\n".join(lines) or "No folders.")


@operation()
def why(call: Call, params: PathParams) -> Reply[WhyResult]:
    """Say why a file or folder is in the index, or is not."""
    index = call.engine.index
    index.catch_up(build=False)
    with index.reading():
        result = explaining.why(index, call.engine.project.relative(params.path, follow_last_link=False))
    return Reply(
        result, f"{result.path or '.'} is {'' if result.indexed else 'not '}indexed: {result.reason}"
    )


@operation(reads="index")
def read_file(call: Call, params: ReadFileParams) -> Reply[Source]:
    """Give lines of an indexed file, with secrets redacted."""
    index = call.engine.index
    record = explaining.indexed_file(index, params.path)
    if 0 < params.end_line < params.start_line:
        raise bad_argument(f"`end_line` ({params.end_line}) lies before `start_line` ({params.start_line}).")
    span = Span(record.path, params.start_line, min(params.end_line or record.lines, record.lines))
    source, text = quote(index, span)
    return Reply(source, text, served=(span,))
