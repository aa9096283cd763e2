"""All of memory as plain data, and taking such data in again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from ctxdeck.engine.api.memory import Anchor, HistoryEntry, Memory, Scope
from ctxdeck.engine.api.sessions import EventKind, Offset, TokenCount, TouchedFile, Usage
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.checks import validate_pattern
from ctxdeck.engine.memory.decisions.proposals import ask_to_retract
from ctxdeck.engine.memory.facts.extraction import SINGLE_VALUED
from ctxdeck.engine.memory.forgetting import MARK, session_mark
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.memory.sessions.recorder import MAX_OUTPUT_CHARS
from ctxdeck.engine.memory.sessions.timeline import LAST_MOMENT
from ctxdeck.engine.memory.store.database import MemoryStore, note_change
from ctxdeck.engine.storage.sqlite import Connection

Moment = Annotated[float, Meta(ge=0, le=LAST_MOMENT)]
# Confirming an imported decision again says nothing of what happened to it elsewhere.
_OWN_CHANGES = ("edited", "restored", "pinned", "unpinned")


class DumpedMemory(msgspec.Struct, frozen=True):
    memory: Memory
    history: list[HistoryEntry] = []


class DumpedEvent(msgspec.Struct, frozen=True):
    at: Moment
    kind: EventKind
    name: str
    summary: str
    query: str
    tokens: TokenCount
    duration_ms: float | None
    failed: bool
    arguments: str | None
    output: str | None
    """None once the payload has expired."""


class DumpedTurn(msgspec.Struct, frozen=True):
    number: Offset
    started: Moment
    last_seen: Moment
    calls: Offset
    model: str
    prompt: str
    summary: str
    usage: Usage
    files: list[TouchedFile]
    events: list[DumpedEvent]


class DumpedSession(msgspec.Struct, frozen=True):
    id: str
    client: str
    model: str
    parent: str
    title: str
    worktree: str
    branch: str
    started: Moment
    last_seen: Moment
    turns: list[DumpedTurn]


class MemoryDump(msgspec.Struct, frozen=True):
    memories: list[DumpedMemory] = []
    profile: list[DumpedMemory] = []
    sessions: list[DumpedSession] = []


class Restored(msgspec.Struct, frozen=True):
    memories: int
    to_confirm: int
    profile: int
    sessions: int
    skipped: int
    """Already here, or forgotten here."""
    turns: int = 0
    """New or longer turns of sessions that were already here."""
    retired: int = 0
    """Agents' memories that the file has superseded, retracted or rejected."""


@dataclass
class _Outcome:
    added: int = 0
    to_confirm: int = 0
    retired: int = 0


_SESSION = DumpedSession.__struct_fields__[:-1]
_TURN = DumpedTurn.__struct_fields__[:-3]
_EVENT = DumpedEvent.__struct_fields__[:-2]
_USAGE = Usage.__struct_fields__


def dump_memory(store: MemoryStore, profile: MemoryStore | None) -> MemoryDump:
    personal = []
    if profile and profile.path.exists():
        with profile.read() as db:
            personal = _dump_memories(db, "profile")
    with store.read() as db:
        rows = db.query(f"SELECT {', '.join(_SESSION)} FROM sessions ORDER BY started")
        sessions = [DumpedSession(**row, turns=_dump_turns(db, row["id"])) for row in rows]
        return MemoryDump(_dump_memories(db, "project"), personal, sessions)


def restore_memory(store: MemoryStore, profile: MemoryStore, dump: MemoryDump, scrub: Scrubber) -> Restored:
    """Adds what is missing, and follows what changed. A file proves nothing about who decided."""
    for entry in (*dump.memories, *dump.profile):
        _check(entry)
    personal = _Outcome()
    try:
        with store.write(durable=True) as db:
            own = _restore_memories(db, dump.memories, scrub)
            grown = [_restore_session(db, session, scrub) for session in dump.sessions]
            if facts := [entry for entry in dump.profile if entry.memory.kind == "fact"]:
                with profile.write(durable=True) as other:
                    personal = _restore_memories(other, facts, scrub)
    except OverflowError:
        raise bad_argument("The file holds a number that is too large. Nothing was imported.") from None
    sessions, turns = sum(new for new, _ in grown), sum(turns for new, turns in grown if not new)
    skipped = (
        len(dump.memories) + len(dump.profile) - own.added - personal.added - own.retired - personal.retired
    )
    skipped = max(0, skipped) + grown.count((False, 0))
    return Restored(
        own.added, own.to_confirm, personal.added, sessions, skipped, turns, own.retired + personal.retired
    )


