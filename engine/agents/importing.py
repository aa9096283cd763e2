"""Putting past conversations into the timeline, each of them once."""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.agents.transcript_rows import TranscriptEvent
from ctxdeck.engine.agents.transcripts import MAX_LINE_CHARS, Batch, Reader, TranscriptFile
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.api.settings import Memory as MemorySettings
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.locations import enclosing_worktree
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.facts.capture import Capture
from ctxdeck.engine.memory.forgetting import session_mark
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.sessions.recorder import (
    MAX_OUTPUT_CHARS,
    Recorder,
    ScrubbedEvent,
    prompt_line,
    scrub_event,
)
from ctxdeck.engine.memory.sessions.timeline import get_session
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.memory.store.expiry import DAY
from ctxdeck.engine.storage.sqlite import Connection

# A prompt that was recorded live is dated a little later than in its transcript.
LIVE_LAG_SECONDS = 5.0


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


@dataclass
class _FileImport:
    reader: Reader
    main: str
    keeper: str
    """The session whose row says how much of the file is in."""
    stored: int
    copying: bool
    """So far, the file may be repeating another session."""
    forked_from: str = ""
    position: int = 0
    sessions: set[str] = field(default_factory=set)
    said: dict[str, str] = field(default_factory=dict)

    def skip_known(self, batch: Batch) -> bool:
        """Drop the events that are in already. False if none is left."""
        new = []
        for event in batch.events:
            if self.position >= self.stored:
                new.append(event)
            # Stored positions do not count these.
            self.position += event.kind != "queued"
        batch.events = new
        return bool(new)


