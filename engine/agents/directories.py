"""Following a shell's working directory, and the paths that a command names."""

import glob
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ctxdeck.engine.agents import shell
from ctxdeck.engine.system.paths import native_path

MAX_PATHS = 50
_MOVERS = ("cd", "pushd", "popd")
_IN_PLACE = re.compile(r"-[Enrsuz]*i.*|--in-place.*")


@dataclass(frozen=True)
class Visit:
    cwd: str
    """Where the shell ended up."""
    folders: tuple[str, ...]
    """Every folder that it entered on the way, in subshells too."""
    named: tuple[str, ...]
    """What it searched or listed."""
    read: tuple[str, ...]
    """The files that it printed."""
    written: tuple[str, ...]
    """The files that it redirected to, or edited in place."""


def follow(line: str, cwd: str, output: str = "") -> Visit:
    """All paths are absolute and exist, so a `cd` that failed goes nowhere."""
    commands = shell.parse(line)
    trails: dict[tuple[int, ...], list[str]] = {(): [cwd]}
    folders: list[str] = []
    named: list[str] = []
    read: list[str] = []
    written: list[str] = []
    for command in commands:
        trail = _trail(trails, command.subshells)
        written += _files(trail[-1], command.outputs)
        if command.program in _MOVERS and not command.piped:
            if target := _destination(command, trail):
                trail.append(target)
                folders.append(target)
        elif _writes_its_operands(command):
            written += _files(trail[-1], _path_words(command))
        elif command.program in shell.READERS:
            read += _files(trail[-1], [*_path_words(command), *command.inputs])
        elif command.program in shell.SEARCHERS | shell.LISTERS:
            named += [path for word in _path_words(command) if (path := _existing(trail[-1], word))]
    if reported := _reported(commands, output):
        trails[()].append(reported)
        folders.append(reported)
    return Visit(trails[()][-1], _some(folders), _some(named), _some(read), _some(written))


def _some(paths: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(paths))[:MAX_PATHS]


def _trail(trails: dict[tuple[int, ...], list[str]], subshells: tuple[int, ...]) -> list[str]:
    if subshells not in trails:
        trails[subshells] = _trail(trails, subshells[:-1])[-2:]
    return trails[subshells]


def _destination(command: shell.Command, trail: list[str]) -> str | None:
    if command.computed:
        return None
    if command.program == "popd" or command.operands == ["-"]:
        return trail[-2] if len(trail) > 1 else None
    target = _existing(trail[-1], command.operands[0] if command.operands else "~")
    return target if target and os.path.isdir(target) else None


def _path_words(command: shell.Command) -> list[str]:
    # The first operand of these is a pattern or a script, which may happen to be a folder's name too.
    skip = command.program in shell.SEARCHERS | {"sed", "awk"} and "--files" not in command.arguments
    return command.operands[skip : MAX_PATHS + skip]


def _writes_its_operands(command: shell.Command) -> bool:
    in_place = command.program == "sed" and any(map(_IN_PLACE.fullmatch, command.arguments))
    return in_place or command.program == "tee"


def _files(cwd: str, words: Iterable[str]) -> list[str]:
    """A `*` counts only in a file's name, so that no word can start a walk through the tree."""
    paths = []
    for word in words:
        parent, name = os.path.split(word)
        if "*" in name and (folder := _existing(cwd, parent or ".")):
            paths += sorted(glob.glob(os.path.join(glob.escape(folder), name)))[:MAX_PATHS]
        elif path := _existing(cwd, word):
            paths.append(path)
    return list(filter(os.path.isfile, paths))


def _existing(cwd: str, word: str) -> str | None:
    try:
        path = os.path.normpath(os.path.join(cwd, native_path(word)))
    except ValueError:
        return None
    return path if word and os.path.exists(path) else None


def _reported(commands: list[shell.Command], output: str) -> str | None:
    """What `cd ... && pwd` printed, which settles targets that only the shell can work out."""
    moved = False
    for position, command in enumerate(commands):
        moved = moved or command.program in _MOVERS
        if moved and command.program == "pwd" and not command.subshells:
            if any(later.program in _MOVERS for later in commands[position:]):
                continue
            lines = output.strip().split("\n")
            printed = native_path(lines[-1 if position == len(commands) - 1 else 0].strip())
            return os.path.normpath(printed) if os.path.isabs(printed) and os.path.isdir(printed) else None
    return None
