"""Gemini CLI."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctxdeck.engine.agents.clients.base import AgentClient, folders_down_to, head_of, imported_by
from ctxdeck.engine.agents.transcript_rows import Json, Row, TranscriptEvent, count_at, object_at, text_at
from ctxdeck.engine.api.sessions import Usage

# It writes this reply to its own summary. Its PreCompress hook tells nothing: that runs before every request.
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_FILE_NAMES = re.compile(r'^[^/\n]*"fileName"\s*:\s*("[^"]*"|\[[^\]]*\])', re.MULTILINE)


def settings_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def _instruction_files(folders: Iterable[Path], launch_dir: Path) -> Iterator[Path]:
    """GEMINI.md, which may import ours or be a link to one, or whatever `context.fileName` names."""
    settings = (head_of(folder / "settings.json") for folder in (launch_dir / ".gemini", settings_folder()))
    named = next(filter(None, map(_FILE_NAMES.search, settings)), None)
    names = re.findall(r'"([^"/\\\0]+)"', named[1]) if named else ["GEMINI.md"]
    for file in (folder / name for folder in folders for name in names):
        yield file
        yield from imported_by(file)


def _read_row(row: Json) -> Row:
    """Only what its hooks leave out: token usage and compactions."""
    if text_at(row, "type") != "gemini":
        return Row()
    if row.get("content") == [{"text": _AFTER_SUMMARY}]:
        return Row([TranscriptEvent("compaction")])
    read, cached, for_tools, said, thought = (
        count_at(object_at(row, "tokens"), key) for key in ("input", "cached", "tool", "output", "thoughts")
    )
    usage = Usage(max(0, read - cached) + for_tools, said + thought, cached)
    return Row([TranscriptEvent("usage", name=text_at(row, "model"), id=text_at(row, "id"), usage=usage)])


CLIENT = AgentClient(
    "gemini",
    "gemini-cli",
    tools={
        "run_shell_command": "shell",
        "read_file": "read",
        "replace": "edit",
        "write_file": "write",
        "grep_search": "search",
        **dict.fromkeys(("glob", "list_directory"), "list"),
    },
    path_arguments=("file_path", "dir_path"),
    delegating_tool="invoke_agent",
    mcp_name="gemini-cli-mcp-client",
    mcp_session=lambda meta: "",
    session_from_hooks=True,
    loaded_at_start=lambda launch_dir: _instruction_files((launch_dir, *launch_dir.parents), launch_dir),
    loaded_on_read=lambda launch_dir, files: _instruction_files(
        folders_down_to(launch_dir, files), launch_dir
    ),
    read_row=_read_row,
    live_marks=(b'"tokens":', _AFTER_SUMMARY.encode()),
    compacts_silently=True,
)
