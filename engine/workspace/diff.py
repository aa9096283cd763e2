"""The files that differ from a commit, with their text before and after."""

import contextlib
import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from rapidfuzz.distance import Indel

from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.workspace.decoding import decode
from ctxdeck.engine.workspace.history import Difference, History
from ctxdeck.engine.workspace.notebooks import NotANotebook, read_notebook
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.reading import Skipped, read_bytes
from ctxdeck.engine.workspace.secrets import is_secret_file

MAX_BYTES = 8 * 1024 * 1024
# Comparing takes a bit of memory for each pair of lines.
MAX_LINE_PAIRS = 10**9
MAX_RENAME_PAIRS = 1_000_000
RENAMED_SHARE = 0.5


@dataclass(frozen=True)
class Diff:
    root: Path
    history: History | None
    """None outside git, where every file is new."""
    files: list[Difference]

    def new_text(self, file: Difference) -> str:
        """Raises `Skipped`."""
        if file.change == "deleted":
            return ""
        if file.new_blob:
            return self._blob_text(file.path, file.new_blob)
        return read_text(str(self.root), file.path)

    def old_text(self, file: Difference) -> str:
        """Raises `Skipped`."""
        return self._blob_text(file.old_path or file.path, file.old_blob) if file.old_blob else ""

    def with_source(self, file: Difference) -> Difference:
        """Git sees a rename only once it is staged. This finds the deleted file that an added one came from."""
        if file.change != "added" or not self._deleted_lines:
            return file
        lines = distinct_lines(self.new_text(file))
        shares = {
            old: len(lines & its) / max(1, len(lines), len(its)) for old, its in self._deleted_lines.items()
        }
        old = max(shares, key=shares.__getitem__)
        renamed = replace(file, change="renamed", old_path=old.path, old_blob=old.old_blob)
        return renamed if shares[old] >= RENAMED_SHARE else file

    def preload(self, files: Iterable[Difference]) -> None:
        """One run of git for many files."""
        wanted = {blob for file in files for blob in (file.old_blob, file.new_blob) if blob} - set(
            self._blobs
        )
        if self.history and wanted:
            self._blobs.update(dict.fromkeys(wanted) | self.history.blobs(sorted(wanted)))

    @functools.cached_property
    def _blobs(self) -> dict[str, bytes | None]:
        return {}

    @functools.cached_property
    def _deleted_lines(self) -> dict[Difference, set[str]]:
        deleted = [file for file in self.files if file.change == "deleted" and not is_secret_file(file.path)]
        if len(deleted) * sum(file.change == "added" for file in self.files) > MAX_RENAME_PAIRS:
            return {}
        self.preload(deleted)
        return {file: distinct_lines(_text(file.path, self._blobs[file.old_blob] or b"")) for file in deleted}

    def _blob_text(self, path: str, blob: str) -> str:
        if is_secret_file(path):
            raise Skipped("secret file, never read")
        self.preload([Difference(path, "modified", old_blob=blob)])
        raw = self._blobs[blob]
        if raw is None or len(raw) > MAX_BYTES:
            raise Skipped(f"over {MAX_BYTES >> 20} MB, or not in this clone")
        return _text(path, raw)


def diff_of(project: Project, since: str = "", staged: bool = False, index_file: str = "") -> Diff:
    """The work tree or what is staged, against HEAD or against where HEAD left the ref `since`."""
    if project.repository is None:
        message = f"{project.root} is not in a git repository, so there is nothing to compare it with."
        raise bad_argument(project.git_refusal or message)
    history = History(project.root, index_file)
    base = history.commit(since or "HEAD")
    if since and not base:
        raise bad_argument(
            f"There is no commit, branch or tag `{since[:200]}`. A shallow clone must fetch it first."
        )
    if since:
        # A shallow clone may lack the fork point.
        with contextlib.suppress(EngineError):
            base = history.fork_point(base)
    return Diff(project.root, history, history.differences(base, staged=staged))


def diff_from(project: Project, commit: str) -> Diff:
    """The work tree against exactly that commit, or against nothing."""
    history = History(project.root)
    return Diff(project.root, history, history.differences(commit))


def read_text(root: str, path: str) -> str:
    """Unredacted, and also of a lock file or a minified one. Empty for a binary or a link. Raises `Skipped`."""
    if is_secret_file(path):
        raise Skipped("secret file, never read")
    try:
        return (
            "" if os.path.islink(os.path.join(root, path)) else _text(path, read_bytes(root, path, MAX_BYTES))
        )
    except OSError as error:
        raise Skipped(f"unreadable: {error.strerror}") from None


def added_lines(old: str, new: str) -> set[int]:
    """Their numbers in `new`. Spaces at the end of a line are no change."""
    before, after = ([line.rstrip() for line in text.split("\n")] if text else [] for text in (old, new))
    if len(before) * len(after) > MAX_LINE_PAIRS:
        known = set(before)
        return {number for number, line in enumerate(after, 1) if line not in known}
    return {edit.dest_pos + 1 for edit in Indel.editops(before, after) if edit.tag == "insert"}


def _text(path: str, raw: bytes) -> str:
    text = decode(raw) or ""
    try:
        return read_notebook(text)[0] if path.lower().endswith(".ipynb") else text
    except NotANotebook:
        return text


def distinct_lines(text: str) -> set[str]:
    return set(map(str.strip, text.split("\n"))) - {""}
