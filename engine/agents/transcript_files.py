"""Finding a project's past transcripts, and reading one in batches of bounded size."""

import contextlib
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ctxdeck.engine.agents.clients import CLIENTS
from ctxdeck.engine.agents.clients.base import AgentClient
from ctxdeck.engine.agents.transcript_rows import TranscriptEvent
from ctxdeck.engine.agents.transcripts import Reader
from ctxdeck.engine.workspace.decoding import decode

MAX_LINE_CHARS = 32 * 1024 * 1024
BATCH_CHARS = 4 * 1024 * 1024
BATCH_EVENTS = 500
_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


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
