"""How anchored code stands in this worktree: current, changed, moved or gone."""

import functools
import heapq
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace
from rapidfuzz.distance import Indel

from ctxdeck.engine.api.memory import ABSENT, Anchor, AnchoredCode, Memory
from ctxdeck.engine.memory.decisions.code_reader import (
    UNREAD,
    CodeReader,
    KeptCode,
    digest_of,
    essence_of,
    kept_code,
)
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.syntax.languages import language_of
from ctxdeck.engine.workspace.project import Project

EXCERPT_LINES = 12
EXCERPT_LINE_CHARS = 200
MAX_KEPT_CHARS = 100_000
MAX_KEPT_FILES = 200
MAX_CANDIDATES = 200
# The share of its lines, or of a folder's files, that code must keep to count as the same code.
LEAST_LIKENESS = 0.6
SAME = 1.0
_NOTHING = (UNREAD, digest_of([]))

Match = tuple[float, str, str]
"""How alike it is, its path and its symbol."""


class MoveFinder:
    """Goes by content, so a move need not be staged or committed.

    For one look at the worktree. With `among`, only those files are searched."""

    def __init__(self, code: CodeReader, among: Collection[str] | None) -> None:
        self._code = code
        self._among = among

    def find(self, gone: Anchor, kept: KeptCode | None, since: float) -> Match | None:
        """The one best match among what has appeared or changed after `since`. A tie is no match."""
        if gone.path.endswith("/"):
            matches = self._folders(gone, kept, since)
        else:
            files = ((path, self._code.stamp(path)) for path in self._candidates(gone, since))
            matches = (match for file in files for match in _likenesses(self._code, gone, kept, *file))
        best = heapq.nlargest(2, (match for match in matches if match[0] >= LEAST_LIKENESS))
        return best[0] if best and (len(best) == 1 or best[0][0] > best[1][0]) else None

    @functools.cached_property
    def _files(self) -> dict[str, float]:
        return {path: stamp[2] / 1e9 for path, stamp in self._code.files().items()}

    def _candidates(self, gone: Anchor, since: float) -> list[str]:
        name, ending = posixpath.basename(gone.path), posixpath.splitext(gone.path)[1]
        files = self._files if self._among is None else {p: self._code.changed_at(p) for p in self._among}
        recent = (path for path, at in files.items() if at > since and path.endswith(ending))
        newest = heapq.nlargest(MAX_CANDIDATES, recent, key=files.__getitem__)
        # Moving a folder leaves the times of its files as they were.
        folder_is_gone = not self._code.anchor(f"{posixpath.dirname(gone.path) or '.'}/")
        namesakes = (path for path in files if folder_is_gone and posixpath.basename(path) == name)
        carried = [path for path in namesakes if self._arrived(posixpath.dirname(path), gone.path, since)]
        return list({gone.path, *newest, *carried[:MAX_CANDIDATES]})

    def _folders(self, gone: Anchor, kept: KeptCode | None, since: float) -> Iterator[Match]:
        names = set(kept.text.split("\n")) if kept else set()
        own_name = f"/{posixpath.basename(gone.path[:-1])}/"
        held: Counter[str] = Counter()
        for path in self._files:
            for slash in re.finditer("/", path):
                folder, rest = path[: slash.end()], path[slash.end() :]
                if rest in names or (not names and f"/{folder}".endswith(own_name)):
                    held[folder] += 1
        for folder, count in held.items():
            if self._arrived(folder[:-1], gone.path, since):
                yield (count / len(names) if names else SAME), folder, ""

    def _arrived(self, folder: str, old_path: str, since: float) -> bool:
        while folder and not old_path.startswith(f"{folder}/"):
            if self._code.changed_at(folder) > since:
                return True
            folder = posixpath.dirname(folder)
        return False


@functools.lru_cache(8192)
def _likenesses(
    code: CodeReader, gone: Anchor, kept: KeptCode | None, path: str, stamp: object
) -> tuple[Match, ...]:
    text = code.read(path, redact=False)
    if text is None or gone.digest in _NOTHING:
        return ()
    if not gone.symbol:
        return ((_likeness(text.split("\n"), gone, kept), path, ""),)
    if path == gone.path:
        symbols = [each for each in code.symbols(path) if kept and each not in kept.symbols]
        owner, _, own_name = gone.symbol.rpartition(".")
        # The members of a small type are listed by their own names.
        if owner:
            spelt = (
                (each,) if "." in each else (f"{each}.{own_name}", f"{owner}.{each}") for each in symbols
            )
            symbols = list(dict.fromkeys(name for names in spelt for name in names))
    elif gone.symbol.rpartition(" > ")[2].rpartition(".")[2] in text:
        symbols = [gone.symbol]
    else:
        return ()
    source = code.source(path)
    bodies = {symbol: source.text(source.ranges(symbol)) for symbol in symbols}
    return tuple(
        (_likeness(_named_back(lines, symbol, gone.symbol), gone, kept), path, symbol)
        for symbol, lines in bodies.items()
        if lines
    )


def _named_back(lines: list[str], symbol: str, old_symbol: str) -> list[str]:
    for new, old in zip(reversed(symbol.split(".")), reversed(old_symbol.split(".")), strict=False):
        name = re.compile(rf"(?<!\w){re.escape(new)}(?!\w)")
        lines = [old.join(name.split(line)) for line in lines]
    return lines