def _check(entry: DumpedMemory) -> None:
    memory = entry.memory
    times = (memory.created, memory.reinforced, *(step.at for step in entry.history))
    if not all(0 <= time <= LAST_MOMENT for time in times) or memory.uses < 0:
        raise bad_argument(f"Memory #{memory.id} has an impossible time or count. Nothing was imported.")
    if memory.uid and not re.fullmatch(records.UID_PATTERN, memory.uid):
        raise bad_argument(f"Memory #{memory.id} has an impossible `uid`. Nothing was imported.")
    try:
        if memory.forbid:
            validate_pattern(memory.forbid)
    except EngineError as error:
        raise bad_argument(f"Memory #{memory.id}: {error.message} Nothing was imported.") from None


def _dump_memories(db: Connection, scope: Scope) -> list[DumpedMemory]:
    return [
        DumpedMemory(each, records.history_of(db, each))
        for each in records.select(db, "1 ORDER BY id", scope=scope)
    ]


def _dump_turns(db: Connection, session: str) -> list[DumpedTurn]:
    turns = []
    for row in db.query("SELECT * FROM turns WHERE session = ? ORDER BY number", [session]):
        files = db.run("SELECT path, reads, edits FROM touches WHERE turn = ?", row["id"])
        events = db.query(
            f"""SELECT events.{", ".join(_EVENT)}, arguments, output
                FROM events LEFT JOIN payloads ON event = id WHERE turn = ? ORDER BY id""",
            [row["id"]],
        )
        turns.append(
            DumpedTurn(
                **{field: row[field] for field in _TURN},
                usage=Usage(*(row[field] for field in _USAGE)),
                files=[TouchedFile(*file) for file in files],
                events=[DumpedEvent(**{**event, "failed": bool(event["failed"])}) for event in events],
            )
        )
    return turns


def _restore_memories(db: Connection, entries: list[DumpedMemory], scrub: Scrubber) -> _Outcome:
    outcome = _Outcome()
    here: dict[int | None, int] = {}
    added: list[tuple[DumpedMemory, Memory]] = []
    outdated: list[tuple[Memory, DumpedMemory, int | None]] = []
    """What is here, the entry that ends it, and the id in the file of what follows it."""
    for entry in entries:
        memory = _as_unconfirmed(entry, scrub)
        forgotten = records.was_forgotten(db, memory.text) or (
            memory.kind == "turn" and records.was_forgotten(db, session_mark(memory.session))
        )
        if twin := _twin(db, memory, entry):
            here[entry.memory.id] = twin.id
            later = twin.state == "active" and not forgotten and is_later(db, twin, memory, entry.history)
            if later and memory.state != "active":
                outdated.append((twin, entry, entry.memory.replaced_by))
            elif twin.kind == "turn" and not forgotten and _has_grown(twin, memory):
                records.update(db, twin, text=memory.text)
            elif memory.inbox == "asked" and (twin.by, twin.state, twin.inbox) == ("agent", "active", ""):
                records.update(db, twin, inbox="asked")
            asked_before = any(not differs(each, memory) for each in records.same_text(db, memory))
            if not (later and memory.state == "active" and twin.kind != "turn") or asked_before:
                continue
            outdated.append((twin, entry, entry.memory.id))
        if not forgotten and memory.kind != "withdrawal":
            stored = records.insert(db, memory)
            here[entry.memory.id] = stored.id
            added.append((entry, stored))
            _restore_history(db, stored, entry, scrub)
    for entry, stored in added:
        # Only a pending request points at what it would replace.
        replaces = here.get(entry.memory.replaces) if entry.memory.inbox else None
        records.update(db, stored, replaces=replaces, replaced_by=here.get(entry.memory.replaced_by))
        outcome.added += 1
        outcome.to_confirm += bool(stored.inbox)
    by_id = {entry.memory.id: entry.memory for entry in entries}
    in_force = {here.get(number) for number, memory in by_id.items() if memory.state == "active"}
    for twin, entry, follower in outdated:
        for _ in entries:
            if follower not in by_id or by_id[follower].replaced_by is None:
                break
            follower = by_id[follower].replaced_by
        successor = records.find(db, here.get(follower))
        if twin.id not in in_force and (current := records.get(db, twin.id)).state == "active":
            at = max((step.at for step in entry.history), default=entry.memory.created)
            outcome.to_confirm += retire(db, current, _as_unconfirmed(entry, scrub), successor, at)
            outcome.retired += twin.by != "owner"
    return outcome


