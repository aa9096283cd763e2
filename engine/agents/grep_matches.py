"""The lines that an agent's own search found, as far as its output tells."""

import os
import re
from collections.abc import Iterator

from ctxdeck.engine.agents import shell
from ctxdeck.engine.agents.tool_calls import ToolCall

MAX_OUTPUT_LINES = 400
_WITH_PATH = re.compile(r"(.{1,500}?):(\d{1,8}):")
_BARE = re.compile(r"\s*(\d{1,8}):")


def grep_matches(tool: ToolCall, cwd: str) -> Iterator[tuple[str, int]]:
    """Absolute path and line. Only numbered matches count, under a path, after one, or in the one file searched."""
    if tool.use.failed or not (
        tool.kind == "search" or any(part.program in shell.SEARCHERS for part in tool.commands)
    ):
        return
    given = [*tool.places, *tool.read]
    files = [path for path in dict.fromkeys(given) if os.path.isfile(path)]
    # A shell prints paths from where it runs, and some search tools from the folder that they were given.
    folders = [
        tool.moved_to or cwd,
        cwd,
        *(os.path.dirname(path) if path in files else path for path in given[:4]),
    ]
    known: dict[str, str] = {}

    def find(spelt: str) -> str:
        if spelt not in known:
            options = (os.path.normpath(os.path.join(folder, spelt)) for folder in folders)
            known[spelt] = next(filter(os.path.isfile, options), "")
        return known[spelt]

    current = files[0] if len(files) == 1 else ""
    for line in tool.use.output.split("\n", MAX_OUTPUT_LINES)[:MAX_OUTPUT_LINES]:
        if (found := _WITH_PATH.match(line)) and (path := find(found[1])):
            yield path, int(found[2])
        elif found := _BARE.match(line):
            if current:
                yield current, int(found[1])
        elif 0 < len(line) < 500:
            current = find(line.strip()) or current
