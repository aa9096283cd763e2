"""Reading one of the project's files, or saying why it is skipped."""

import os
import re
import stat
import time
from dataclasses import dataclass
from pathlib import Path

from ctxdeck.engine.system.files import open_to_read, status
from ctxdeck.engine.workspace.decoding import decode
from ctxdeck.engine.workspace.notebooks import Cell, NotANotebook, read_notebook
from ctxdeck.engine.workspace.secrets import is_secret_file, redact_secrets
from ctxdeck.engine.workspace.stamps import seconds_until_settled

MAX_FILE_BYTES = 2 * 1024 * 1024
# Most of a notebook is output. The usual limit applies to its cells' sources.
MAX_NOTEBOOK_BYTES = 32 * 1024 * 1024
MINIFIED_LINE_CHARS = 1000

_LOCK_FILE = re.compile(
    r"(?:\.lockb?|\.lockfile|[-.]lock\.(?:json|ya?ml|hcl)|(?:^|/)(?:npm-shrinkwrap\.json|go\.(?:work\.)?sum"
    r"|Package\.resolved|pylock\.(?:\w+\.)?toml))$"
)
_MINIFIED_NAME = re.compile(r"[.-]min\.(?:[cm]?js|css)$|\.(?:[cm]?js|css|ts)\.map$")
_PROSE_NAME = re.compile(r"\.(?:md|mdx|markdown|txt|rst|adoc|tex|org)$|(?:^|/)[A-Z]+$")


class Skipped(Exception):
    """The message is the reason, as `ctxdeck why` gives it."""


@dataclass(frozen=True)
class FileText:
    text: str
    cells: list[Cell]
    kernel: str
    """A notebook's language, if that is not Python."""


def read_source(root: str, path: str, *, redact: bool) -> FileText:
    return source_text(path, read_raw(root, path), redact=redact)


def read_raw(root: str, path: str) -> bytes:
    if is_secret_file(path):
        raise Skipped("secret file, never read")
    if _LOCK_FILE.search(path):
        raise Skipped("lock file")
    if _MINIFIED_NAME.search(path):
        raise Skipped("minified, by its name")
    try:
        return read_bytes(root, path, MAX_NOTEBOOK_BYTES if _is_notebook(path) else MAX_FILE_BYTES)
    except OSError as error:
        raise Skipped(f"unreadable: {error.strerror}") from None


def source_text(path: str, raw: bytes, *, redact: bool) -> FileText:
    text = decode(raw)
    if text is None:
        raise Skipped("binary")
    cells: list[Cell] = []
    kernel = ""
    if _is_notebook(path):
        try:
            text, cells, kernel = read_notebook(text)
        except NotANotebook as error:
            raise Skipped(f"not a valid notebook: {error}") from None
        if len(text) > MAX_FILE_BYTES:
            raise Skipped("too large: its cells hold over 2 MB")
    elif _is_minified(path, text):
        raise Skipped(f"minified: mostly lines of over {MINIFIED_LINE_CHARS:,} characters")
    return FileText(redact_secrets(text, path) if redact else text, cells, kernel)


def _is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_bytes(root: str, path: str, limit: int) -> bytes:
    full = os.path.join(root, path)
    if _passes_a_link(root, path):
        raise Skipped(_link_reason(Path(root), Path(os.path.realpath(full))))
    found = status(full, follow_symlinks=False)
    if not stat.S_ISREG(found.st_mode):
        raise Skipped("not a regular file")
    if found.st_size > limit:
        raise Skipped(f"too large: over {limit >> 20} MB")
    if unsettled := seconds_until_settled(found.st_ctime_ns):
        time.sleep(unsettled)
    with open(open_to_read(full), "rb", buffering=0) as file:
        return file.read() or b""


def _passes_a_link(root: str, path: str) -> bool:
    """The root is a real path already, so only the parts below it are looked at."""
    walked = root.rstrip("/")
    for part in path.split("/"):
        walked = f"{walked}/{part}"
        if part == ".." or stat.S_ISLNK(status(walked, follow_symlinks=False).st_mode):
            return True
    return False


def _link_reason(root: Path, target: Path) -> str:
    if not target.is_relative_to(root):
        return "link that leads outside the project"
    if not os.path.exists(target):
        return "link to nothing"
    name = target.relative_to(root).as_posix().encode(errors="backslashreplace").decode()
    return f"link to {name}, which counts under its own name"


def _is_minified(path: str, text: str) -> bool:
    if len(text) < 2 * MINIFIED_LINE_CHARS or len(text) < 150 * text.count("\n"):
        return False
    long_lines = [line for line in text.split("\n") if len(line) > MINIFIED_LINE_CHARS]
    # Prose is often saved as one line per paragraph.
    return sum(map(len, long_lines)) > 0.8 * len(text) and not _PROSE_NAME.search(path)
