"""The projects that have an index on this machine."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.workspace.project import Project, storage_dir
from ctxdeck.engine.workspace.saving import write_atomically

ROOT_FILE = "root"


@dataclass(frozen=True)
class IndexedProject:
    root: Path
    index_dir: Path

    @property
    def shared_dir(self) -> Path:
        return self.index_dir.parent.parent

    def index_bytes(self) -> int:
        size = 0
        for file in self.index_dir.iterdir():
            with contextlib.suppress(FileNotFoundError):
                size += file.stat().st_size
        return size


def mark_indexed(project: Project) -> None:
    write_atomically(project.index_dir / ROOT_FILE, os.fsencode(project.root))


def unmark_indexed(project: Project) -> None:
    (project.index_dir / ROOT_FILE).unlink(missing_ok=True)


def is_indexed(project: Project) -> bool:
    """Whether a first build has begun. This outlives a damaged or outdated index.db, but not a reset."""
    return (project.index_dir / ROOT_FILE).exists()


def indexed_projects(settings: Settings) -> list[IndexedProject]:
    found = []
    for marker in storage_dir(settings).glob(f"*/worktrees/*/{ROOT_FILE}"):
        with contextlib.suppress(OSError):
            found.append(IndexedProject(Path(os.fsdecode(marker.read_bytes())), marker.parent))
    return sorted(found, key=lambda project: (project.root.name, project.root))
