"""Anchored code as it is in this worktree now. It is read from disk, so it needs no index and is never stale."""

import functools
import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from ctxdeck.engine.api.memory import Anchor, AnchoredCode, Memory
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.syntax.languages import language_of
from ctxdeck.engine.syntax.model import Parsed
from ctxdeck.engine.syntax.parse import parse_source
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.reading import Skipped, read_source
from ctxdeck.engine.workspace.secrets import is_secret_file
from ctxdeck.engine.workspace.stamps import FOLDER, MISSING, Stamp, stamp_of

PARSED_FILES = 16
REMEMBERED_DIGESTS = 8192
EXCERPT_LINES = 12
EXCERPT_LINE_CHARS = 200
UNREAD = "unread"

Range = tuple[int, int]


@dataclass(frozen=True)
class _Source:
    lines: list[str]
    parsed: Parsed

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


class WorktreeCode:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._prefix = os.path.join(project.root, "")
        self._source = functools.lru_cache(PARSED_FILES)(self._parse)
        self._file_digest = functools.lru_cache(REMEMBERED_DIGESTS)(self._digest_file)
        self._symbol_digest = functools.lru_cache(REMEMBERED_DIGESTS)(self._digest_symbol)

    def anchor(self, path: str, symbol: str = "") -> Anchor | None:
        """An anchor on the code as it is now; None if there is no such code."""
        if path.endswith("/"):
            return Anchor(path) if os.path.isdir(self._prefix + path) else None
        if not (stamp := self._stamp(path)) or not (file_digest := self._file_digest(path, stamp)):
            return None
        digest = self._symbol_digest(path, stamp, symbol) if symbol else file_digest
        return Anchor(path, symbol, "current", file_digest, digest) if digest else None

    def symbols(self, path: str) -> list[str]:
        return self._source(path, stamp).symbols() if (stamp := self._stamp(path)) else []

    def symbol_at(self, path: str, line: int) -> str:
        chunks = self._source(path, stamp).parsed.chunks if (stamp := self._stamp(path)) else []
        return next((chunk.symbol for chunk in chunks if chunk.start <= line <= chunk.end), "")

    def ranges(self, anchor: Anchor) -> list[Range]:
        stamp = self._stamp(anchor.path)
        return self._source(anchor.path, stamp).ranges(anchor.symbol) if stamp else []

    def checked(self, memory: Memory) -> Memory:
        """With the status of each anchor, and the review flag, filled in."""
        if not memory.anchors:
            return memory
        anchors = list(map(self.checked_anchor, memory.anchors))
        moved = any(anchor.status != "current" for anchor in anchors)
        review = moved and memory.by == "owner" and memory.state == "active"
        return msgspec.structs.replace(memory, anchors=anchors, review=review)

    def checked_anchor(self, anchor: Anchor) -> Anchor:
        now = self.anchor(anchor.path)
        # Only a file that has changed needs parsing.
        if now and anchor.symbol and now.file_digest != anchor.file_digest:
            now = self.anchor(anchor.path, anchor.symbol)
        elif now and anchor.symbol:
            return anchor
        status = "gone" if now is None else "current" if now.digest == anchor.digest else "changed"
        return msgspec.structs.replace(anchor, status=status)

    def excerpt(self, anchor: Anchor) -> AnchoredCode:
        status = self.checked_anchor(anchor).status
        now = msgspec.structs.replace(self.anchor(anchor.path, anchor.symbol) or anchor, status=status)
        if status == "gone" or not (stamp := self._stamp(anchor.path)):
            return AnchoredCode(now)
        source = self._source(anchor.path, stamp)
        ranges = source.ranges(anchor.symbol) if anchor.symbol else [(1, len(source.lines))]
        if not ranges:
            return AnchoredCode(now)
        lines = source.text([(ranges[0][0], ranges[-1][1])])
        shown = [line[:EXCERPT_LINE_CHARS] for line in lines[:EXCERPT_LINES]]
        return AnchoredCode(now, ranges[0][0], shown, len(lines) - len(shown), language_of(anchor.path))

    def _stamp(self, path: str) -> Stamp | None:
        stamp = MISSING if "\0" in path else stamp_of(self._prefix + path, follow_links=True)
        return None if stamp in (MISSING, FOLDER) else stamp

    def _read(self, path: str, *, redact: bool) -> str | None:
        """None for git's own files, and for all that the index skips."""
        try:
            real = self.project.relative(os.path.realpath(self._prefix + path))
            if ".git" in real.split("/") or is_secret_file(path):
                return None
            return read_source(str(self.project.root), real, redact=redact).text
        except (Skipped, EngineError):
            return None

    def _parse(self, path: str, stamp: Stamp) -> _Source:
        text = self._read(path, redact=True) or ""
        return _Source(text.removesuffix("\n").split("\n") if text else [], parse_source(path, text))

    def _digest_file(self, path: str, stamp: Stamp) -> str:
        text = self._read(path, redact=False)
        return UNREAD if text is None else _digest(text.split("\n"))

    def _digest_symbol(self, path: str, stamp: Stamp, symbol: str) -> str:
        source = self._source(path, stamp)
        ranges = source.ranges(symbol)
        return _digest(source.text(ranges)) if ranges else ""


def _digest(lines: list[str]) -> str:
    """Blank lines and trailing spaces are no change."""
    essence = "\n".join(filter(None, map(str.rstrip, lines)))
    return hashlib.blake2b(essence.encode(errors="replace"), digest_size=8).hexdigest()
