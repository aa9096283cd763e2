"""Keeping memory and a decisions file in step, and reading the decisions in force from the file alone."""

import contextlib
import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Anchor, Memory, SharedFileStatus
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.checks import covers
from ctxdeck.engine.memory.decisions.proposals import awaits_owner
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.sharing.markdown import MAX_BYTES, DecisionsFile, Malformed, is_decisions_file
from ctxdeck.engine.memory.sharing.offering import (
    LocalVersions,
    Offer,
    Offered,
    Past,
    SharedDecision,
    Versions,
    version_of,
)
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.workspace.decoding import decode
from ctxdeck.engine.workspace.diff import Diff
from ctxdeck.engine.workspace.history import History
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.saving import write_atomically

PAST_VERSIONS = 30


class NotADecisionsFile(EngineError):
    def __init__(self, name: str) -> None:
        advice = f"Name another file, or let `ctxdeck export {name}` overwrite it."
        super().__init__("bad_decisions_file", f"{name} exists, and is not a decisions file. {advice}")


def named_file(project: Project, setting: str) -> Path:
    """Where `memory.decisions_file` leads. A clone chooses that, so it may name nothing else that matters."""
    with contextlib.suppress(EngineError):
        real = project.relative(os.path.realpath(project.root / project.relative(setting)))
        if real.lower().endswith(".md") and ".git" not in real.lower().split("/"):
            return project.root / real
    cause = (
        f"`memory.decisions_file` must name a .md file inside the project, which `{setting[:200]}` is not."
    )
    raise EngineError("bad_decisions_file", cause)


def read_bytes(path: Path, name: str) -> bytes:
    """Empty if there is no such file."""
    try:
        if path.exists() and not path.is_file():
            raise NotADecisionsFile(name)
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise EngineError("bad_decisions_file", f"Cannot read {name}: {error.strerror}.") from None


@functools.lru_cache(PAST_VERSIONS + 2)
def parse(raw: bytes, name: str) -> DecisionsFile:
    text = decode(raw[:MAX_BYTES])
    if text is None or not is_decisions_file(text):
        raise NotADecisionsFile(name)
    if len(raw) > MAX_BYTES:
        raise EngineError("bad_decisions_file", f"{name} is over {MAX_BYTES // 10**6} MB.")
    try:
        return DecisionsFile(text, name)
    except Malformed as error:
        raise EngineError("bad_decisions_file", f"{name}:{error.line}: {error}") from None


def offer_decisions(
    store: MemoryStore, code: WorktreeCode, scrub: Scrubber, decisions: list[SharedDecision]
) -> Offered:
    entries = [each.as_proposal(code, scrub) for each in decisions]
    with store.write(durable=True) as db:
        return Offer(db, code, entries, {each.uid: each.successor for each in decisions}).run()


def fresh_page(db: Connection, code: WorktreeCode) -> tuple[str, int]:
    """A file of the owner's decisions alone, and how many are in force."""
    local = LocalVersions(db, code)
    news = _unwritten(local, {})
    return DecisionsFile().with_entries(news), sum(each.state == "active" for each in news)


class SharedFile:
    def __init__(self, store: MemoryStore, code: WorktreeCode, scrub: Scrubber, path: Path) -> None:
        self._store = store
        self._code = code
        self._scrub = scrub
        self.path = path
        root = code.project.root
        self.name = path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
        self._last_read: Versions = {}

    def read(self) -> DecisionsFile:
        return parse(read_bytes(self.path, self.name), self.name)

    def offer(self) -> Offered:
        """Its new, changed, retired and deleted entries go to the inbox."""
        raw = read_bytes(self.path, self.name)
        if not raw.strip():
            return Offered()
        decisions = parse(raw, self.name).decisions
        entries = self._proposals(decisions)
        now = {uid: version_of(entry) for uid, entry in entries.items()}
        with self._store.write(durable=True) as db:
            past = Past(db, self.name, now, self._last_read, functools.cache(self._versions))
            successors = {each.uid: each.successor for each in decisions}
            offered = Offer(db, self._code, list(entries.values()), successors, past).run(self.name)
        self._last_read = now
        return offered

    def status(self) -> SharedFileStatus:
        entries = self._proposals(self.read().decisions)
        with self._store.read() as db:
            unwritten = _unwritten(LocalVersions(db, self._code), entries)
        return SharedFileStatus(self.name, len(unwritten))

    def write(self, *, overwrite: bool = False) -> tuple[int, int]:
        """How many entries changed, and how many were left because the owner has not seen them.

        `overwrite` allows replacing a file of another kind.
        """
        raw = read_bytes(self.path, self.name)
        try:
            file = parse(raw, self.name)
        except NotADecisionsFile:
            if not overwrite:
                raise
            file = DecisionsFile()
        entries = self._proposals(file.decisions)
        with self._store.read() as db:
            local = LocalVersions(db, self._code)
            news = _unwritten(local, entries)
            held = [(entry, owners) for entry in entries.values() if (owners := local.owners(entry))]
            left = sum(not (local.was_answered(entry) or local.is_current(entry, own)) for entry, own in held)
        text = file.with_entries(news)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # It is meant to be read by others, so it gets the usual permissions.
            self.path.touch()
            write_atomically(self.path, text.replace("\n", "\r\n" if b"\r\n" in raw else "\n").encode())
        except OSError as error:
            raise EngineError("cannot_write", f"Cannot write {self.name}: {error.strerror}.") from None
        return len(news), left

    def _proposals(self, decisions: Iterable[SharedDecision]) -> dict[str, Memory]:
        return {each.uid: each.as_proposal(self._code, self._scrub) for each in decisions}

    def _versions(self) -> list[tuple[float, Versions]]:
        """As it is now and then as committed, newest first. Empty if it never was committed."""
        project = self._code.project
        if project.repository is None or not self.path.is_relative_to(project.root):
            return []
        committed = History(project.root).versions(self.name, PAST_VERSIONS)
        now = [(self.path.stat().st_mtime, read_bytes(self.path, self.name))] if committed else []
        found = []
        for at, raw in (*now, *committed):
            with contextlib.suppress(EngineError):
                entries = self._proposals(parse(raw, self.name).decisions)
                found.append((at, {uid: version_of(entry) for uid, entry in entries.items()}))
        return found


