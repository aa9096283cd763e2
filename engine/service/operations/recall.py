"""Recalling, browsing and forgetting."""

import logging
import time

from ctxdeck.engine.api.memory import (
    Bootstrap,
    BootstrapParams,
    DraftParams,
    ForgetSessionParams,
    Forgotten,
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
from ctxdeck.engine.memory.decisions.proposals import active_decision
from ctxdeck.engine.memory.forgetting import erase_memory, erase_session, erase_traces, sweep
from ctxdeck.engine.memory.memory_text import detail_text, list_text, recall_text
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.recall import Search
from ctxdeck.engine.memory.sessions.bootstrap import Bootstrapper
from ctxdeck.engine.memory.sessions.timeline import find_session
from ctxdeck.engine.memory.status import recent_notices
from ctxdeck.engine.service.memory import memory_of, surviving_damage
from ctxdeck.engine.service.registry import Call, Reply, operation

log = logging.getLogger(__name__)

RELATED_LISTED = 50


@operation(tool="core", advanced=("limit",))
@surviving_damage
def session_recall(call: Call, params: RecallParams) -> Reply[Recall]:
    """Search past decisions, facts and turns by topic. by=owner is settled; by=agent is a lead to check."""
    if not params.topic.strip():
        raise bad_argument("session_recall: `topic` is empty. Say what to recall, such as `auth strategy`.")
    found = _search(call, params.topic, params.limit or call.settings.memory.recall_display_cap)
    if call.session:
        _count_use(call, call.session, found.hits)
    with memory_of(call).store.read() as db:
        return Reply(found, recall_text(found, recent_notices(db)))


@operation()
@surviving_damage
def bootstrap(call: Call, params: BootstrapParams) -> Reply[Bootstrap]:
    """Build the block that tells a new or compacted session where things stand. Empty if switched off."""
    part, settings = memory_of(call), call.settings.memory
    budget = settings.bootstrap_tokens if params.max_tokens is None else params.max_tokens
    index_state = part.lookup.state_line()
    with part.reading() as sources:
        db = sources["project"]
        builder = Bootstrapper(
            db, sources.get("profile"), part.code, call.session or "", settings.half_life_days
        )
        block = builder.build(budget, [index_state, *recent_notices(db)])
    return Reply(block, block.text)


@operation()
@surviving_damage
def list_memories(call: Call, params: ListMemoriesParams) -> Reply[MemoryList]:
    """The inbox, all decisions, code areas, project facts or the profile."""
    part = memory_of(call)
    with part.reading() as sources:
        found = listing.list_memories(
            sources["project"],
            sources.get("profile"),
            part.code,
            params,
            lambda: _search(call, params.filter, RELATED_LISTED).hits,
        )
    return Reply(found, list_text(found, params.offset))


@operation()
@surviving_damage
def memory_detail(call: Call, params: MemoryParams) -> Reply[MemoryDetail]:
    """One memory with its origin, anchored code, possible conflicts and history."""
    part = memory_of(call)
    with part.store_of(params.scope).read() as db:
        memory = records.get(db, params.id, params.scope)
        embedding = (
            part.embedding_of(f"{memory.text} {memory.reason}".strip()) if memory.kind == "decision" else None
        )
        detail = listing.detail_of(db, part.code, memory, embedding)
    return Reply(detail, detail_text(detail))


@operation()
@surviving_damage
def draft_decision(call: Call, params: DraftParams) -> Reply[MemoryDetail]:
    """Show a decision as it would be stored: redacted, anchored, beside its conflicts. Stores nothing."""
    if not params.decision.strip():
        raise bad_argument("A decision needs a text.")
    part, scrub = memory_of(call), Scrubber(call.settings.memory.redact_pii)
    text, reason = scrub.text(params.decision), scrub.text(params.reason)
    anchors, warnings = part.finder.find(params.anchors, text)
    embedding = part.embedding_of(f"{text} {reason}".strip())
    with part.store.read() as db:
        replaces = active_decision(db, params.replaces).id if params.replaces else None
        draft = Memory(params.edits, "decision", text, "agent", reason, anchors=anchors, replaces=replaces)
        detail = listing.draft_of(db, part.code, draft, embedding, [scrub.text(each) for each in warnings])
    return Reply(detail, detail_text(detail))


# Recording this or `forget_session` would write back what they erase.
@operation(writes=True, timeline=False)
@surviving_damage
def forget(call: Call, params: MemoryParams) -> Reply[Forgotten]:
    """Erase a memory for good, with its traces in the timeline and the backups. Not what the owner ruled on."""
    part = memory_of(call)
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
@surviving_damage
def forget_session(call: Call, params: ForgetSessionParams) -> Reply[Forgotten]:
    """Erase a session's turns, events and summaries for good. Its decisions and facts stay."""
    store = memory_of(call).store
    with store.write(durable=True) as db:
        others = erase_session(db, find_session(db, params.session_id).id)
    message = sweep(store)
    if others:
        message += f" One of its prompts was also typed in {', '.join(others)}, where it stays."
    return Reply(Forgotten(message), message)


def _search(call: Call, topic: str, limit: int) -> Recall:
    part = memory_of(call)
    embedding = part.embedding_of(topic, query=True)
    search = Search(topic, embedding, time.time(), call.settings.memory.half_life_days)
    with part.reading() as sources:
        hits, total = search.run(sources, limit)
    return Recall(list(map(part.code.checked, hits)), total, embedding is not None)


def _count_use(call: Call, session: str, hits: list[Memory]) -> None:
    """Once per session, so that asking again and again does not make a memory immortal."""
    part = memory_of(call)
    try:
        by_key = {f"{hit.scope} {hit.id}": hit for hit in hits if hit.by != "owner"}
        used = [by_key[key] for key in part.delivered.claim(session, "recalled", by_key)]
        for scope in {hit.scope for hit in used}:
            with part.store_of(scope).write() as db:
                records.count_use(db, [hit.id for hit in used if hit.scope == scope])
    except EngineError as error:
        log.warning("Recall answered, but its use was not counted: %s", error)
