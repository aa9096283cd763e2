"""Which files belong to a project. Git decides, outside a repository too."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from ctxdeck.engine.locations import enclosing_worktree, state_home
from ctxdeck.engine.system.files import long_path
from ctxdeck.engine.workspace.git import join_paths, run_git, split_paths
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.stamps import FOLDER, MISSING, UNNAMEABLE, Stamp, stamp_of

EVERYTHING = ""
# Git tries every pathspec on every file, so past this many it is quicker to list them all.
MAX_PATHSPECS = 64
PACKAGE_FOLDERS = ("node_modules", "site-packages")
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def is_within(path: str, scopes: Collection[str]) -> bool:
    """Whether the path, or a folder above it, is one of the scopes."""
    while path and path not in scopes:
        path = parent_of(path)
    return path in scopes


class Lister:
    """Paths are relative to the root. A scope is a file, a folder or `EVERYTHING`."""

    def __init__(self, project: Project, ignore: Iterable[str]) -> None:
        self._project = project
        self._prefix = os.path.join(project.root, "")
        self._is_unwanted = _matcher(list(ignore))
        self._submodules: set[str] = set()
        self._foreign: set[str] = set()

    def files(self, scopes: Collection[str]) -> dict[str, Stamp]:
        """Tracked and untracked files that exist and are not ignored. A foreign folder is one entry."""
        self._foreign = {folder for folder in self._foreign if not is_within(folder, scopes)}
        by_repository: dict[str, set[str]] = {}
        for scope in scopes:
            repository = self._repository_of(scope)
            by_repository.setdefault(repository, set()).add(scope.removeprefix(repository))
        found: dict[str, Stamp] = {}
        for repository, inner in by_repository.items():
            found.update(self._walk(repository, inner))
        self._foreign.update(path for path, stamp in found.items() if stamp == FOLDER)
        return found

    def folders(self, scopes: Collection[str], files: Iterable[str]) -> set[str]:
        """Every folder in which a wanted file is, or could appear. A foreign one too, since it may cease to be."""
        known = {EVERYTHING}
        for path in files:
            while (path := parent_of(path)) not in known:
                known.add(path)
        candidates = {scope for scope in scopes if stamp_of(self._prefix + scope) == FOLDER} - known
        level = [folder for folder in known if is_within(folder, scopes)]
        while level or candidates:
            candidates.update(
                inner for folder in level for inner in self._subfolders(folder) if inner not in known
            )
            level = self._wanted_folders(candidates)
            known.update(level)
            candidates = set()
        return known

    def rule_files(self) -> set[str]:
        """Files that no watched folder holds, and on which the listing depends. They need not exist."""
        root = self._project.root
        top = Path(enclosing_worktree(str(root)) or root) if self._project.repository else root
        user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git")
        files = {
            user / "ignore",
            user / "config",
            Path(os.environ.get("GIT_CONFIG_GLOBAL") or "~/.gitconfig"),
        }
        files.update(top / above / ".gitignore" for above in root.relative_to(top).parents)
        settings = self._git("", "config", "-z", "--list", "--show-origin")
        for origin, setting in zip(settings[::2], settings[1::2], strict=False):
            source, (key, _, value) = top / origin.removeprefix("file:"), setting.partition("\n")
            files.add(source)
            if key == "core.excludesfile":
                files.add(top / os.path.expanduser(value))
            elif key.startswith("include") and key.endswith(".path"):
                files.add(source.parent / os.path.expanduser(value))
        own = self._project.repository
        inner = [git_folder_of(root / submodule) for submodule in self._submodules]
        for git_dir, common_dir in [
            *([(own.git_dir, own.common_dir)] if own else []),
            *zip(inner, inner, strict=True),
        ]:
            files.update((git_dir / "index", common_dir / "config", common_dir / "info" / "exclude"))
        return {os.path.expanduser(file) for file in files}

    def why_ignored(self, path: str) -> str:
        """Empty if no rule leaves the path out."""
        is_folder = stamp_of(self._prefix + path) == FOLDER
        if self._is_unwanted(f"{path}/" if is_folder else path):
            return "it matches `indexer.ignore`"
        repository = self._repository_of(path)
        asked = join_paths([f"./{path.removeprefix(repository)}"])
        rule = self._git(repository, "check-ignore", "-z", "-v", "--stdin", stdin=asked, accept=(0, 1, 128))
        if not rule or rule[2].startswith("!"):
            return ""
        source = os.path.join(repository, rule[0])
        return f"git ignores it, by `{rule[2]}` in {source}:{rule[1]}"

    def _walk(self, repository: str, scopes: set[str]) -> Iterator[tuple[str, Stamp]]:
        narrow = EVERYTHING not in scopes and len(scopes) <= MAX_PATHSPECS
        command = (
            "--literal-pathspecs",
            "ls-files",
            "-z",
            "-t",
            "--cached",
            "--others",
            "--exclude-standard",
        )
        installed: dict[str, str] = {"": ""}
        for tagged in self._git(repository, *command, "--", *(scopes if narrow else ())):
            entry = tagged[2:]
            name = entry.rstrip("/")
            path = repository + name
            if (EVERYTHING not in scopes and not is_within(name, scopes)) or self._is_unwanted(
                repository + entry
            ):
                continue
            if tagged[0] == "?" and (folder := self._installed_in(repository, parent_of(name), installed)):
                path, stamp = repository + folder, FOLDER
            else:
                folder, stamp = "", stamp_of(self._prefix + path)
            if not path.isascii() and (escaped := path.encode(errors="backslashreplace").decode()) != path:
                yield escaped, UNNAMEABLE
            elif stamp == FOLDER and not folder:
                yield from self._enter(path, tracked=entry == name)
            elif stamp != MISSING:
                yield path, stamp

    def _installed_in(self, repository: str, folder: str, known: dict[str, str]) -> str:
        """The outermost folder of installed packages that is, or holds, this one. Empty if there is none."""
        if folder not in known:
            known[folder] = self._installed_in(repository, parent_of(folder), known)
            if not known[folder] and (
                folder.rpartition("/")[2] in PACKAGE_FOLDERS or self._is_only_environment(repository, folder)
            ):
                known[folder] = folder
        return known[folder]

    def _is_only_environment(self, repository: str, folder: str) -> bool:
        """Not one that was made in a folder of the project's own code."""
        return is_environment(self._project.root / repository / folder) and not self._git(
            repository, "--literal-pathspecs", "ls-files", "-z", "--", folder
        )

    def _enter(self, path: str, *, tracked: bool) -> Iterator[tuple[str, Stamp]]:
        """Submodules are part of a project, and so are the repositories in a plain folder."""
        self._submodules.discard(f"{path}/")
        folder = self._project.root / path
        if not (folder / ".git").exists() or self._is_unwanted(f"{path}/"):
            return
        if is_linked_worktree(folder) or not (tracked or self._project.repository is None):
            yield path, FOLDER
            return
        self._submodules.add(f"{path}/")
        yield from self._walk(f"{path}/", {EVERYTHING})

    def _repository_of(self, path: str) -> str:
        """The innermost submodule that holds the path, as a prefix."""
        enclosing = [prefix for prefix in tuple(self._submodules) if path.startswith(prefix)]
        return max((p for p in enclosing if os.path.exists(f"{self._prefix}{p}.git")), key=len, default="")

    def _subfolders(self, folder: str) -> list[str]:
        try:
            with os.scandir(long_path(self._prefix + folder)) as entries:
                names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        except OSError:
            return []
        paths = [f"{folder}/{name}" if folder else name for name in names if name != ".git"]
        # A junction passes for a folder until it is looked at.
        return [path for path in paths if stamp_of(self._prefix + path) == FOLDER]

    def _wanted_folders(self, candidates: Iterable[str]) -> list[str]:
        by_repository: dict[str, set[str]] = {}
        for folder in candidates:
            if not is_within(parent_of(folder), self._foreign) and not self._is_unwanted(f"{folder}/"):
                repository = self._repository_of(folder)
                # The leading ./ keeps git from reading a colon as pathspec magic.
                by_repository.setdefault(repository, set()).add(f"./{folder.removeprefix(repository)}")
        wanted = []
        for repository, asked in by_repository.items():
            command = ("check-ignore", "-z", "--no-index", "--stdin")
            ignored = self._git(repository, *command, stdin=join_paths(asked), accept=(0, 1, 128))
            wanted += [repository + folder[2:] for folder in asked.difference(ignored)]
        return wanted

    def _git(
        self, repository: str, *arguments: str, stdin: bytes = b"", accept: tuple[int, ...] = (0,)
    ) -> list[str]:
        if not repository and self._project.repository is None:
            arguments = (f"--git-dir={_empty_git_dir()}", "--work-tree=.", *arguments)
        return split_paths(run_git(self._project.root / repository, *arguments, stdin=stdin, accept=accept))


def _empty_git_dir() -> Path:
    """Lets git apply its ignore rules to a plain folder without writing anything into it."""
    folder = Path(state_home(), "empty.git")
    if not (folder / "refs").exists():
        (folder / "objects").mkdir(parents=True, exist_ok=True)
        (folder / "HEAD").write_bytes(b"ref: refs/heads/main\n")
        (folder / "refs").mkdir(exist_ok=True)
    return folder


def _matcher(patterns: list[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file


def git_folder_of(worktree: Path) -> Path:
    """`.git` is either the folder, or a file that names it."""
    with contextlib.suppress(OSError):
        return worktree / os.fsdecode((worktree / ".git").read_bytes()).removeprefix("gitdir:").strip()
    return worktree / ".git"


def is_linked_worktree(folder: Path) -> bool:
    return not (folder / ".git").is_dir() and git_folder_of(folder).parent.name == "worktrees"


def is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / marker) for marker in ENVIRONMENT_MARKERS)


def why_foreign(folder: Path) -> str:
    if folder.name in PACKAGE_FOLDERS:
        return "installed packages that git does not track"
    if is_environment(folder):
        return "a virtual environment that git does not track"
    return f"another git {'worktree' if is_linked_worktree(folder) else 'repository'}, which has an index of its own"
