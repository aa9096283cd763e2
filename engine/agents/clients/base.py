"""What the engine must know of a client. The defaults suit one that only speaks MCP."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ctxdeck.engine.agents.transcript_rows import Json, Row

ToolKind = Literal["shell", "read", "edit", "write", "search", "list", "other"]
MAX_IMPORTING_BYTES = 64 * 1024

_IMPORT = re.compile(r"(?<!\S)@([\w./-]{0,200}(?:AGENTS|CLAUDE)\.md)\b")


@dataclass(frozen=True)
class AgentClient:
    key: str
    """As `ctxdeck setup` and `ctxdeck hook` take it, and as its modules are named."""
    name: str
    """As its adapter gives it in `origin`, and as sessions show it."""

    tools: Mapping[str, ToolKind] = field(default_factory=dict)
    """Its own tools, by their names in lower case."""
    path_arguments: tuple[str, ...] = ()
    """The arguments in which those tools take a file or a folder."""
    shell_keeps_folder: bool = False
    """A `cd` lasts until the next command, and an event names the folder in which the command ended."""
    delegating_tool: str = ""
    """Runs a subagent whose events cannot be told from its parent's."""

    mcp_name: str = ""
    """What it calls itself to an MCP server, if not `name`."""
    mcp_session: Callable[[Json], str] | None = None
    """The session of an MCP call, from its `_meta`. Without this, each server process is one session."""
    mcp_call_id: str = ""
    """The key in `_meta` of the id that its hooks give the same call. Without one, `call_signature` serves."""
    session_from_hooks: bool = False
    """Its MCP calls may name the wrong session. Its hooks say which one a call, or its process, is in."""
    waits_for_tools: bool = True
    """If not, its first request goes without the tools of an MCP server that is slow to list them."""
    cancels_answered_calls: bool = False
    """It cancels every MCP call once it has the answer."""
    reports_context: bool = False
    """Its events tell of every compaction, and its subagents are sessions of their own."""
    takes_instructions: bool = True
    """It gives its model the MCP server's instructions."""
    guides_subagents: bool = True
    """A subagent has the MCP server's instructions in its first request."""

    loaded_at_start: Callable[[Path], Iterable[Path]] = lambda launch_dir: ()
    """The instruction files that it loads by itself, unless its adapter reports them. We send the others."""
    loaded_on_read: Callable[[Path, Iterable[Path]], Iterable[Path]] = lambda launch_dir, files: ()
    """Those that it loads when its read tool opens these files."""

    read_row: Callable[[Json], Row] = lambda row: Row()
    """What one row of its transcripts says."""
    live_marks: tuple[bytes, ...] = (b'usage"',)
    """One of these is in each row that tells what its hooks do not."""
    compacts_silently: bool = False
    """Only its transcript tells of a compaction."""
    shares_transcript: bool = False
    """Its subagents write into their parent's file."""
    transcript_lags: bool = False
    """A turn's last rows may reach the file after its hook has begun. A `stop` row shows that they have."""
    compaction_mark: bytes = b""
    """Found in the row after which the context starts anew."""
    transcript_folder: Callable[[], Path] | None = None
    """Holds a folder of transcripts for each project, named after its path. `ctxdeck import` reads them."""


def call_signature(tool: str, arguments: Json) -> str:
    """An id on which a hook and the MCP server agree, when the client gives them none."""
    return hashlib.blake2b(json.dumps([tool, arguments], sort_keys=True).encode(), digest_size=8).hexdigest()


def folders_down_to(launch_dir: Path, files: Iterable[Path]) -> list[Path]:
    return [folder for file in files for folder in file.parents if folder.is_relative_to(launch_dir)]


def imported_by(file: Path) -> list[Path]:
    """The instruction files that it pulls in with `@path`."""
    return [file.parent / name for name in _IMPORT.findall(head_of(file))]


def head_of(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as opened:
            return opened.read(MAX_IMPORTING_BYTES).decode(errors="replace")
    except OSError:
        return ""
