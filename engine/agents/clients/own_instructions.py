"""What the clients that load instruction files by themselves have in common."""

import re
from collections.abc import Iterable
from pathlib import Path

MAX_IMPORTING_BYTES = 64 * 1024

_IMPORT = re.compile(r"(?<!\S)@([\w./-]{0,200}(?:AGENTS|CLAUDE)\.md)\b")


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
