"""Following the transcript of a running Claude Code or Codex, whose hooks do not give token usage."""

import json
import os
import re
import threading
import time
from datetime import UTC, datetime
from typing import Any

import msgspec

from ctxdeck.engine.api.sessions import Usage
from ctxdeck.engine.memory.transcripts import read_response

MAX_READ_BYTES = 32 * 1024 * 1024
POLL_SECONDS = 0.02
_COMPACTION_MARKS = (b'"subtype":"compact_boundary"', b'"type":"compacted"')
_REPLY_MARK = b'"role":"assistant"'
_FORKED_FROM = re.compile(rb'"type":"session_meta".{0,1000}?"forked_from_id":"([\w-]{1,100})"')


class Transcript:
    """Counts what is written from now on."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._offset = _size(path)
        # A fork's file appears later, and then begins with a copy of earlier responses.
        self._since = "" if self._offset else datetime.now(UTC).isoformat(timespec="milliseconds")[:-6]
        self._last_response = ""
        self._lock = threading.Lock()

    def new_usage(self) -> tuple[Usage, str]:
        """The tokens since the last call, and the model that used them."""
        with self._lock:
            start = max(self._offset, _size(self.path) - MAX_READ_BYTES)
            written = _read(self.path, start)
            whole = written[: written.rfind(b"\n") + 1]
            self._offset = start + len(whole)
            # Each block of a response repeats its usage on a row of its own.
            rows = whole.split(b"\n")
            responses = {found[0]: found for row in rows if (found := _response(row, self._since))}
            responses.pop(self._last_response, None)
            self._last_response = next(reversed(responses), self._last_response)
        counts = [msgspec.structs.astuple(usage) for _, usage, _ in responses.values()]
        models = [model for _, _, model in responses.values()]
        return Usage(*map(sum, zip(*counts, strict=True))), models[-1] if models else ""


def since_compaction(path: str) -> str:
    """The raw rows that the agent's context is made of."""
    written = _tail(path)
    start = max(0, *(written.rfind(mark) for mark in _COMPACTION_MARKS))
    return written[start:].decode(errors="replace")


def wait_for_history(path: str, patience: float) -> bool:
    """Claude Code writes a fork's transcript after its first prompt: a few rows of its own, then the history."""
    give_up = time.monotonic() + patience
    while _REPLY_MARK not in (written := _tail(path)) or not written.endswith(b"\n"):
        if time.monotonic() >= give_up:
            return False
        time.sleep(POLL_SECONDS)
    return True


def forked_from(path: str) -> str:
    """The session that Codex forked this one from. Its history stays in that session's file."""
    found = _FORKED_FROM.search(_read(path, 0, 2000))
    return found[1].decode() if found else ""


def _response(line: bytes, since: str) -> tuple[str, Usage, str] | None:
    if b'usage"' not in line:
        return None
    try:
        row = json.loads(line)
        if row.get("timestamp", since) < since:
            return None
        identity, usage, model = read_response(row["message"]) if "message" in row else _codex(row["payload"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return (identity, usage, model) if identity and usage.total else None


def _codex(payload: Any) -> tuple[str, Usage, str]:
    usage = payload["info"]["last_token_usage"]
    cached = usage.get("cached_input_tokens") or 0
    counts = {"input": usage["input_tokens"] - cached, "output": usage["output_tokens"], "cache_read": cached}
    return str(payload["info"]["total_token_usage"]), msgspec.convert(counts, Usage), ""


def _is_transcript(path: str) -> bool:
    return path.endswith(".jsonl") and os.path.isfile(path)


def _size(path: str) -> int:
    return os.path.getsize(path) if _is_transcript(path) else 0


def _tail(path: str) -> bytes:
    return _read(path, max(0, _size(path) - MAX_READ_BYTES))


def _read(path: str, start: int, limit: int = MAX_READ_BYTES) -> bytes:
    if not _is_transcript(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(limit)
    except OSError:
        return b""
