"""Folders that are never indexed without being asked."""

from pathlib import Path

from ctxdeck.engine.api.index import Pause
from ctxdeck.engine.api.settings import Indexer
from ctxdeck.engine.system.paths import system_folders
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.settings import user_file

_SYSTEM_FOLDERS = (
    "/Applications /Library /System /Users /Volumes /bin /boot /dev /etc /home /lib /lib64 /media /mnt /nix /opt "
    "/private /proc /root /run /sbin /snap /srv /sys /tmp /usr /usr/bin /usr/include /usr/lib /usr/local "
    "/usr/share /var /var/lib /var/log /var/tmp"
)
_SYSTEM_TREES = ("/System", "/dev/fd", "/proc", "/sys")
_HOME_FOLDERS = (
    ".cache .config .local .ssh AppData "
    "Applications Desktop Documents Downloads Library Movies Music Pictures"
)
BY_HAND = "Run `ctxdeck index`"


def is_unsafe_folder(root: Path) -> bool:
    home = Path.home().resolve()
    return (
        home.is_relative_to(root)
        or root == root.parent
        or root.parent in (Path(root.anchor, "home"), Path(root.anchor, "Users"))
        or any(root == Path(folder).resolve() for folder in (*_SYSTEM_FOLDERS.split(), *system_folders()))
        or any(root.is_relative_to(tree) for tree in _SYSTEM_TREES)
        or (root.parent == home and root.name in _HOME_FOLDERS.split())
    )


def standing_pause(project: Project, settings: Indexer, *, indexed: bool, asked: bool) -> Pause | None:
    """`indexed`: it has an index. `asked`: someone has told this engine to build or refresh it."""
    if is_unsafe_folder(project.root):
        return Pause("unsafe_folder", f"A home or system folder is never indexed automatically. {BY_HAND}.")
    if project.repository is None and not (settings.non_git or indexed):
        if project.git_refusal:
            return Pause("git_refused", project.git_refusal)
        return Pause(
            "not_git", f"This folder is not in a git repository. {_or_set('`indexer.non_git = true`')}"
        )
    if not settings.auto_index and not (asked and settings.watch):
        return Pause("switched_off", f"Automatic indexing is off. {_or_set('`indexer.auto_index = true`')}")
    return None


def size_pause(files: int, settings: Indexer) -> Pause | None:
    if not 0 < settings.max_auto_files < files:
        return None
    cause = f"Automatic indexing is paused above {settings.max_auto_files:,} files, and there are {files:,}."
    return Pause("too_many_files", f"{cause} {_or_set('a higher `indexer.max_auto_files`')}")


def _or_set(setting: str) -> str:
    return f"{BY_HAND}, or set {setting} in {user_file()}."
