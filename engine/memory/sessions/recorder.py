"""Writing a session's timeline, whether it is reported live or read from a transcript."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ctxdeck.engine.api.sessions import EventKind, Usage
from ctxdeck.engine.api.settings import Memory as MemorySettings
from ctxdeck.engine.memory.facts.prose import without_injected
from ctxdeck.engine.memory.privacy import MAX_EXAMINED_CHARS, Scrubber, one_line
from ctxdeck.engine.memory.sessions.timeline import remember_turn, summarise_turn
from ctxdeck.engine.memory.store.database import note_change
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.tokens import estimate_tokens
from ctxdeck.engine.workspace.secrets import KnownSecrets, redact_id
from ctxdeck.engine.workspace.secrets.files import redact_settings

MAX_OUTPUT_CHARS = 16_000
MAX_ARGUMENT_CHARS = 8_000
MAX_PROMPT_CHARS = 300
MAX_SUMMARY_CHARS = 160
MAX_QUERY_CHARS = 1000
MAX_NAME_CHARS = 100
SAMPLED_CHARS = 100_000
# A client that reports no prompts gets a new turn after a pause this long.
PAUSE_SECONDS = 300
WITHHELD = "[not kept: the call names a secret file]"


@dataclass(frozen=True)
class ToolEffect:
    """What the timeline is told of a tool call."""

    name: str
    """Without the prefix that clients give to MCP tools."""
    subject: str = ""
    query: str = ""
    read: tuple[str, ...] = ()
    """Project files, relative to the root."""
    edited: tuple[str, ...] = ()
    secret: bool = False
    """It names a secret file, so neither its arguments nor its output may be kept."""
    hides_sources: bool = False
    """Its output may hold lines of a secret file, and nothing tells which."""


@dataclass(frozen=True)
class ScrubbedEvent:
    """Ready to store. Making one is the costly part, so it needs no lock."""

    kind: EventKind
    name: str
    summary: str
    query: str
    tokens: int
    arguments: str
    output: str
    read: tuple[str, ...]
    edited: tuple[str, ...]


def scrub_event(
    settings: MemorySettings,
    kind: EventKind,
    use: ToolEffect,
    arguments: Mapping[str, Any],
    output: str,
    known: KnownSecrets | None = None,
) -> ScrubbedEvent:
    scrub = Scrubber(settings.redact_pii, known)
    # Even if it is not kept, since a later message may repeat a secret from it.
    safe_output = scrub.capped(_by_source(scrub, use, output), MAX_OUTPUT_CHARS)
    sample = output[:SAMPLED_CHARS]
    kept = settings.payload_days > 0 and not use.secret
    given = {
        name: _by_source(scrub, use, value) if use.edited and isinstance(value, str) else value
        for name, value in arguments.items()
    }
    return ScrubbedEvent(
        kind,
        scrub.line(use.name, MAX_NAME_CHARS),
        scrub.line(use.subject, MAX_SUMMARY_CHARS),
        scrub.line(use.query, MAX_QUERY_CHARS),
        estimate_tokens(sample) * len(output) // max(1, len(sample)),
        scrub.arguments(given, MAX_ARGUMENT_CHARS) if arguments and kept else "",
        safe_output if kept else WITHHELD,
        tuple(map(scrub.text, use.read)),
        tuple(map(scrub.text, use.edited)),
    )


def _by_source(scrub: Scrubber, use: ToolEffect, text: str) -> str:
    """Redacts what only the text's origin gives away, such as a plain word that is a password in YAML."""
    files, head = {*use.read, *use.edited}, text[:MAX_EXAMINED_CHARS]
    if use.hides_sources:
        head = redact_settings(scrub.secrets.redact(head))
    return (scrub.secrets.redact(head, *files) if len(files) == 1 else head) + text[MAX_EXAMINED_CHARS:]


@dataclass(frozen=True)
class _Turn:
    id: int
    number: int
    last_seen: float
    ended: float | None
    calls: int
    prompt: str

    def takes_calls(self, now: float) -> bool:
        paused = self.calls and not self.prompt and now - self.last_seen > PAUSE_SECONDS
        return not self.ended and not paused


