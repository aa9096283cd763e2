"""What a tool call did, as far as its name and arguments tell."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxdeck.engine.api.base import MAX_PATH_CHARS
from ctxdeck.engine.workspace import shell
from ctxdeck.engine.workspace.directories import MAX_PATHS, follow
from ctxdeck.engine.workspace.secrets import is_secret_file

# Whether a file is secret shows in the end of its path.
TELLING_CHARS = 300

_PATH_KEYS = ("file_path", "path", "notebook_path", "filePath", "absolute_path")
_QUERY_KEYS = ("query", "pattern", "name_pattern")
_SUBJECT_KEYS = (*_QUERY_KEYS, "command", "cmd", "decision", "topic", "name", "function_name", *_PATH_KEYS)
_READERS = {"read", "read_file", "view", "notebookread"}
_EDITORS = {"edit", "multiedit", "write", "notebookedit", "write_file", "edit_file", "replace"}
_SEARCHERS = {"context_search", "search_code", "search_graph", "grep"}
_VALUED_OPTIONS = {"-A", "-B", "-C", "-m", "-g", "-t", "-T", "-f", "--glob", "--type", "--include"}


@dataclass(frozen=True)
class ToolEffect:
    name: str
    """Without the prefix that clients give to MCP tools."""
    subject: str = ""
    query: str = ""
    read: tuple[str, ...] = ()
    """Project files, relative to the root."""
    edited: tuple[str, ...] = ()
    secret: bool = False
    """It names a secret file, so neither its arguments nor its output may be kept."""


def describe_use(tool: str, arguments: Mapping[str, Any], root: Path, cwd: str = "") -> ToolEffect:
    name = re.sub(r"^mcp__.+?__|^(?:mcp_)?ctxdeck[_.:/]+", "", tool)
    texts = {key: value for key, value in arguments.items() if isinstance(value, str)}
    folder = os.path.join(root, cwd)
    line = _first(texts, ("command", "cmd"))
    commands, visit = shell.parse(line), follow(line, folder)

    given = [os.path.join(folder, texts[key]) for key in _PATH_KEYS if key in texts][:1]
    patched = [os.path.join(folder, path) for text in texts.values() for path in shell.patched_files(text)]
    read = [*(given if name.lower() in _READERS else ()), *visit.read]
    edited = [*(given if name.lower() in _EDITORS else ()), *patched, *visit.written]
    searches = (_pattern(command) for command in commands if command.program in shell.SEARCHERS)
    query = _first(texts, _QUERY_KEYS) if name.lower() in _SEARCHERS else next(searches, "")
    subject = _first(texts, _SUBJECT_KEYS) or next(iter(texts.values()), "")

    named = [*given, *read, *edited, *(word for one in commands for word in _file_words(one, visit.cwd))]
    if secret := next((path for path in named if is_secret_file(path[-TELLING_CHARS:])), ""):
        subject, query = secret, ""
    subject = subject.replace(f"{root}/", "")
    return ToolEffect(name, subject, query, _inside(root, read), _inside(root, edited), bool(secret))


def _first(texts: Mapping[str, str], keys: tuple[str, ...]) -> str:
    return next((texts[key] for key in keys if texts.get(key)), "")


def _pattern(search: shell.Command) -> str:
    pairs = zip(["", *search.arguments], search.arguments, strict=False)
    return next((word for last, word in pairs if word[:1] != "-" and last not in _VALUED_OPTIONS), "")


def _file_words(command: shell.Command, cwd: str) -> Iterator[str]:
    """Of a program that we do not know, only words that name a file: `jq .key` names none."""
    yield from (*command.inputs, *command.outputs)
    if command.program in shell.READERS:
        yield from command.operands
    elif command.program in shell.SEARCHERS:
        pattern = _pattern(command)
        yield from (word for word in command.arguments if word != pattern)
    else:
        yield from (word for word in command.operands[:MAX_PATHS] if os.path.isfile(os.path.join(cwd, word)))


def _inside(root: Path, paths: list[str]) -> tuple[str, ...]:
    found = []
    for path in paths[:MAX_PATHS]:
        if path.isprintable() and len(path) < MAX_PATH_CHARS:
            real = Path(os.path.realpath(path))
            if real != root and real.is_relative_to(root):
                found.append(real.relative_to(root).as_posix())
    return tuple(dict.fromkeys(found))
