"""What an agent's tool call means, whichever client made it."""

import os
import re
from dataclasses import dataclass
from typing import Any, Literal

from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.workspace import shell
from ctxdeck.engine.workspace.directories import follow

# No client cuts a shell's output below this.
SURELY_SHOWN_CHARS = 8000

Kind = Literal["shell", "read", "edit", "write", "search", "list", "other"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("bash", "shell", "exec_command", "shell_command"), "shell"),
    **dict.fromkeys(("edit", "multiedit", "notebookedit", "apply_patch"), "edit"),
    **dict.fromkeys(("ls", "find", "glob"), "list"),
    "read": "read",
    "write": "write",
    "grep": "search",
}
_PART_ONLY = re.compile(r"\[(?:Showing lines \d|\d+ more lines in file|Line \d+ is )[^\n]*\]\s*\Z")


@dataclass(frozen=True)
class Touches:
    """Where a call went. All paths are absolute."""

    start: str
    files: list[str]
    """Read or changed."""
    places: list[str]
    """Entered, searched or listed."""
    seen_whole: list[str]
    moved_to: str = ""


def touches_of(use: ToolUse, *starts: str) -> Touches:
    """A shell command is tried from each of `starts` until its paths make sense."""
    if kind_of(use) != "shell":
        paths = paths_of(use, starts[0])
        if kind_of(use) in ("search", "list"):
            return Touches(starts[0], [], paths, [])
        return Touches(starts[0], paths, [], paths if shows_whole_file(use) else [])
    line = command_of(use)
    for start in dict.fromkeys(starts):
        visit = follow(line, start, use.output)
        places = [*visit.folders, *visit.named]
        if places or visit.read or visit.written:
            plain = not use.failed and all(part.program in ("cd", "cat") for part in shell.parse(line))
            whole = visit.read if plain and ">" not in line and len(use.output) < SURELY_SHOWN_CHARS else ()
            files = [*visit.read, *visit.written]
            return Touches(start, files, places, list(whole), visit.cwd if visit.folders else "")
    return Touches(starts[0], [], [], [])


def kind_of(use: ToolUse) -> Kind:
    return _KINDS.get(use.tool.lower(), "other")


def command_of(use: ToolUse) -> str:
    return _text(use.arguments, "command", "cmd") if kind_of(use) == "shell" else ""


def paths_of(use: ToolUse, cwd: str) -> list[str]:
    """The absolute paths that a file tool was given."""
    if kind_of(use) in ("shell", "other"):
        return []
    named = [_text(use.arguments, "path", "file_path", "notebook_path")]
    if use.tool == "apply_patch":
        named = shell.patched_files(_text(use.arguments, "command", "input", "patch"))
    return [
        os.path.normpath(os.path.join(cwd, os.path.expanduser(path.removeprefix("@"))))
        for path in named
        if path and "\0" not in path
    ]


def shows_whole_file(use: ToolUse) -> bool:
    """Whether the agent has all of the file's text from this call alone."""
    if use.failed or kind_of(use) not in ("read", "write"):
        return False
    partial = use.arguments.get("limit") or use.arguments.get("offset") not in (None, 0, 1)
    return not partial and not _PART_ONLY.search(use.output[-500:])


def _text(arguments: dict[str, Any], *names: str) -> str:
    return next((value for name in names if isinstance(value := arguments.get(name), str)), "")
