"""Reading the transcripts that agents keep, whatever state they are in: whole, or while they grow."""

import json
import os
import threading
import time
from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec.structs import astuple

from ctxdeck.engine.agents.clients import CLIENTS
from ctxdeck.engine.agents.clients.base import AgentClient
from ctxdeck.engine.agents.transcript_rows import Json, Row, TranscriptEvent, text_at
from ctxdeck.engine.api.sessions import Usage
from ctxdeck.engine.memory.sessions.timeline import LAST_MOMENT

MAX_ID_CHARS = 200
MAX_TAIL_BYTES = 32 * 1024 * 1024
MAX_HEADER_BYTES = 1024 * 1024
POLL_SECONDS = 0.02
_REPLY_MARK = b'"role":"assistant"'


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

    def new_compaction(self) -> TranscriptEvent | None:
        return self._take("compaction")

    def new_reply(self) -> str:
        return said.text if (said := self._take("said")) else ""

    def wait_for_stop(self, patience: float) -> None:
        give_up = time.monotonic() + patience
        while not self._take("stop") and time.monotonic() < give_up:
            time.sleep(POLL_SECONDS)

    def _take(self, kind: str) -> TranscriptEvent | None:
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
