"""What adapters report about a conversation, and the timeline that is made of it."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import Params, PathText, Result

MAX_ROW_ID = 2**63 - 1
MAX_PAGE = 5000
MAX_NAME_CHARS = 256

Name = Annotated[str, Meta(max_length=MAX_NAME_CHARS)]
RowId = Annotated[int, Meta(ge=1, le=MAX_ROW_ID)]
Offset = Annotated[int, Meta(ge=0, le=10**9)]
PageSize = Annotated[int, Meta(ge=1, le=MAX_PAGE)]
TokenCount = Annotated[int, Meta(ge=0, le=10**13)]
EventKind = Literal["prompt", "tool", "service", "compaction", "reply"]
"""`service` is a call that an adapter made for the agent, such as `bootstrap`."""


class Usage(Result, frozen=True):
    """Tokens as the provider counted them. `input` leaves out the cached ones."""

    input: TokenCount = 0
    output: TokenCount = 0
    cache_read: TokenCount = 0
    cache_write: TokenCount = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class SessionStartParams(Params, frozen=True):
    client: Annotated[Name, Meta(description="The agent's name, such as `pi` or `claude-code`.")] = ""
    model: Name = ""
    parent: Annotated[Name, Meta(description="The session that spawned this one, or that it forks.")] = ""
    fork: Annotated[bool, Meta(description="It starts with all that its parent was sent.")] = False
    pid: Annotated[
        int, Meta(description="The agent's process, to tell when it has gone.", ge=0, lt=2**31)
    ] = 0


class PromptParams(Params, frozen=True):
    prompt: Annotated[str, Meta(description="What the user typed. It starts a turn.")]
    typed: Annotated[bool, Meta(description="False if a program wrote it: no facts are captured.")] = True


class ToolCallParams(Params, frozen=True):
    tool: Annotated[Name, Meta(description="As the client names it.")]
    arguments: dict[str, Any] = {}
    output: Annotated[str, Meta(description="The text that the model reads.")] = ""
    failed: bool = False
    duration_ms: Annotated[float, Meta(ge=0, le=1e12)] | None = None
    call_id: Annotated[Name, Meta(description="The client's id. A call is recorded once.")] = ""
    cwd: Annotated[PathText, Meta(description="Where its relative paths start. Default: the root.")] = ""


class UsageParams(Params, frozen=True):
    usage: Annotated[Usage, Meta(description="Added to the current turn's.")]
    model: Name = ""


class TurnEndParams(Params, frozen=True):
    reply: Annotated[str, Meta(description="The agent's closing message.")] = ""
    usage: Annotated[Usage, Meta(description="What `report_usage` has not already reported.")] = Usage()
    model: Name = ""


class CompactionParams(Params, frozen=True):
    summary: str = ""
    trigger: Annotated[Name, Meta(description="Why it happened, such as `manual`.")] = ""


class Reported(Result, frozen=True):
    session: str
    turn: int
    """The current turn's number; 0 before the first."""
    captured: int = 0


class TouchedFile(Result, frozen=True):
    path: str
    reads: int
    edits: int


class Session(Result, frozen=True):
    id: str
    client: str
    model: str
    parent: str
    title: str
    worktree: str
    branch: str
    started: float
    last_seen: float
    live: bool
    imported: bool
    turns: int
    calls: int
    usage: Usage


class Turn(Result, frozen=True):
    number: int
    started: float
    seconds: float
    open: bool
    prompt: str
    summary: str
    model: str
    calls: int
    usage: Usage


class Event(Result, frozen=True):
    id: int
    session: str
    turn: int
    at: float
    kind: EventKind
    name: str
    summary: str
    query: str
    """What it searched for, if it was a search."""
    tokens: int
    """An estimate for the text that the model read."""
    duration_ms: float | None
    failed: bool


class ListSessionsParams(Params, frozen=True):
    filter: Annotated[Name, Meta(description="Text in the id, client, model, branch or any turn.")] = ""
    limit: PageSize = 100
    offset: Offset = 0


class SessionList(Result, frozen=True):
    sessions: list[Session]
    total: int


class TimelineParams(Params, frozen=True):
    session_id: Annotated[Name, Meta(description="An id or its start. Default: this or the latest.")] = ""
    limit: Annotated[PageSize, Meta(description="Turns to show.")] = 20
    offset: Annotated[Offset, Meta(description="Turns to skip.")] = 0
    turn: Annotated[Offset, Meta(description="Show this turn alone, with more of its calls.")] = 0


class Timeline(Result, frozen=True):
    session: Session | None
    turns: list[Turn]
    files: list[TouchedFile]
    events: list[Event] = []
    """The first few of each turn. `list_events` gives all."""


class ListEventsParams(Params, frozen=True):
    session_id: Annotated[Name, Meta(description="Default: every session.")] = ""
    turn: Annotated[Offset, Meta(description="Default: every turn.")] = 0
    name: Annotated[Name, Meta(description="Only calls of this tool or operation.")] = ""
    limit: Annotated[PageSize, Meta(description="The latest this many are given, oldest first.")] = 200
    before: Annotated[RowId, Meta(description="Only events with a lower id.")] = MAX_ROW_ID


class EventList(Result, frozen=True):
    events: list[Event]
    more: bool


class EventParams(Params, frozen=True):
    id: Annotated[RowId, Meta(description="An event's id, from `session_timeline`.")]


class EventDetail(Result, frozen=True):
    event: Event
    kept: bool
    """False once the payload has expired."""
    arguments: str
    output: str


class MemoryStatus(Result, frozen=True):
    """Also the data of the `memory_status` event."""

    live: list[Session]
    waiting: int
    """Proposals in the inbox that were not deferred."""
    asked: int
    """Those of them for which an agent asked the owner's attention."""
    notices: list[str] = []


class Changed(Result, frozen=True):
    """The data of the `session`, `memory` and `proposal` events. No refs: anything may have changed."""

    refs: list[str]
