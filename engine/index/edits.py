"""The versions that the index has just replaced, held until they are taken. It sees every writer alike."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from ctxdeck.engine.index.records import Analysis, FileRecord
from ctxdeck.engine.workspace.stamps import changed_at

MAX_EDITS = 20_000
MAX_CHARS = 16_000_000
STALE_SECONDS = 900
TOO_MUCH = "too much changed at once to keep"


@dataclass(frozen=True)
class Edit:
    path: str
    change: Literal["added", "modified", "deleted"]
    at: float
    old: str
    new: str
    withheld: str = ""
    """Why there are no texts."""


class EditFeed:
    def __init__(self, root: Path) -> None:
        self.complete = False
        """Whether the index has had every file, so that one that it lacks is a new one."""
        self.inherited = False
        """Whether the index began as another worktree's. Until it is complete, what differs from that is no edit."""
        self._root = root
        self._edits: deque[Edit] = deque()
        self._chars = 0
        self._lock = threading.Lock()

    def note(
        self,
        analyses: Sequence[Analysis],
        removed: Collection[str],
        before: Mapping[str, FileRecord],
        old_text: Callable[[str], str | None],
    ) -> None:
        """Call before the store is overwritten."""
        if self.inherited and not self.complete:
            return
        for analysis in analyses:
            record, known = analysis.record, before.get(analysis.record.path)
            if known.stamp == record.stamp if known else not self.complete:
                continue
            old = (old_text(record.path) or "") if known else ""
            new = analysis.content.text if analysis.content else old
            skipped = next((each.reason for each in (record, known) if each and not each.indexed), "")
            # Moving a folder changes the folder's time, and not its files'.
            places = [record.path, *(() if known else map(str, PurePosixPath(record.path).parents[:-1]))]
            at = max(changed_at(self._root / place) for place in places) or time.time()
            self._add(Edit(record.path, "modified" if known else "added", at, old, new, skipped))
        for path in removed:
            # A file that is still there has only come under an ignore rule.
            if not os.path.lexists(self._root / path):
                at = next(filter(None, map(changed_at, (self._root / path).parents)), time.time())
                reason = "" if before[path].indexed else before[path].reason
                self._add(Edit(path, "deleted", at, old_text(path) or "", "", reason))

    def take(self) -> list[Edit]:
        with self._lock:
            taken, self._edits, self._chars = list(self._edits), deque(), 0
        return taken

    def clear(self) -> None:
        self.complete = self.inherited = False
        self.take()

    def _add(self, edit: Edit) -> None:
        with self._lock:
            if edit.withheld or self._chars > MAX_CHARS:
                edit = replace(edit, old="", new="", withheld=edit.withheld or TOO_MUCH)
            self._edits.append(edit)
            self._chars += len(edit.old) + len(edit.new)
            # With nobody taking them, the oldest make room.
            stale = edit.at - STALE_SECONDS
            while len(self._edits) > MAX_EDITS or self._edits[0].at < stale:
                oldest = self._edits.popleft()
                self._chars -= len(oldest.old) + len(oldest.new)
