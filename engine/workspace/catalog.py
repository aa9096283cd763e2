"""The projects that have an index on this machine, what each keeps on disk, and clearing those that are gone."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.locations import RunFiles, path_key, unwritable_state
from ctxdeck.engine.system.locks import try_lock
from ctxdeck.engine.workspace.project import Project, find_repository, storage_dir, written_id
from ctxdeck.engine.workspace.saving import write_atomically
from ctxdeck.engine.workspace.secrets import RULES_VERSION
from ctxdeck.engine.workspace.stamps import stamp_of

ROOT_FILE = "root"
UNREDACTED_FILE = "unredacted"
RULES_FILE = f"redaction-{RULES_VERSION}"
"""An index without it was built under rules that let more secrets through."""
RESET_FILE = "reset"
VECTOR_FILES = "vectors-*"


@dataclass(frozen=True)
class IndexedProject:
    root: Path
    index_dir: Path

    @property
    def shared_dir(self) -> Path:
        return self.index_dir.parent.parent

    @property
    def is_gone(self) -> bool:
        """Deleted, moved, or replaced by another clone."""
        try:
            if not stat.S_ISDIR(os.stat(self.root).st_mode):
                return True
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        repository = find_repository(self.root)
        if repository is None:
            return False
        ids = written_id(repository) or path_key(str(repository.common_dir)), path_key(str(self.root))
        return self.shared_dir.name not in ids

    def index_bytes(self) -> int:
        return total_bytes(self.index_dir.glob("*"))


def total_bytes(files: Iterable[Path]) -> int:
    return sum(max(0, stamp_of(file)[0]) for file in files)


def mark_indexed(project: Project) -> None:
    write_atomically(project.index_dir / RULES_FILE, b"")
    write_atomically(project.index_dir / ROOT_FILE, os.fsencode(project.root))


def unmark_indexed(project: Project) -> None:
    if is_indexed(project):
        (project.index_dir / ROOT_FILE).replace(project.index_dir / RESET_FILE)


def was_reset(project: Project) -> bool:
    return (project.index_dir / RESET_FILE).exists()


def mark_unredacted(project: Project) -> None:
    """Before any text is stored with `indexer.redact_secrets` off."""
    if not (project.index_dir / UNREDACTED_FILE).exists():
        write_atomically(project.index_dir / UNREDACTED_FILE, b"")


def unmark_unredacted(project: Project) -> None:
    write_atomically(project.index_dir / RULES_FILE, b"")
    (project.index_dir / UNREDACTED_FILE).unlink(missing_ok=True)


def is_unredacted(project: Project | IndexedProject) -> bool:
    folder = project.index_dir
    outdated = (folder / ROOT_FILE).exists() and not (folder / RULES_FILE).exists()
    return outdated or (folder / UNREDACTED_FILE).exists()


def is_indexed(project: Project) -> bool:
    """Whether a first build has begun. This outlives a damaged or outdated index.db, but not a reset."""
    return (project.index_dir / ROOT_FILE).exists()


def indexed_projects(settings: Settings) -> list[IndexedProject]:
    return _marked(storage_dir(settings).glob(f"*/worktrees/*/{ROOT_FILE}"))


def siblings_of(project: Project) -> list[IndexedProject]:
    """The other indexes of its repository."""
    found = _marked(project.index_dir.parent.glob(f"*/{ROOT_FILE}"))
    return [one for one in found if one.index_dir != project.index_dir]


def _marked(markers: Iterable[Path]) -> list[IndexedProject]:
    found = []
    for marker in markers:
        with contextlib.suppress(OSError):
            found.append(IndexedProject(Path(os.fsdecode(marker.read_bytes())), marker.parent))
    return sorted(found, key=lambda project: (project.root.name, project.root))


@dataclass(frozen=True)
class Footprint:
    root: str
    gone: bool
    index_bytes: int
    vector_bytes: int
    """Shared by all worktrees of the repository, like memory."""
    memory_bytes: int


def footprint(project: IndexedProject) -> Footprint:
    shared = project.shared_dir
    vectors = set(shared.glob(VECTOR_FILES))
    memory = (
        file
        for file in shared.rglob("*")
        if file not in vectors and not file.is_relative_to(shared / "worktrees")
    )
    root = os.fsencode(project.root).decode(errors="replace")
    return Footprint(root, project.is_gone, project.index_bytes(), total_bytes(vectors), total_bytes(memory))


def clear(project: IndexedProject) -> int:
    """Delete its index and run files, and its vectors unless another worktree has them. Returns the bytes freed."""
    try:
        freed = project.index_bytes() + _clear_run_files(RunFiles(str(project.root)))
        others = set(project.index_dir.parent.glob(f"*/{ROOT_FILE}")) - {project.index_dir / ROOT_FILE}
        if not others:
            freed += _delete(list(project.shared_dir.glob(VECTOR_FILES)))
        # The marker goes last, so that a clearing which is interrupted can be finished.
        _delete([file for file in project.index_dir.glob("*") if file.is_file() and file.name != ROOT_FILE])
        shutil.rmtree(project.index_dir)
    except OSError as error:
        raise unwritable_state(str(project.index_dir), error) from None
    return freed


def _clear_run_files(files: RunFiles) -> int:
    """Unless an engine has them, as one that serves a new clone at the same path does."""
    if not os.path.exists(files.lock) or (lock := try_lock(files.lock)) is None:
        return 0
    with contextlib.closing(lock):
        return _delete([Path(name) for name in (files.socket, files.log, f"{files.log}.1", files.lock)])


def _delete(files: list[Path]) -> int:
    size = total_bytes(files)
    for file in files:
        file.unlink(missing_ok=True)
    return size
