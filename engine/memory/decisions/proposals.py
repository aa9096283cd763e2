"""What an agent may do to memory. None of it touches an owner decision, and the store would refuse if it did."""

from msgspec.structs import replace

from ctxdeck.engine.api.memory import MAX_ANCHORS, Memory, Recorded
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.memory.store.change_log import note_change
from ctxdeck.engine.storage.sqlite import Connection


def propose(db: Connection, proposal: Memory) -> Recorded:
    """Record a decision, or reinforce the one that already says the same."""
    step = Step(db, "agent")
    replaced = active_decision(db, proposal.replaces) if proposal.replaces else None
    twins = records.same_text(db, "decision", proposal.text)
    twin = next((each for each in twins if each.state in ("active", "rejected")), None)
    if twin and twin.state == "rejected":
        return Recorded(twin.id, "agent", "rejected", twin)
    if twin:
        stored = _repeat(step, twin, proposal)
    else:
        stored = step.create(proposal, "proposed")
        note_change(db, "proposal", stored.id)
    if replaced and replaced.id != stored.id:
        if replaced.by == "owner":
            return Recorded(stored.id, "agent", "reinforced" if stored.by == "owner" else "proposed", stored)
        step.supersede(replaced, stored)
        if stored.by != "owner":
            # Rewording a request to change an owner decision leaves it such a request.
            stored = records.update(db, stored, replaces=replaced.replaces if replaced.inbox else None)
    warnings = [f"The same text was {each.state} earlier, as #{each.id}." for each in twins[:1] if not twin]
    return Recorded(stored.id, "agent", "reinforced" if twin else "recorded", stored, warnings=warnings)


def retract(db: Connection, number: int, request: Memory) -> Recorded:
    """Retire an agent's decision. For an owner's, leave `request` in the inbox."""
    step = Step(db, "agent")
    target = active_decision(db, number)
    if target.by != "owner":
        retired = step.change(target, "retracted", state="retracted", inbox="")
        return Recorded(number, "agent", "retracted", retired)
    for earlier in records.same_text(db, "withdrawal", request.text):
        if earlier.state == "active":
            return Recorded(earlier.id, "agent", "proposed", earlier)
        if earlier.state == "rejected" and earlier.reason == request.reason:
            return Recorded(earlier.id, "agent", "rejected", earlier)
    stored = step.create(request, "proposed")
    note_change(db, "proposal", stored.id)
    return Recorded(stored.id, "agent", "proposed", stored)


def describe_area(db: Connection, area: Memory) -> Recorded:
    """A path has one description. A new one replaces the last, which stays in its history."""
    step = Step(db, "agent")
    for known in records.select(db, "kind = 'area' AND state = 'active' AND key = ?", area.key):
        if records.fingerprint(known.text) == records.fingerprint(area.text):
            current = records.update(db, records.reinforce(db, known, step.now), anchors=area.anchors)
            return Recorded(known.id, "agent", "reinforced", current)
        news = {"text": area.text, "anchors": area.anchors, "session": area.session, "turn": area.turn}
        return Recorded(
            known.id, "agent", "recorded", step.change(known, "edited", reinforced=step.now, **news)
        )
    stored = step.create(area, "recorded")
    return Recorded(stored.id, "agent", "recorded", stored)


def active_decision(db: Connection, number: int) -> Memory:
    memory = records.get(db, number)
    if memory.kind != "decision":
        raise bad_argument(f"#{number} is not a decision: its kind is `{memory.kind}`.")
    if memory.state != "active":
        successor = f" by #{memory.replaced_by}" if memory.replaced_by else ""
        raise bad_argument(f"Decision #{number} has already been {memory.state}{successor}.")
    return memory


def _repeat(step: Step, first: Memory, again: Memory) -> Memory:
    """A repeat fills in what the first left out, and never rewords it."""
    first = records.reinforce(step.db, first, step.now)
    if first.by == "owner":
        return first
    anchors = {anchor.name: anchor for anchor in (*again.anchors, *first.anchors)}
    fuller = replace(
        first,
        reason=first.reason or again.reason,
        anchors=list(anchors.values()) if len(first.anchors) < len(anchors) <= MAX_ANCHORS else first.anchors,
        replaces=first.replaces or (again.replaces if again.replaces != first.id else None),
        # Asking again does not undo the owner's "later".
        inbox=again.inbox if first.inbox in ("", "waiting") else first.inbox,
    )
    if fuller == first:
        return first
    if fuller.inbox != first.inbox:
        note_change(step.db, "proposal", first.id)
    filled = ("reason", "anchors", "replaces", "inbox")
    return step.change(first, "repeated", **{field: getattr(fuller, field) for field in filled})
