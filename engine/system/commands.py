"""Command lines, as the user's shell reads them."""

import os
import re
import shlex
import sys
from collections.abc import Iterable


def quote_argument(word: str) -> str:
    if sys.platform != "win32":
        return shlex.quote(word)
    # An agent may use cmd, PowerShell or git-bash. All three take forward slashes, and quotes inside a word.
    # PowerShell would take a word that opens with a quote for a string, not a program.
    parts = word.replace("\\", "/").split("/")
    return "/".join(part if re.fullmatch(r"[\w.:+-]*", part) else f'"{part}"' for part in parts) or '""'


def join_command(words: Iterable[str]) -> str:
    return " ".join(map(quote_argument, words))


def split_command(line: str) -> list[str]:
    """Raises `ValueError`. On Windows a backslash is no escape."""
    return shlex.split(line.replace("\\", "\\\\") if sys.platform == "win32" else line)


def installed_script(name: str) -> str | None:
    """The program that was installed beside this Python, if any."""
    folder = os.path.dirname(sys.executable)
    places = [f"{name}.exe", os.path.join("Scripts", f"{name}.exe")] if sys.platform == "win32" else [name]
    return next(filter(os.path.exists, (os.path.join(folder, place) for place in places)), None)
