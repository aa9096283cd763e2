"""Anchored code as it is in this worktree now. It is read from disk, so it needs no index and is never stale."""

import functools
import hashlib
import os
import stat
import time
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from ctxdeck.engine.api.memory import Anchor, AnchoredCode, Memory
from ctxdeck.engine.syntax.languages import language_of
from ctxdeck.engine.syntax.model import Parsed
from ctxdeck.engine.syntax.parse import parse_source
from ctxdeck.engine.workspace.decoding import decode
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.secrets import is_secret_file, redact_secrets
from ctxdeck.engine.workspace.stamps import Stamp, stamp_from

MAX_FILE_BYTES = 2_000_000
PARSED_FILES = 16
REMEMBERED_DIGESTS = 8192
EXCERPT_LINES = 12
EXCERPT_LINE_CHARS = 200
# File times are coarse: a second write this soon after the first could leave the same stamp.
SETTLING_NS = 50_000_000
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
        try:
            found = os.stat(self._prefix + path)
        except (OSError, ValueError):
            return None
        if not stat.S_ISREG(found.st_mode):
            return None
        size, modified, changed, inode = stamp_from(found)
        now = time.time_ns()
        return size, modified, now if abs(now - changed) < SETTLING_NS else changed, inode

    def _read(self, path: str, stamp: Stamp) -> str | None:
        """None for what is never read: secret, binary and huge files, git's own, and links that lead out."""
        real = os.path.realpath(self._prefix + path)
        inside = real.removeprefix(self._prefix)
        if inside == real or is_secret_file(path) or is_secret_file(inside) or ".git" in inside.split("/"):
            return None
        try:
            with open(real, "rb") as file:
                return decode(file.read()) if stamp[0] <= MAX_FILE_BYTES else None
        except OSError:
            return None

    def _parse(self, path: str, stamp: Stamp) -> _Source:
        text = redact_secrets(self._read(path, stamp) or "")
        return _Source(text.removesuffix("\n").split("\n") if text else [], parse_source(path, text))

    def _digest_file(self, path: str, stamp: Stamp) -> str:
        text = self._read(path, stamp)
        return UNREAD if text is None else _digest(text.split("\n"))

    def _digest_symbol(self, path: str, stamp: Stamp, symbol: str) -> str:
        source = self._source(path, stamp)
        ranges = source.ranges(symbol)
        return _digest(source.text(ranges)) if ranges else ""


def _digest(lines: list[str]) -> str:
    """Blank lines and trailing spaces are no change."""
    essence = "\n".join(filter(None, map(str.rstrip, lines)))
    return hashlib.blake2b(essence.encode(errors="replace"), digest_size=8).hexdigest()
