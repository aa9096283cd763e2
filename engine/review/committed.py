"""The work tree against a commit: uncommitted work, or all of a branch."""

import contextlib
from dataclasses import dataclass
from functools import partial

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.review.versions import MAX_COMPARED_CHARS, TOO_MUCH, Cache, Versions
from ctxdeck.engine.workspace.decoding import decode
from ctxdeck.engine.workspace.history import Difference, History
from ctxdeck.engine.workspace.notebooks import NotANotebook, read_notebook
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.reading import MAX_FILE_BYTES, Skipped, read_source
from ctxdeck.engine.workspace.secrets import is_secret_file, redact_secrets
from ctxdeck.engine.workspace.stamps import changed_at, stamp_of

BLOBS_AT_ONCE = 100
Text = tuple[str, str]
"""A text, or why it cannot be had."""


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
