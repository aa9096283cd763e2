"""Putting past conversations into the timeline, each of them once."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from ctxdeck.engine.agents.clients import CLIENTS
from ctxdeck.engine.agents.clients.base import AgentClient
from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.agents.transcript_rows import TranscriptEvent
from ctxdeck.engine.agents.transcripts import Reader
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.api.settings import Memory as MemorySettings
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.locations import enclosing_worktree
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.facts.capture import Capture
from ctxdeck.engine.memory.forgetting import session_mark
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.recall import DAY
from ctxdeck.engine.memory.sessions.recorder import Recorder, ScrubbedEvent, scrub_event
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.workspace.decoding import decode

MAX_TRANSCRIPT_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True)
class TranscriptFile:
    client: AgentClient
    path: Path


def find_transcripts(root: Path) -> Iterator[TranscriptFile]:
    """Those whose folder is named after the project or a folder in it. Their own `cwd` has the last word."""
    # Claude Code cuts a long name short.
    wanted = _dashed(str(root))[:150]
    for client in CLIENTS:
        for folder in (
            sorted(client.transcript_folder().expanduser().glob("*")) if client.transcript_folder else ()
        ):
            if _dashed(folder.name).startswith(wanted):
                paths = (*sorted(folder.glob("*.jsonl")), *sorted(folder.glob("*/subagents/*.jsonl")))
                yield from (TranscriptFile(client, path) for path in paths)


@dataclass
class ImportReport:
    sessions: int = 0
    turns: int = 0
    calls: int = 0
    captured: int = 0
    unchanged: int = 0
    problems: list[str] = field(default_factory=list)

    def sentence(self) -> str:
        known = f" {counted(self.unchanged, 'session')} had nothing new." if self.unchanged else ""
        if not self.sessions:
            return known.strip() or "Found no pi or Claude Code transcripts of this project."
        amounts = f"{counted(self.turns, 'turn')} and {counted(self.calls, 'tool call')}"
        captured = f" Captured {counted(self.captured, 'memory', 'memories')}." if self.captured else ""
        return f"Imported {counted(self.sessions, 'session')}: {amounts}.{captured}{known}"


class Importer:
    def __init__(
        self, store: MemoryStore, profile: MemoryStore, root: Path, settings: MemorySettings
    ) -> None:
        self._store = store
        self._profile = profile
        self._root = root
        self._settings = settings
        self._report = ImportReport()

    def run(self, files: Iterable[TranscriptFile]) -> ImportReport:
        for file in files:
            try:
                reader, events = _read(file)
            except (OSError, ValueError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                self._report.problems.append(f"Skipped {file.path}: {reason}.")
                continue
            if reader.bad_lines:
                lines = counted(reader.bad_lines, "line")
                self._report.problems.append(f"Passed over {lines} of {file.path}: not a JSON object.")
            if events and self._is_ours(reader.cwd):
                self._add(file.path, reader, events)
        return self._report

    def _add(self, path: Path, reader: Reader, events: list[TranscriptEvent]) -> None:
        """Continues where the last import of it stopped, a turn at a time so that live agents never wait."""
        stem = path.stem.encode(errors="replace").decode()
        session, parent = reader.session or stem, ""
        if path.parent.name == "subagents":
            session, parent = f"{session}/{stem.removeprefix('agent-')}", session
        with self._store.read() as db:
            done = _progress(db, session)
        if done is None or done >= len(events):
            self._report.unchanged += 1
            return
        self._report.sessions += 1
        for turn in _by_turn(events[done:]):
            if not self._add_turn(reader, session, parent, turn, done):
                return
            done += len(turn)

    def _is_ours(self, cwd: str) -> bool:
        """`app-old` beside `app` has a folder name that begins the same, and a nested repository is its own."""
        folder = os.path.realpath(cwd or self._root)
        inside = Path(folder).is_relative_to(self._root)
        return inside and enclosing_worktree(folder) == enclosing_worktree(str(self._root))

    def _add_turn(
        self, reader: Reader, session: str, parent: str, turn: list[TranscriptEvent], done: int
    ) -> bool:
        settings = self._settings
        if turn[-1].at < time.time() - settings.payload_days * DAY:
            settings = replace(settings, payload_days=0)
        entries = [self._entry(settings, each) for each in turn if each.kind == "call"]
        said = [each.text for each in turn if each.kind == "said"]
        with self._store.write() as db:
            if _progress(db, session) != done:
                return False
            recorder = Recorder(db, settings, session, turn[0].at)
            recorder.describe(client=reader.client.name, parent=parent, branch=reader.branch)
            recorder.describe(worktree=str(self._root), imported=done + len(turn))
            _replay(recorder, turn, iter(entries))
            recorder.end_turn(said[-1] if said else "")
            recorder.end_session()
            number = recorder.turn_number
        self._report.turns += turn[0].kind == "prompt"
        self._report.calls += len(entries)
        if settings.capture:
            scrub = Scrubber(settings.redact_pii)
            capture = Capture(self._store, self._profile, scrub, session, number, turn[0].at)
            # A subagent's prompt was written by a model.
            if turn[0].kind == "prompt" and not parent:
                self._report.captured += capture.from_user(turn[0].text)
            self._report.captured += capture.from_agent(said[-1] if said else "", lambda _: [])
        return True

    def _entry(self, settings: MemorySettings, call: TranscriptEvent) -> ScrubbedEvent:
        use = ToolCall(ToolUse(call.id, call.name, call.arguments), str(self._root / call.cwd)).effect(
            self._root
        )
        return scrub_event(settings, "tool", use, call.arguments, call.text)


def _read(file: TranscriptFile) -> tuple[Reader, list[TranscriptEvent]]:
    """Each response's usage comes once, and each call with its result. A file that grows only adds to them."""
    if not file.path.is_file():
        raise ValueError("it is not a file")
    if file.path.stat().st_size > MAX_TRANSCRIPT_BYTES:
        raise ValueError(f"it is larger than {MAX_TRANSCRIPT_BYTES >> 20} MiB")
    if (text := decode(file.path.read_bytes())) is None:
        raise ValueError("it is not text")
    reader, events = Reader(file.client, file.path.stat().st_mtime), []
    calls: dict[str, TranscriptEvent] = {}
    responses: dict[str, TranscriptEvent] = {}
    # Not `splitlines`: JSON strings may hold U+2028 as it is.
    for event in reader.events(text.split("\n")):
        if event.kind == "call":
            calls[event.id] = event
        elif event.kind == "result":
            if call := calls.pop(event.id, None):
                call.duration_ms = max(0.0, event.at - call.at) * 1000
                call.at, call.text, call.failed = event.at, event.text, event.failed
                events.append(call)
        elif event.kind == "usage" and event.id and responses.setdefault(event.id, event) is not event:
            responses[event.id].usage = event.usage
        else:
            events.append(event)
    return reader, events


