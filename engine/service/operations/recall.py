"""Recalling, browsing and forgetting."""

import logging
import time

from msgspec.structs import replace

from ctxdeck.engine.api.base import NoParams
from ctxdeck.engine.api.memory import (
    Bootstrap,
    BootstrapParams,
    DraftParams,
    ForgetSessionParams,
    Forgotten,
    ImportedDetails,
    ListMemoriesParams,
    Memory,
    MemoryDetail,
    MemoryList,
    MemoryParams,
    Recall,
    RecallParams,
)
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.memory import listing, records
from ctxdeck.engine.memory.decisions.checks import SURVEY_SECONDS, validate_pattern
from ctxdeck.engine.memory.decisions.conflicts import with_conflicts_marked
from ctxdeck.engine.memory.decisions.proposals import active_decision
from ctxdeck.engine.memory.forgetting import erase_memory, erase_session, erase_traces, sweep
from ctxdeck.engine.memory.memory_text import delivery_key, detail_text, list_text, memory_line, recall_text
from ctxdeck.engine.memory.privacy import removal_notes
from ctxdeck.engine.memory.recall import Search
from ctxdeck.engine.memory.sessions.bootstrap import Bootstrapper, pins_warning
from ctxdeck.engine.memory.sessions.timeline import find_session
from ctxdeck.engine.service.anchored import IN_OPENING
from ctxdeck.engine.service.registry import Call, Reply, operation

log = logging.getLogger(__name__)

RELATED_LISTED = 50
REVIEWED_AT_ONCE = 200


@operation(tool="core", advanced=("limit",))
def session_recall(call: Call, params: RecallParams) -> Reply[Recall]:
    """Search past decisions, facts and turns by topic. by=owner is settled; by=agent is a lead to check."""
    if not params.topic.strip():
        raise bad_argument("session_recall: `topic` is empty. Say what to recall, such as `auth strategy`.")
    call.memory.shared.catch_up()
    found = _search(call, params.topic, params.limit or call.settings.memory.recall_display_cap)
    if call.session:
        _count_use(call, found.hits)
    return Reply(found, recall_text(found, call.memory.notices()))


@operation()
def bootstrap(call: Call, params: BootstrapParams) -> Reply[Bootstrap]:
    """Build the block that tells a new or compacted session where things stand. Empty if switched off."""
    part, settings = call.memory, call.settings.memory
    budget = settings.bootstrap_tokens if params.max_tokens is None else params.max_tokens
    index_state = part.lookup.state_line()
    with part.reading() as sources:
        db = sources["project"]
        builder = Bootstrapper(
            db, sources.get("profile"), part.code, call.session or "", settings.half_life_days
        )
        block, shown = builder.build(budget, [*part.notices(), index_state])
    if call.session:
        call.deliveries.send(IN_OPENING, map(delivery_key, shown))
    return Reply(block, block.text)


@operation()
def list_memories(call: Call, params: ListMemoriesParams) -> Reply[MemoryList]:
    """The inbox, all decisions, code areas, project facts or the profile."""
    part = call.memory
    shared_file = part.shared.status()
    with part.reading() as sources:
        warning = pins_warning(sources["project"], call.settings.memory.bootstrap_tokens)
        found = listing.list_memories(
            sources["project"],
            sources.get("profile"),
            part.code,
            params,
            lambda: _search(call, params.filter, RELATED_LISTED).hits,
        )
    found = replace(found, pins_warning=warning, shared_file=shared_file, stranded=part.stranded())
    return Reply(found, list_text(found, params.offset))


@operation()
def imported_decisions(call: Call, params: NoParams) -> Reply[ImportedDetails]:
    """In full, the proposals from files that wait for the owner, so that they can be reviewed in one pass."""
    part = call.memory
    part.shared.catch_up()
    with part.store.read() as db:
        waiting = records.select(db, f"{listing.IMPORTED} ORDER BY id")
        shown = waiting[:REVIEWED_AT_ONCE]
        seconds = 2 * SURVEY_SECONDS / max(2, sum(bool(each.forbid) for each in shown))
        details = [listing.detail_of(db, part.code, each, None, seconds) for each in shown]
    found = ImportedDetails(details, len(waiting) - len(shown))
    return Reply(found, "\n".join(memory_line(each.memory) for each in details) or "None.")


@operation()
def memory_detail(call: Call, params: MemoryParams) -> Reply[MemoryDetail]:
    """One memory with its origin, anchored code, possible conflicts and history."""
    part = call.memory
    with part.store_of(params.scope).read() as db:
        memory = records.get(db, params.id, params.scope)
        embedding = (
            part.embedding_of(f"{memory.text} {memory.reason}".strip()) if memory.kind == "decision" else None
        )
        detail = listing.detail_of(db, part.code, memory, embedding)
    return Reply(detail, detail_text(detail))


