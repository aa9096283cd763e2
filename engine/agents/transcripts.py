"""Finding and reading the transcripts that agents keep, whatever state they are in: whole, or while they grow."""

import contextlib
import io
import json
import os
import re
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from msgspec.structs import astuple

from ctxdeck.engine.agents.clients import CLIENTS
from ctxdeck.engine.agents.clients.base import AgentClient
from ctxdeck.engine.agents.transcript_rows import Json, Row, TranscriptEvent, text_at
from ctxdeck.engine.api.sessions import Usage
from ctxdeck.engine.memory.sessions.timeline import LAST_MOMENT
from ctxdeck.engine.workspace.decoding import decode

MAX_ID_CHARS = 200
MAX_TAIL_BYTES = 32 * 1024 * 1024
MAX_HEADER_BYTES = 1024 * 1024
POLL_SECONDS = 0.02
_REPLY_MARK = b'"role":"assistant"'
MAX_LINE_CHARS = 32 * 1024 * 1024
BATCH_CHARS = 4 * 1024 * 1024
BATCH_EVENTS = 500
_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Reader:
    """Turns lines into events. Its attributes say what the lines so far have told of the session."""

    def __init__(self, client: AgentClient, undated: float) -> None:
        """`undated` is the time of rows that come before any date."""
        self.client = client
        self.session = self.forked_from = self.cwd = self.branch = ""
        self.bad_lines = 0
        self.started = 0.0
        """The first date in the file."""
        self._at = min(max(undated, 0), LAST_MOMENT)
        self._shell_cwd = ""

    def events(self, lines: Iterable[str] | Iterable[bytes]) -> Iterator[TranscriptEvent]:
        """A line that makes no sense is counted and passed over."""
        for line in lines:
            try:
                given = json.loads(line) if line.strip() else {}
            except (ValueError, RecursionError):
                given = None
            if not isinstance(given, dict):
                self.bad_lines += 1
                continue
            row = self._read(given)
            dated = _moment(text_at(given, "timestamp"))
            self.started, self._at = self.started or dated, dated or self._at
            self._shell_cwd = row.cwd.replace("\0", "") or self._shell_cwd
            self.cwd = self.cwd or self._shell_cwd
            self.branch = row.branch[:MAX_ID_CHARS] or self.branch
            self.session = self.session or row.session[:MAX_ID_CHARS]
            self.forked_from = row.forked_from[:MAX_ID_CHARS] or self.forked_from
            for event in row.events:
                event.at, event.cwd, event.subagent = self._at, self._shell_cwd, row.subagent[:MAX_ID_CHARS]
                event.id, event.name = event.id[:MAX_ID_CHARS], event.name[:MAX_ID_CHARS]
                yield event

    def _read(self, given: Json) -> Row:
        """An adapter that we do not know may pass on a transcript of a client that we do."""
        rows = (client.read_row(given) for client in ((self.client,) if self.client.key else CLIENTS))
        return next((row for row in rows if row != Row()), Row())


class LiveTranscript:
    """Of a running agent whose hooks do not tell everything. Reads what is written from now on."""

    def __init__(self, client: AgentClient, path: str, subagent: str = "") -> None:
        self.path = path
        self._subagent = subagent
        self._client = client
        self._offset = self._size()
        # A fork's file appears later, and then begins with a copy of earlier responses.
        self._since = 0 if self._offset else int(time.time() * 1000) / 1000
        self._counted: dict[str, Usage] = {}
        self._added: list[tuple[int, ...]] = []
        self._model = ""
        self._latest: dict[str, TranscriptEvent] = {}
        self._lock = threading.Lock()

    def new_usage(self) -> tuple[Usage, str]:
        """The tokens since the last call, and the model that used them."""
        with self._lock:
            self._read_on()
            (added, self._added), (model, self._model) = (self._added, []), (self._model, "")
        return Usage(*map(sum, zip(*added, strict=True))), model

    def wait_for_stop(self, patience: float) -> None:
        give_up = time.monotonic() + patience
        while not self.take("stop") and time.monotonic() < give_up:
            time.sleep(POLL_SECONDS)

    def take(self, kind: str) -> TranscriptEvent | None:
        """The latest `said`, `compaction` or `stop` since the last call."""
        with self._lock:
            self._read_on()
            return self._latest.pop(kind, None)

    def _read_on(self) -> None:
        start = max(self._offset, self._size() - MAX_TAIL_BYTES)
        written = self._read(start)
        whole = written[: written.rfind(b"\n") + 1]
        self._offset = start + len(whole)
        client = self._client
        lines = [line for line in whole.split(b"\n") if any(mark in line for mark in client.live_marks)]
        for event in Reader(client, self._since).events(lines):
            if event.at < self._since or (client.shares_transcript and event.subagent != self._subagent):
                continue
            if event.kind in ("said", "compaction", "stop"):
                self._latest[event.kind] = event
            # Each block of a response repeats its usage so far on a row of its own.
            before = self._counted.get(event.id, Usage())
            if event.id and event.usage.total > before.total:
                self._counted[event.id], self._model = event.usage, event.name
                pairs = zip(astuple(event.usage), astuple(before), strict=True)
                self._added.append(tuple(max(0, now - then) for now, then in pairs))

    def since_compaction(self) -> str:
        """The raw rows that the agent's context is made of."""
        written = self._tail()
        marks = (client.compaction_mark for client in CLIENTS if client.compaction_mark)
        return written[max(0, *map(written.rfind, marks)) :].decode(errors="replace")

    def wait_for_history(self, patience: float) -> bool:
        """A fork's transcript may be written after its first prompt: a few rows of its own, then the history."""
        give_up = time.monotonic() + patience
        while _REPLY_MARK not in (written := self._tail()) or not written.endswith(b"\n"):
            if time.monotonic() >= give_up:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def forked_from(self) -> str:
        """The session in whose file this one's history stays."""
        reader = Reader(self._client, 0)
        list(reader.events(self._read(0, MAX_HEADER_BYTES).split(b"\n", 1)[:1]))
        return reader.forked_from

    def _size(self) -> int:
        return os.path.getsize(self.path) if self.path.endswith(".jsonl") and os.path.isfile(self.path) else 0

    def _tail(self) -> bytes:
        return self._read(max(0, self._size() - MAX_TAIL_BYTES))

    def _read(self, start: int, limit: int = MAX_TAIL_BYTES) -> bytes:
        if not self._size():
            return b""
        try:
            with open(self.path, "rb") as file:
                file.seek(start)
                return file.read(limit)
        except OSError:
            return b""


