"""What an agent may do to memory. None of it touches an owner decision, and the store would refuse if it did."""

from msgspec.structs import replace

from ctxdeck.engine.api.memory import MAX_ANCHORS, Memory, Recorded
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.memory.store.database import note_change
from ctxdeck.engine.storage.sqlite import Connection


def propose(db: Connection, proposal: Memory) -> Recorded:
    """Record a decision, or reinforce the one that already says the same."""
    step = Step(db, "agent")
    replaced = active_decision(db, proposal.replaces) if proposal.replaces else None
    twins = records.same_text(db, proposal)
    twin = next((each for each in twins if each.state in ("active", "rejected")), None)
    if twin and twin.by == "owner" and proposal.forbid not in ("", twin.forbid):
        # A check for the owner's decision is a request to replace it with one that has the check.
        same_code = {"reason": proposal.reason or twin.reason, "anchors": proposal.anchors or twin.anchors}
        proposal, replaced = replace(proposal, replaces=twin.id, uid=twin.uid, **same_code), twin
        twins = [each for each in twins if each.forbid == proposal.forbid]
        twin = next((each for each in twins if each.state in ("active", "rejected")), None)
    if twin and twin.state == "rejected":
        return Recorded(twin.id, "agent", "rejected", twin)
    if twin:
        stored = _repeat(step, twin, proposal)
    else:
        stored = step.create(proposal, "proposed")
        note_change(db, "proposal", stored.id)
    if replaced and replaced.id != stored.id:
        if replaced.by == "owner" or awaits_owner(replaced):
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
    if awaits_owner(target):
        raise bad_argument(f"#{number} came from a file, and waits for the owner to confirm or reject it.")
    if target.by != "owner":
        retired = step.change(target, "retracted", state="retracted", inbox="")
        return Recorded(number, "agent", "retracted", retired)
    for earlier in records.same_text(db, request):
        if earlier.state == "active":
            return Recorded(earlier.id, "agent", "proposed", earlier)
        if earlier.state == "rejected" and earlier.reason == request.reason:
            return Recorded(earlier.id, "agent", "rejected", earlier)
    stored = step.create(request, "proposed")
    note_change(db, "proposal", stored.id)
    return Recorded(stored.id, "agent", "proposed", stored)


def ask_to_retract(step: Step, owners: Memory, reason: str, origin: str) -> bool:
    """For a file that has retired the owner's decision. It asks once, and says whether that was now."""
    text = f"Retract decision #{owners.id}."
    request = Memory(
        0, "withdrawal", text, "agent", reason, origin, "import", inbox="waiting", uid=owners.uid
    )
    if any(
        each.source == "import" and each.state != "retracted" for each in records.same_text(step.db, request)
    ):
        return False
    note_change(step.db, "proposal", step.create(replace(request, replaces=owners.id), "imported").id)
    return True


def describe_area(db: Connection, area: Memory) -> Recorded:
    """A path has one description. A new one replaces the last, which stays in its history."""
    step = Step(db, "agent")
    for known in records.select(db, "kind = 'area' AND state = 'active' AND key = ?", area.key):
        if (records.fingerprint(known.text), known.variant) == (records.fingerprint(area.text), area.variant):
            current = records.update(db, records.reinforce(db, known, step.now), anchors=area.anchors)
            return Recorded(known.id, "agent", "reinforced", current)
        news = {field: getattr(area, field) for field in ("text", "variant", "anchors", "session", "turn")}
        return Recorded(
            known.id, "agent", "recorded", step.change(known, "edited", reinforced=step.now, **news)
        )
    stored = step.create(area, "recorded")
    return Recorded(stored.id, "agent", "recorded", stored)


def awaits_owner(memory: Memory) -> bool:
    """What a team or an export decided must reach the owner as it came."""
    return memory.source == "import" and bool(memory.inbox)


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
    if first.by == "owner" or awaits_owner(first):
        return first
    anchors = {anchor.name: anchor for anchor in (*again.anchors, *first.anchors)}
    fuller = replace(
        first,
        reason=first.reason or again.reason,
        forbid=again.forbid or first.forbid,
        anchors=list(anchors.values()) if len(first.anchors) < len(anchors) <= MAX_ANCHORS else first.anchors,
        replaces=first.replaces or (again.replaces if again.replaces != first.id else None),
        # Asking again does not undo the owner's "later".
        inbox=again.inbox if first.inbox in ("", "waiting") else first.inbox,
    )
    if fuller == first:
        return first
    if fuller.inbox != first.inbox:
        note_change(step.db, "proposal", first.id)
    filled = ("reason", "forbid", "anchors", "replaces", "inbox")
    return step.change(first, "repeated", **{field: getattr(fuller, field) for field in filled})
