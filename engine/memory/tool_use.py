"""What a tool call did, as far as its name and arguments tell."""

import glob
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxdeck.engine.workspace.secrets import is_secret_file

MAX_COMMAND_CHARS = 4000
MAX_PATHS = 50

_PATH_KEYS = ("file_path", "path", "notebook_path", "filePath", "absolute_path")
_QUERY_KEYS = ("query", "pattern", "name_pattern")
_SUBJECT_KEYS = (*_QUERY_KEYS, "command", "cmd", "decision", "topic", "name", "function_name", *_PATH_KEYS)
_READERS = {"read", "read_file", "view", "notebookread"}
_EDITORS = {"edit", "multiedit", "write", "notebookedit", "write_file", "edit_file", "replace"}
_SEARCHERS = {"context_search", "search_code", "search_graph", "grep"}
_SHELL_READERS = {"cat", "head", "tail", "sed", "nl", "less", "more", "bat"}
_SHELL_SEARCHERS = {"grep", "egrep", "rg", "ag"}
_VALUED_OPTIONS = {"-A", "-B", "-C", "-m", "-g", "-t", "-T", "-f", "--glob", "--type", "--include"}
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.{1,1000})$", re.MULTILINE)


@dataclass(frozen=True)
class ToolUse:
    name: str
    """Without the prefix that clients give to MCP tools."""
    subject: str = ""
    query: str = ""
    read: tuple[str, ...] = ()
    """Project files, relative to the root."""
    edited: tuple[str, ...] = ()
    secret: bool = False
    """It names a secret file, so neither its arguments nor its output may be kept."""


def describe_use(tool: str, arguments: Mapping[str, Any], root: Path, cwd: str = "") -> ToolUse:
    name = re.sub(r"^mcp__.+?__|^(?:mcp_)?ctxdeck[_.:/]+", "", tool)
    texts = {key: value for key, value in arguments.items() if isinstance(value, str)}
    folder = os.path.join(root, cwd)
    named = [texts[key] for key in _PATH_KEYS if key in texts][:1]
    read = [os.path.join(folder, path) for path in named if name.lower() in _READERS]
    edited = [os.path.join(folder, path) for path in named if name.lower() in _EDITORS]
    edited += [os.path.join(folder, path) for text in texts.values() for path in _PATCHED.findall(text)]
    query = _first(texts, _QUERY_KEYS) if name.lower() in _SEARCHERS else ""
    for program, *words in _commands(_first(texts, ("command", "cmd"))):
        if program == "cd" and words:
            folder = os.path.join(folder, words[0])
        elif program in _SHELL_SEARCHERS:
            query = query or _searched(words)
            named += [word for word in words if word != query]
        elif program in _SHELL_READERS:
            named += words
            files = [path for word in words for path in _expanded(folder, word) if os.path.isfile(path)]
            (edited if program == "sed" and "-i" in words else read).extend(files)
    subject = _first(texts, _SUBJECT_KEYS) or next(iter(texts.values()), "")
    secret = any(is_secret_file(path[-300:]) for path in (*named, *edited))
    if secret:
        subject, query = next(path for path in (*named, *edited) if is_secret_file(path[-300:])), ""
    return ToolUse(
        name, subject.replace(f"{root}/", ""), query, _inside(root, read), _inside(root, edited), secret
    )


def _first(texts: Mapping[str, str], keys: tuple[str, ...]) -> str:
    return next((texts[key] for key in keys if texts.get(key)), "")


def _commands(line: str) -> Iterator[list[str]]:
    """The simple commands of a shell line, without what they redirect to."""
    lexer = shlex.shlex(line[:MAX_COMMAND_CHARS].replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    redirected = False
    try:
        for word in lexer:
            if word and not word.strip(";&|()"):
                if words:
                    yield words
                words, redirected = [], False
            elif word.startswith(">"):
                redirected = True
            elif not redirected:
                words.append(word)
    except ValueError:
        pass  # An unclosed quote: the words before it still count.
    if words:
        yield words


def _expanded(folder: str, word: str) -> list[str]:
    """A `*` counts only in a file's name, so that no word can start a walk through the tree."""
    parent, name = os.path.split(os.path.join(folder, word))
    if "*" not in name or not parent.isprintable():
        return [os.path.join(parent, name)]
    return sorted(glob.glob(os.path.join(glob.escape(parent), name)))[:MAX_PATHS]


def _searched(words: list[str]) -> str:
    pairs = zip(["", *words], words, strict=False)
    return next((word for last, word in pairs if word[:1] != "-" and last not in _VALUED_OPTIONS), "")


def _inside(root: Path, paths: list[str]) -> tuple[str, ...]:
    found = []
    for path in paths[:MAX_PATHS]:
        if path.isprintable() and len(path) < MAX_COMMAND_CHARS:
            real = Path(os.path.realpath(path))
            if real != root and real.is_relative_to(root):
                found.append(real.relative_to(root).as_posix())
    return tuple(dict.fromkeys(found))
