"""Memory that an earlier clone of a repository left behind. Its id went with the old `.git`."""

import contextlib
import hashlib
import os
import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ctxdeck.engine.api.text import counted
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import path_key
from ctxdeck.engine.storage.sqlite import sqlite3
from ctxdeck.engine.workspace.git import run_git
from ctxdeck.engine.workspace.history import History
from ctxdeck.engine.workspace.project import ID_FILE, Project, Repository, find_repository, written_id
from ctxdeck.engine.workspace.saving import write_atomically

NOTE_FILE = "repository.json"
NOTED_COMMITS = 20
NEW_CLONE_SECONDS = 14 * 24 * 3600


class _Note(msgspec.Struct, frozen=True):
    """What any clone of a repository can be known by."""

    root: str = ""
    git_folder: str = ""
    commits: list[str] = []
    remotes: list[str] = []
    """Hashed, since an address may hold a password."""


@dataclass(frozen=True)
class StrandedMemory:
    folder: Path
    root: str
    """Where its clone was."""
    decisions: int
    sessions: int
    size: int

    def sentence(self) -> str:
        amounts = f"{counted(self.decisions, 'decision')} and {counted(self.sessions, 'session')}"
        way = "`ctxdeck reattach` brings them back."
        return f"An earlier clone of this repository, at {self.root}, left {amounts}. {way}"


def note_repository(project: Project) -> None:
    repository = project.repository
    if repository is None and not (project.shared_dir / NOTE_FILE).exists() and project.shared_dir.is_dir():
        write_atomically(project.shared_dir / NOTE_FILE, msgspec.json.encode(_Note(_printable(project.root))))
    if repository is None or written_id(repository) != project.shared_dir.name:
        return
    known = _read_note(project.shared_dir)
    refs = (
        "for-each-ref",
        f"--count={NOTED_COMMITS}",
        "--format=%(objectname)",
        "refs/remotes",
        "refs/heads",
    )
    tips = run_git(project.root, *refs).decode().split()
    # The oldest are the likeliest to have been pushed.
    commits = list(dict.fromkeys([*known.commits[:NOTED_COMMITS], *tips]))
    note = _Note(_printable(project.root), _printable(repository.common_dir), commits, _remotes(project))
    if note != known and project.shared_dir.is_dir():
        write_atomically(project.shared_dir / NOTE_FILE, msgspec.json.encode(note))


def is_new_clone(project: Project) -> bool:
    """Somebody who has not reattached the old memory by then does not want it."""
    made = (project.repository.common_dir / ID_FILE).stat().st_mtime if project.repository else 0
    return time.time() - made < NEW_CLONE_SECONDS


def stranded_memory(project: Project) -> list[StrandedMemory]:
    """Of this repository, the most recently used first."""
    if project.repository is None:
        return []
    notes = {file.parent: _read_note(file.parent) for file in project.shared_dir.parent.glob("*/memory.db")}
    notes = {
        folder: note
        for folder, note in notes.items()
        if folder != project.shared_dir and not _is_in_use(folder, note)
    }
    if not notes:
        return []
    remotes = set(_remotes(project))
    here = History(project.root).commits_among([commit for note in notes.values() for commit in note.commits])
    found = []
    for folder, note in notes.items():
        memory = _describe(folder, note)
        same_place = (folder / "worktrees" / path_key(str(project.root))).exists()
        same_place = same_place or (memory is not None and memory.root == _printable(project.root))
        related = here & set(note.commits) or remotes & set(note.remotes)
        if memory and (related or (same_place and not note.commits)):
            found.append(memory)
    return sorted(found, key=lambda each: -(each.folder / "memory.db").stat().st_mtime)


def memory_without_project(storage: Path, in_use: Collection[Path]) -> list[StrandedMemory]:
    """All whose repository or folder is no longer where it was last seen."""
    found = []
    for folder in sorted({file.parent for file in storage.glob("*/memory.db")} - set(in_use)):
        note = _read_note(folder)
        if not _is_in_use(folder, note) and (memory := _describe(folder, note)):
            # Outside git, and before repositories were noted, the place is all that is known.
            place = Path(memory.root)
            repository = find_repository(place) if not note.git_folder and place.is_dir() else None
            ids = (
                written_id(repository) if repository else "",
                path_key(memory.root) if place.is_dir() else "",
            )
            found += [] if folder.name in ids else [memory]
    return found


def _is_in_use(folder: Path, note: _Note) -> bool:
    return bool(note.git_folder) and written_id(Repository(Path(), Path(note.git_folder))) == folder.name


def _describe(folder: Path, note: _Note) -> StrandedMemory | None:
    """None if it holds nothing."""
    file = folder / "memory.db"
    query = """SELECT (SELECT count(*) FROM memories WHERE kind = 'decision'), (SELECT count(*) FROM sessions),
                      (SELECT count(*) FROM memories), (SELECT worktree FROM sessions ORDER BY last_seen DESC)"""
    try:
        with contextlib.closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
            decisions, sessions, memories, worktree = db.execute(query).fetchone()
        size = file.stat().st_size
    except (sqlite3.Error, OSError):
        return None
    root = note.root or worktree or "an unknown place"
    return StrandedMemory(folder, root, decisions, sessions, size) if memories or sessions else None


def _read_note(folder: Path) -> _Note:
    try:
        return msgspec.json.decode((folder / NOTE_FILE).read_bytes(), type=_Note)
    except (OSError, msgspec.DecodeError):
        return _Note()


def _remotes(project: Project) -> list[str]:
    """The same for the SSH and the HTTPS address of a repository."""
    try:
        listed = run_git(project.root, "config", "--get-regexp", r"^remote\..*\.url$", accept=(0, 1))
    except EngineError:
        return []
    urls = (line.partition(b" ")[2].lower() for line in listed.splitlines())
    places = (re.sub(rb"^\w+://|[^/@]*@|(?:\.git)?/*$", b"", url).replace(b":", b"/") for url in urls)
    return sorted({hashlib.blake2b(place, digest_size=8).hexdigest() for place in places})


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")
