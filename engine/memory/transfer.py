"""All of memory as plain data, and taking such data in again."""

from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from ctxdeck.engine.api.memory import Anchor, HistoryEntry, Memory, Scope
from ctxdeck.engine.api.sessions import EventKind, Offset, TokenCount, TouchedFile, Usage
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.facts.extraction import SINGLE_VALUED
from ctxdeck.engine.memory.forgetting import session_mark
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.sessions.recorder import MAX_OUTPUT_CHARS
from ctxdeck.engine.memory.sessions.timeline import LAST_MOMENT
from ctxdeck.engine.memory.store.change_log import note_change
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection, sqlite3

Moment = Annotated[float, Meta(ge=0, le=LAST_MOMENT)]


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


_SESSION = DumpedSession.__struct_fields__[:-1]
_TURN = DumpedTurn.__struct_fields__[:-3]
_EVENT = DumpedEvent.__struct_fields__[:-2]
_USAGE = Usage.__struct_fields__


def dump_memory(store: MemoryStore, profile: MemoryStore) -> MemoryDump:
    personal = []
    if profile.path.exists():
        with profile.read() as db:
            personal = _dump_memories(db, "profile")
    with store.read() as db:
        rows = db.query(f"SELECT {', '.join(_SESSION)} FROM sessions ORDER BY started")
        sessions = [DumpedSession(**row, turns=_dump_turns(db, row["id"])) for row in rows]
        return MemoryDump(_dump_memories(db, "project"), personal, sessions)


def restore_memory(store: MemoryStore, profile: MemoryStore, dump: MemoryDump, scrub: Scrubber) -> Restored:
    """Adds what is missing and changes nothing that is here. A file proves nothing about who decided."""
    for entry in (*dump.memories, *dump.profile):
        _check(entry)
    personal = []
    try:
        with store.write(durable=True) as db:
            added = _restore_memories(db, dump.memories, scrub)
            sessions = sum(_restore_session(db, session, scrub) for session in dump.sessions)
            if facts := [entry for entry in dump.profile if entry.memory.kind == "fact"]:
                with profile.write(durable=True) as other:
                    personal = _restore_memories(other, facts, scrub)
    except OverflowError:
        raise bad_argument("The file holds a number that is too large. Nothing was imported.") from None
    skipped = (
        len(dump.memories) + len(dump.profile) + len(dump.sessions) - len(added) - len(personal) - sessions
    )
    return Restored(len(added), sum(bool(memory.inbox) for memory in added), len(personal), sessions, skipped)


def _check(entry: DumpedMemory) -> None:
    memory = entry.memory
    times = (memory.created, memory.reinforced, *(step.at for step in entry.history))
    if not all(0 <= time <= LAST_MOMENT for time in times) or memory.uses < 0:
        raise bad_argument(f"Memory #{memory.id} has an impossible time or count. Nothing was imported.")


def _dump_memories(db: Connection, scope: Scope) -> list[DumpedMemory]:
    return [
        DumpedMemory(each, records.history_of(db, each))
        for each in records.select(db, "1 ORDER BY id", scope=scope)
    ]


def _dump_turns(db: Connection, session: str) -> list[DumpedTurn]:
    turns = []
    for row in db.query("SELECT * FROM turns WHERE session = ? ORDER BY number", [session]):
        files = db.conn.execute("SELECT path, reads, edits FROM touches WHERE turn = ?", [row["id"]])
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


def _restore_memories(db: Connection, entries: list[DumpedMemory], scrub: Scrubber) -> list[Memory]:
    here: dict[int | None, int] = {}
    added = []
    for entry in entries:
        memory = _as_unconfirmed(entry.memory, scrub)
        twin = _twin(db, memory)
        forgotten = records.was_forgotten(db, memory.text) or (
            memory.kind == "turn" and records.was_forgotten(db, session_mark(memory.session))
        )
        if twin:
            here[entry.memory.id] = twin.id
            if memory.inbox == "asked" and (twin.by, twin.state, twin.inbox) == ("agent", "active", ""):
                records.update(db, twin, inbox="asked")
        elif not forgotten and memory.kind != "withdrawal":
            stored = records.insert(db, memory)
            here[entry.memory.id] = stored.id
            added.append((entry, stored))
            _restore_history(db, stored, entry, scrub)
    for entry, stored in added:
        # Only a pending request points at what it would replace.
        replaces = here.get(entry.memory.replaces) if entry.memory.inbox else None
        records.update(db, stored, replaces=replaces, replaced_by=here.get(entry.memory.replaced_by))
    return [stored for _, stored in added]