class Importer:
    def __init__(
        self, store: MemoryStore, profile: MemoryStore, root: Path, settings: MemorySettings
    ) -> None:
        self._store = store
        self._profile = profile
        self._root = root
        self._settings = settings
        self._scrub = Scrubber(settings.redact_pii)
        self._report = ImportReport()

    def run(self, files: Iterable[TranscriptFile]) -> ImportReport:
        for file in files:
            try:
                with file.open() as (reader, batches):
                    self._add(file, reader, batches)
            except (OSError, ValueError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                self._report.problems.append(f"Skipped {file.path}: {reason}.")
                continue
            if reader.bad_lines:
                lines, limit = counted(reader.bad_lines, "line"), MAX_LINE_CHARS >> 20
                cause = f"not a JSON object, or longer than {limit} MiB"
                self._report.problems.append(f"Passed over {lines} of {file.path}: {cause}.")
        return self._report

    def _add(self, file: TranscriptFile, reader: Reader, batches: Iterator[Batch]) -> None:
        """Continues where the last import of it stopped, a batch at a time so that live agents never wait."""
        first = next(batches, None)
        if first is None or not self._is_ours(reader.cwd):
            return
        main = file.session(reader)
        with self._store.read() as db:
            keeper = _session_of(main, first)
            stored = None if records.was_forgotten(db, session_mark(main)) else _progress(db, keeper)
        if stored is None:
            self._report.unchanged += 1
            return
        state = _FileImport(reader, main, keeper, stored, copying=not stored)
        for batch in chain([first], batches):
            if not state.skip_known(batch) or _is_local_command(batch) or self._is_copy(state, batch):
                continue
            if not self._write(state, batch):
                break
        self._report.sessions += len(state.sessions)
        self._report.unchanged += bool(stored and not state.sessions)

    def _is_ours(self, cwd: str) -> bool:
        """`app-old` beside `app` has a folder name that begins the same, and a nested repository is its own."""
        folder = os.path.realpath(cwd or self._root)
        inside = Path(folder).is_relative_to(self._root)
        return inside and enclosing_worktree(folder) == enclosing_worktree(str(self._root))

    def _is_copy(self, state: _FileImport, batch: Batch) -> bool:
        """A fork begins with turns of another session, dated as they were. No client always marks them."""
        if batch.subagent or not state.copying:
            return bool(state.forked_from and state.copying)
        reader, prompt = state.reader, batch.prompt
        early = batch.events[0].at < reader.started
        with self._store.read() as db:
            named = reader.forked_from if early else ""
            if named and (get_session(db, named) or records.was_forgotten(db, session_mark(named))):
                source = named
            elif prompt:
                line = prompt_line(self._scrub, prompt.text)
                source = _session_with(db, line, prompt.at, LIVE_LAG_SECONDS if early else 0)
            else:
                # The rest of a turn, or what a compaction has left of the history.
                return bool(state.forked_from) or (
                    early and not state.sessions and batch.events[0].kind == "compaction"
                )
        state.forked_from, state.copying = source or state.forked_from, bool(source)
        return bool(source)

    def _write(self, state: _FileImport, batch: Batch) -> bool:
        """False if another import, or a live agent, has got there first."""
        settings, events, prompt = self._settings, batch.events, batch.prompt
        if events[-1].at < time.time() - settings.payload_days * DAY:
            settings = replace(settings, payload_days=0)
        if prompt:
            # The calls are scrubbed before the prompt is recorded, and may repeat a secret from it.
            self._scrub.capped(prompt.text, MAX_OUTPUT_CHARS)
        calls = [self._scrubbed(settings, each) for each in events if each.kind == "call"]
        session = _session_of(state.main, batch)
        said = ["" if prompt else state.said.get(session, ""), *(e.text for e in events if e.kind == "said")]
        state.said[session], reply = said[-1], said[-1] if batch.ends_turn else ""
        with self._store.write() as db:
            if _progress(db, state.keeper) != state.stored:
                return False
            if _progress(db, session) is None:
                return True
            recorder = Recorder(db, settings, session, events[0].at, self._scrub.secrets)
            parent = state.main if batch.subagent else state.forked_from
            recorder.describe(client=state.reader.client.name, parent=parent, branch=state.reader.branch)
            recorder.describe(worktree=str(self._root))
            _replay(recorder, batch, iter(calls))
            recorder.end_turn(reply)
            recorder.end_session()
            number, stored = recorder.turn_number, max(1, state.position)
            db.run("UPDATE sessions SET imported = ? WHERE id IN (?, ?)", stored, session, state.keeper)
            state.stored = _progress(db, state.keeper) or 0
        state.sessions.add(session)
        self._report.turns += prompt is not None
        self._report.calls += len(calls)
        if settings.capture:
            capture = Capture(self._store, self._profile, self._scrub, session, number, events[0].at)
            # A subagent's prompt was written by a model.
            if prompt and not batch.subagent:
                self._report.captured += capture.from_user(prompt.text)
            self._report.captured += capture.from_agent(reply, lambda _: [])
        return True

    def _scrubbed(self, settings: MemorySettings, call: TranscriptEvent) -> ScrubbedEvent:
        tool = ToolCall(ToolUse(call.id, call.name, call.arguments, call.text), str(self._root / call.cwd))
        return scrub_event(
            settings, "tool", tool.effect(self._root), call.arguments, call.text, self._scrub.secrets
        )


def _session_of(main: str, batch: Batch) -> str:
    return f"{main}/{batch.subagent}" if batch.subagent else main


def _is_local_command(batch: Batch) -> bool:
    """Such as `/clear` or `/model`, which no model answered."""
    only = batch.events[0]
    return len(batch.events) == 1 and only.kind == "prompt" and only.text.startswith("/") and batch.ends_turn


def _progress(db: Connection, session: str) -> int | None:
    """How much of a transcript is in. None for a session that was recorded live, or forgotten."""
    if records.was_forgotten(db, session_mark(session)):
        return None
    imported = db.value("SELECT imported FROM sessions WHERE id = ?", session)
    return 0 if imported is None else imported or None


def _session_with(db: Connection, prompt: str, at: float, lag: float) -> str:
    found = "SELECT session FROM turns WHERE started BETWEEN ? AND ? AND prompt = ?"
    return db.value(found, at - lag, at + lag, prompt) or ""


def _replay(recorder: Recorder, batch: Batch, calls: Iterator[ScrubbedEvent]) -> None:
    if not batch.prompt:
        recorder.reopen_turn()
    for each in batch.events:
        recorder.advance(each.at)
        if each is batch.prompt:
            recorder.prompt(each.text)
        elif each.kind == "usage":
            recorder.add_usage(each.usage, each.name)
        elif each.kind == "compaction":
            recorder.compaction(each.name, each.text)
        elif each.kind == "call":
            recorder.reported_call(
                next(calls), duration_ms=each.duration_ms, failed=each.failed, call_id=each.id
            )
