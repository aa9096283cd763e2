"""How anchored code stands in this worktree: current, changed, moved or gone."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from ctxdeck.engine.api.memory import ABSENT, Anchor, AnchoredCode, Memory
from ctxdeck.engine.memory.decisions.code_reader import CodeReader
from ctxdeck.engine.memory.decisions.kept_code import KeptCode, kept_code
from ctxdeck.engine.memory.decisions.moves import SAME, MoveFinder
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.syntax.languages import language_of
from ctxdeck.engine.workspace.project import Project

EXCERPT_LINES = 12
EXCERPT_LINE_CHARS = 200
MAX_KEPT_CHARS = 100_000
MAX_KEPT_FILES = 200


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
