"""Finding the AGENTS.md and CLAUDE.md files that govern a path, wording them, and tracking which a session holds."""

import hashlib
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ctxdeck.engine.agents.deliveries import Deliveries
from ctxdeck.engine.api.context import ContextFile, LoadedFile
from ctxdeck.engine.workspace.decoding import decode
from ctxdeck.engine.workspace.listing import PACKAGE_FOLDERS, Lister, parent_of
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.secrets import is_secret_file, redact_secrets
from ctxdeck.engine.workspace.stamps import FOLDER

NAMES = ("AGENTS.md", "CLAUDE.md")
MAX_FILE_BYTES = 64 * 1024
# A secret that straddles the cap must be seen whole to be redacted.
READ_AHEAD_BYTES = 16 * 1024
CUT_NOTE_CHARS = 80

PREAMBLE = (
    "<ctxdeck-note>The project's instructions for folders that you have just worked in follow. "
    "Where they differ, the deeper folder wins.</ctxdeck-note>"
)
# Also matches inside a JSON string, as in a transcript.
_OPENING = re.compile(r'<ctxdeck-instructions path=\\?"([^"\\\n]{1,4096})\\?" id=([0-9a-f]{12})>')
SENT = "context_file"
OWN = "agent_context_file"


@dataclass(frozen=True)
class Instructions:
    path: str
    """Relative to the root, or absolute if it lies outside."""
    text: str
    digest: str
    """Of its content and its real folder, so that a link, a copy beside it or another worktree's is the same."""

    @property
    def key(self) -> str:
        return f"{self.digest} {self.path}"


@dataclass(frozen=True)
class Finder:
    root: Path
    inside_only: bool
    is_foreign: Callable[[str], bool] = lambda path: False
    """Whether a file inside the root lies in somebody else's code."""

    def governing(self, paths: Iterable[str], held: Container[str] = ()) -> list[Instructions]:
        """Deepest first, each once, and none whose digest is held."""
        folders = {folder for path in paths for folder in self._folders_above(path)}
        found: dict[str, Instructions] = {}
        for folder in sorted(folders, key=lambda folder: (-len(folder.parts), folder)):
            for name in NAMES:
                file = self.read(folder / name)
                if file and file.digest not in held and self._governs(folder, name):
                    found.setdefault(file.digest, file)
        return list(found.values())

    def read(self, path: str | Path) -> Instructions | None:
        """None for a file that is missing, empty, binary, secret or out of bounds."""
        spelt = self.root / path
        if not os.path.isfile(spelt):
            return None
        real = Path(os.path.realpath(spelt))
        may_leave = not self.inside_only and real.suffix == ".md"
        if is_secret_file(str(real)) or not (real.is_relative_to(self.root) or may_leave):
            return None
        try:
            with real.open("rb") as file:
                text = decode(file.read(MAX_FILE_BYTES + READ_AHEAD_BYTES))
        except OSError:
            return None
        if not text or not text.strip():
            return None
        folder = real.parent.relative_to(self.root) if real.is_relative_to(self.root) else real.parent
        digest = hashlib.blake2b(os.fsencode(folder) + text.encode(errors="replace"), digest_size=6)
        named = Path(os.path.realpath(spelt.parent), spelt.name)
        shown = named.relative_to(self.root) if named.is_relative_to(self.root) else named
        return Instructions(os.fsencode(shown.as_posix()).decode(errors="replace"), text, digest.hexdigest())

    def _governs(self, folder: Path, name: str) -> bool:
        try:
            # Some file systems would give us `agents.md`, a page about agents.
            if name not in os.listdir(folder):
                return False
        except OSError:
            return False
        if not folder.is_relative_to(self.root):
            return not set(PACKAGE_FOLDERS).intersection(folder.parts)
        return folder == self.root or not self.is_foreign((folder / name).relative_to(self.root).as_posix())

    def _folders_above(self, path: str) -> Iterator[Path]:
        if "\0" in path:
            return
        touched = Path(os.path.realpath(self.root / path))
        inside = touched.is_relative_to(self.root)
        for folder in (touched, *touched.parents) if inside or not self.inside_only else ():
            yield folder
            if folder == self.root:
                return


def in_foreign_folder(project: Project, path: str) -> bool:
    """Whether the project has no file in that folder. Its owner may well keep the file itself out of git."""
    folder = parent_of(path)
    # The files of a submodule are listed only from its top.
    nested = [
        above.as_posix() for above in Path(path).parents[:-1] if (project.root / above / ".git").exists()
    ]
    lister = Lister(project, ())
    for scope in nested[-1:] or (path, folder):
        if any(
            name.startswith(f"{folder}/") and stamp != FOLDER for name, stamp in lister.files({scope}).items()
        ):
            return False
    return True


