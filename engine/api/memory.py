"""Decisions, code areas, facts and turn summaries, and what can be asked of them."""

import hashlib
import unicodedata
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ctxdeck.engine.api.base import MAX_QUERY_CHARS, Params, PathText, Result
from ctxdeck.engine.api.sessions import Name, Offset, PageSize, RowId
from ctxdeck.engine.api.settings import MAX_TOP_K

MAX_TEXT_CHARS = 4000
MAX_ANCHORS = 20

Kind = Literal["decision", "withdrawal", "area", "fact", "turn"]
"""A `withdrawal` is an agent's request that the owner retract a decision."""
Author = Literal["agent", "owner"]
Source = Literal["manual", "auto", "import"]
State = Literal["active", "rejected", "superseded", "retracted"]
Inbox = Literal["", "waiting", "asked", "deferred"]
Scope = Literal["project", "profile"]
View = Literal["inbox", "decisions", "areas", "facts", "profile"]
Only = Literal["all", "active", "owner", "agent", "auto", "review", "retired"]
Text = Annotated[str, Meta(max_length=MAX_TEXT_CHARS)]

_NAMED = {"\n": "‹newline›", "\t": "‹tab›"}
# Letters and marks by category, yet they draw nothing.
_BLANK = {0x034F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x2800, 0x3164, 0xFFA0}
_SELECTORS = (range(0x180B, 0x1810), range(0xFE00, 0xFE10), range(0xE0100, 0xE01F0))


class Anchor(Result, frozen=True):
    """Code that a memory is tied to: a folder (ending in `/`), a file, or a symbol in a file."""

    path: str
    symbol: str = ""
    status: Literal["current", "changed", "gone"] = "current"
    """In this worktree, since the decision was confirmed or, before that, recorded."""
    file_digest: str = ""
    digest: str = ""

    @property
    def name(self) -> str:
        return f"{self.path}:{self.symbol}" if self.symbol else self.path


class Memory(Result, frozen=True):
    id: int
    kind: Kind
    text: str
    by: Author
    reason: str = ""
    key: str = ""
    """A code area's path, or what a fact is about, such as `user.os`."""
    source: Source = "manual"
    state: State = "active"
    inbox: Inbox = ""
    scope: Scope = "project"
    session: str = ""
    turn: int | None = None
    created: float = 0
    confirmed: float | None = None
    reinforced: float = 0
    uses: int = 0
    replaces: int | None = None
    replaced_by: int | None = None
    anchors: list[Anchor] = []
    review: bool = False
    """An owner decision whose code has changed or gone since it was confirmed."""
    score: float = 0


class AnchoredCode(Result, frozen=True):
    anchor: Anchor
    """With the digests of the code as it is now, which confirming records."""
    start_line: int = 0
    lines: list[str] = []
    more_lines: int = 0
    language: str = ""


class HistoryEntry(Result, frozen=True):
    at: float
    actor: str
    action: str
    undone: bool = False
    earlier_text: str = ""
    """What it said before, if this step changed that."""


class MemoryDetail(Result, frozen=True):
    """All that the owner sees before confirming. A draft has the id 0."""

    memory: Memory
    code: list[AnchoredCode] = []
    replaces: Memory | None = None
    conflicts: list[Memory] = []
    history: list[HistoryEntry] = []
    client: str = ""
    prompt: str = ""
    """Of the turn in which it was proposed."""
    warnings: list[str] = []


class UndoStep(Result, frozen=True):
    """The owner's latest action."""

    step: str
    action: str
    memory: Memory
    earlier_text: str


class DecisionParams(Params, frozen=True):
    decision: Text
    reason: Text = ""
    anchors: Annotated[list[str], Meta(description="path or path:Symbol", max_length=MAX_ANCHORS)] = []
    ask_owner: Annotated[bool, Meta(description="Ask the owner to confirm it")] = False
    replaces: Annotated[int, Meta(description="Id of the decision it replaces")] = 0


class Recorded(Result, frozen=True):
    id: int
    by: Literal["agent"]
    """Whose word this call was. Repeating an owner decision leaves that as it is."""
    outcome: Literal["recorded", "reinforced", "rejected", "proposed", "retracted"]
    memory: Memory
    conflicts: list[Memory] = []
    warnings: list[str] = []


class RetractParams(Params, frozen=True):
    id: RowId
    reason: Text = ""


class CodeAreaParams(Params, frozen=True):
    file_path: Annotated[PathText, Meta(description="A file or folder.")]
    description: Annotated[Text, Meta(description="What it does.")]


class AnchoredParams(Params, frozen=True):
    paths: Annotated[list[PathText], Meta(max_length=1000)]


class AnchoredDecisions(Result, frozen=True):
    decisions: list[Memory]
    more: int


class RecallParams(Params, frozen=True):
    topic: Annotated[str, Meta(max_length=MAX_QUERY_CHARS)]
    limit: Annotated[int, Meta(description="Default: `memory.recall_display_cap`.", ge=0, le=MAX_TOP_K)] = 0


class Recall(Result, frozen=True):
    hits: list[Memory]
    total: int
    """Relevant memories among the several hundred best that were weighed."""
    by_meaning: bool
    """False when no embedding model is loaded, so that only words were matched."""


class ListMemoriesParams(Params, frozen=True):
    view: View = "decisions"
    only: Only = "all"
    filter: Annotated[Name, Meta(description="Words that must all occur, or `#12`.")] = ""
    loose: Annotated[bool, Meta(description="If none has them all, list what recall finds.")] = True
    limit: PageSize = 200
    offset: Offset = 0


class MemoryList(Result, frozen=True):
    memories: list[Memory]
    total: int
    counts: dict[View, int]
    """Of each view, unfiltered."""
    loose: bool = False
    """These are only related to the filter."""


class MemoryParams(Params, frozen=True):
    id: RowId
    scope: Scope = "project"


class DraftParams(Params, frozen=True):
    decision: Text
    reason: Text = ""
    anchors: Annotated[list[PathText], Meta(max_length=MAX_ANCHORS)] = []
    replaces: Annotated[Offset, Meta(description="The decision that it would supersede.")] = 0
    edits: Annotated[Offset, Meta(description="The decision that it would reword.")] = 0


class ForgetSessionParams(Params, frozen=True):
    session_id: Annotated[Name, Meta(min_length=1)]


class Forgotten(Result, frozen=True):
    message: str


class BootstrapParams(Params, frozen=True):
    max_tokens: Annotated[Offset, Meta(description="Default: `memory.bootstrap_tokens`.")] | None = None


class Bootstrap(Result, frozen=True):
    text: str
    tokens: int
    decisions: list[int]
    omitted: int
    """Decisions that did not fit."""


def shown_hash(memory: Memory) -> str:
    """Of everything in a memory that the owner's answer is about."""
    anchors = sorted(anchor.name for anchor in memory.anchors)
    shown = (memory.kind, memory.text, memory.reason, memory.by, memory.state, memory.replaces, anchors)
    return hashlib.sha256(msgspec.json.encode(shown)).hexdigest()


def is_hidden(character: str) -> bool:
    """Whether a character is a control, draws nothing, or only looks like a space."""
    code = ord(character)
    if 32 <= code < 127:
        return False
    unseen = code in _BLANK or any(code in selectors for selectors in _SELECTORS)
    return unseen or unicodedata.category(character)[0] in "CZ"


def visible(text: str) -> str:
    """On one line, with every hidden character spelt out."""
    return "".join(_NAMED.get(c) or (f"‹U+{ord(c):04X}›" if is_hidden(c) else c) for c in text)
