"""Claude Code."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctxdeck.engine.agents.clients.base import AgentClient, folders_down_to, imported_by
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
from ctxdeck.engine.memory.facts.prose import without_injected

_OWN_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_COMMAND = re.compile(r"<command-(?:name|args)>([^<]{0,500})<")
_USAGE_KEYS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def _loaded_at_start(launch_dir: Path) -> Iterator[Path]:
    return _instruction_files([launch_dir, *launch_dir.parents], launch_dir)


def _loaded_on_read(launch_dir: Path, files: Iterable[Path]) -> Iterator[Path]:
    """Claude Code reports these too, but only after our hook has answered for the same read."""
    return _instruction_files(folders_down_to(launch_dir, files), launch_dir)


def _instruction_files(folders: list[Path], launch_dir: Path) -> Iterator[Path]:
    """A file of its own in or above the launch folder hides every AGENTS.md. One below hides only its neighbour."""
    reads_agents_files = not any(map(_own_files, (launch_dir, *launch_dir.parents)))
    for folder in folders:
        own = _own_files(folder)
        yield from own
        yield from (imported for file in own for imported in imported_by(file))
        if reads_agents_files and not own:
            yield folder / "AGENTS.md"


def _own_files(folder: Path) -> list[Path]:
    """The user's file is in `~/.claude`, and does not count as one of the home folder's."""
    names = [name for name in _OWN_NAMES if folder != Path.home() or not name.startswith(".claude")]
    return [folder / name for name in names if os.path.isfile(folder / name)]


def _read_row(row: Json) -> Row:
    session, cwd, branch = (text_at(row, key) for key in ("sessionId", "cwd", "gitBranch"))
    # Before 2.0, subagents wrote into their parent's file, without an id.
    subagent = (text_at(row, "agentId") or "sidechain") if row.get("isSidechain") else ""
    return Row(list(_events(row)), session, subagent, cwd=cwd, branch=branch)


def _events(row: Json) -> Iterator[TranscriptEvent]:
    message = object_at(row, "message")
    # Rows of other types may hold a copy of a message.
    role = text_at(row, "type") or "assistant"
    if text_at(row, "subtype") == "compact_boundary":
        yield TranscriptEvent("compaction", name=text_at(object_at(row, "compactMetadata"), "trigger"))
    elif text := _queued_message(row):
        yield TranscriptEvent("queued", text)
    elif role == "user":
        yield from _from_user(row, message)
    elif role == "assistant" and message and text_at(message, "model") != "<synthetic>":
        usage = usage_at(message, _USAGE_KEYS)
        yield TranscriptEvent("usage", name=text_at(message, "model"), id=text_at(message, "id"), usage=usage)
        if text := content_of(message):
            yield TranscriptEvent("said", text)
        for block in blocks_of(message, "tool_use"):
            name, arguments = text_at(block, "name"), object_at(block, "input")
            yield TranscriptEvent("call", name=name, id=text_at(block, "id"), arguments=arguments)


def _queued_message(row: Json) -> str:
    """One that was handed to the model in the middle of a turn. One that waited for its end is a `user` row."""
    attachment, text = object_at(row, "attachment"), ""
    if text_at(row, "operation") == "remove" and text_at(row, "reason") in ("", "absorbed_mid_turn"):
        text = content_of(row)
    elif text_at(attachment, "type") == "queued_command" and not attachment.get("isMeta"):
        by_person = text_at(object_at(attachment, "origin"), "kind") in ("", "human")
        if by_person and text_at(attachment, "commandMode") in ("", "prompt"):
            text = content_of({"content": attachment.get("prompt")})
    return text if without_injected(text).strip() else ""


def _from_user(row: Json, message: Json) -> Iterator[TranscriptEvent]:
    results = blocks_of(message, "tool_result")
    for block in results:
        failed = bool(block.get("is_error"))
        yield TranscriptEvent("result", content_of(block), id=text_at(block, "tool_use_id"), failed=failed)
    if results or row.get("isMeta") or row.get("isCompactSummary"):
        return
    text = content_of(message)
    if not without_injected(text).strip():
        text = " ".join(_COMMAND.findall(text)).strip()
    if text and not text.startswith("[Request interrupted"):
        yield TranscriptEvent("prompt", text)


CLIENT = AgentClient(
    "claude",
    "claude-code",
    tools={
        "bash": "shell",
        "powershell": "shell",
        **dict.fromkeys(("read", "notebookread"), "read"),
        **dict.fromkeys(("edit", "multiedit", "notebookedit"), "edit"),
        "write": "write",
        "grep": "search",
        **dict.fromkeys(("glob", "ls"), "list"),
    },
    path_arguments=("file_path", "path", "notebook_path"),
    shell_keeps_folder=True,
    # The server outlives a `/clear`, after which this is stale.
    mcp_session=lambda meta: os.environ.get("CLAUDE_CODE_SESSION_ID", ""),
    mcp_call_id="claudecode/toolUseId",
    session_from_hooks=True,
    reports_context=True,
    guides_subagents=False,
    loaded_at_start=_loaded_at_start,
    loaded_on_read=_loaded_on_read,
    read_row=_read_row,
    compaction_mark=b'"subtype":"compact_boundary"',
    transcript_folder=lambda: Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude", "projects"),
)