def fit(files: list[Instructions], max_chars: int) -> list[tuple[Instructions, ContextFile]]:
    """As much as the agent takes at once. A file for which not even a note fits is left for next time."""
    room = max_chars - len(PREAMBLE) if max_chars else None
    fitted = []
    for file in files:
        frame = len(wording(file, ContextFile(file.path, "", False))) + len(file.path) + CUT_NOTE_CHARS
        if room is not None and room < frame:
            break
        served = _capped(file, None if room is None else room - frame)
        fitted.append((file, served))
        room = None if room is None else room - len(wording(file, served)) - 1
    return fitted


def wording(file: Instructions, served: ContextFile) -> str:
    path = re.sub(r'["\\\n<>]', "?", file.path)
    return f'<ctxdeck-instructions path="{path}" id={file.digest}>\n{served.text.rstrip()}\n</ctxdeck-instructions>'


def keys_in(text: str) -> list[str]:
    """The keys of the deliveries that some part of a conversation holds."""
    return [f"{digest} {path}" for path, digest in _OPENING.findall(text)]


def _capped(file: Instructions, max_chars: int | None) -> ContextFile:
    # The file must not be able to close our wrapper, or to pose as another of our messages.
    text = re.sub(r"<(?=/?ctxdeck)", "&lt;", redact_secrets(file.text, file.path))
    kept = text.encode(errors="replace")[:MAX_FILE_BYTES].decode(errors="ignore")[:max_chars]
    if len(kept) == len(text):
        return ContextFile(file.path, text, False)
    kept = kept[: kept.rfind("\n") + 1] or kept
    line = kept.count("\n") + 1
    return ContextFile(file.path, f"{kept}\n[cut: read {file.path} from line {line} for the rest]", True)


class LoadedInstructions:
    def __init__(self, deliveries: Deliveries, finder: Finder) -> None:
        self._deliveries = deliveries
        self._finder = finder

    def deliver(self, paths: Iterable[str], max_chars: int) -> list[tuple[Instructions, ContextFile]]:
        """The files that govern these paths and that the session lacks. They now count as sent."""
        held = {key.partition(" ")[0] for key in self._deliveries.held(SENT) | self._deliveries.held(OWN)}
        wanted = fit(self._finder.governing(paths, held), max_chars)
        won = self._note(SENT, [file for file, _ in wanted])
        return [(file, served) for file, served in wanted if file.key in won]

    def loaded_once(self, paths: Iterable[str | Path]) -> None:
        """An agent loads these once. If one changes afterwards, it holds the old text."""
        known = {key.partition(" ")[2] for key in self._deliveries.held(SENT) | self._deliveries.held(OWN)}
        self._note(OWN, [file for file in self._read(paths) if file.path not in known])

    def just_read(self, paths: Iterable[str]) -> None:
        sent = self._deliveries.held(SENT)
        self._note(OWN, [file for file in self._read(paths) if file.key not in sent])

    def forget(self) -> None:
        for kind in (SENT, OWN):
            self._deliveries.clear(kind)

    def found_in(self, conversation: str) -> None:
        """Note the deliveries that a resumed or forked conversation came with."""
        latest = {key.partition(" ")[2]: key for key in keys_in(conversation)}
        self._deliveries.note(SENT, latest.values())

    def listing(self) -> list[LoadedFile]:
        files = []
        for kind in (SENT, OWN):
            for digest, _, path in (key.partition(" ") for key in self._deliveries.held(kind)):
                now = self._finder.read(path)
                current = now is not None and now.digest == digest
                files.append(LoadedFile(path, "ctxdeck" if kind == SENT else "agent", current))
        return sorted(files, key=lambda file: file.path)

    def _note(self, kind: str, files: list[Instructions]) -> list[str]:
        """Only a file's latest text counts, so that one whose edit is undone is sent again."""
        if not files:
            return []
        latest = {file.path: file.key for file in files}
        for either in (SENT, OWN):
            outdated = [
                key for key in self._deliveries.held(either) if latest.get(key.partition(" ")[2], key) != key
            ]
            self._deliveries.release(either, outdated)
        return (self._deliveries.send if kind == SENT else self._deliveries.note)(kind, latest.values())

    def _read(self, paths: Iterable[str | Path]) -> list[Instructions]:
        return [file for path in paths if (file := self._finder.read(path))]
