"""Reading the transcripts that pi and Claude Code keep, whatever state they are in."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from ctxdeck.engine.api.sessions import Usage
from ctxdeck.engine.memory.facts.prose import without_injected
from ctxdeck.engine.memory.sessions.timeline import LAST_MOMENT
from ctxdeck.engine.workspace.decoding import decode

MAX_TRANSCRIPT_BYTES = 256 * 1024 * 1024
MAX_COUNT = 10**9
MAX_ID_CHARS = 200

_USAGE_KEYS = (
    ("input", "input_tokens"),
    ("output", "output_tokens"),
    ("cacheRead", "cache_read_input_tokens"),
    ("cacheWrite", "cache_creation_input_tokens"),
)
_COMMAND = re.compile(r"<command-(?:name|args)>([^<]{0,500})<")

Row = dict[str, Any]


class UnreadableTranscript(Exception):
    pass


@dataclass
class Happening:
    kind: Literal["prompt", "said", "usage", "tool", "compaction"]
    at: float
    text: str = ""
    name: str = ""
    """Of the tool or the model, or what set off a compaction."""
    arguments: Row = field(default_factory=dict)
    call_id: str = ""
    failed: bool = False
    duration_ms: float | None = None
    usage: Usage = field(default_factory=Usage)
    cwd: str = ""


@dataclass
class Transcript:
    client: str
    session: str = ""
    parent: str = ""
    cwd: str = ""
    branch: str = ""
    happenings: list[Happening] = field(default_factory=list)
    """A file that grows only ever adds to the end of these."""
    bad_lines: int = 0


def find_transcripts(root: Path) -> Iterator[Path]:
    """Those whose folder is named after the project or a folder in it. Their own `cwd` has the last word."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "projects"
    pi = Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser() / "sessions"
    # Claude Code cuts a long name short.
    wanted = _dashed(str(root))[:150]
    for folder in sorted((*claude.glob("*"), *pi.glob("*"))):
        if _dashed(folder.name).startswith(wanted):
            yield from sorted(folder.glob("*.jsonl"))
            yield from sorted(folder.glob("*/subagents/*.jsonl"))


def read_transcript(path: Path) -> Transcript:
    try:
        if not path.is_file():
            raise UnreadableTranscript("it is not a file")
        if path.stat().st_size > MAX_TRANSCRIPT_BYTES:
            raise UnreadableTranscript(f"it is larger than {MAX_TRANSCRIPT_BYTES >> 20} MiB")
        transcript = parse_transcript(path.read_bytes(), path.stat().st_mtime)
    except OSError as error:
        raise UnreadableTranscript(error.strerror) from None
    transcript.session = transcript.session or _clean(path.stem)
    if path.parent.name == "subagents":
        transcript.parent = transcript.session
        transcript.session += f"/{_clean(path.stem).removeprefix('agent-')}"
    return transcript


def parse_transcript(raw: bytes, modified: float) -> Transcript:
    """A line that makes no sense is counted and passed over."""
    text = decode(raw)
    if text is None:
        raise UnreadableTranscript("it is not text")
    parser = _Parser(modified)
    # Not `splitlines`: JSON strings may hold U+2028 as it is.
    for line in filter(str.strip, text.split("\n")):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict):
            parser.take(row)
        else:
            parser.transcript.bad_lines += 1
    return parser.transcript


def read_response(message: Row) -> tuple[str, Usage, str]:
    """The id, the token usage and the model of an assistant's message, as pi or Claude Code writes it."""
    counts = _object(message, "usage")
    usage = Usage(*(max(_count(counts.get(key)) for key in keys) for keys in _USAGE_KEYS))
    return _text(message, "id"), usage, _text(message, "model")[:MAX_ID_CHARS]