@operation()
def draft_decision(call: Call, params: DraftParams) -> Reply[MemoryDetail]:
    """Show a decision as it would be stored: redacted, anchored, beside its conflicts. Stores nothing."""
    if not params.decision.strip():
        raise bad_argument("A decision needs a text.")
    part, scrub = call.memory, call.scrubber
    text, reason = scrub.text(params.decision), scrub.text(params.reason)
    if params.forbid:
        validate_pattern(params.forbid)
    variant = records.variant_of(params.decision, text)
    draft = Memory(params.edits, "decision", text, "agent", reason, forbid=params.forbid, variant=variant)
    with part.store.read() as db:
        edited = part.code.all_checked(records.load(db, [params.edits]))
        twins = [] if edited else [each for each in records.same_text(db, draft) if each.state == "active"]
        replaced = [active_decision(db, params.replaces)] if params.replaces else []
    # A name in the text must not narrow a check.
    known = [anchor for each in edited for anchor in each.anchors]
    anchors, warnings = part.finder.find(params.anchors, "" if params.forbid else text, known)
    warnings += removal_notes(f"{params.decision} {params.reason}", f"{text} {reason}")
    pinned = params.pin or any(each.pinned for each in (*edited, *twins, *replaced))
    draft = replace(draft, anchors=anchors, pinned=pinned, replaces=params.replaces or None)
    for each in edited:
        draft = replace(draft, variant=each.variant) if each.text == text else draft
    # Deciding the same again, as to pin it, takes nothing away from it.
    for each in [twin for twin in twins if twin.by == "owner"][:1]:
        kept = anchors if params.anchors else part.code.checked(each).anchors
        draft = replace(
            draft, reason=reason or each.reason, forbid=params.forbid or each.forbid, anchors=kept
        )
    embedding = part.embedding_of(f"{text} {reason}".strip())
    with part.store.read() as db:
        if pinned and (warning := pins_warning(db, call.settings.memory.bootstrap_tokens, draft)):
            warnings.append(warning)
        detail = listing.draft_of(db, part.code, draft, embedding, [scrub.text(each) for each in warnings])
    return Reply(detail, detail_text(detail))


# Recording this or `forget_session` would write back what they erase.
@operation(writes=True, timeline=False)
def forget(call: Call, params: MemoryParams) -> Reply[Forgotten]:
    """Erase a memory for good, with its traces in the timeline and the backups. Not what the owner ruled on."""
    part = call.memory
    store = part.store_of(params.scope)
    with store.write(durable=True) as db:
        memory = records.get(db, params.id, params.scope)
        if memory.by == "owner" or memory.state == "rejected":
            message = f"The owner has ruled on #{memory.id}, and alone can forget it, in the Memory pane."
            raise EngineError("owner_only", message, 403)
        erase_memory(db, memory)
    message = sweep(store)
    if store is not part.store:
        with part.store.write(durable=True) as db:
            erase_traces(db, {memory.text})
        message = sweep(part.store)
    return Reply(Forgotten(message), message)


@operation(writes=True, timeline=False)
def forget_session(call: Call, params: ForgetSessionParams) -> Reply[Forgotten]:
    """Erase a session's turns, events and summaries for good. Its decisions and facts stay."""
    store = call.memory.store
    with store.write(durable=True) as db:
        others = erase_session(db, find_session(db, params.session_id).id)
    message = sweep(store)
    if others:
        message += f" One of its prompts was also typed in {', '.join(others)}, where it stays."
    return Reply(Forgotten(message), message)


def _search(call: Call, topic: str, limit: int) -> Recall:
    part = call.memory
    embedding = part.embedding_of(topic, query=True)
    search = Search(topic, embedding, time.time(), call.settings.memory.half_life_days)
    with part.reading() as sources:
        hits, total = search.run(sources, limit)
    return Recall(with_conflicts_marked(part.code.all_checked(hits)), total, embedding is not None)


def _count_use(call: Call, hits: list[Memory]) -> None:
    """Once per session, so that asking again and again does not make a memory immortal."""
    try:
        by_key = {f"{hit.scope} {hit.id}": hit for hit in hits if hit.by != "owner"}
        for hit in map(by_key.__getitem__, call.deliveries.note("recalled", by_key)):
            with call.memory.store_of(hit.scope).write() as db:
                db.run("UPDATE memories SET uses = uses + 1 WHERE id = ?", hit.id)
    except EngineError as error:
        log.warning("Recall answered, but its use was not counted: %s", error)
