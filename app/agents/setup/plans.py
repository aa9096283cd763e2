"""Detecting agents, and previewing and applying their setup. Backups and receipts let it be undone to the byte."""

import codecs
import contextlib
import difflib
import hashlib
import os
import stat
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Literal

import msgspec

from ctxdeck.app.agents.setup import clients
from ctxdeck.app.agents.setup.agent import Agent
from ctxdeck.app.agents.setup.entries import OwnFile, SharedFile
from ctxdeck.engine.agents.clients import CLIENTS
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.locations import make_private_folder, path_key, state_home
from ctxdeck.engine.workspace.saving import write_atomically
from ctxdeck.engine.workspace.secrets import redact_secrets

Wiring = Literal["wired", "outdated", "unreadable", "absent"]
AGENTS: list[Agent] = [import_module(f"{clients.__name__}.{client.key}").AGENT for client in CLIENTS]
KEPT_BACKUPS = 5


class Receipt(msgspec.Struct, frozen=True):
    original: bytes | None
    """The file without our entries. None if there was no file."""
    written: str
    """The digest of what we left there."""
    new_folders: list[str]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def backup_folder() -> Path:
    return Path(state_home(), "setup")


def read_receipt(path: Path) -> Receipt | None:
    try:
        return msgspec.json.decode(_receipt_file(path).read_bytes(), type=Receipt)
    except (OSError, msgspec.DecodeError):
        return None


def keep_receipt(path: Path, receipt: Receipt | None) -> None:
    if receipt is None:
        _receipt_file(path).unlink(missing_ok=True)
    else:
        make_private_folder(str(backup_folder()))
        write_atomically(_receipt_file(path), msgspec.json.encode(receipt))


def back_up(path: Path, content: bytes) -> Path:
    make_private_folder(str(backup_folder()))
    backup = backup_folder() / f"{_stem(path)}.{time.time_ns()}.backup"
    write_atomically(backup, content)
    for old in sorted(backup_folder().glob(f"{_stem(path)}.*.backup"))[:-KEPT_BACKUPS]:
        old.unlink()
    return backup


def _stem(path: Path) -> str:
    return f"{path.name.lstrip('.')}.{path_key(str(path))}"


def _receipt_file(path: Path) -> Path:
    return backup_folder() / f"{_stem(path)}.receipt"


def find_agent(name: str) -> Agent:
    """By its name or its title: `claude`, `claude-code` and `Claude Code` are the same."""
    wanted = "".join(filter(str.isalnum, name.lower()))
    for agent in AGENTS:
        if wanted in (agent.name, agent.title.lower().replace(" ", "")):
            return agent
    names = [agent.name for agent in AGENTS]
    raise bad_argument(f"`{name}` is not an agent.{did_you_mean(name, names)} Valid: {', '.join(names)}.")


@dataclass(frozen=True)
class FileChange:
    path: Path
    before: bytes | None
    after: bytes | None
    """None: there is no such file."""
    receipt: Receipt | None
    shared: bool
    """It holds the user's own settings too."""

    def diff(self) -> str:
        old, new = (_text(content or b"").splitlines() for content in (self.before, self.after))
        lines = list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
        return redact_secrets("\n".join(lines))

    def headline(self) -> str:
        verb = "create" if self.before is None else "delete" if self.after is None else "change"
        return f"{verb} {self.path}"


@dataclass(frozen=True)
class Plan:
    title: str
    changes: list[FileChange] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Files that are left alone, each with the reason."""
    steps: tuple[str, ...] = ()
    """What the user still has to do afterwards."""
    needs_snapshot: bool = False

    def preview(self) -> str:
        return "\n".join(f"{c.headline()}\n{c.diff()}" if c.shared else c.headline() for c in self.changes)


@dataclass(frozen=True)
class AgentState:
    name: str
    title: str
    installed: bool
    wiring: Wiring
    """`outdated`: some of our entries are missing or differ, as after ctxdeck has moved."""
    local: bool
    """The wiring is in the project's files, not the user's."""


def detect_agents(root: Path | None = None) -> list[AgentState]:
    """Every agent that setup knows. With `root`, that project's own wiring counts too."""
    states = []
    for agent in AGENTS:
        local = _wiring(agent, root) if root else "absent"
        user = _wiring(agent, None)
        is_local = local != "absent" and user != "wired"
        wiring = local if is_local else user
        states.append(AgentState(agent.name, agent.title, agent.is_installed(), wiring, is_local))
    return states


