"""Answers about changes: which files, one file's diff, and who wrote some lines."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.diffs import Block, diff_lines, group_hunks, new_position, split_lines
from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.api.review import Author, ChangeSet, FileDiff, Hunk, ReviewFileParams, ReviewParams
from ctxdeck.engine.errors import not_found
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.anchors import anchored_to
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.review import recorded
from ctxdeck.engine.review.keeping import digest_of
from ctxdeck.engine.review.recorded import Blame, KeptEdit, blame, distinct, load_edits
from ctxdeck.engine.review.versions import (
    MAX_COMPARED_CHARS,
    Cache,
    GitChanges,
    Listing,
    Versions,
    compare,
    summary,
    with_renames,
)
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.syntax.languages import language_of
from ctxdeck.engine.workspace.project import Project

MAX_FILES = 1000
MAX_BLAMED_EDITS = 200
CACHED_BLOCKS = 200_000


class Reviewer:
    """`as_kept` gives a working text as it would be kept, so that the two can be compared."""

    def __init__(
        self, project: Project, store: MemoryStore, code: WorktreeCode, as_kept: Callable[[str], str]
    ) -> None:
        self._root = str(project.root)
        self._store = store
        self._code = code
        self._as_kept = as_kept
        self._git = GitChanges(project)
        self._listings: dict[str, Listing] = {}
        self._texts: Cache[str] = Cache(MAX_COMPARED_CHARS, len)
        self._compared: Cache[tuple[list[Block], list[str]]] = Cache(CACHED_BLOCKS, lambda pair: len(pair[0]))
        self._steps: Cache[list[Block]] = Cache(CACHED_BLOCKS, len)

    def changes(self, wanted: ReviewParams) -> ChangeSet:
        head, files = self.versions(wanted)
        summaries = [
            summary(file, *self._compare(file)) for file in sorted(files, key=lambda file: file.path)
        ]
        return ChangeSet(
            wanted.scope, head.title, summaries, head.more_files, head.session, head.turn, head.turns
        )

    def versions(self, wanted: ReviewParams, only: str = "") -> tuple[ChangeSet, list[Versions]]:
        """With `only`, that file and those that it may have been renamed from."""

        def matters(path: str, change: str | None) -> bool:
            return bool(change) and (not only or path == only or change in ("added", "deleted"))

        if wanted.scope in ("worktree", "branch"):
            listing = self._listing(wanted.scope, only)
            listed = [one for one in listing.differences if matters(one.path, one.change)]
            listed.sort(key=lambda one: one.path != only)
            head = ChangeSet(wanted.scope, listing.title, [], max(0, len(listed) - MAX_FILES))
            return head, with_renames(self._git.versions(listing.history, listed[:MAX_FILES]))
        with self._store.read() as db:
            found = recorded.select(db, wanted)
            edits = recorded.by_file(found.edits)
            paths = [path for path in edits if matters(path, recorded.net_change(edits[path]))]
            kept = {path: edits[path] for path in sorted(paths, key=lambda path: path != only)[:MAX_FILES]}
            files = with_renames(recorded.versions(kept, partial(self._text, db), self._root))
        more = max(0, len(paths) - MAX_FILES)
        return ChangeSet(wanted.scope, found.title, [], more, found.session, found.turn, found.turns), files

    def diff(self, wanted: ReviewFileParams) -> FileDiff:
        head, files = self.versions(wanted, wanted.path)
        if (file := next((file for file in files if file.path == wanted.path), None)) is None:
            raise not_found(f"{wanted.path} is not among these changes.")
        blocks, ids = self._compare(file)
        change, groups = summary(file, blocks, ids), group_hunks(blocks)
        since = self._since(file) if head.session else []
        with self._store.read() as db:
            edits = self._edits(db, file.path, file.old_path, file.worktree, head.session)
            edits = [edit for edit in edits if not head.session or edit.at <= file.changed_at]
            whole = [] if file.worktree else self._anchored(db, file)
            if groups:
                authors = self._blame(db, file.old, file.new, edits, kept=bool(head.session))
                hunks = [
                    Hunk(
                        id,
                        new_position(since, group[0].new_start) + 1,
                        authors.of(group),
                        self._touched(db, file, group, since, whole),
                    )
                    for id, group in zip(ids, groups, strict=True)
                ]
            else:
                hunks = [
                    Hunk(change.hunks[0], 1, [edit.author for edit in edits[-1:]], [one.id for one in whole])
                ]
        touched = {number for hunk in hunks for number in hunk.decisions}
        decisions = [one for one in whole if one.id in touched]
        return FileDiff(
            change, file.old, file.new, language_of(file.path), [*blocks], hunks, decisions, [*since]
        )

    def authors(self, path: str, start: int, end: int, since: float) -> list[Author]:
        """Of these lines as they are now, and of lines taken from among them. With no `start`, of the file."""
        with self._store.read() as db:
            edits = [edit for edit in self._edits(db, path, "", "", "") if edit.at >= since]
            if not (start and edits):
                return distinct([edit.author for edit in edits if edit.old != edit.new or edit.withheld])
            old, now = self._text(db, edits[0].old), self._as_kept(self._git.now(path)[0])
            lines = self._blame(db, old, now, edits, kept=True)
        blocks = diff_lines(split_lines(old), split_lines(now))
        removals = [
            block for block in blocks if block.new_start == block.new_end and start <= block.new_start <= end
        ]
        return lines.of([Block(0, 0, start - 1, max(start, end)), *removals])

    def _listing(self, scope: str, only: str) -> Listing:
        """Going from file to file does not ask git again. The files themselves are read afresh."""
        last = self._listings.get(scope)
        if last is None or not any(one.path == only for one in last.differences):
            last = self._listings[scope] = self._git.listing(branch=scope == "branch")
        return last

    def head_moved(self) -> None:
        self._listings = {}

    def _compare(self, file: Versions) -> tuple[list[Block], list[str]]:
        return self._compared.get((file.path, hash(file.old), hash(file.new)), partial(compare, file))

    def _text(self, db: Connection, digest: str) -> str:
        query = "SELECT text FROM versions WHERE digest = ?"
        return self._texts.get(digest, lambda: db.value(query, digest) or "") if digest else ""

    def _edits(self, db: Connection, path: str, old_path: str, worktree: str, session: str) -> list[KeptEdit]:
        where = "path IN (?, ?) AND worktree = ?"
        edits = load_edits(db, where, path, old_path, worktree or self._root, favouring=session)
        if old_path:
            # The move itself is no change to the lines.
            moved = [edit for edit in edits if edit.path == old_path and edit.change == "deleted"]
            edits = [edit for edit in edits if edit not in moved]
            edits = [
                replace(edit, old=moved[-1].old) if moved and edit.change == "added" else edit
                for edit in edits
            ]
        return edits[-MAX_BLAMED_EDITS:]

    def _blame(self, db: Connection, old: str, new: str, edits: Sequence[KeptEdit], *, kept: bool) -> Blame:
        if not edits:
            return Blame([], {})
        texts = [text if kept else self._as_kept(text) for text in (old, new)]
        digests = [digest_of(text) for text in texts]
        ends = dict(zip(digests, texts, strict=True))

        def blocks(*pair: str) -> list[Block]:
            lines = (split_lines(ends.get(digest) or self._text(db, digest)) for digest in pair)
            return self._steps.get(pair, lambda: diff_lines(*lines))

        readable = [edit for edit in edits if not edit.withheld]
        return blame(digests[0], len(split_lines(old)), digests[1], readable, blocks)

    def _since(self, file: Versions) -> list[Block]:
        now = "" if file.worktree else self._git.now(file.path)[0]
        return diff_lines(split_lines(file.new), split_lines(now)) if now and now != file.new else []

    def _anchored(self, db: Connection, file: Versions) -> list[Memory]:
        spans = [Span(path, 1, 0) for path in (file.path, file.old_path) if path]
        return anchored_to(db, self._code, spans)

    def _touched(
        self, db: Connection, file: Versions, hunk: list[Block], since: list[Block], candidates: list[Memory]
    ) -> list[int]:
        if not candidates:
            return []
        old, spans, removed = split_lines(file.old), [], ""
        for block in hunk:
            removed += "\n".join(old[block.old_start : block.old_end]) + "\n"
            start, end = (new_position(since, at) for at in (block.new_start, block.new_end))
            if block.new_start < block.new_end:
                spans.append(Span(file.path, start + 1, max(start + 1, end)))
            elif old[block.old_start][:1].isspace():
                # Indented lines were taken from the definition above.
                spans.append(Span(file.path, start, max(1, start)))
        found = {one.id for one in anchored_to(db, self._code, spans)}
        words = set(re.findall(r"\w+", removed))
        return [
            one.id
            for one in candidates
            if one.id in found
            or any(
                not a.symbol or (a.status == "gone" and a.symbol.rpartition(".")[2] in words)
                for a in one.anchors
            )
        ]
