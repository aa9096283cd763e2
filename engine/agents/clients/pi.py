"""pi. Its extension reports its usage and the instruction files that it has loaded."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ctxdeck.engine.agents.clients.base import AgentClient
from ctxdeck.engine.agents.transcript_rows import (
    Json,
    Row,
    TranscriptEvent,
    blocks_of,
    content_of,
    object_at,
    text_at,
    usage_at,
)

_USAGE_KEYS = ("input", "output", "cacheRead", "cacheWrite")
_SKILL = re.compile(r'\A<skill name="([^"\n]{1,200})"[^\n]*>\n.*\n</skill>', re.DOTALL)
_ATTACHED = re.compile(r'^<file name="([^"\n]{1,1000})">.*?(?:</file>\n?|\Z)', re.DOTALL | re.MULTILINE)


def _read_row(row: Json) -> Row:
    match text_at(row, "type"):
        case "session":
            parent = Path(text_at(row, "parentSession") or text_at(row, "branchedFrom")).stem.rpartition("_")[
                2
            ]
            return Row(session=text_at(row, "id"), forked_from=parent, cwd=text_at(row, "cwd"))
        case "compaction":
            return Row([TranscriptEvent("compaction", text_at(row, "summary"))])
        case "message":
            return Row(list(_events(object_at(row, "message"))))
    return Row()


def _events(message: Json) -> Iterator[TranscriptEvent]:
    role, text = text_at(message, "role"), content_of(message)
    if role == "user" and text:
        yield TranscriptEvent("prompt", _as_typed(text))
    elif role == "toolResult":
        failed = bool(message.get("isError"))
        yield TranscriptEvent("result", text, id=text_at(message, "toolCallId"), failed=failed)
    elif role == "assistant":
        yield TranscriptEvent("usage", name=text_at(message, "model"), usage=usage_at(message, _USAGE_KEYS))
        if text:
            yield TranscriptEvent("said", text)
        for block in blocks_of(message, "toolCall"):
            name, arguments = text_at(block, "name"), object_at(block, "arguments")
            yield TranscriptEvent("call", name=name, id=text_at(block, "id"), arguments=arguments)


def _as_typed(prompt: str) -> str:
    """pi stores a skill's text, or an attached file's, as if the user had written it."""
    return _ATTACHED.sub(r"@\1\n", _SKILL.sub(r"/skill:\1", prompt))


CLIENT = AgentClient(
    "pi",
    "pi",
    tools={
        "bash": "shell",
        "read": "read",
        "edit": "edit",
        "write": "write",
        "grep": "search",
        **dict.fromkeys(("find", "ls"), "list"),
    },
    path_arguments=("path",),
    reports_context=True,
    read_row=_read_row,
    transcript_folder=lambda: Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent", "sessions"),
)