def _dashed(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def _progress(db: Connection, session: str) -> int | None:
    """How much of a transcript is in. None for a session that was recorded live, or forgotten."""
    if records.was_forgotten(db, session_mark(session)):
        return None
    row = db.conn.execute("SELECT imported FROM sessions WHERE id = ?", [session]).fetchone()
    return 0 if row is None else int(row[0]) or None


def _by_turn(events: list[TranscriptEvent]) -> list[list[TranscriptEvent]]:
    turns: list[list[TranscriptEvent]] = []
    for event in events:
        if not turns or event.kind == "prompt":
            turns.append([])
        turns[-1].append(event)
    return turns


def _replay(recorder: Recorder, turn: list[TranscriptEvent], entries: Iterator[ScrubbedEvent]) -> None:
    if turn[0].kind != "prompt":
        recorder.reopen_turn()
    for each in turn:
        recorder.advance(each.at)
        if each.kind == "prompt":
            recorder.prompt(each.text)
        elif each.kind == "usage":
            recorder.add_usage(each.usage, each.name)
        elif each.kind == "compaction":
            recorder.compaction(each.name, each.text)
        elif each.kind == "call":
            recorder.reported_call(
                next(entries), duration_ms=each.duration_ms, failed=each.failed, call_id=each.id
            )