def _twin(db: Connection, coming: Memory, entry: DumpedMemory) -> Memory | None:
    """What is already here in its place."""
    if coming.kind == "turn":
        found = records.summaries_of(db, coming.session, coming.turn)
    elif coming.kind == "area" or (coming.key in SINGLE_VALUED and coming.state == "active"):
        found = records.select(db, "kind = ? AND key = ? AND state = 'active'", coming.kind, coming.key)
    else:
        same = records.same_text(db, coming)
        # A text that was retired and later came back is two entries of the same dump.
        found = [
            each
            for each in same
            if each.source != "import" or each.state == "active" or each.created >= coming.created
        ]
        found.sort(key=lambda each: each.created != coming.created or each.state == "superseded")
        # One of the two has been reworded.
        found = found or records.select(
            db, "uid = ? AND created = ? AND +kind = 'decision'", coming.uid, coming.created
        )
        for text in () if found else filter(None, (step.earlier_text for step in entry.history)):
            found += [
                each for each in records.same_text(db, replace(coming, text=text)) if each.state == "active"
            ]
    return next(iter(found), None)


def _has_grown(here: Memory, coming: Memory) -> bool:
    """A turn that was exported while it ran has a fuller summary now."""
    return len(coming.text) > len(here.text) and MARK not in here.text and here.created == coming.created


def _as_unconfirmed(entry: DumpedMemory, scrub: Scrubber) -> Memory:
    memory = entry.memory
    pending = memory.kind == "decision" and memory.state == "active"
    return replace(
        memory,
        by="agent",
        source="import" if memory.kind == "decision" else memory.source,
        inbox=("asked" if memory.by == "owner" else memory.inbox) if pending else "",
        confirmed=None,
        rejected=None,
        variant=memory.variant[: records.VARIANT_CHARS]
        or records.variant_of(memory.text, scrub.text(memory.text)),
        replaces=None,
        replaced_by=None,
        anchors=[
            Anchor(scrub.text(each.path), scrub.text(each.symbol), "current", each.file_digest, each.digest)
            for each in memory.anchors
            if not each.path.startswith("/") and ".." not in each.path.split("/")
        ],
        **{
            field: scrub.capped(getattr(memory, field), MAX_OUTPUT_CHARS)
            for field in ("text", "reason", "key", "rejection", "client")
        },
    )


def _restore_history(db: Connection, stored: Memory, entry: DumpedMemory, scrub: Scrubber) -> None:
    for step in entry.history:
        before = replace(stored, text=scrub.text(step.earlier_text))
        actor = f"{step.actor.removesuffix(' elsewhere')} elsewhere"
        db.run(
            "INSERT INTO history VALUES (NULL, ?, '', ?, ?, ?, ?, ?)",
            *(stored.id, step.at, scrub.text(actor), scrub.text(step.action), step.undone),
            msgspec.json.encode(before).decode() if step.earlier_text else None,
        )