def _moment(text: str) -> float:
    try:
        at = datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
    return at if 0 < at < LAST_MOMENT else 0


@dataclass
class Batch:
    """Consecutive events of one turn."""

    subagent: str
    events: list[TranscriptEvent] = field(default_factory=list)
    ends_turn: bool = False
    """With the agent's closing message, if it gave one."""

    @property
    def prompt(self) -> TranscriptEvent | None:
        return self.events[0] if self.events[0].kind in ("prompt", "queued") else None


@dataclass(frozen=True)
class TranscriptFile:
    client: AgentClient
    path: Path

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[Reader, Iterator[Batch]]]:
        """Raises OSError, or ValueError with the reason."""
        if not self.path.is_file():
            raise ValueError("it is not a file")
        with self.path.open("rb") as raw:
            head = raw.read(io.DEFAULT_BUFFER_SIZE)
            if decode(head) is None:
                raise ValueError("it is not text")
            raw.seek(0)
            reader = Reader(self.client, self.path.stat().st_mtime)
            text = io.TextIOWrapper(raw, json.detect_encoding(head), "replace")
            yield reader, _batches(_paired(reader.events(_lines(text))), self._subagent)

    def session(self, reader: Reader) -> str:
        """That of the main agent. A fork's rows may name the session that they were copied from."""
        stem = self.path.stem.encode(errors="replace").decode()
        return stem if _SESSION_ID.fullmatch(stem) else reader.session or stem

    @property
    def _subagent(self) -> str:
        stem = self.path.stem.encode(errors="replace").decode()
        return (
            stem.removeprefix("agent-")
            if stem.startswith("agent-") or self.path.parent.name == "subagents"
            else ""
        )


def find_transcripts(root: Path) -> list[TranscriptFile]:
    """Oldest first, those whose folder is named after the project or a folder in it. Their `cwd` has the last word."""
    # Claude Code cuts a long name short.
    wanted, found = _dashed(str(root))[:150], []
    for client in CLIENTS:
        for folder in client.transcript_folder().expanduser().glob("*") if client.transcript_folder else ():
            if _dashed(folder.name).startswith(wanted):
                paths = (*folder.glob("*.jsonl"), *folder.glob("*/subagents/**/agent-*.jsonl"))
                found += [TranscriptFile(client, path) for path in paths]
    return sorted(found, key=lambda file: (_age(file), file.path))


def _age(file: TranscriptFile) -> tuple[float, float]:
    with contextlib.suppress(OSError, ValueError), file.open() as (reader, batches):
        next(batches, None)
        return reader.started, file.path.stat().st_mtime
    return 0, 0


def _dashed(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def _lines(text: io.TextIOWrapper) -> Iterator[str]:
    """Of a line that is too long, only its start, which the reader then counts as bad."""
    while line := text.readline(MAX_LINE_CHARS):
        yield line
        while len(line) == MAX_LINE_CHARS and not line.endswith("\n"):
            line = text.readline(MAX_LINE_CHARS)


def _paired(events: Iterator[TranscriptEvent]) -> Iterator[TranscriptEvent]:
    """Each response's usage once, each call with its result, and each queued message once."""
    calls: dict[str, TranscriptEvent] = {}
    responses: dict[str, TranscriptEvent] = {}
    queued: dict[str, TranscriptEvent] = {}
    for event in events:
        if event.kind == "call":
            calls[event.id] = event
        elif event.kind == "queued":
            queued.setdefault(event.text, event)
        elif event.kind == "result":
            if call := calls.pop(event.id, None):
                call.duration_ms = max(0.0, event.at - call.at) * 1000
                call.at, call.text, call.failed = event.at, event.text, event.failed
                yield call
        elif event.kind == "usage" and event.id and responses.setdefault(event.id, event) is not event:
            responses[event.id].usage = event.usage
        else:
            if event.kind == "usage":
                # Only now has the model read them.
                yield from queued.values()
                queued.clear()
            queued.pop(event.text, None)
            yield event


def _batches(events: Iterator[TranscriptEvent], subagent_of_file: str) -> Iterator[Batch]:
    batch, chars = Batch(""), 0
    for event in events:
        subagent = subagent_of_file or event.subagent
        # Not in the middle of a response, whose usage may still grow.
        full = event.kind == "usage" and (chars > BATCH_CHARS or len(batch.events) > BATCH_EVENTS)
        if full or subagent != batch.subagent or event.kind in ("prompt", "queued"):
            if batch.events:
                same = subagent == batch.subagent
                batch.ends_turn = event.kind == "prompt" if same else bool(batch.subagent and not subagent)
                yield batch
            batch, chars = Batch(subagent), 0
        batch.events.append(event)
        chars += len(event.text) + sum(
            len(value) for value in event.arguments.values() if isinstance(value, str)
        )
    if batch.events:
        batch.ends_turn = True
        yield batch
