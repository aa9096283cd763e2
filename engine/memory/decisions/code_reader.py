"""The repository's code as it is in this worktree now. It is read from disk, so it is never stale."""

import dataclasses
import functools
import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ctxdeck.engine.api.memory import Anchor, AnchoredCode
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import enclosing_worktree
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.syntax.model import Parsed
from ctxdeck.engine.syntax.parse import parse_source
from ctxdeck.engine.workspace.guard import is_unsafe_folder
from ctxdeck.engine.workspace.listing import EVERYTHING, Lister
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.reading import Skipped, read_source
from ctxdeck.engine.workspace.secrets import is_secret_file
from ctxdeck.engine.workspace.stamps import FOLDER, MISSING, Stamp, stamp_of

PARSED_FILES = 16
REMEMBERED_DIGESTS = 8192
UNREAD = "unread"

Range = tuple[int, int]


@dataclass(frozen=True)
class Source:
    lines: list[str]
    parsed: Parsed

    @staticmethod
    @functools.lru_cache(2 * PARSED_FILES)
    def of(path: str, text: str) -> "Source":
        return Source(text.removesuffix("\n").split("\n") if text else [], parse_source(path, text))

    def symbols(self) -> list[str]:
        chunked = dict.fromkeys(chunk.symbol for chunk in self.parsed.chunks if chunk.symbol)
        own_names = {symbol.rpartition(".")[2] for symbol in chunked}
        return [*chunked, *{name.name: None for name in self.parsed.names if name.name not in own_names}]

    def ranges(self, symbol: str) -> list[Range]:
        """With its members. A definition too small for a chunk of its own runs to the next one."""
        chunks = self.parsed.chunks
        members = (f"{symbol}.", f"{symbol} > ")
        if found := [(c.start, c.end) for c in chunks if c.symbol == symbol or c.symbol.startswith(members)]:
            return found
        # A type that shrinks into one chunk takes its members' chunks with it.
        owner, _, own_name = symbol.rpartition(".")
        within = self.ranges(owner) if owner else [(chunk.start, chunk.end) for chunk in chunks]
        for line in (name.line for name in self.parsed.names if name.name == own_name):
            for start, end in within:
                if start <= line <= end:
                    later = [name.line - 1 for name in self.parsed.names if line < name.line <= end]
                    return [(line, min(later, default=end))]
        return []

    def text(self, ranges: Iterable[Range]) -> list[str]:
        return [line for start, end in ranges for line in self.lines[start - 1 : end]]


class CodeReader:
    """Paths start at the top of the repository, because all projects in it share one memory."""

    def __init__(self, project: Project) -> None:
        self.project = project
        top = enclosing_worktree(str(project.root)) if project.repository else None
        self._repository = dataclasses.replace(project, root=Path(top)) if top else project
        self._prefix = os.path.join(self._repository.root, "")
        self.folder = "".join(f"{part}/" for part in project.root.relative_to(self._repository.root).parts)
        """Where the project lies in the repository: empty, or ending in `/`."""
        self._source = functools.lru_cache(PARSED_FILES)(self._parse)
        self._file_digest = functools.lru_cache(REMEMBERED_DIGESTS)(self._digest_file)
        self._symbol_digest = functools.lru_cache(REMEMBERED_DIGESTS)(self._digest_symbol)

    def in_project(self, path: str) -> str:
        """The path from the project's root. Empty if it lies outside."""
        return path.removeprefix(self.folder) if path.startswith(self.folder) else ""

    def anchor(self, path: str, symbol: str = "") -> Anchor | None:
        """An anchor on the code as it is now; None if there is no such code."""
        if path.endswith("/"):
            return Anchor(path) if os.path.isdir(self._prefix + path) else None
        if not (stamp := self.stamp(path)):
            return None
        file_digest = self._file_digest(path, stamp)
        digest = self._symbol_digest(path, stamp, symbol) if symbol else file_digest
        return Anchor(path, symbol, "current", file_digest, digest) if digest else None

    def source(self, path: str) -> Source:
        return self._source(path, self.stamp(path))

    def symbols(self, path: str) -> list[str]:
        return self.source(path).symbols()

    def symbol_at(self, path: str, line: int) -> str:
        chunks = self.source(path).parsed.chunks
        return next((chunk.symbol for chunk in chunks if chunk.start <= line <= chunk.end), "")

    def ranges(self, anchor: Anchor) -> list[Range]:
        return self.source(anchor.path).ranges(anchor.symbol)

    def files(self, scopes: Iterable[str] = (EVERYTHING,)) -> dict[str, Stamp]:
        """Those that git does not ignore, in these files and folders."""
        if self.project.repository is None and is_unsafe_folder(self.project.root):
            return {}
        return Lister(self._repository, ()).files({scope.rstrip("/") for scope in scopes})

    def changed_at(self, path: str) -> float:
        """When a file or folder was last written, or given its name."""
        try:
            return os.stat(self._prefix + path).st_ctime
        except OSError:
            return 0

    def stamp(self, path: str) -> Stamp | None:
        stamp = MISSING if "\0" in path else stamp_of(self._prefix + path, follow_links=True)
        return None if stamp in (MISSING, FOLDER) else stamp

    def read(self, path: str, *, redact: bool) -> str | None:
        """None for git's own files, and for all that the index skips."""
        try:
            real = self._repository.relative(os.path.realpath(self._prefix + path))
            if ".git" in real.split("/") or is_secret_file(path):
                return None
            return read_source(str(self._repository.root), real, redact=redact).text
        except (Skipped, EngineError):
            return None

    def _parse(self, path: str, stamp: Stamp | None) -> Source:
        return Source.of(path, (stamp and self.read(path, redact=True)) or "")

    def _digest_file(self, path: str, stamp: Stamp) -> str:
        text = self.read(path, redact=False)
        return UNREAD if text is None else digest_of(text.split("\n"))

    def _digest_symbol(self, path: str, stamp: Stamp, symbol: str) -> str:
        source = self._source(path, stamp)
        ranges = source.ranges(symbol)
        return digest_of(source.text(ranges)) if ranges else ""


def essence_of(lines: Iterable[str]) -> list[str]:
    """Blank lines and trailing spaces are no change."""
    return list(filter(None, map(str.rstrip, lines)))


def digest_of(lines: Iterable[str]) -> str:
    return hashlib.blake2b("\n".join(essence_of(lines)).encode(errors="replace"), digest_size=8).hexdigest()


@dataclass(frozen=True)
class KeptCode:
    start_line: int
    text: str
    symbols: tuple[str, ...]


def keep_code(db: Connection, memory: int, code: AnchoredCode) -> None:
    """Earlier versions stay, under their digests, so that an undo finds them again."""
    if code.now:
        db.run(
            "INSERT OR IGNORE INTO kept_code VALUES (?, ?, ?, ?, ?, ?)",
            memory,
            code.anchor.name,
            code.anchor.digest,
            code.start_line,
            code.now,
            json.dumps(code.symbols),
        )


def kept_code(db: Connection, memory: int, stored: Anchor) -> KeptCode | None:
    row = db.run(
        "SELECT start_line, text, symbols FROM kept_code WHERE memory = ? AND anchor = ? AND digest = ?",
        memory,
        stored.name,
        stored.digest,
    ).fetchone()
    return KeptCode(row[0], row[1], tuple(json.loads(row[2]))) if row else None