def _last_turn(db: Connection, session: str) -> _Turn | None:
    row = db.run(
        """SELECT id, number, last_seen, ended, calls, prompt FROM turns
           WHERE session = ? ORDER BY number DESC LIMIT 1""",
        session,
    ).fetchone()
    return _Turn(*row) if row else None


def prompt_line(scrub: Scrubber, text: str) -> str:
    return scrub.line(without_injected(text).strip() or text, MAX_PROMPT_CHARS) or "(empty)"


def turn_of_next_call(db: Connection, session: str, now: float) -> int:
    turn = _last_turn(db, session)
    return turn.number + (not turn.takes_calls(now)) if turn else 1


class Recorder:
    """One session, inside one write transaction. Making a recorder opens the session."""

    def __init__(
        self,
        db: Connection,
        settings: MemorySettings,
        session: str,
        now: float,
        known: KnownSecrets | None = None,
    ) -> None:
        self.db = db
        self.settings = settings
        self.session = session
        self.now = now
        self._scrub = Scrubber(settings.redact_pii, known)
        self.db.run(
            """INSERT INTO sessions (id, started, last_seen) VALUES (?1, ?2, ?2)
               ON CONFLICT DO UPDATE SET last_seen = max(last_seen, ?2), ended = NULL, imported = 0""",
            session,
            now,
        )
        note_change(db, "session", session)

    @property
    def turn_number(self) -> int:
        return turn.number if (turn := _last_turn(self.db, self.session)) else 0

    def describe(self, *, overwrite: bool = True, **facts: str | int) -> None:
        """Set columns of the session. An empty value changes nothing."""
        for column, value in facts.items():
            if value:
                scrub = redact_id if column == "parent" else self._scrub.text
                value = scrub(value) if isinstance(value, str) else value
                unset = "" if overwrite else f"AND coalesce({column}, '') = ''"
                self.db.run(f"UPDATE sessions SET {column} = ? WHERE id = ? {unset}", value, self.session)

    def prompt(self, text: str) -> None:
        said = without_injected(text).strip() or text
        line = prompt_line(self._scrub, text)
        turn = _last_turn(self.db, self.session)
        # What came before the first prompt, such as the opening block, belongs to that prompt's turn.
        if turn is None or turn.ended or turn.prompt or turn.calls:
            turn = self._next_turn(turn)
        self.db.run("UPDATE turns SET prompt = ?, started = ? WHERE id = ?", line, self.now, turn.id)
        self.describe(overwrite=False, title=one_line(line, MAX_NAME_CHARS))
        self._add(turn, self._message("prompt", said, text))

    def own_call(self, scrubbed: ScrubbedEvent, *, duration_ms: float, failed: bool, call_id: str) -> None:
        """A call that the engine answered itself. An adapter may report it again later."""
        self._add(self._turn_for(scrubbed), scrubbed, duration_ms, failed, call_id, scrubbed.kind == "tool")

    def reported_call(
        self, scrubbed: ScrubbedEvent, *, duration_ms: float | None, failed: bool, call_id: str
    ) -> bool:
        """False if the timeline already has it."""
        known = self.db.run(
            """SELECT events.id FROM events JOIN turns ON turns.id = turn
               WHERE call_id = ? AND name = ? AND (session = ? OR awaits_report)""",
            call_id,
            scrubbed.name,
            self.session,
        ).fetchone()
        if not known and (turn := _last_turn(self.db, self.session)):
            known = self.db.run(
                """SELECT id FROM events WHERE turn = ?1 AND name = ?2 AND awaits_report
                   AND (call_id IS NULL OR ?3 = '') ORDER BY summary != ?4, id LIMIT 1""",
                turn.id,
                scrubbed.name,
                call_id,
                scrubbed.summary,
            ).fetchone()
        if known:
            self.db.run(
                "UPDATE events SET awaits_report = 0, call_id = coalesce(call_id, ?) WHERE id = ?",
                call_id or None,
                known[0],
            )
        else:
            self._add(self._turn_for(scrubbed), scrubbed, duration_ms, failed, call_id)
        return not known

    def add_usage(self, usage: Usage, model: str) -> None:
        self.describe(model=model)
        if usage.total or model:
            self.db.run(
                """UPDATE turns SET input = input + ?, output = output + ?, cache_read = cache_read + ?,
                   cache_write = cache_write + ?, model = coalesce(nullif(?, ''), model) WHERE id = ?""",
                *(usage.input, usage.output, usage.cache_read, usage.cache_write),
                self._scrub.text(model),
                (_last_turn(self.db, self.session) or self._next_turn(None)).id,
            )

    def compaction(self, trigger: str, summary: str) -> None:
        scrubbed = self._message("compaction", trigger, summary)
        self._add(self._turn_for(scrubbed), scrubbed)

    def end_turn(self, reply: str) -> None:
        turn = _last_turn(self.db, self.session) or self._next_turn(None)
        if reply.strip():
            self._add(turn, self._message("reply", reply, reply))
        if reply.strip() or not turn.ended:
            self._close(turn, self.now, self._scrub.capped(reply, MAX_OUTPUT_CHARS))

    def end_session(self) -> None:
        if (turn := _last_turn(self.db, self.session)) and not turn.ended:
            self._close(turn, turn.last_seen)
        self.db.run("UPDATE sessions SET ended = last_seen, pid = NULL WHERE id = ?", self.session)

    def advance(self, now: float) -> None:
        """For replaying a transcript: move the clock on."""
        self.now = now
        self.db.run("UPDATE sessions SET last_seen = max(last_seen, ?) WHERE id = ?", now, self.session)

    def reopen_turn(self) -> None:
        """For a transcript that has grown since it was read in the middle of a turn."""
        if turn := _last_turn(self.db, self.session):
            self.db.run("UPDATE turns SET ended = NULL WHERE id = ?", turn.id)

    def _message(self, kind: EventKind, subject: str, text: str) -> ScrubbedEvent:
        return scrub_event(self.settings, kind, ToolEffect(kind, subject), {}, text, self._scrub.secrets)

    def _turn_for(self, scrubbed: ScrubbedEvent) -> _Turn:
        turn = _last_turn(self.db, self.session)
        if turn and (scrubbed.kind != "tool" or turn.takes_calls(self.now)):
            return turn
        return self._next_turn(turn)

    def _next_turn(self, last: _Turn | None) -> _Turn:
        if last and not last.ended:
            self._close(last, last.last_seen)
        number = last.number + 1 if last else 1
        insert = "INSERT INTO turns (session, number, started, last_seen) VALUES (?1, ?2, ?3, ?3)"
        return _Turn(
            self.db.run(insert, self.session, number, self.now).lastrowid, number, self.now, None, 0, ""
        )

    def _close(self, turn: _Turn, at: float, reply: str = "") -> None:
        summary = summarise_turn(self.db, turn.id, turn.prompt, reply)
        if turn.prompt or turn.calls:
            remember_turn(self.db, self.session, turn.number, summary, at)
        self.db.run(
            "UPDATE turns SET ended = ?1, last_seen = ?1, summary = ?2 WHERE id = ?3", at, summary, turn.id
        )

    def _add(
        self,
        turn: _Turn,
        scrubbed: ScrubbedEvent,
        duration_ms: float | None = None,
        failed: bool = False,
        call_id: str = "",
        awaits_report: bool = False,
    ) -> None:
        what = (scrubbed.kind, scrubbed.name, scrubbed.summary, scrubbed.query, scrubbed.tokens)
        how = (duration_ms, failed, redact_id(call_id) or None, awaits_report)
        insert = "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        event = self.db.run(insert, turn.id, self.now, *what, *how).lastrowid
        if self.settings.payload_days:
            size = len(scrubbed.arguments) + len(scrubbed.output)
            insert = "INSERT INTO payloads VALUES (?, ?, ?, ?, ?)"
            self.db.run(insert, event, self.now, size, scrubbed.arguments, scrubbed.output)
        self.db.run(
            "UPDATE turns SET calls = calls + ?, last_seen = coalesce(ended, ?) WHERE id = ?",
            scrubbed.kind == "tool",
            self.now,
            turn.id,
        )
        for path in () if failed else {*scrubbed.read, *scrubbed.edited}:
            self.db.run(
                """INSERT INTO touches VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE SET reads = reads + ?3, edits = edits + ?4""",
                *(turn.id, path, path in scrubbed.read, path in scrubbed.edited),
            )