class _Parser:
    """The two formats differ in their names more than in their shape, so one parser reads both."""

    def __init__(self, modified: float) -> None:
        self.transcript = Transcript("claude-code")
        self._at = min(max(modified, 0), LAST_MOMENT)
        self._cwd = ""
        self._calls: dict[str, Happening] = {}
        self._responses: dict[str, Happening] = {}

    def take(self, row: Row) -> None:
        kind, message = _text(row, "type"), _object(row, "message")
        self._at = _moment(_text(row, "timestamp")) or self._at
        self._cwd = _text(row, "cwd").replace("\0", "") or self._cwd
        found = self.transcript
        found.cwd = found.cwd or self._cwd
        found.branch = _text(row, "gitBranch")[:MAX_ID_CHARS] or found.branch
        # A forked file begins with rows of the session that it came from.
        found.session = _text(row, "id" if kind == "session" else "sessionId")[:MAX_ID_CHARS] or found.session
        role = _text(message, "role") or kind
        if kind == "session":
            found.client = "pi"
        elif kind == "compaction" or _text(row, "subtype") == "compact_boundary":
            trigger = _text(_object(row, "compactMetadata"), "trigger")
            self._add(Happening("compaction", self._at, _text(row, "summary"), trigger))
        elif role == "assistant":
            self._assistant(message)
        elif role == "toolResult":
            self._result(_text(message, "toolCallId"), _content(message), message.get("isError"))
        elif role == "user":
            self._user(row, message)

    def _user(self, row: Row, message: Row) -> None:
        results = [block for block in _blocks(message) if block.get("type") == "tool_result"]
        for block in results:
            self._result(_text(block, "tool_use_id"), _content(block), block.get("is_error"))
        if results or row.get("isMeta") or row.get("isCompactSummary"):
            return
        text = _content(message)
        if not without_injected(text).strip():
            text = " ".join(_COMMAND.findall(text)).strip()
        if text and not text.startswith("[Request interrupted"):
            self._add(Happening("prompt", self._at, text))

    def _assistant(self, message: Row) -> None:
        response, usage, model = read_response(message)
        if model == "<synthetic>":
            return
        # Claude Code writes a row for each block of a response, and repeats the usage in each.
        if earlier := self._responses.get(response):
            earlier.usage = usage
        else:
            self._add(happening := Happening("usage", self._at, name=model, usage=usage))
            if response:
                self._responses[response] = happening
        if text := _content(message):
            self._add(Happening("said", self._at, text))
        for block in _blocks(message):
            if block.get("type") in ("tool_use", "toolCall"):
                arguments = _object(block, "input") or _object(block, "arguments")
                call_id = _text(block, "id")
                self._calls[call_id] = Happening(
                    "tool",
                    self._at,
                    "",
                    _text(block, "name"),
                    arguments,
                    call_id[:MAX_ID_CHARS],
                    cwd=self._cwd,
                )

    def _result(self, call_id: str, output: str, failed: object) -> None:
        if call := self._calls.pop(call_id, None):
            call.duration_ms = max(0.0, self._at - call.at) * 1000
            call.at, call.text, call.failed = self._at, output, bool(failed)
            self._add(call)

    def _add(self, happening: Happening) -> None:
        self.transcript.happenings.append(happening)


def _clean(text: str) -> str:
    """JSON can spell half a surrogate pair, which nothing else can store."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _text(row: Row, key: str) -> str:
    value = row.get(key)
    return _clean(value) if isinstance(value, str) else ""


def _object(row: Row, key: str) -> Row:
    value = row.get(key)
    return value if isinstance(value, dict) else {}


def _blocks(message: Row) -> list[Row]:
    content = message.get("content")
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _content(message: Row) -> str:
    texts = (_text(block, "text") for block in _blocks(message) if block.get("type") == "text")
    return _text(message, "content") or "\n".join(filter(None, texts))


def _count(value: object) -> int:
    return value if isinstance(value, int) and 0 <= value <= MAX_COUNT else 0


def _moment(text: str) -> float:
    try:
        at = datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
    return at if 0 < at < LAST_MOMENT else 0


def _dashed(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")
