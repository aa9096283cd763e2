"""What a tool call did, as far as its name, arguments and output tell, whichever client made it."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ctxdeck.engine.agents import shell
from ctxdeck.engine.agents.clients import CLIENTS
from ctxdeck.engine.agents.clients.base import ToolKind
from ctxdeck.engine.agents.directories import MAX_PATHS, Visit, follow
from ctxdeck.engine.agents.secret_files import hides_its_sources, named_secret_file
from ctxdeck.engine.api.base import MAX_PATH_CHARS
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.memory.sessions.recorder import ToolEffect
from ctxdeck.engine.system.paths import native_path, real_path

# No client cuts a shell's output below this.
SURELY_SHOWN_CHARS = 8000

# With a name that file servers commonly use.
_KINDS: dict[str, ToolKind] = {
    "edit_file": "edit",
    **{name: kind for client in CLIENTS for name, kind in client.tools.items()},
}
_PATH_KEYS = (*(key for client in CLIENTS for key in client.path_arguments), "absolute_path")
_QUERY_KEYS = ("query", "pattern", "name_pattern")
_COMMAND_KEYS = ("command", "cmd")
_SUBJECT_KEYS = (*_QUERY_KEYS, *_COMMAND_KEYS, "decision", "topic", "name", "function_name", *_PATH_KEYS)
OWN_SEARCHES = ("context_search", "search_code", "search_graph")
_SERVER_PREFIX = re.compile(r"^mcp__.+?__|^(?:mcp_)?ctxdeck[_.:/-]+")
_PART_ONLY = re.compile(r"\[(?:Showing lines \d|\d+ more lines in file|Line \d+ is )[^\n]*\]\s*\Z")
_CUT_ANYWHERE = re.compile(r"^\((?:Showing lines|Output capped at) \d|\(line truncated to \d", re.MULTILINE)
MAX_OUTPUT_LINES = 400
_WITH_PATH = re.compile(r"(.{1,500}?):(\d{1,8}):")
_BARE = re.compile(r"\s*(\d{1,8}):")


class ToolCall:
    """Paths are absolute. What needs the file system is worked out on first use, and once."""

    def __init__(self, use: ToolUse, *starts: str) -> None:
        """A shell command is tried from each of `starts` until its paths make sense."""
        self.use = use
        self.name = _SERVER_PREFIX.sub("", use.tool)
        self.kind = _KINDS.get(self.name.lower(), "other")
        # A tool that we do not know may well be a shell.
        self.command = self._text(*_COMMAND_KEYS) if self.kind in ("shell", "other") else ""
        self._starts = starts

    @cached_property
    def read(self) -> list[str]:
        return [*(self._given if self.kind == "read" else ()), *self._visit.read]

    @cached_property
    def edited(self) -> list[str]:
        texts = () if self._given else (text for text in self.use.arguments.values() if isinstance(text, str))
        patched = [path for text in texts for path in self._absolute(shell.patched_files(text))]
        return [*(self._given if self.kind in ("edit", "write") else ()), *patched, *self._visit.written]

    @property
    def places(self) -> list[str]:
        """Entered, searched or listed."""
        given = self._given if self.kind in ("search", "list") else ()
        return [*given, *self._visit.folders, *self._visit.named]

    @property
    def moved_to(self) -> str:
        """Where a `cd` left the shell."""
        return self._visit.cwd if self._visit.folders else ""

    @property
    def seen_whole(self) -> list[str]:
        """The files of which the agent has all the text from this call alone."""
        use = self.use
        # Another server's tool may have read a file of that name somewhere else.
        if use.failed or self.name != use.tool:
            return []
        if self.kind == "write":
            return self._given
        if self.kind == "read":
            options = {key for key, value in use.arguments.items() if value and (key, value) != ("offset", 1)}
            cut = _PART_ONLY.search(use.output[-500:]) or _CUT_ANYWHERE.search(use.output)
            return [] if options - {*_PATH_KEYS} or cut else self._given
        plain = ">" not in self.command and all(part.program in ("cd", "cat") for part in self.commands)
        return self.read if plain and len(use.output) < SURELY_SHOWN_CHARS else []

    @cached_property
    def commands(self) -> list[shell.Command]:
        return shell.parse(self.command)

    @property
    def query(self) -> str:
        """What it searched for, if it was a search."""
        if self.kind == "search" or self.name in OWN_SEARCHES:
            return self._text(*_QUERY_KEYS)
        return next((part.pattern for part in self.commands if part.program in shell.SEARCHERS), "")

    def effect(self, root: Path) -> ToolEffect:
        """For the timeline and the ledger of the project at `root`."""
        secret = named_secret_file([*self._given, *self.read, *self.edited], self.commands, self._visit.cwd)
        subject = (secret or self._text(*_SUBJECT_KEYS, *self.use.arguments)).replace(
            os.path.join(root, ""), ""
        )
        read, edited = _inside(root, self.read), _inside(root, self.edited)
        query, hidden = "" if secret else self.query, hides_its_sources(self.command, self.commands)
        return ToolEffect(self.name, subject, query, read, edited, bool(secret), hidden)

    @cached_property
    def _visit(self) -> Visit:
        for start in dict.fromkeys(self._starts) if self.command else ():
            visit = follow(self.command, start, self.use.output)
            if visit.folders or visit.named or visit.read or visit.written:
                return visit
        return Visit(self._starts[0], (), (), (), ())

    @cached_property
    def _given(self) -> list[str]:
        return self._absolute([self._text(*_PATH_KEYS).removeprefix("@")])

    def _absolute(self, paths: list[str]) -> list[str]:
        usable = (native_path(path) for path in paths if path and "\0" not in path)
        return [os.path.normpath(os.path.join(self._starts[0], path)) for path in usable]

    def _text(self, *keys: str) -> str:
        values = map(self.use.arguments.get, keys)
        return next((value for value in values if value and isinstance(value, str)), "")


def _inside(root: Path, paths: list[str]) -> tuple[str, ...]:
    found = []
    for path in paths[:MAX_PATHS]:
        if path.isprintable() and len(path) < MAX_PATH_CHARS:
            real = Path(real_path(path))
            if real != root and real.is_relative_to(root):
                found.append(real.relative_to(root).as_posix())
    return tuple(dict.fromkeys(found))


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