def _twin(db: Connection, coming: Memory) -> Memory | None:
    """What is already here in its place."""
    if coming.kind == "turn":
        found = records.select(db, "session = ? AND turn = ? AND +kind = 'turn'", coming.session, coming.turn)
    elif coming.kind == "area" or (coming.key in SINGLE_VALUED and coming.state == "active"):
        found = records.select(db, "kind = ? AND key = ? AND state = 'active'", coming.kind, coming.key)
    else:
        # A text that was retired and later came back is two entries of the same dump.
        found = [
            here
            for here in records.same_text(db, coming.kind, coming.text)
            if here.source != "import" or here.state == "active" or here.created >= coming.created
        ]
    return next(iter(found), None)


def _as_unconfirmed(memory: Memory, scrub: Scrubber) -> Memory:
    pending = memory.kind == "decision" and memory.state == "active"
    return replace(
        memory,
        by="agent",
        source="import" if memory.kind == "decision" else memory.source,
        inbox=("asked" if memory.by == "owner" else memory.inbox) if pending else "",
        confirmed=None,
        replaces=None,
        replaced_by=None,
        anchors=[
            Anchor(scrub.text(each.path), scrub.text(each.symbol), "current", each.file_digest, each.digest)
            for each in memory.anchors
            if not each.path.startswith("/") and ".." not in each.path.split("/")
        ],
        **{
            field: scrub.capped(getattr(memory, field), MAX_OUTPUT_CHARS)
            for field in ("text", "reason", "key")
        },
    )


def _restore_history(db: Connection, stored: Memory, entry: DumpedMemory, scrub: Scrubber) -> None:
    for step in entry.history:
        before = replace(stored, text=scrub.text(step.earlier_text))
        actor = f"{step.actor.removesuffix(' elsewhere')} elsewhere"
        db.conn.execute(
            "INSERT INTO history VALUES (NULL, ?, '', ?, ?, ?, ?, ?)",
            [
                *(stored.id, step.at, scrub.text(actor), scrub.text(step.action), step.undone),
                msgspec.json.encode(before).decode() if step.earlier_text else None,
            ],
        )


def _restore_session(db: Connection, session: DumpedSession, scrub: Scrubber) -> bool:
    def put(table: str, source: object, fields: tuple[str, ...], **more: object) -> sqlite3.Cursor:
        values = {**{field: getattr(source, field) for field in fields}, **more}
        safe = [scrub.capped(v, 2 * MAX_OUTPUT_CHARS) if isinstance(v, str) else v for v in values.values()]
        marks = ", ".join("?" * len(values))
        cursor: sqlite3.Cursor = db.conn.execute(
            f"INSERT OR IGNORE INTO {table} ({', '.join(values)}) VALUES ({marks})", safe
        )
        return cursor

    if records.was_forgotten(db, session_mark(session.id)):
        return False
    if not put("sessions", session, _SESSION, ended=session.last_seen).rowcount:
        return False
    for turn in {turn.number: turn for turn in session.turns}.values():
        usage = msgspec.structs.asdict(turn.usage)
        row = put("turns", turn, _TURN, session=session.id, ended=turn.last_seen, **usage).lastrowid
        for file in turn.files:
            put("touches", file, TouchedFile.__struct_fields__, turn=row)
        for event in turn.events:
            number = put("events", event, _EVENT, turn=row, awaits_report=0).lastrowid
            if event.arguments is not None and event.output is not None:
                size = len(event.arguments) + len(event.output)
                put("payloads", event, ("at", "arguments", "output"), event=number, size=size)
    note_change(db, "session", session.id)
    return True
