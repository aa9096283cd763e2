"""GitHub Copilot CLI."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctxdeck.engine.agents.clients.base import AgentClient, folders_down_to
from ctxdeck.engine.agents.transcript_rows import Json, Row, TranscriptEvent, count_at, object_at, text_at
from ctxdeck.engine.api.sessions import Usage

_USAGE_KEYS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


def _instruction_files(folders: Iterable[Path]) -> Iterator[Path]:
    return (folder / name for folder in folders for name in ("AGENTS.md", "CLAUDE.md"))


def _read_row(row: Json) -> Row:
    """Only what its hooks leave out: token usage, the reply, and whether a compaction came about."""
    data = object_at(row, "data")
    match text_at(row, "type"):
        case "session.usage_record":
            counts = object_at(data, "usage")
            read, said, cached, stored = (count_at(counts, key) for key in _USAGE_KEYS)
            usage = Usage(max(0, read - cached - stored), said, cached, stored)
            event = TranscriptEvent(
                "usage", name=text_at(counts, "model"), id=text_at(row, "id"), usage=usage
            )
        case "assistant.message":
            event = TranscriptEvent("said", text_at(data, "content"))
        case "session.compaction_complete" if data.get("success"):
            event = TranscriptEvent("compaction", text_at(data, "summaryContent"))
        case "hook.start" if text_at(data, "hookType") == "agentStop":
            event = TranscriptEvent("stop")
        case _:
            return Row()
    return Row([event], subagent=text_at(row, "agentId"))


CLIENT = AgentClient(
    "copilot",
    "copilot-cli",
    tools={
        **dict.fromkeys(("bash", "powershell"), "shell"),
        "view": "read",
        **dict.fromkeys(("edit", "apply_patch"), "edit"),
        "create": "write",
        **dict.fromkeys(("grep", "rg"), "search"),
        "glob": "list",
    },
    path_arguments=("path", "paths"),
    mcp_session=lambda meta: os.environ.get("COPILOT_AGENT_SESSION_ID", ""),
    session_from_hooks=True,
    takes_instructions=False,
    loaded_at_start=lambda launch_dir: _instruction_files((launch_dir, *launch_dir.parents)),
    loaded_on_read=lambda launch_dir, files: _instruction_files(folders_down_to(launch_dir, files)),
    read_row=_read_row,
    live_marks=(
        b'"session.usage_record"',
        b'"assistant.message"',
        b'"session.compaction_complete"',
        b'"agentStop"',
    ),
    transcript_lags=True,
    compacts_silently=True,
    shares_transcript=True,
)
