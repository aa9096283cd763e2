"""What changed and who changed it, what needs the owner, and the owner's notes to an agent."""

from typing import Annotated, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import Params, PathText, Result
from ctxdeck.engine.api.changes import Change
from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.api.sessions import MAX_ROW_ID, Name, Offset

MAX_NOTE_CHARS = 2000
MAX_QUOTED_LINES = 8

ReviewScope = Literal["turn", "session", "worktree", "branch", "call"]
Evidence = Literal["named", "running", "none"]
"""A call named the file; a command was running when it changed; or only the turn was open."""


class ReviewParams(Params, frozen=True):
    scope: ReviewScope = "worktree"
    session_id: Annotated[Name, Meta(description="Default: the latest that changed something.")] = ""
    turn: Annotated[Offset, Meta(description="Default: the latest that changed something.")] = 0
    event: Annotated[int, Meta(description="For the scope `call`.", ge=0, le=MAX_ROW_ID)] = 0


class ReviewFileParams(ReviewParams, frozen=True, kw_only=True):
    path: PathText


class FileChange(Result, frozen=True):
    path: str
    change: Change
    old_path: str = ""
    added: int = 0
    removed: int = 0
    hunks: list[str] = []
    """An id for each, which lasts for as long as its lines do. A file without hunks has one of its own."""
    withheld: str = ""
    """Why there is no diff to show."""
    changed_at: float = 0
    uncertain: bool = False
    """Of a turn or a session: no call of it named this file for some of the change."""
    worktree: str = ""
    """Given only if it is not the engine's own."""


class ChangeSet(Result, frozen=True):
    scope: ReviewScope
    title: str
    files: list[FileChange]
    more_files: int = 0
    session: str = ""
    turn: int = 0
    turns: list[int] = []
    """Those of the session that changed something."""
    caveat: str = ""
    """Why changes may be missing."""


class Author(Result, frozen=True):
    evidence: Evidence
    session: str
    client: str
    turn: int
    prompt: str
    at: float
    event: int = 0
    call: str = ""


class Hunk(Result, frozen=True):
    id: str
    line: int
    """Where it is in the file as it is now, which later edits may have moved."""
    authors: list[Author] = []
    """The latest first. None is known of a change made outside every turn."""
    decisions: list[int] = []


class FileDiff(Result, frozen=True):
    file: FileChange
    old: str = ""
    new: str = ""
    language: str = ""
    blocks: list[tuple[int, int, int, int]] = []
    """The old lines and the new ones that replace them, as slices."""
    hunks: list[Hunk] = []
    decisions: list[Memory] = []
    since: list[tuple[int, int, int, int]] = []
    """As `blocks`, from `new` to the file as it is now."""


class Note(Result, frozen=True):
    """Only the terminal UI writes one."""

    text: str
    path: str = ""
    line: int = 0
    symbol: str = ""
    quote: str = ""
    """The lines of the diff that it is about."""
    session: str = ""
    """Whom it is for. With none, or once that session has ended, the next agent in the worktree."""
    worktree: str = ""
    decision: int = 0
    """The one that it is about."""
    id: int = 0
    created: float = 0
    delivered: float | None = None
    delivered_to: str = ""
    """The client that got it."""
    became: int = 0
    """The decision that the owner made of it."""


class NotesParams(Params, frozen=True):
    max_chars: Annotated[Offset, Meta(description="What does not fit stays due. 0: the usual limit.")] = 0


class DeliveredNotes(Result, frozen=True):
    ids: list[int]


class BrokenDecision(Result, frozen=True):
    decision: Memory
    path: str
    line: int
    text: str
    author: Author | None = None


class Attention(Result, frozen=True):
    drifted: list[Memory] = []
    """The owner's decisions whose code has changed."""
    breaches: list[BrokenDecision] = []
    """In uncommitted work."""
    more_breaches: int = 0
    notes: list[Note] = []
    """The latest, and all that wait."""


class AuthorsParams(Params, frozen=True):
    path: PathText
    start_line: Annotated[Offset, Meta(description="Default: the whole file.")] = 0
    end_line: Offset = 0
    since: Annotated[float, Meta(description="Only edits after this Unix time.")] = 0


class Authors(Result, frozen=True):
    authors: list[Author]
    """The latest first."""