def plan_setup(name: str, *, root: Path | None = None, remove: bool = False) -> Plan:
    """Changes nothing. With `root`, the plan wires that project alone, in its own files."""
    agent = find_agent(name)
    steps = (*agent.steps, *([agent.local_step] if root and agent.local_step else []))
    plan = Plan(
        agent.title, steps=() if remove else steps, needs_snapshot=agent.needs_snapshot and not remove
    )
    for file in agent.files(root):
        try:
            if root and not Path(os.path.realpath(file.path)).is_relative_to(root):
                raise ValueError("it is a link that leaves the project")
            change = _change(file, remove)
            if change.before not in (None, change.after) and not file.path.stat().st_mode & stat.S_IWUSR:
                raise ValueError("it is read-only")
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else str(error)
            plan.problems.append(f"{file.path} is left alone: {reason}.")
            continue
        if change.before != change.after:
            plan.changes.append(change)
    return plan


def apply_plan(plan: Plan) -> list[Path]:
    """Returns the backups. Raises EngineError, before any write, if a file is no longer as it was shown."""
    try:
        for change in plan.changes:
            if _read(change.path) != change.before:
                raise EngineError("changed_meanwhile", f"{change.path} has just changed. Run setup again.")
        backups = [back_up(c.path, c.before) for c in plan.changes if c.shared and c.before is not None]
        folders = [f for c in plan.changes if (old := read_receipt(c.path)) for f in old.new_folders]
        for change in plan.changes:
            if change.after is None:
                change.path.unlink()
            else:
                write_atomically(change.path, change.after)
            keep_receipt(change.path, change.receipt)
    except OSError as error:
        raise EngineError("setup_failed", f"Cannot write {error.filename}: {error.strerror}.") from None
    for folder in sorted(set(folders), reverse=True):
        # Only a folder that we made, and that nothing else has come to use, gives way.
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    if plan.needs_snapshot:
        # It imports the whole engine. If it fails, the tools only appear a moment later.
        from ctxdeck.app.agents.setup.snapshot import write_snapshot

        with contextlib.suppress(OSError, EngineError):
            write_snapshot()
    return backups


def _wiring(agent: Agent, root: Path | None) -> Wiring:
    plan = plan_setup(agent.name, root=root)
    if not plan.changes and not plan.problems:
        return "wired"
    if any(_holds_ours(file) for file in agent.files(root)):
        return "outdated" if plan.changes else "unreadable"
    return "absent"


def _holds_ours(file: SharedFile | OwnFile) -> bool:
    try:
        return file.holds_ours(_text(_read(file.path) or b""))
    except (OSError, ValueError):
        return False


def _change(file: SharedFile | OwnFile, remove: bool) -> FileChange:
    before, earlier, shared = _read(file.path), read_receipt(file.path), isinstance(file, SharedFile)
    if remove:
        return FileChange(file.path, before, _undone(file, before, earlier), None, shared)
    after = _edited(before, file.with_ours)
    original = _undone(file, before, earlier) if earlier else before
    folders = [str(folder) for folder in file.path.parents if not folder.exists()]
    receipt = Receipt(original, digest(after or b""), folders or (earlier.new_folders if earlier else []))
    return FileChange(file.path, before, after, receipt, shared)


def _undone(file: SharedFile | OwnFile, content: bytes | None, receipt: Receipt | None) -> bytes | None:
    if content is None:
        return None
    if receipt and receipt.written == digest(content) and isinstance(file, SharedFile):
        return receipt.original
    original = _text(receipt.original) if receipt and receipt.original is not None else None
    return _edited(content, lambda text: file.without_ours(text, original))


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _text(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8") from None


def _edited(content: bytes | None, edit: Callable[[str], str | None]) -> bytes | None:
    """Keeps the file's byte order mark and line endings."""
    raw = content or b""
    text = edit(_text(raw))
    if text is None or text == _text(raw):
        return None if text is None else content
    mark = codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b""
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in raw else text).encode()
