"""What only a person may do. The engine never imports this: the TUI and `ctxdeck decide` do, after a keypress."""

import contextlib
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from ctxdeck.engine.api.memory import (
    ABSENT,
    MAX_TEXT_CHARS,
    Anchor,
    Memory,
    MemoryDetail,
    UndoStep,
    shown_hash,
)
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.code_reader import keep_code
from ctxdeck.engine.memory.forgetting import erase_memory, sweep
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.memory.store.database import MemoryStore

_UNDONE_FIELDS = ("text", "reason", "by", "state", "inbox", "confirmed", "replaces", "replaced_by", "anchors")
_UNDONE_RULINGS = ("variant", "uid", "pinned", "forbid", "rejected", "rejection")


class Owner:
    """Each method takes what was on screen, and does nothing if the store no longer says exactly that."""

    def __init__(self, store: MemoryStore, scrub: Scrubber) -> None:
        self._store = store
        self._scrub = scrub

    def confirm(self, shown: MemoryDetail, *, editing: Memory | None = None) -> Memory:
        """Make it the owner's word: a proposal, a draft, or a draft that rewords `editing`.

        `shown.replaces` is superseded by it, and the code in `shown` becomes what later changes are measured by.
        """
        with self._step() as step:
            return _confirm(step, shown, editing)

    def confirm_all(self, shown: Sequence[MemoryDetail]) -> list[Memory]:
        """All or none, and one undo takes them all back."""
        with self._step() as step:
            return [_confirm(step, each, None) for each in shown]

    def reject(self, shown: Memory, reason: str = "") -> Memory:
        """For a proposal. An agent that makes it again, or is asked for something like it, is told."""
        if len(reason) > MAX_TEXT_CHARS:
            raise bad_argument(f"A reason may have at most {MAX_TEXT_CHARS:,} characters.")
        with self._step() as step:
            ruling = {"rejected": step.now, "rejection": self._scrub.text(reason.strip())}
            return step.change(_unchanged(step, shown), "rejected", state="rejected", inbox="", **ruling)

    def pin(self, shown: Memory, pinned: bool) -> Memory:
        if (shown.kind, shown.by, shown.state) != ("decision", "owner", "active"):
            raise bad_argument(f"Only your own decisions can be pinned. Confirm #{shown.id} first.")
        with self._step() as step:
            return step.change(_unchanged(step, shown), "pinned" if pinned else "unpinned", pinned=pinned)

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

    def erase_secret(self, shown: Memory) -> str:
        """What is stored becomes what was shown. Its author and state stay, and there is no undo."""
        with self._step() as step:
            records.erase_secret(step.db, _unchanged(step, shown))
        return sweep(self._store, f"The secret is erased from #{shown.id}.")

    def last_step(self) -> UndoStep | None:
        with self._store.read() as db:
            row = db.run("""SELECT step, action, memory, before FROM history WHERE step = (
                       SELECT step FROM history WHERE actor = 'owner' AND NOT undone ORDER BY id DESC LIMIT 1
                   ) ORDER BY id LIMIT 1""").fetchone()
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
            rows = step.db.run(
                "SELECT memory, before FROM history WHERE step = ? ORDER BY id DESC", shown.step
            )
            for number, before in rows.fetchall():
                now = records.get(step.db, number)
                never = replace(now, state="retracted")
                earlier = msgspec.json.decode(before, type=Memory) if before else never
                # A step from the first format knows no id, and no time of a rejection.
                ruled = earlier.state == "rejected" and not earlier.uid and earlier.source != "import"
                earlier = replace(
                    earlier, uid=earlier.uid or now.uid, rejected=step.now if ruled else earlier.rejected
                )
                restored = {field: getattr(earlier, field) for field in (*_UNDONE_FIELDS, *_UNDONE_RULINGS)}
                Step(step.db, "owner's undo").change(now, "restored" if before else "retracted", **restored)
            step.db.run("UPDATE history SET undone = 1 WHERE step = ?", shown.step)

    @contextlib.contextmanager
    def _step(self) -> Iterator[Step]:
        with self._store.write(durable=True) as db:
            yield Step(db, "owner")


def _confirm(step: Step, shown: MemoryDetail, editing: Memory | None) -> Memory:
    said = shown.memory
    if not said.text.strip():
        raise bad_argument("A decision needs a text.")
    replaced = _unchanged(step, shown.replaces) if shown.replaces else None
    current = _unchanged(step, editing or said) if editing or said.id else None
    if current and current.kind == "withdrawal":
        return _grant(step, current, replaced)
    if current and current.kind != "decision":
        raise bad_argument(f"Only a decision can be confirmed, and #{current.id} is not one.")
    twins = [each for each in records.same_text(step.db, said) if each.state == "active"]
    stored = _settle(step, current or next(iter(twins), None), shown)
    for code in shown.code:
        keep_code(step.db, stored.id, code)
    versions = records.select(step.db, "uid = ? AND +kind = 'decision' AND +author = 'owner'", stored.uid)
    outdated = {each.id: each for each in (*twins, *versions, replaced) if each}
    for old in outdated.values():
        if old.id != stored.id and old.state == "active":
            step.supersede(old, stored)
    return stored


def _settle(step: Step, current: Memory | None, shown: MemoryDetail) -> Memory:
    said = shown.memory
    anchors = []
    for anchor in (code.anchor for code in shown.code):
        if anchor.status != "gone":
            anchors.append(replace(anchor, status="current", moved_from=""))
        # Dropping it would widen the check to the whole project, or alter what a team has shared.
        elif said.forbid or anchor.file_digest == ABSENT:
            anchors.append(Anchor(anchor.path, anchor.symbol, "current", ABSENT))
    inherits_pin = shown.replaces is not None and shown.replaces.by == "owner" and shown.replaces.pinned
    settled = {
        **{field: getattr(said, field) for field in ("text", "variant", "reason", "forbid")},
        "pinned": said.pinned or inherits_pin,
        "by": "owner",
        "state": "active",
        "inbox": "",
        "confirmed": step.now,
        "rejected": None,
        "rejection": "",
        "replaces": shown.replaces.id if shown.replaces else current.replaces if current else None,
        "replaced_by": None,
        "anchors": anchors,
    }
    if current is None:
        return step.create(replace(said, source="manual", **settled), "decided")
    reworded = (current.text, current.reason, current.forbid) != (said.text, said.reason, said.forbid)
    action = "edited" if reworded else "reviewed" if current.by == "owner" else "confirmed"
    return step.change(current, action, **settled)


def _grant(step: Step, request: Memory, target: Memory | None) -> Memory:
    if target and target.state == "active":
        step.change(target, "retracted", state="retracted", inbox="")
    return step.change(request, "granted", state="retracted", inbox="")


def _unchanged(step: Step, shown: Memory) -> Memory:
    current = records.find(step.db, shown.id)
    if current and shown.scope == "project" and shown_hash(current) == shown_hash(shown):
        return current
    raise _changed(shown)


def _changed(shown: Memory) -> EngineError:
    message = f"#{shown.id} changed after it was shown, so nothing was done. Look at it again."
    return EngineError("changed_meanwhile", message, 409)
