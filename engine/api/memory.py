"""Decisions, code areas, facts and turn summaries, and what can be asked of them."""

import hashlib
import unicodedata
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ctxdeck.engine.api.base import MAX_QUERY_CHARS, Params, PathText, Result
from ctxdeck.engine.api.sessions import Name, Offset, PageSize, RowId
from ctxdeck.engine.api.settings import MAX_TOP_K
from ctxdeck.engine.api.text import counted

MAX_TEXT_CHARS = 4000
MAX_ANCHORS = 20
MAX_PATTERN_CHARS = 500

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

ABSENT = "absent"
"""The `file_digest` of an anchor whose code was not there when the anchor was made."""

_NAMED = {"\n": "‹newline›", "\t": "‹tab›"}
# Letters and marks by category, yet they draw nothing.
_BLANK = {0x034F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x2800, 0x3164, 0xFFA0}
_SELECTORS = (range(0x180B, 0x1810), range(0xFE00, 0xFE10), range(0xE0100, 0xE01F0))


class Anchor(Result, frozen=True):
    """Code that a memory is tied to: a folder (ending in `/`), a file, or a symbol in a file."""

    path: str
    """From the top of the repository, even if the project is a folder in it."""
    symbol: str = ""
    status: Literal["current", "changed", "gone"] = "current"
    """In this worktree, since the decision was confirmed or, before that, recorded."""
    file_digest: str = ""
    digest: str = ""
    moved_from: str = ""
    """The name under which it is stored, if it has followed a rename or a move in this worktree."""

    @property
    def drifted(self) -> bool:
        return self.status == "changed" or (self.status == "gone" and self.file_digest != ABSENT)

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
    secret: bool = False
    """A decision whose stored text still holds a secret. It is redacted here, and only the owner can erase it."""
    score: float = 0
    uid: str = ""
    """Names a decision in every clone, and outlasts a rewording."""
    client: str = ""
    """The agent client that proposed it."""
    pinned: bool = False
    forbid: str = ""
    """A regex that no line added under the anchors may match. This and `pinned` count only if `by` is `owner`."""
    rejected: float | None = None
    """When the owner rejected it. None for a rejection that came in a file."""
    rejection: str = ""
    """Why it was rejected."""
    variant: str = ""
    """Tells apart texts that read the same once redacted. Too short to give away what was removed."""
    conflicts_with: list[int] = []
    """Other memories of the same answer that it may contradict."""


class AnchoredCode(Result, frozen=True):
    anchor: Anchor
    """With the digests of the code as it is now, which confirming records."""
    start_line: int = 0
    lines: list[str] = []
    more_lines: int = 0
    language: str = ""
    path: str = ""
    """From the project's root. Empty for code outside the project, which is judged but never quoted."""
    now: str = ""
    """All of the anchored code, which confirming keeps. For a folder, the names of its files."""
    symbols: list[str] = []
    """The file's definitions, by which a later rename is told from a deletion."""
    then: str | None = None
    """The code as it was when confirmed, if that was kept."""
    then_start_line: int = 0


class MatchedLine(Result, frozen=True):
    path: str
    line: int
    text: str


class CheckMatches(Result, frozen=True):
    """What a check matches in the code as it is. Only lines that are added later can break it."""

    first: list[MatchedLine]
    total: int
    note: str = ""
    """Why the count may be too low."""

    @property
    def summary(self) -> str:
        lines = (
            f"It matches {counted(self.total, 'line')}, which may stay."
            if self.total
            else "It matches no line."
        )
        return f"{lines} {self.note}".strip()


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
    matches: CheckMatches | None = None


class Breach(Result, frozen=True):
    """An added line that a decision forbids."""

    decision: int
    """0 for a decision that was read from a file."""
    uid: str
    path: str
    line: int
    text: str


class TouchedDecision(Result, frozen=True):
    decision: Memory
    paths: list[str]
    """The changed files that lie under its anchors, or that break its check."""
    breaches: list[Breach] = []
    more_breaches: int = 0


class CheckParams(Params, frozen=True):
    staged: Annotated[bool, Meta(description="Only what is staged.")] = False
    since: Annotated[Name, Meta(description="All since this branch left that ref. Default: HEAD.")] = ""
    paths: Annotated[list[PathText], Meta(description="Only these files.", max_length=1000)] = []


class DecisionCheck(Result, frozen=True):
    touched: list[TouchedDecision]
    """The owner's decisions that the diff touches or breaks, broken ones first."""
    breaches: int
    unchecked: list[str] = []
    """Each file or pattern that could not be examined, and why."""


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
    forbid: Annotated[str, Meta(description="Regex that added lines must not match")] = ""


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


class PromptDecisionsParams(Params, frozen=True):
    prompt: str


class PromptDecisions(Result, frozen=True):
    decisions: list[Memory]


class EditedParams(Params, frozen=True):
    paths: Annotated[list[PathText], Meta(description="Files known to be edited.", max_length=1000)] = []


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


class SharedFileStatus(Result, frozen=True):
    """Of the file that `memory.decisions_file` names."""

    path: str
    unwritten: int = 0
    """The owner's decisions that it lacks, or has in an older form."""
    problem: str = ""


class MemoryList(Result, frozen=True):
    memories: list[Memory]
    total: int
    counts: dict[View, int]
    """Of each view, unfiltered."""
    loose: bool = False
    """These are only related to the filter."""
    pins_warning: str = ""
    """Set when the pinned decisions do not all fit in the opening block."""
    shared_file: SharedFileStatus | None = None
    imported: int = 0
    """Proposals from files that wait for an answer."""
    stranded: str = ""
    """Set when an earlier clone of the repository has left memory behind."""


class ImportedDetails(Result, frozen=True):
    details: list[MemoryDetail]
    more: int


class MemoryParams(Params, frozen=True):
    id: RowId
    scope: Scope = "project"


class DraftParams(Params, frozen=True):
    decision: Text
    reason: Text = ""
    anchors: Annotated[list[PathText], Meta(max_length=MAX_ANCHORS)] = []
    replaces: Annotated[Offset, Meta(description="The decision that it would supersede.")] = 0
    edits: Annotated[Offset, Meta(description="The decision that it would reword.")] = 0
    forbid: Annotated[Text, Meta(description="A regex that added lines must not match.")] = ""
    pin: Annotated[bool, Meta(description="Put it first in every session's opening block.")] = False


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
    anchors = sorted(anchor.moved_from or anchor.name for anchor in memory.anchors)
    shown = (memory.kind, memory.text, memory.reason, memory.by, memory.state, memory.replaces, anchors)
    ruling = (memory.forbid, memory.pinned, memory.rejection)
    return hashlib.sha256(msgspec.json.encode((shown, ruling))).hexdigest()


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
