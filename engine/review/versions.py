"""A changed file's two versions, as git and the work tree have them, and the hunks between them."""

import contextlib
import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from ctxdeck.engine.api.changes import Change
from ctxdeck.engine.api.diffs import Block, diff_lines, group_hunks, split_lines
from ctxdeck.engine.api.review import FileChange
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.workspace.decoding import decode
from ctxdeck.engine.workspace.diff import RENAMED_SHARE, distinct_lines
from ctxdeck.engine.workspace.history import Difference, History
from ctxdeck.engine.workspace.notebooks import NotANotebook, read_notebook
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.reading import MAX_FILE_BYTES, Skipped, read_source
from ctxdeck.engine.workspace.secrets import is_secret_file, redact_secrets
from ctxdeck.engine.workspace.stamps import changed_at, stamp_of

V = TypeVar("V")

MAX_COMPARED_CHARS = 20_000_000
TOO_MUCH = "too much changed to compare it all at once"
MAX_RENAME_PAIRS = 250_000
HIDDEN_CHANGE = "only a redacted value, its line endings or its mode changed"
BLOBS_AT_ONCE = 100
Text = tuple[str, str]
"""A text, or why it cannot be had."""


@dataclass(frozen=True)
class Versions:
    path: str
    change: Change
    old: str = ""
    new: str = ""
    withheld: str = ""
    old_path: str = ""
    changed_at: float = 0
    uncertain: bool = False
    worktree: str = ""


class Cache(Generic[V]):
    """Emptied whenever what it holds outweighs the limit."""

    def __init__(self, limit: int, weigh: Callable[[V], int]) -> None:
        self._limit = limit
        self._weigh = weigh
        self._held: dict[Hashable, V] = {}
        self._weight = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._held

    def get(self, key: Hashable, make: Callable[[], V]) -> V:
        if (value := self._held.get(key)) is None:
            if self._weight > self._limit:
                self._held, self._weight = {}, 0
            self._held[key] = value = make()
            self._weight += 1 + self._weigh(value)
        return value


def compare(file: Versions) -> tuple[list[Block], list[str]]:
    """The blocks, and an id for each hunk."""
    old, new = split_lines(file.old), split_lines(file.new)
    blocks, ids = diff_lines(old, new), []
    repeats: Counter[str] = Counter()
    for hunk in group_hunks(blocks):
        changed = repr([(old[slice(*block[:2])], new[slice(*block[2:])]) for block in hunk])
        repeats[changed] += 1
        ids.append(_id(file.path, changed, repeats[changed]))
    return blocks, ids


def summary(file: Versions, blocks: list[Block], ids: list[str]) -> FileChange:
    same = {"modified": HIDDEN_CHANGE, "renamed": "only its name changed"}.get(file.change, "empty")
    return FileChange(
        file.path,
        file.change,
        file.old_path,
        sum(block.new_end - block.new_start for block in blocks),
        sum(block.old_end - block.old_start for block in blocks),
        ids or [_id(file.path, file.change, round(file.changed_at, 2))],
        "" if blocks else file.withheld or same,
        file.changed_at,
        file.uncertain,
        file.worktree,
    )


def with_renames(files: Sequence[Versions]) -> list[Versions]:
    """A deleted file and an added one that share most of their lines are one."""
    gone = {file.path: file for file in files if file.change == "deleted" and file.old.strip()}
    added = [file for file in files if file.change == "added" and file.new.strip()]
    result = {file.path: file for file in files}
    if not 0 < len(gone) * len(added) <= MAX_RENAME_PAIRS:
        return list(files)
    lines = {file.path: distinct_lines(file.old or file.new) for file in (*gone.values(), *added)}
    shares = [
        (len(lines[old] & lines[new.path]) / max(len(lines[old]), len(lines[new.path])), old, new.path)
        for new in added
        for old in gone
    ]
    for share, old, new in sorted(shares, reverse=True):
        if share >= RENAMED_SHARE and old in result and result[new].change == "added":
            result[new] = replace(result[new], change="renamed", old=result.pop(old).old, old_path=old)
    return list(result.values())


def _id(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Listing:
    title: str
    history: History
    differences: list[Difference]


class GitChanges:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._texts: Cache[Text] = Cache(2 * MAX_COMPARED_CHARS, lambda text: len(text[0]))

    def listing(self, *, branch: bool) -> Listing:
        if self._project.repository is None:
            message = "This folder is not in a git repository, so only a turn or a session can be compared."
            raise EngineError("not_git", self._project.git_refusal or message)
        history = History(self._project.root)
        base, title = history.commit("HEAD"), "Uncommitted"
        if branch:
            name, fork = history.base_branch(self._project.branch())
            base, title = (
                fork or base,
                f"Since {name}" if fork else "Uncommitted: no main branch to compare with",
            )
        return Listing(title, history, history.differences(base))

    def versions(self, history: History, differences: list[Difference]) -> list[Versions]:
        files, chars = [], 0
        for start in range(0, len(differences), BLOBS_AT_ONCE):
            batch = differences[start : start + BLOBS_AT_ONCE]
            unread = [one.old_blob for one in batch if one.old_blob and _old_key(one) not in self._texts]
            blobs = history.blobs(unread) if chars < MAX_COMPARED_CHARS else {}
            for one in batch:
                files.append(file := self._versions(history, one, blobs, read=chars < MAX_COMPARED_CHARS))
                chars += len(file.old) + len(file.new)
        return files

    def now(self, path: str) -> Text:
        stamp = stamp_of(self._project.root / path)
        return self._texts.get((path, stamp), partial(self._read, path))

    def _versions(
        self, history: History, one: Difference, blobs: dict[str, bytes], *, read: bool
    ) -> Versions:
        old, new = ("", ""), ("", "" if read else TOO_MUCH)
        if read and one.change != "deleted":
            new = self.now(one.path)
        if read and one.old_blob and not new[1]:
            old = self._texts.get(_old_key(one), partial(_old_text, history, one, blobs))
        withheld = new[1] or old[1]
        texts = ("", "") if withheld else (old[0], new[0])
        return Versions(
            one.path, one.change, *texts, withheld, one.old_path, changed_at(self._project.root / one.path)
        )

    def _read(self, path: str) -> Text:
        try:
            return read_source(str(self._project.root), path, redact=True).text, ""
        except Skipped as skipped:
            return "", str(skipped)


def _old_key(one: Difference) -> tuple[str, str]:
    return one.old_path or one.path, one.old_blob


def _old_text(history: History, one: Difference, blobs: dict[str, bytes]) -> Text:
    """Read as a working file is, so that equal code compares equal."""
    path = one.old_path or one.path
    if is_secret_file(path):
        return "", "secret file, never read"
    raw = (blobs if one.old_blob in blobs else history.blobs([one.old_blob])).get(one.old_blob)
    text = None if raw is None else decode(raw)
    if text is None:
        return "", "its old version is too large, or not in this clone" if raw is None else "binary"
    with contextlib.suppress(NotANotebook):
        text = read_notebook(text)[0] if path.lower().endswith(".ipynb") else text
    return ("", "too large: over 2 MB") if len(text) > MAX_FILE_BYTES else (redact_secrets(text, path), "")
