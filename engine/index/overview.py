"""The shape of what is indexed: its folders, and the files that went wrong."""

from collections.abc import Iterable

from ctxdeck.engine.api.index import FolderCount, IndexOverview, IndexProblem
from ctxdeck.engine.index.records import FileRecord

MAX_FOLDERS = 12
MAX_DEPTH = 4
PROBLEMS = ("unreadable", "too large", "not a valid notebook", "chunked by lines")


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