def _restore_session(db: Connection, session: DumpedSession, scrub: Scrubber) -> tuple[bool, int]:
    """Whether it is new, and how many of its turns were added or continued."""

    def put(table: str, source: object, fields: tuple[str, ...], **more: object) -> Any:
        values = {**{field: getattr(source, field) for field in fields}, **more}
        safe = [scrub.capped(v, 2 * MAX_OUTPUT_CHARS) if isinstance(v, str) else v for v in values.values()]
        marks = ", ".join("?" * len(values))
        return db.run(f"INSERT OR IGNORE INTO {table} ({', '.join(values)}) VALUES ({marks})", *safe)

    if records.was_forgotten(db, session_mark(session.id)):
        return False, 0
    run = db.conn.execute
    new, turns = bool(put("sessions", session, _SESSION, ended=session.last_seen).rowcount), 0
    for turn in {turn.number: turn for turn in session.turns}.values():
        usage = msgspec.structs.asdict(turn.usage)
        known = run(
            """SELECT id, started = ? AND last_seen < ? AND prompt != ?,
                      (SELECT count(*) FROM events WHERE turn = turns.id)
               FROM turns WHERE session = ? AND number = ?""",
            [turn.started, turn.last_seen, MARK, session.id, turn.number],
        ).fetchone()
        row, went_on, events = known or (None, True, 0)
        if not went_on:
            continue
        turns += 1
        if known:
            columns = {**usage, "calls": turn.calls, "last_seen": turn.last_seen, "ended": turn.last_seen}
            columns["summary"] = scrub.capped(turn.summary, MAX_OUTPUT_CHARS)
            run(f"UPDATE turns SET {' = ?, '.join(columns)} = ? WHERE id = ?", [*columns.values(), row])
            run("DELETE FROM touches WHERE turn = ?", [row])
        else:
            row = put("turns", turn, _TURN, session=session.id, ended=turn.last_seen, **usage).lastrowid
        for file in turn.files:
            put("touches", file, TouchedFile.__struct_fields__, turn=row)
        for event in turn.events[events:]:
            number = put("events", event, _EVENT, turn=row, awaits_report=0).lastrowid
            if event.arguments is not None and event.output is not None:
                size = len(event.arguments) + len(event.output)
                put("payloads", event, ("at", "arguments", "output"), event=number, size=size)
    if new or turns:
        later = "last_seen = max(last_seen, ?1), ended = max(ended, ?1)"
        run(f"UPDATE sessions SET {later} WHERE id = ?2", [session.last_seen, session.id])
        note_change(db, "session", session.id)
    return new, turns


def is_later(db: Connection, here: Memory, coming: Memory, history: Sequence[HistoryEntry]) -> bool:
    """Whether the export has seen a step that this memory has not, and none has been taken here since."""
    last = max((step.at for step in history), default=coming.created)
    steps = records.history_of(db, here)
    return here.created < last and not any(
        step.at == last or (step.at > last and step.action in _OWN_CHANGES) for step in steps
    )


def differs(here: Memory, coming: Memory) -> bool:
    def stated(memory: Memory) -> object:
        names = sorted(anchor.name for anchor in memory.anchors)
        return records.fingerprint(memory.text), memory.reason, memory.forbid, memory.pinned, names

    return stated(here) != stated(coming)


def retire(db: Connection, here: Memory, coming: Memory, successor: Memory | None, at: float) -> bool:
    """Whether the owner now has a question to answer."""
    step = Step(db, "import", at)
    if here.by != "owner":
        state = "superseded" if successor else coming.state
        changes = {"state": state, "inbox": "", "rejection": coming.rejection}
        step.change(here, state, replaced_by=successor and successor.id, **changes)
        # It may itself have been a request to replace the owner's.
        owners = records.load(db, [here.replaces] if here.replaces and here.inbox and successor else [])
        return any(retire(db, each, coming, successor, at) for each in owners if each.state == "active")
    if (
        successor
        and (successor.by, successor.state) == ("agent", "active")
        and successor.replaces in (None, here.id)
    ):
        records.update(db, successor, replaces=here.id, inbox="asked")
        return not successor.inbox
    if successor and successor.state == "rejected" and successor.rejected:
        return False
    return ask_to_retract(Step(db, "import"), here, f"It is {coming.state} in an imported file.", "")