def _likeness(lines: list[str], gone: Anchor, kept: KeptCode | None) -> float:
    if digest_of(lines) == gone.digest:
        return SAME
    if kept is None:
        return 0
    # Only the same digest is the same code: the kept text may be cut or redacted.
    return 0.99 * Indel.normalized_similarity(essence_of(kept.text.split("\n")), essence_of(lines))


class WorktreeCode(CodeReader):
    """Without a store there is no kept code, so an anchor follows only a move that changed nothing."""

    def __init__(self, project: Project, store: MemoryStore | None = None) -> None:
        super().__init__(project)
        self._store = store
        self._moved: dict[Anchor, tuple[Anchor, bool]] = {}

    def anchor_named(self, path: str, symbol: str) -> Anchor:
        """For a name from a file, whose code this worktree may lack."""
        return self.anchor(path, symbol) or Anchor(path, symbol, "current", ABSENT)

    def checked(self, memory: Memory) -> Memory:
        return self.all_checked([memory])[0]

    def all_checked(self, memories: Iterable[Memory], among: Collection[str] | None = None) -> list[Memory]:
        """With each anchor's status and present place, and the review flag. Moved code is sought `among`."""
        moves = MoveFinder(self, among)
        checked = []
        for memory in memories:
            if memory.anchors:
                anchors = [self._followed(memory, anchor, moves) for anchor in memory.anchors]
                in_force = memory.by == "owner" and memory.state == "active"
                memory = replace(memory, anchors=anchors, review=in_force and any(a.drifted for a in anchors))
            checked.append(memory)
        return checked

    def in_place(self, anchor: Anchor) -> Anchor:
        """With its status, taking no move into account."""
        now = self.anchor(anchor.path)
        # Only a file that has changed needs parsing.
        if now and anchor.symbol and now.file_digest != anchor.file_digest:
            now = self.anchor(anchor.path, anchor.symbol)
        elif now and anchor.symbol:
            return anchor
        status = "gone" if now is None else "current" if now.digest == anchor.digest else "changed"
        return replace(anchor, status=status)

    def excerpts(self, stored: Memory, checked: Memory) -> list[AnchoredCode]:
        found = []
        for was, anchor in zip(stored.anchors, checked.anchors, strict=True):
            code = self.excerpt(anchor)
            if code.path and (kept := self._kept(stored, was)):
                code = replace(code, then=kept.text, then_start_line=kept.start_line)
            found.append(code)
        return found

    def excerpt(self, checked: Anchor) -> AnchoredCode:
        anchor = self.anchor(checked.path, checked.symbol) or checked
        anchor = replace(anchor, status=checked.status, moved_from=checked.moved_from)
        bare = AnchoredCode(anchor, path=self.in_project(anchor.path))
        if anchor.status == "gone" or not bare.path:
            return bare
        if anchor.path.endswith("/"):
            names = sorted(path.removeprefix(anchor.path) for path in self.files([anchor.path]))
            return replace(bare, now="\n".join(names[:MAX_KEPT_FILES]))
        source = self.source(anchor.path)
        ranges = source.ranges(anchor.symbol) if anchor.symbol else [(1, len(source.lines))]
        lines = source.text([(ranges[0][0], ranges[-1][1])]) if ranges else []
        shown = [line[:EXCERPT_LINE_CHARS] for line in lines[:EXCERPT_LINES]]
        return replace(
            bare,
            start_line=ranges[0][0] if ranges else 0,
            lines=shown,
            more_lines=len(lines) - len(shown),
            language=language_of(anchor.path),
            now=_capped("\n".join(lines)),
            symbols=source.symbols() if anchor.symbol else [],
        )

    def _followed(self, memory: Memory, stored: Anchor, moves: MoveFinder) -> Anchor:
        anchor = self.in_place(stored)
        if anchor.status != "gone" or stored.file_digest == ABSENT:
            return anchor
        # Anchors that were made in a project below the top once started at that project.
        if self.folder and self.anchor(self.folder + stored.path):
            return replace(
                self.in_place(replace(stored, path=self.folder + stored.path)), moved_from=stored.name
            )
        place, same = self._moved.get(stored, (None, False))
        if place is None or self.anchor(place.path, place.symbol) != place:
            match = moves.find(stored, self._kept(memory, stored), memory.confirmed or memory.created)
            if match is None or (place := self.anchor(*match[1:])) is None:
                return anchor
            same = match[0] == SAME or place.path.endswith("/")
            self._moved[stored] = place, same
        return replace(place, status="current" if same else "changed", moved_from=stored.name)

    def _kept(self, memory: Memory, stored: Anchor) -> KeptCode | None:
        if self._store is None or memory.by != "owner":
            return None
        with self._store.read() as db:
            return kept_code(db, memory.id, stored)


def _capped(text: str) -> str:
    if len(text) <= MAX_KEPT_CHARS:
        return text
    start = text[:MAX_KEPT_CHARS].rpartition("\n")[0]
    return f"{start}\n[{len(text[len(start) :].splitlines()) - 1:,} more lines not kept]"
