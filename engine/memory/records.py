"""Rows of memories, and the history of their changes."""

import hashlib
import json
import secrets
import time
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from ctxdeck.engine.api.memory import Anchor, HistoryEntry, Memory, Scope
from ctxdeck.engine.errors import not_found
from ctxdeck.engine.memory.store.database import note_change
from ctxdeck.engine.memory.words import index_words
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.workspace.secrets import redact_secrets

UID_CHARS = 10
UID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}"
VARIANT_CHARS = 4

_FIELDS = (
    *("kind", "text", "by", "reason", "key", "source", "state", "inbox", "session", "turn"),
    *("created", "confirmed", "reinforced", "uses", "replaces", "replaced_by"),
    *("uid", "client", "pinned", "forbid", "rejected", "rejection", "variant"),
)
_COLUMNS = tuple("author" if field == "by" else field for field in _FIELDS)


def fingerprint(text: str) -> str:
    """The same for texts that differ only in case, spacing or a closing full stop."""
    essence = " ".join(text.casefold().split()).rstrip(".! ")
    return hashlib.blake2b(essence.encode(errors="replace"), digest_size=12).hexdigest()


def variant_of(said: str, scrubbed: str) -> str:
    return "" if said == scrubbed else fingerprint(said)[:VARIANT_CHARS]


def uid_of(text: str, variant: str = "") -> str:
    """From the first wording, so that two clones which decide the same thing agree on its id."""
    return fingerprint(f"{text} {variant}" if variant else text)[:UID_CHARS]


def load(db: Connection, ids: Sequence[int], scope: Scope = "project") -> list[Memory]:
    """In the order asked for, without those that do not exist."""
    among = "IN (SELECT value FROM json_each(?))"
    anchors: dict[int, list[Anchor]] = {}
    for memory, path, symbol, *digests in db.run(
        f"SELECT memory, path, symbol, file_digest, digest FROM anchors WHERE memory {among}", json.dumps(ids)
    ):
        anchors.setdefault(memory, []).append(Anchor(path, symbol, "current", *digests))
    rows = db.run(f"SELECT id, {', '.join(_COLUMNS)} FROM memories WHERE id {among}", json.dumps(ids))
    found = {}
    for number, *row in rows:
        fields = dict(zip(_FIELDS, row, strict=True))
        fields["pinned"] = bool(fields["pinned"])
        found[number] = Memory(number, **fields, scope=scope, anchors=anchors.get(number, []))
    for number in db.column(f"SELECT memory FROM secret_decisions WHERE memory {among}", json.dumps(ids)):
        text, reason = redact_secrets(found[number].text), redact_secrets(found[number].reason)
        found[number] = replace(found[number], text=text, reason=reason, secret=True)
    return [found[number] for number in ids if number in found]


def select(db: Connection, clause: str, *values: object, scope: Scope = "project") -> list[Memory]:
    return load(db, db.column(f"SELECT id FROM memories WHERE {clause}", *values), scope)


def get(db: Connection, number: int, scope: Scope = "project") -> Memory:
    for memory in load(db, [number], scope):
        return memory
    raise not_found(f"There is no memory #{number}. `session_recall` gives ids.")


def owner_decisions(db: Connection) -> list[Memory]:
    """Those in force, oldest first."""
    return select(db, "kind = 'decision' AND state = 'active' AND author = 'owner' ORDER BY id")


def same_text(db: Connection, said: Memory) -> list[Memory]:
    """Of its kind. Active ones first, then the owner's, then the latest."""
    order = "ORDER BY state != 'active', author != 'owner', id DESC"
    clause = f"fingerprint = ? AND +kind = ? AND variant = ? {order}"
    return select(db, clause, fingerprint(said.text), said.kind, said.variant)


def was_forgotten(db: Connection, text: str) -> bool:
    return bool(db.value("SELECT 1 FROM forgotten WHERE fingerprint = ?", fingerprint(text)))


def insert(db: Connection, memory: Memory) -> Memory:
    """Stores it under a new id, with no history."""
    if memory.kind == "decision" and not memory.uid:
        memory = replace(memory, uid=_free_uid(db, memory))
    if memory.kind != "turn" and not memory.client:
        client = db.value("SELECT client FROM sessions WHERE id = ?", memory.session)
        memory = replace(memory, client=client or "")
    marks = ", ".join("?" * len(_COLUMNS))
    number = db.run(
        f"INSERT INTO memories (fingerprint, {', '.join(_COLUMNS)}) VALUES (?, {marks})",
        fingerprint(memory.text),
        *(getattr(memory, field) for field in _FIELDS),
    ).lastrowid
    stored = replace(memory, id=number)
    _add_anchors(db, stored.id, memory.anchors)
    _index(db, stored)
    note_change(db, "summary" if memory.kind == "turn" else "memory", stored.id)
    return stored


