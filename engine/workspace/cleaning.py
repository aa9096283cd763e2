"""What each project keeps on disk, and clearing what is left of those that are gone. Memory is never touched."""

import contextlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from ctxdeck.engine.locations import RunFiles, unwritable_state
from ctxdeck.engine.system.locks import try_lock
from ctxdeck.engine.workspace.catalog import ROOT_FILE, IndexedProject, total_bytes

VECTOR_FILES = "vectors-*"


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