def _unwritten(local: LocalVersions, entries: dict[str, Memory]) -> list[SharedDecision]:
    """The owner's word wherever the file lacks it. What waits for their answer is left as the file has it."""
    questioned = {
        row.replaces for rows in local.rows.values() for row in rows if awaits_owner(row) and row.key
    }
    stated = {owners.uid: entry for entry in entries.values() if (owners := local.owners(entry))}
    owned = {row.id: row.uid for rows in local.rows.values() for row in rows if row.by == "owner"}
    successors = {
        uid: owned.get(row.replaced_by or 0, "") for uid, row in local.owned.items() if row.state != "active"
    }
    due = {}
    for uid, owners in local.owned.items():
        entry = stated.get(uid)
        if owners.id in questioned or (
            entry and (entry.uid != uid or version_of(entry) == version_of(owners))
        ):
            continue
        if local.was_answered(entry) if entry else owners.state == "active":
            due[uid] = owners
    # A superseded decision goes in with its successor. Somebody may prune it later, and it then stays out.
    added = due.keys() - stated.keys()
    while added := {uid for uid, new in successors.items() if new in added} - due.keys() - stated.keys():
        due |= {uid: local.owned[uid] for uid in added}
    return [
        SharedDecision(
            *(uid, owners.text, owners.reason, tuple(sorted(anchor.name for anchor in owners.anchors))),
            *(owners.forbid, owners.state, successors.get(uid, "")),
            tuple(sorted(old for old, new in successors.items() if new == uid and owners.state == "active")),
        )
        for uid, owners in due.items()
    ]


@dataclass(frozen=True)
class FileDecisions:
    name: str
    decisions: list[Memory]
    removed: list[Memory]
    """Checks that held before the diff, and that it deletes, retires, alters or narrows."""


def decisions_in_file(code: WorktreeCode, diff: Diff, path: Path, *, staged: bool) -> FileDecisions:
    root = code.project.root
    inside = path.is_relative_to(root)
    name = path.relative_to(root).as_posix() if inside else str(path)
    change = next((file for file in diff.files if name in (file.path, file.old_path)), None)
    raw = read_bytes(path, name)
    if staged and inside and diff.history:
        raw = diff.history.staged_content(name) or (b"" if change else raw)
    if not (raw or change or path.exists()):
        raise EngineError(
            "bad_decisions_file", f"There is no file {name}. `ctxdeck export {name}` writes it."
        )
    now, before = _in_force(code, raw, name), []
    # The diff may be what mends a malformed file.
    with contextlib.suppress(EngineError):
        before = _in_force(code, diff.old_text(change).encode(), name) if change else []
    removed = [old for old in before if old.forbid and not any(_upholds(new, old) for new in now)]
    return FileDecisions(name, now, removed)


def _in_force(code: WorktreeCode, raw: bytes, name: str) -> list[Memory]:
    stated = (
        each.as_proposal(code, Scrubber(False))
        for each in parse(raw, name).decisions
        if each.state == "active"
    )
    return [replace(each, inbox="", anchors=list(map(code.in_place, each.anchors))) for each in stated]


def _upholds(new: Memory, old: Memory) -> bool:
    def still_covered(anchor: Anchor) -> bool:
        return any(
            covers(wider, anchor.path) and wider.symbol in ("", anchor.symbol) for wider in new.anchors
        )

    if new.forbid != old.forbid:
        return False
    return not new.anchors or (bool(old.anchors) and all(map(still_covered, old.anchors)))