def update(db: Connection, before: Memory, **changes: Any) -> Memory:
    after = replace(before, **changes)
    for field, column in zip(_FIELDS, _COLUMNS, strict=True):
        if (value := getattr(after, field)) != getattr(before, field):
            db.run(f"UPDATE memories SET {column} = ? WHERE id = ?", value, after.id)
    if (after.text, after.reason) != (before.text, before.reason):
        db.run("UPDATE memories SET fingerprint = ? WHERE id = ?", fingerprint(after.text), after.id)
        db.run("DELETE FROM vectors WHERE memory = ?", after.id)
    if after.anchors != before.anchors:
        db.run("DELETE FROM anchors WHERE memory = ?", after.id)
        _add_anchors(db, after.id, after.anchors)
    if _searched(after) != _searched(before):
        _index(db, after)
    note_change(db, "summary" if after.kind == "turn" else "memory", after.id)
    return after


def flag_secret(db: Connection, number: int) -> None:
    """Its text stays. From now on it is loaded, matched and found as if it were redacted."""
    db.run("INSERT OR IGNORE INTO secret_decisions VALUES (?)", number)
    shown = get(db, number)
    db.run("UPDATE memories SET fingerprint = ? WHERE id = ?", fingerprint(shown.text), number)
    db.run("DELETE FROM vectors WHERE memory = ?", number)
    _index(db, shown)


def erase_secret(db: Connection, shown: Memory) -> None:
    db.run("UPDATE memories SET text = ?, reason = ? WHERE id = ?", shown.text, shown.reason, shown.id)
    db.run("DELETE FROM secret_decisions WHERE memory = ?", shown.id)
    note_change(db, "memory", shown.id)


def reinforce(db: Connection, memory: Memory, now: float) -> Memory:
    return update(db, memory, uses=memory.uses + 1, reinforced=max(now, memory.reinforced))


def history_of(db: Connection, memory: Memory) -> list[HistoryEntry]:
    """Oldest first."""
    entries = []
    later_text = memory.text
    for at, actor, action, undone, before in db.run(
        "SELECT at, actor, action, undone, before FROM history WHERE memory = ? ORDER BY id DESC", memory.id
    ):
        text = json.loads(before)["text"] if before else later_text
        entries.append(HistoryEntry(at, actor, action, bool(undone), text if text != later_text else ""))
        later_text = text
    return entries[::-1]


class Step:
    """Changes that belong together, and that one undo takes back."""

    def __init__(self, db: Connection, actor: str, now: float | None = None) -> None:
        self.db = db
        self.now = time.time() if now is None else now
        self._actor = actor
        self._id = secrets.token_hex(8)

    def create(self, memory: Memory, action: str) -> Memory:
        stored = insert(self.db, replace(memory, created=self.now, reinforced=self.now))
        self._note(stored.id, action, None)
        return stored

    def change(self, before: Memory, action: str, **changes: Any) -> Memory:
        self._note(before.id, action, msgspec.json.encode(before).decode())
        return update(self.db, before, **changes)

    def supersede(self, old: Memory, new: Memory) -> None:
        self.change(old, "superseded", state="superseded", replaced_by=new.id, inbox="")

    def _note(self, memory: int, action: str, before: str | None) -> None:
        self.db.run(
            "INSERT INTO history (memory, step, at, actor, action, before) VALUES (?, ?, ?, ?, ?, ?)",
            memory,
            self._id,
            self.now,
            self._actor,
            action,
            before,
        )


def _free_uid(db: Connection, memory: Memory) -> str:
    """A decision that began with these words, and has been reworded since, keeps their id."""
    uid = uid_of(memory.text, memory.variant)
    taken = "SELECT 1 FROM memories WHERE uid = ? AND kind = 'decision' AND fingerprint != ?"
    while db.run(taken, uid, fingerprint(memory.text)).fetchone():
        uid = uid_of(uid)
    return uid


def _searched(memory: Memory) -> list[str]:
    return [memory.key, memory.text, memory.reason, memory.rejection, *(each.name for each in memory.anchors)]


def _index(db: Connection, memory: Memory) -> None:
    index_words(db, memory.id, *_searched(memory))


def _add_anchors(db: Connection, memory: int, anchors: Iterable[Anchor]) -> None:
    db.conn.executemany(
        "INSERT OR IGNORE INTO anchors VALUES (?, ?, ?, ?, ?)",
        [(memory, anchor.path, anchor.symbol, anchor.file_digest, anchor.digest) for anchor in anchors],
    )


def summaries_of(db: Connection, session: str, turn: int | None) -> list[Memory]:
    return select(db, "session = ? AND turn = ? AND +kind = 'turn'", session, turn)


def earlier_versions(db: Connection, number: int) -> list[Memory]:
    versions = db.column("SELECT before FROM history WHERE memory = ? AND before NOT NULL", number)
    return [msgspec.json.decode(before, type=Memory) for before in versions]


def find(db: Connection, number: int | None) -> Memory | None:
    return next(iter(load(db, [number] if number else [])), None)
