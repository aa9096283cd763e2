"""Recording decisions and code areas, and telling agents of the decisions about the code they touch."""

import time

import msgspec

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.memory import (
    AnchoredDecisions,
    AnchoredParams,
    CodeAreaParams,
    DecisionParams,
    Memory,
    Recorded,
    RetractParams,
)
from ctxdeck.engine.api.sessions import MAX_ROW_ID
from ctxdeck.engine.errors import bad_argument, not_found
from ctxdeck.engine.memory.decisions import proposals
from ctxdeck.engine.memory.decisions.conflicts import possible_conflicts
from ctxdeck.engine.memory.memory_text import anchored_text, recorded_text
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.sessions.recorder import turn_of_next_call
from ctxdeck.engine.service.anchored import unsent_decisions
from ctxdeck.engine.service.memory import memory_of, surviving_damage
from ctxdeck.engine.service.registry import Call, Reply, operation


@operation(tool="core", writes=True)
@surviving_damage
def record_decision(call: Call, params: DecisionParams) -> Reply[Recorded]:
    """Remember a design choice and why, for later sessions. Stored as by=agent until the owner confirms it."""
    part = memory_of(call)
    text, reason = _said(call, params.decision, "decision"), _scrubbed(call, params.reason)
    if not 0 <= params.replaces <= MAX_ROW_ID:
        raise bad_argument("record_decision: `replaces` must be a decision's id.")
    anchors, warnings = part.finder.find(params.anchors, text)
    proposal = _from_agent(
        call,
        Memory(0, "decision", text, "agent", reason, anchors=anchors, replaces=params.replaces or None),
        inbox="asked" if params.ask_owner else "waiting",
    )
    embedding = part.embedding_of(f"{text} {reason}".strip())
    with part.store.write(durable=True) as db:
        recorded = proposals.propose(db, proposal)
    with part.store.read() as db:
        conflicts = (
            possible_conflicts(db, recorded.memory, embedding) if recorded.outcome != "rejected" else []
        )
    memory = part.code.checked(recorded.memory)
    warnings = [_scrubbed(call, warning) for warning in (*warnings, *recorded.warnings)]
    recorded = msgspec.structs.replace(recorded, memory=memory, conflicts=conflicts, warnings=warnings)
    return Reply(recorded, recorded_text(recorded))


@operation(writes=True)
@surviving_damage
def retract_decision(call: Call, params: RetractParams) -> Reply[Recorded]:
    """Retire an agent's decision. For an owner's, ask the owner to."""
    text = f"Retract decision #{params.id}."
    request = Memory(0, "withdrawal", text, "agent", _scrubbed(call, params.reason), replaces=params.id)
    request = _from_agent(call, request, inbox="waiting")
    with memory_of(call).store.write(durable=True) as db:
        recorded = proposals.retract(db, params.id, request)
    return Reply(recorded, recorded_text(recorded))


@operation(tool="extra", writes=True)
@surviving_damage
def record_code_area(call: Call, params: CodeAreaParams) -> Reply[Recorded]:
    """Remember what a file or folder does, so that later sessions need not read it again."""
    part = memory_of(call)
    text = _said(call, params.description, "description")
    anchor = part.finder.place(params.file_path)
    if anchor is None:
        raise not_found(f"record_code_area: the project has no file or folder `{params.file_path}`.")
    area = _from_agent(call, Memory(0, "area", text, "agent", key=anchor.path, anchors=[anchor]))
    with part.store.write(durable=True) as db:
        recorded = proposals.describe_area(db, area)
    return Reply(recorded, recorded_text(recorded))


@operation()
@surviving_damage
def anchored_decisions(call: Call, params: AnchoredParams) -> Reply[AnchoredDecisions]:
    """The decisions tied to these files that the session has not been sent. They now count as sent."""
    found, more = unsent_decisions(
        call, [Span(call.engine.project.relative(path), 0, 0) for path in params.paths]
    )
    return Reply(AnchoredDecisions(found, more), anchored_text(found, more))


def _scrubbed(call: Call, text: str) -> str:
    return Scrubber(call.settings.memory.redact_pii).text(text)


def _said(call: Call, text: str, argument: str) -> str:
    if not text.strip():
        raise bad_argument(f"{call.operation.name}: `{argument}` is empty.")
    return _scrubbed(call, text)


def _from_agent(call: Call, memory: Memory, **more: str) -> Memory:
    if not call.session:
        return msgspec.structs.replace(memory, **more)
    with memory_of(call).store.read() as db:
        turn = turn_of_next_call(db, call.session, time.time())
    return msgspec.structs.replace(memory, session=call.session, turn=turn, **more)
