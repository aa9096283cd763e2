"""Where a session's tokens went."""

from typing import Annotated, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import Params, Result
from ctxdeck.engine.api.sessions import Event, Name, PageSize, Session

UseKind = Literal["reads", "repeated_reads", "searches", "commands", "other_tools", "answers", "fixed"]
CallGroup = UseKind | Literal["costliest", "not_enough"]


class TokenUseParams(Params, frozen=True):
    session_id: Annotated[Name, Meta(description="An id or its start. Default: the latest session.")] = ""
    group: Annotated[CallGroup, Meta(description="Whose calls to list.")] = "costliest"
    limit: PageSize = 10


class UseGroup(Result, frozen=True):
    name: CallGroup
    label: str
    meaning: str
    calls: int
    tokens: int
    advice: str = ""
    """A setting that would help."""


class TokenUse(Result, frozen=True):
    session: Session | None
    tokens: int = 0
    """All that tools and ctxdeck gave the model to read. The kinds add up to it."""
    kinds: list[UseGroup] = []
    selections: list[UseGroup] = []
    """The costliest calls, and the searches that were not enough."""
    searches: int = 0
    """Of `context_search`, whose answers are still kept. 0 if the client does not report the agent's own reads."""
    enough: int = 0
    """Those after which the agent read no file of the answer in the same turn."""
    calls: list[Event] = []
    """Of the group that was asked for, the costliest first."""
