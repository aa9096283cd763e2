"""A project: its root, its repository, and where its state is kept."""

import contextlib
import functools
import os
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.locations import enclosing_worktree, make_private_folder, path_key, state_home
from ctxdeck.engine.system.commands import quote_argument
from ctxdeck.engine.system.paths import native_path, real_path
from ctxdeck.engine.workspace.git import run_git
from ctxdeck.engine.workspace.stamps import Stamp, stamp_of

ID_FILE = "ctxdeck-id"
_REFTABLE_HEAD = "ref: refs/heads/.invalid"
_VALID_ID = re.compile(r"[0-9a-f]{16,32}")


@dataclass(frozen=True)
class Repository:
    git_dir: Path
    """This worktree's own: HEAD and the index."""
    common_dir: Path
    """Shared by all worktrees."""


@dataclass(frozen=True)
class Project:
    root: Path
    repository: Repository | None
    shared_dir: Path
    """State that all worktrees of the repository share: memory and the embedding cache."""
    git_refusal: str = ""
    """Why git will not open the repository that the folder is in, and what to do."""

    @classmethod
    def open(cls, root: Path, settings: Settings) -> "Project":
        repository, refusal = _ask_git(root)
        storage = storage_dir(settings)
        shared_dir = storage / _repository_id(root, repository, storage)
        make_private_folder(str(shared_dir))
        return cls(root, repository, shared_dir, refusal)

    @property
    def name(self) -> str:
        return self.root.name or "root"

    @property
    def index_dir(self) -> Path:
        """State of this worktree alone, all of which can be rebuilt."""
        return self.shared_dir / "worktrees" / path_key(str(self.root))

    def identity(self) -> tuple[int, str]:
        """Changes when another folder or another repository takes this one's place."""
        try:
            inode = os.stat(self.root).st_ino
        except OSError:
            inode = 0
        if self.git_refusal:
            return inode, _ask_git(self.root)[1]
        return inode, written_id(self.repository) if self.repository else ""

    def branch(self) -> str:
        """The branch, a short commit id when detached, or nothing outside git."""
        if self.repository is None:
            return ""
        try:
            head = (self.repository.git_dir / "HEAD").read_text("utf-8", "replace").strip()
            if head == _REFTABLE_HEAD:
                return _reftable_branch(
                    self.root, stamp_of(self.repository.git_dir / "reftable" / "tables.list")
                )
        except (OSError, EngineError):
            return ""
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:8]

    def relative(self, given: str, *, follow_last_link: bool = True) -> str:
        """A caller's path as the index spells it; empty for the root. Refuses one that leads outside."""
        if "\0" in given:
            raise bad_argument("A path cannot hold a NUL character.")
        spelt = Path(os.path.normpath(self.root / (given if given[:1] == "~" else native_path(given))))
        # Merely looking at another machine's share would log in to it.
        is_remote = spelt.drive.startswith("\\") and spelt.drive.lower() != self.root.drive.lower()
        real = spelt if is_remote else Path(real_path(str(spelt)))
        if not (follow_last_link or is_remote) and spelt.is_symlink() and real != self.root:
            real = Path(real_path(str(spelt.parent)), spelt.name)
        if not real.is_relative_to(self.root):
            raise EngineError("outside_project", f"{given} leads outside the project ({self.root}).", 403)
        inside = spelt if spelt.is_relative_to(self.root) else real
        return "/".join(inside.relative_to(self.root).parts)


def storage_dir(settings: Settings) -> Path:
    return Path(state_home(), os.path.expanduser(settings.storage.path or "projects"))


def find_repository(root: Path) -> Repository | None:
    """None outside git, where git refuses the repository, and in a folder that the repository ignores."""
    return _ask_git(root)[0]


def _ask_git(root: Path) -> tuple[Repository | None, str]:
    """The repository, or else git's refusal, if there is one."""
    top = enclosing_worktree(str(root))
    if top is None:
        return None, ""
    try:
        found = os.fsdecode(run_git(root, "rev-parse", "--git-dir", "--git-common-dir")).split("\n")
        if top != str(root) and run_git(root, "check-ignore", ".", accept=(0, 1)):
            return None, ""
    except EngineError as error:
        if "dubious ownership" in error.message or "unsafe repository" in error.message:
            remedy = f"git config --global --add safe.directory {quote_argument(Path(top).as_posix())}"
            cause = f"git refuses {top}, which belongs to another user (dubious ownership)"
            return None, f"{cause}. If you trust it, run `{remedy}`."
        return (
            None,
            "" if "not a git repository (or any" in error.message else f"{error.message.rstrip('.:')}.",
        )
    return Repository((root / found[0]).resolve(), (root / found[1]).resolve()), ""


@functools.lru_cache(1)
def _reftable_branch(root: Path, tables: Stamp) -> str:
    """Only git can read these tables. Each change of a reference replaces their list."""
    branch = (
        run_git(root, "symbolic-ref", "--quiet", "HEAD", accept=(0, 1))
        or run_git(root, "rev-parse", "HEAD")[:8]
    )
    return branch.decode(errors="replace").strip().removeprefix("refs/heads/")


def _repository_id(root: Path, repository: Repository | None, storage: Path) -> str:
    """A random id inside git's own folder moves with the repository. Without one, the path is the id."""
    by_path = path_key(str(root))
    if repository is None:
        return by_path
    file = repository.common_dir / ID_FILE
    if not file.exists():
        # A folder that was used before `git init` keeps its memory.
        _write_once(file, by_path if (storage / by_path).exists() else secrets.token_hex(16))
    return written_id(repository) or path_key(str(repository.common_dir))


def written_id(repository: Repository) -> str:
    """Empty if the repository has none, as in a new clone."""
    try:
        with open(os.path.join(repository.common_dir, ID_FILE), "rb", buffering=0) as file:
            written = file.read(100).decode(errors="replace").strip()
    except OSError:
        return ""
    return written if _VALID_ID.fullmatch(written) else ""


def _write_once(file: Path, text: str) -> None:
    """Of several engines that start together, one wins and none sees half a file."""
    draft = file.with_name(f"{file.name}.{secrets.token_hex(4)}")
    with contextlib.suppress(OSError):
        draft.write_bytes(f"{text}\n".encode())
        try:
            os.link(draft, file)
        except OSError:
            # Some file systems have no hard links.
            if not file.exists():
                draft.rename(file)
        draft.unlink(missing_ok=True)
