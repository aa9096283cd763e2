"""Asking git what differs from a commit, without letting the repository run a program."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ctxdeck.engine.api.changes import Change
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.workspace.git import run_git, split_paths
from ctxdeck.engine.workspace.reading import MAX_NOTEBOOK_BYTES

_CHANGES: dict[str, Change] = {"A": "added", "D": "deleted", "R": "renamed"}
_MAIN_BRANCHES = ("main", "master", "trunk", "origin/main", "origin/master", "origin/HEAD")
_GITLINK = "160000"
_STAGED_GITLINK = re.compile(rb"\x00160000 [^\t]*\t([^\0]*)")
# In a partial clone, reading an old file would fetch it, through whatever command the repository names.
_NO_FETCHING = (
    "protocol.allow",
    *(f"protocol.{name}.allow" for name in ("ext", "ssh", "file", "git", "http", "https")),
)


@dataclass(frozen=True)
class Difference:
    path: str
    change: Change
    old_path: str = ""
    old_blob: str = ""
    new_blob: str = ""
    """Only for what is staged."""


class History:
    def __init__(self, root: Path, index_file: str = "") -> None:
        """`index_file` is the one that git names to a hook, which under `commit -a` is not the usual one."""
        self._index_file = index_file
        self._root = root
        self._submodule_blobs: dict[str, History] = {}
        self.unread: list[str] = []
        """Submodules whose old content git does not have, as `differences` found them."""
        self._options = [word for key in _NO_FETCHING for word in ("-c", f"{key}=never")]
        # Comparing a working file passes it through its clean filter.
        keys = split_paths(
            self._git("config", "-z", "--name-only", "--get-regexp", r"^filter\.", accept=(0, 1))
        )
        for name in {key.rpartition(".")[0] for key in keys}:
            if "=" in name:
                raise EngineError(
                    "git_failed", "A git filter has `=` in its name, so it cannot be switched off.", 500
                )
            for setting in ("clean=", "process=", "required=false"):
                self._options += ["-c", f"{name}.{setting}"]

    def commit(self, ref: str) -> str:
        """Empty if there is no such commit."""
        if "\0" in ref or ref.startswith(("-", "^")):
            return ""
        found = self._git(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", accept=(0, 1, 128)
        )
        return found.decode().strip() if len(found.split()) == 1 else ""

    def fork_point(self, commit: str) -> str:
        found = self._git("merge-base", commit, "HEAD", accept=(0, 1, 128)).decode().strip()
        if not found:
            cause = "HEAD shares no history with that branch."
            if note := self.shallow_note():
                cause = f"The fork from that branch is not here.{note}"
            raise bad_argument(f"{cause} Pass it as `since` to compare anyway.")
        return found

    def shallow_note(self) -> str:
        """A sentence to add when a commit is missing. Empty in a full clone."""
        is_shallow = self._git("rev-parse", "--is-shallow-repository").strip() == b"true"
        return " This is a shallow clone: `git fetch --unshallow` gets the rest of its history." * is_shallow

    def base_branch(self, current: str) -> tuple[str, str]:
        """The main branch's name, and where HEAD left it here or at the remote. Empty if there is none."""
        names = [name for name in _MAIN_BRANCHES if name != current]
        found = {name: commit for name in names if (commit := self.commit(name))}
        if not found:
            return "", ""
        fork = self._git("merge-base", "HEAD", *found.values(), accept=(0, 1, 128)).decode().strip()
        return next(iter(found)), fork

    def branches(self) -> list[str]:
        names = self._git(
            "for-each-ref",
            "--count=500",
            "--format=%(refname:short)",
            "refs/heads",
            "refs/remotes",
            "refs/tags",
        )
        return names.decode(errors="replace").split()

    def before_commits(self, since: float) -> str:
        """HEAD, less the commits that have been made on it here since then."""
        log = self._git("reflog", "-n", "50", "--date=unix", "--format=%H %gd %gs", accept=(0, 128))
        for commit, at, action in re.findall(
            r"^(\w+) HEAD@\{(\d+)\} (.*)", log.decode(errors="replace"), re.MULTILINE
        ):
            if int(at) < int(since) or not action.startswith(
                ("commit:", "commit (amend)", "commit (initial)")
            ):
                return str(commit)
            if action.startswith("commit (initial)"):
                return ""
        return self.commit("HEAD")

    def commits_among(self, ids: list[str]) -> set[str]:
        """Those that this repository has."""
        asked = "".join(f"{one}\n" for one in ids if one.isalnum()).encode()
        found = self._git("cat-file", "--batch-check", stdin=asked).decode() if asked else ""
        return set(re.findall(r"^(\w+) commit ", found, re.MULTILINE))

    def versions(self, path: str, limit: int) -> list[tuple[float, bytes]]:
        """A file as each commit that changed it on this branch left it, newest first, with the author's time."""
        options = (
            "--format=%at",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "--no-show-signature",
            "-m",
            "--first-parent",
        )
        log = self._git("--literal-pathspecs", "log", f"-{limit}", *options, "--", path, accept=(0, 128))
        found = re.findall(r"^(\d+)\n+:\d+ \d+ \w+ (\w+)", log.decode(errors="replace"), re.MULTILINE)
        contents = self.blobs([blob for _, blob in found])
        return [(float(at), contents.get(blob, b"")) for at, blob in found]

    def staged_content(self, path: str) -> bytes:
        return self._git("cat-file", "blob", f":./{path}", accept=(0, 128))

    def differences(self, commit: str, *, staged: bool = False) -> list[Difference]:
        """Between a commit, or nothing at all, and the working tree with its untracked files and submodules.

        With `staged`, between it and git's index.
        """
        tree = commit or self._git("hash-object", "-t", "tree", "--stdin").decode().strip()
        options = (
            "-z",
            "--raw",
            "--numstat",
            "-M",
            "--relative",
            "--ignore-submodules=dirty",
            "--no-ext-diff",
            "--no-textconv",
        )
        fields = iter(split_paths(self._git("diff-index", *options, *["--cached"] * staged, tree, "--")))
        found: dict[str, Difference] = {}
        counted = set()
        for field in fields:
            if field.startswith(":"):
                old_mode, mode, blob, new_blob, status = field[1:].split()
                old_path = next(fields) if status[0] == "R" else ""
                path = next(fields)
                if _GITLINK not in (old_mode, mode):
                    change = _CHANGES.get(status[0], "modified")
                    old, new = (one if int(one, 16) else "" for one in (blob, new_blob if staged else "0"))
                    found[path] = Difference(path, change, old_path, old, new)
                elif old_mode == _GITLINK and (mode != _GITLINK or old_path):
                    self.unread.append(old_path or path)
            else:
                counted.add(field.split("\t", 2)[2] or (next(fields), next(fields))[1])
        # The raw list also names files that were only touched. The counts do not.
        found = {path: one for path, one in found.items() if path in counted}
        for path in (
            () if staged else split_paths(self._git("ls-files", "-z", "--others", "--exclude-standard"))
        ):
            earlier = found.get(path)
            found[path] = (
                Difference(path, "modified", "", earlier.old_blob) if earlier else Difference(path, "added")
            )
        found.update((one.path, one) for one in (() if staged else self._in_submodules(tree)))
        return [
            found[path]
            for path in sorted(found)
            if _is_unicode(path + found[path].old_path) and path[-1] != "/"
        ]

    def _in_submodules(self, tree: str) -> Iterator[Difference]:
        """Each is compared with the commit that `tree` records for it."""
        staged = self._git("ls-files", "-z", "--stage")
        for path in map(os.fsdecode, dict.fromkeys(_STAGED_GITLINK.findall(b"\0" + staged))):
            folder = self._root / path
            if not (folder / ".git").exists() or folder.resolve() != self._root.resolve() / path:
                continue
            inner = History(folder)
            entry = self._git("--literal-pathspecs", "ls-tree", "-z", tree, "--", path).decode(
                errors="replace"
            )
            recorded = entry.split()[2] if entry.startswith(_GITLINK) else ""
            if recorded and not inner.commit(recorded):
                self.unread.append(path)
                recorded = inner.commit("HEAD")
            for one in inner.differences(recorded):
                if one.old_blob:
                    self._submodule_blobs[one.old_blob] = inner
                yield replace(
                    one, path=f"{path}/{one.path}", old_path=one.old_path and f"{path}/{one.old_path}"
                )
            self.unread += [f"{path}/{deeper}" for deeper in inner.unread]

    def blobs(self, ids: list[str]) -> dict[str, bytes]:
        """Those that git has, and that are not too large to have been indexed."""
        by_repository: dict[History, list[str]] = {}
        for one in ids:
            by_repository.setdefault(self._submodule_blobs.get(one, self), []).append(one)
        contents: dict[str, bytes] = {}
        for holder, own in by_repository.items():
            contents |= self._own_blobs(own) if holder is self else holder.blobs(own)
        return contents

    def _own_blobs(self, ids: list[str]) -> dict[str, bytes]:
        sizes = self._git("cat-file", "--batch-check", stdin="".join(f"{one}\n" for one in ids).encode())
        headers = [line.split() for line in sizes.splitlines()]
        wanted = [
            (one[0], int(one[2])) for one in headers if len(one) == 3 and int(one[2]) <= MAX_NOTEBOOK_BYTES
        ]
        stream = (
            self._git("cat-file", "--batch", stdin=b"".join(one + b"\n" for one, _ in wanted))
            if wanted
            else b""
        )
        contents, position = {}, 0
        for one, size in wanted:
            start = stream.index(b"\n", position) + 1
            contents[one.decode()], position = stream[start : start + size], start + size + 1
        return contents

    def _git(self, *arguments: str, stdin: bytes = b"", accept: tuple[int, ...] = (0,)) -> bytes:
        return run_git(
            self._root, *self._options, *arguments, stdin=stdin, accept=accept, index_file=self._index_file
        )


def _is_unicode(path: str) -> bool:
    return os.fsencode(path).decode(errors="replace") == path
