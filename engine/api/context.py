"""Types of the operations that keep an agent's context clean: compaction, pruning, instruction files."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import Params, PathText, Result

MAX_CALLS_PER_TURN = 20_000
MAX_TOUCHED_PATHS = 100

PruneReason = Literal["failed", "empty", "context_lines", "stale_file", "repeated_lookup"]


class CompactParams(Params, frozen=True):
    text: str
    command: Annotated[str, Meta(description="The command line that printed it, if known.")] = ""
    tool: Annotated[str, Meta(max_length=200, description="The agent's tool that ran it.")] = ""


class Compacted(Result, frozen=True):
    text: str
    changed: bool
    tokens_before: int
    tokens_after: int


class ToolUse(Params, frozen=True):
    """A tool call with its result."""

    id: str
    tool: str
    arguments: dict[str, Any] = {}
    output: str = ""
    failed: bool = False


class Turn(Params, frozen=True):
    """A user's prompt and all that followed from it."""

    calls: Annotated[list[ToolUse], Meta(max_length=MAX_CALLS_PER_TURN)] = []
    other_chars: Annotated[int, Meta(ge=0, description="The size of the rest of the turn.")] = 0


class PruneParams(Params, frozen=True):
    turns: Annotated[list[Turn], Meta(description="Since the last compaction, as now sent, oldest first.")]
    resumed: Annotated[bool, Meta(description="The conversation has just been opened again.")] = False
    cwd: Annotated[PathText, Meta(description="What relative paths start from. Default: the root.")] = ""


class Prune(Result, frozen=True):
    id: str
    """The tool call's own id, which stays the same across resumes."""
    tool: str
    reason: PruneReason
    output: str | None
    """The result's new text. None: remove the call together with its result."""
    tokens_before: int
    tokens_after: int


class PrunePlan(Result, frozen=True):
    prunes: list[Prune]
    tokens_before: int
    tokens_after: int


class ContextFilesParams(Params, frozen=True):
    path: Annotated[PathText, Meta(description="A file or folder that the agent has touched.")]
    more_paths: Annotated[list[PathText], Meta(max_length=MAX_TOUCHED_PATHS)] = []
    max_chars: Annotated[int, Meta(ge=0, description="The most that the agent takes. 0: no limit.")] = 0


class ContextFile(Result, frozen=True):
    path: str
    text: str
    cut: bool


class ContextFiles(Result, frozen=True):
    files: list[ContextFile]
    """Deepest first."""
    tokens: int


class LoadedFilesParams(Params, frozen=True):
    session_id: Annotated[str, Meta(max_length=256, description="The session's whole id.")]


class LoadedFile(Result, frozen=True):
    path: str
    by: Literal["ctxdeck", "agent"]
    """`agent`: it loaded the file itself, so we did not send it."""
    current: bool
    """False if the file has changed or gone since."""


class LoadedFiles(Result, frozen=True):
    files: list[LoadedFile]
    """Since the session's last compaction."""
    working_dir_only: bool
    hide_contents: bool
