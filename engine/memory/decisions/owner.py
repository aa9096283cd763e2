"""What only a person may do. The engine never imports this: the TUI and `ctxdeck decide` do, after a keypress."""

import contextlib
from collections.abc import Iterator

import msgspec

from ctxdeck.engine.api.memory import Memory, MemoryDetail, UndoStep, shown_hash
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.forgetting import erase_memory, sweep
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.memory.store.database import MemoryStore

_UNDONE_FIELDS = ("text", "reason", "by", "state", "inbox", "confirmed", "replaces", "replaced_by", "anchors")


class Owner:
    """Each method takes what was on screen, and does nothing if the store no longer says exactly that."""

    def __init__(self, store: MemoryStore) -> None:
        self._store = store

    def confirm(self, shown: MemoryDetail, *, editing: Memory | None = None) -> Memory:
        """Make it the owner's word: a proposal, a draft, or a draft that rewords `editing`.

        `shown.replaces` is superseded by it, and the code in `shown` becomes what later changes are measured by.
        """
        said = shown.memory
        if not said.text.strip():
            raise bad_argument("A decision needs a text.")
        with self._step() as step:
            replaced = _unchanged(step, shown.replaces) if shown.replaces else None
            current = _unchanged(step, editing or said) if editing or said.id else None
            if current and current.kind == "withdrawal":
                return _grant(step, current, replaced)
            if current and current.kind != "decision":
                raise bad_argument(f"Only a decision can be confirmed, and #{current.id} is not one.")
            twins = [
                each for each in records.same_text(step.db, "decision", said.text) if each.state == "active"
            ]
            stored = _settle(step, current or next(iter(twins), None), shown)
            for old in {
                each.id: each for each in (*twins, replaced) if each and each.id != stored.id
            }.values():
                if old.state == "active":
                    step.supersede(old, stored)
            return stored

    def reject(self, shown: Memory) -> Memory:
        """For a proposal. An agent that makes it again is told."""
        with self._step() as step:
            return step.change(_unchanged(step, shown), "rejected", state="rejected", inbox="")

    def defer(self, shown: Memory) -> Memory:
        with self._step() as step:
            return step.change(_unchanged(step, shown), "deferred", inbox="deferred")

    def retract(self, shown: Memory) -> Memory:
        with self._step() as step:
            return step.change(_unchanged(step, shown), "retracted", state="retracted", inbox="")

    def forget(self, shown: Memory) -> str:
        with self._step() as step:
            erase_memory(step.db, _unchanged(step, shown))
        return sweep(self._store)

    def last_step(self) -> UndoStep | None:
        with self._store.read() as db:
            row = db.conn.execute(
                """SELECT step, action, memory, before FROM history WHERE step = (
                       SELECT step FROM history WHERE actor = 'owner' AND NOT undone ORDER BY id DESC LIMIT 1
                   ) ORDER BY id LIMIT 1"""
            ).fetchone()
            if row is None:
                return None
            step, action, number, before = row
            memory = records.get(db, number)
        earlier = msgspec.json.decode(before, type=Memory).text if before else memory.text
        return UndoStep(step, action, memory, earlier if earlier != memory.text else "")

    def undo(self, shown: UndoStep) -> None:
        """The history keeps both the step and its undoing."""
        with self._step() as step:
            _unchanged(step, shown.memory)
            if self.last_step() != shown:
                raise _changed(shown.memory)
            run = step.db.conn.execute
            rows = run("SELECT memory, before FROM history WHERE step = ? ORDER BY id DESC", [shown.step])
            for number, before in rows.fetchall():
                now = records.get(step.db, number)
                never = msgspec.structs.replace(now, state="retracted")
                earlier = msgspec.json.decode(before, type=Memory) if before else never
                restored = {field: getattr(earlier, field) for field in _UNDONE_FIELDS}
                Step(step.db, "owner's undo").change(now, "restored" if before else "retracted", **restored)
            run("UPDATE history SET undone = 1 WHERE step = ?", [shown.step])

    @contextlib.contextmanager
    def _step(self) -> Iterator[Step]:
        with self._store.write(durable=True) as db:
            yield Step(db, "owner")


def _settle(step: Step, current: Memory | None, shown: MemoryDetail) -> Memory:
    said = shown.memory
    anchors = [code.anchor for code in shown.code if code.anchor.status != "gone"]
    settled = {
        "text": said.text,
        "reason": said.reason,
        "by": "owner",
        "state": "active",
        "inbox": "",
        "confirmed": step.now,
        "replaces": shown.replaces.id if shown.replaces else current.replaces if current else None,
        "replaced_by": None,
        "anchors": [msgspec.structs.replace(anchor, status="current") for anchor in anchors],
    }
    if current is None:
        return step.create(msgspec.structs.replace(said, source="manual", **settled), "decided")
    reworded = (current.text, current.reason) != (said.text, said.reason)
    action = "edited" if reworded else "reviewed" if current.by == "owner" else "confirmed"
    return step.change(current, action, **settled)


def _grant(step: Step, request: Memory, target: Memory | None) -> Memory:
    if target and target.state == "active":
        step.change(target, "retracted", state="retracted", inbox="")
    return step.change(request, "granted", state="retracted", inbox="")


def _unchanged(step: Step, shown: Memory) -> Memory:
    for current in records.load(step.db, [shown.id]):
        if shown.scope == "project" and shown_hash(current) == shown_hash(shown):
            return current
    raise _changed(shown)


def _changed(shown: Memory) -> EngineError:
    message = f"#{shown.id} changed after it was shown, so nothing was done. Look at it again."
    return EngineError("changed_meanwhile", message, 409)
