"""What a row of any client's transcript says, and ways to read one that never fail on its shape."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ctxdeck.engine.api.sessions import Usage

MAX_COUNT = 10**9

Json = dict[str, Any]


@dataclass
class TranscriptEvent:
    kind: Literal["prompt", "queued", "said", "usage", "call", "result", "compaction", "stop"]
    """`queued` is a message that was typed while the agent worked. Several rows may tell of one."""
    text: str = ""
    name: str = ""
    """Of the tool or the model, or what set off a compaction."""
    id: str = ""
    """Of the tool call or the model's response."""
    arguments: Json = field(default_factory=dict)
    failed: bool = False
    usage: Usage = field(default_factory=Usage)
    # The reader fills in the rest.
    at: float = 0
    cwd: str = ""
    subagent: str = ""
    duration_ms: float | None = None


@dataclass(frozen=True)
class Row:
    events: list[TranscriptEvent] = field(default_factory=list)
    session: str = ""
    subagent: str = ""
    forked_from: str = ""
    cwd: str = ""
    branch: str = ""


def text_at(value: Json, key: str) -> str:
    """JSON can spell half a surrogate pair, which nothing else can store."""
    text = value.get(key)
    if not isinstance(text, str):
        return ""
    return text if text.isascii() else text.encode(errors="replace").decode()


def object_at(value: Json, key: str) -> Json:
    inner = value.get(key)
    return inner if isinstance(inner, dict) else {}


def count_at(value: Json, key: str) -> int:
    count = value.get(key)
    return count if isinstance(count, int) and 0 <= count <= MAX_COUNT else 0


def usage_at(message: Json, keys: tuple[str, ...]) -> Usage:
    """`keys` are the client's names for the fields of `Usage`."""
    return Usage(*(count_at(object_at(message, "usage"), key) for key in keys))


def blocks_of(message: Json, kind: str) -> list[Json]:
    content = message.get("content")
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def content_of(message: Json) -> str:
    texts = (text_at(block, "text") for block in blocks_of(message, "text"))
    return text_at(message, "content") or "\n".join(filter(None, texts))
