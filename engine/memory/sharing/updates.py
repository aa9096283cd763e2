"""What a later export changes about memories that are already here. For the owner's, it only asks."""

from collections.abc import Sequence

from ctxdeck.engine.api.memory import HistoryEntry, Memory
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.proposals import ask_to_retract
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.storage.sqlite import Connection

# Confirming an imported decision again says nothing of what happened to it elsewhere.
_OWN_CHANGES = ("edited", "restored", "pinned", "unpinned")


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
