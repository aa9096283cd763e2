"""Types of the operations that build and describe the index."""

from typing import Annotated, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import Params, PathText, Result

IndexState = Literal["empty", "indexing", "ready", "paused", "failed"]
GraphState = Literal["building", "ready", "failed"]
VectorState = Literal["off", "waiting", "downloading", "embedding", "ready", "unavailable"]
PauseCause = Literal["unsafe_folder", "not_git", "git_refused", "too_many_files", "switched_off"]


class Estimate(Result, frozen=True):
    tokens: int = 0
    low: int = 0
    high: int = 0


class Progress(Result, frozen=True):
    done: int = 0
    total: int = 0
    queued: bool = False
    """Waiting for another project's build to end."""


class Pause(Result, frozen=True):
    """Why nothing is indexed automatically."""

    cause: PauseCause
    message: str


class LanguageCount(Result, frozen=True):
    language: str
    files: int
    chunks: int
    lines: int


class IndexStatus(Result, frozen=True):
    """Also the data of each `index` event."""

    state: IndexState
    files: int
    chunks: int
    vectors_pending: int
    pid: int
    root: str
    branch: str
    version: str
    skipped: int
    revision: int
    """Grows whenever the indexed content changes, within one engine process."""
    progress: Progress
    """Files of the pass that is running."""
    vectors: int
    vector_state: VectorState
    vector_note: str
    model: str
    watching: Literal["events", "polling", "off"]
    pause: Pause | None
    error: str
    indexed_at: float | None
    languages: list[LanguageCount]
    index_path: str
    log_path: str
    net_tokens: int = 0
    graph_state: GraphState = "ready"
    """`state` is that of the text. The graph follows it."""
    graph_note: str = ""
    """Why the graph failed, or which files it has not all the edges of."""
    estimate: Estimate = Estimate()
    """The part of `net_tokens` that is not measured."""


class ReindexParams(Params, frozen=True):
    path: Annotated[PathText, Meta(description="A file or folder. Default: everything.")] = ""
    full: Annotated[bool, Meta(description="Parse unchanged files again too.")] = False
    wait: Annotated[bool, Meta(description="Answer only when the text is searchable.")] = True


class ReindexResult(Result, frozen=True):
    finished: bool
    updated: int
    removed: int
    files: int
    chunks: int
    skipped: int
    seconds: float


class ResetResult(Result, frozen=True):
    files: int
    bytes_freed: int


class ListFilesParams(Params, frozen=True):
    filter: Annotated[PathText, Meta(description="Words that the path, language or reason must hold.")] = ""
    skipped: Annotated[bool, Meta(description="List the skipped files, not the indexed ones.")] = False
    order: Annotated[
        Literal["path", "chunks", "dotfiles_last"], Meta(description="`chunks` puts the largest first.")
    ] = "path"
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=100_000)] = 200


class FileEntry(Result, frozen=True):
    path: str
    language: str
    chunks: int
    lines: int
    size: int
    reason: str
    """Why the file was skipped, or why it was chunked by lines."""


class FileList(Result, frozen=True):
    total: int
    files: list[FileEntry]


class FolderCount(Result, frozen=True):
    path: str
    """Ends in `/`."""
    files: int
    lines: int


class IndexProblem(Result, frozen=True):
    cause: str
    files: int
    example: str
    skipped: bool


class IndexOverview(Result, frozen=True):
    folders: list[FolderCount]
    """The largest first. One that holds most of the project is given as its subfolders."""
    problems: list[IndexProblem]
    """Source that could not be read or parsed. Files that are skipped on purpose are not here."""


class PathParams(Params, frozen=True):
    path: PathText


class WhyResult(Result, frozen=True):
    path: str
    indexed: bool
    reason: str


class ReadFileParams(Params, frozen=True):
    path: PathText
    start_line: Annotated[int, Meta(ge=1)] = 1
    end_line: Annotated[int, Meta(ge=0, description="0: to the end.")] = 0


class Source(Result, frozen=True):
    path: str
    start_line: int
    end_line: int
    source: str
    language: str
    total_lines: int


class WarmupResult(Result, frozen=True):
    models: list[str]


class EngineInfo(Result, frozen=True):
    pid: int
    version: str
    root: str
    socket: str


class KnownProject(Result, frozen=True):
    name: str
    root: str
    exists: bool
    index_bytes: int
    agents: list[str] = []
    """The clients that are at work in it."""
    waiting: int = 0


class ProjectList(Result, frozen=True):
    projects: list[KnownProject]
