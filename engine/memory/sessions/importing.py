"""Putting past conversations into the timeline, each of them once."""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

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
from ctxdeck.engine.memory.tool_use import describe_use
from ctxdeck.engine.memory.transcripts import Happening, Transcript, UnreadableTranscript, read_transcript
from ctxdeck.engine.storage.sqlite import Connection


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

    def run(self, paths: Iterable[Path]) -> ImportReport:
        for path in paths:
            try:
                transcript = read_transcript(path)
            except UnreadableTranscript as error:
                self._report.problems.append(f"Skipped {path}: {error}.")
                continue
            if transcript.bad_lines:
                lines = counted(transcript.bad_lines, "line")
                self._report.problems.append(f"Passed over {lines} of {path}: not a JSON object.")
            if transcript.happenings and self._is_ours(transcript.cwd):
                self.add(transcript)
        return self._report

    def add(self, transcript: Transcript) -> None:
        """Continues where the last import of it stopped, a turn at a time so that live agents never wait."""
        with self._store.read() as db:
            done = _progress(db, transcript.session)
        if done is None or done >= len(transcript.happenings):
            self._report.unchanged += 1
            return
        self._report.sessions += 1
        for turn in _by_turn(transcript.happenings[done:]):
            if not self._add_turn(transcript, turn, done):
                return
            done += len(turn)

    def _is_ours(self, cwd: str) -> bool:
        """`app-old` beside `app` has a folder name that begins the same, and a nested repository is its own."""
        folder = os.path.realpath(cwd or self._root)
        inside = Path(folder).is_relative_to(self._root)
        return inside and enclosing_worktree(folder) == enclosing_worktree(str(self._root))

    def _add_turn(self, transcript: Transcript, turn: list[Happening], done: int) -> bool:
        settings = self._settings
        if turn[-1].at < time.time() - settings.payload_days * DAY:
            settings = replace(settings, payload_days=0)
        entries = [self._entry(settings, each) for each in turn if each.kind == "tool"]
        said = [each.text for each in turn if each.kind == "said"]
        with self._store.write() as db:
            if _progress(db, transcript.session) != done:
                return False
            recorder = Recorder(db, settings, transcript.session, turn[0].at)
            recorder.describe(client=transcript.client, parent=transcript.parent, branch=transcript.branch)
            recorder.describe(worktree=str(self._root), imported=done + len(turn))
            _replay(recorder, turn, iter(entries))
            recorder.end_turn(said[-1] if said else "")
            recorder.end_session()
            number = recorder.turn_number
        self._report.turns += turn[0].kind == "prompt"
        self._report.calls += len(entries)
        if settings.capture:
            scrub = Scrubber(settings.redact_pii)
            capture = Capture(self._store, self._profile, scrub, transcript.session, number, turn[0].at)
            # A subagent's prompt was written by a model.
            if turn[0].kind == "prompt" and not transcript.parent:
                self._report.captured += capture.from_user(turn[0].text)
            self._report.captured += capture.from_agent(said[-1] if said else "", lambda _: [])
        return True

    def _entry(self, settings: MemorySettings, call: Happening) -> ScrubbedEvent:
        use = describe_use(call.name, call.arguments, self._root, call.cwd)
        return scrub_event(settings, "tool", use, call.arguments, call.text)


def _progress(db: Connection, session: str) -> int | None:
    """How much of a transcript is in. None for a session that was recorded live, or forgotten."""
    if records.was_forgotten(db, session_mark(session)):
        return None
    row = db.conn.execute("SELECT imported FROM sessions WHERE id = ?", [session]).fetchone()
    return 0 if row is None else int(row[0]) or None


def _by_turn(happenings: list[Happening]) -> list[list[Happening]]:
    turns: list[list[Happening]] = []
    for happening in happenings:
        if not turns or happening.kind == "prompt":
            turns.append([])
        turns[-1].append(happening)
    return turns


def _replay(recorder: Recorder, turn: list[Happening], entries: Iterator[ScrubbedEvent]) -> None:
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
        elif each.kind == "tool":
            recorder.reported_call(
                next(entries), duration_ms=each.duration_ms, failed=each.failed, call_id=each.call_id
            )
