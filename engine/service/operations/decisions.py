"""Recording decisions and code areas, and telling agents of the decisions about the code they touch."""

import time
from collections.abc import Callable
from dataclasses import replace

import msgspec

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.changes import Changes
from ctxdeck.engine.api.memory import (
    AnchoredDecisions,
    AnchoredParams,
    CheckParams,
    CodeAreaParams,
    DecisionCheck,
    DecisionParams,
    EditedParams,
    Memory,
    PromptDecisions,
    PromptDecisionsParams,
    Recorded,
    RetractParams,
)
from ctxdeck.engine.api.sessions import MAX_ROW_ID
from ctxdeck.engine.errors import EngineError, bad_argument, not_found
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions import proposals
from ctxdeck.engine.memory.decisions.breaches import check_diff, guarded
from ctxdeck.engine.memory.decisions.checks import validate_pattern
from ctxdeck.engine.memory.decisions.conflicts import possible_conflicts
from ctxdeck.engine.memory.memory_text import (
    anchored_text,
    check_text,
    edits_text,
    prompt_text,
    recorded_text,
)
from ctxdeck.engine.memory.privacy import removal_notes
from ctxdeck.engine.memory.sessions.recorder import turn_of_next_call
from ctxdeck.engine.service.anchored import decisions_for_prompt, unsent_decisions, untold_edits
from ctxdeck.engine.service.registry import Call, Reply, operation
from ctxdeck.engine.workspace.diff import Diff, diff_from, diff_of


@operation(tool="core", writes=True)
def record_decision(call: Call, params: DecisionParams) -> Reply[Recorded]:
    """Remember a design choice and why, for later sessions. Stored as by=agent until the owner confirms it."""
    part = call.memory
    text, reason = _said(call, params.decision, "decision"), call.scrubber.text(params.reason)
    if not 0 <= params.replaces <= MAX_ROW_ID:
        raise bad_argument("record_decision: `replaces` must be a decision's id.")
    if params.forbid:
        validate_pattern(params.forbid)
    # A name in the text must not narrow a check.
    anchors, warnings = part.finder.find(params.anchors, "" if params.forbid else text)
    warnings += removal_notes(f"{params.decision} {params.reason}", f"{text} {reason}")
    proposal = _from_agent(
        call,
        Memory(0, "decision", text, "agent", reason, anchors=anchors, replaces=params.replaces or None),
        inbox="asked" if params.ask_owner else "waiting",
        forbid=params.forbid,
        variant=records.variant_of(params.decision, text),
    )
    embedding = part.embedding_of(f"{text} {reason}".strip())
    with part.store.write(durable=True) as db:
        recorded = proposals.propose(db, proposal)
    with part.store.read() as db:
        conflicts = (
            possible_conflicts(db, recorded.memory, embedding) if recorded.outcome != "rejected" else []
        )
    memory = part.code.checked(recorded.memory)
    warnings = [call.scrubber.text(warning) for warning in (*warnings, *recorded.warnings)]
    recorded = msgspec.structs.replace(recorded, memory=memory, conflicts=conflicts, warnings=warnings)
    return Reply(recorded, recorded_text(recorded))


@operation(writes=True)
def retract_decision(call: Call, params: RetractParams) -> Reply[Recorded]:
    """Retire an agent's decision. For an owner's, ask the owner to."""
    text = f"Retract decision #{params.id}."
    request = Memory(0, "withdrawal", text, "agent", call.scrubber.text(params.reason), replaces=params.id)
    request = _from_agent(call, request, inbox="waiting")
    with call.memory.store.write(durable=True) as db:
        recorded = proposals.retract(db, params.id, request)
    if recorded.outcome == "proposed":
        recorded = msgspec.structs.replace(recorded, warnings=removal_notes(params.reason, request.reason))
    return Reply(recorded, recorded_text(recorded))


@operation(tool="extra", writes=True)
def record_code_area(call: Call, params: CodeAreaParams) -> Reply[Recorded]:
    """Remember what a file or folder does, so that later sessions need not read it again."""
    part = call.memory
    text = _said(call, params.description, "description")
    anchor = part.finder.place(params.file_path)
    if anchor is None:
        raise not_found(f"record_code_area: the project has no file or folder `{params.file_path}`.")
    area = Memory(0, "area", text, "agent", key=anchor.path, anchors=[anchor])
    area = _from_agent(call, area, variant=records.variant_of(params.description, text))
    with part.store.write(durable=True) as db:
        recorded = proposals.describe_area(db, area)
    recorded = msgspec.structs.replace(recorded, warnings=removal_notes(params.description, text))
    return Reply(recorded, recorded_text(recorded))


@operation()
def anchored_decisions(call: Call, params: AnchoredParams) -> Reply[AnchoredDecisions]:
    """The decisions tied to these files that the session has not been sent. They now count as sent."""
    found, more = unsent_decisions(
        call, [Span(call.engine.project.relative(path), 0, 0) for path in params.paths]
    )
    return Reply(AnchoredDecisions(found, more), anchored_text(found, more))


@operation()
def prompt_decisions(call: Call, params: PromptDecisionsParams) -> Reply[PromptDecisions]:
    """Up to three of the owner's decisions and rejections that bear on a prompt. A session gets each once."""
    found = decisions_for_prompt(call, params.prompt)
    return Reply(PromptDecisions(found), prompt_text(found))


@operation()
def edited_decisions(call: Call, params: EditedParams) -> Reply[DecisionCheck]:
    """What this turn's edits break or touch of the owner's decisions, and the session has not been told."""
    found = untold_edits(call, [call.engine.project.relative(path) for path in params.paths])
    return Reply(found, edits_text(found))


@operation()
def check_decisions(call: Call, params: CheckParams) -> Reply[DecisionCheck]:
    """The owner's decisions that uncommitted work touches or breaks, with each forbidden line."""
    only = [call.engine.project.relative(path) for path in params.paths] or None
    found = _diff_decisions(call, lambda: diff_of(call.engine.project, params.since, params.staged), only)
    return Reply(found, check_text(found) or "No decision of the owner's is touched.")


def with_touched_decisions(call: Call, reply: Reply[Changes]) -> Reply[Changes]:
    """A breach opens the answer, since what follows may well say that nothing is broken."""
    project = call.engine.project
    try:
        found = _diff_decisions(call, lambda: diff_from(project, reply.data.base))
    except EngineError as error:
        found = DecisionCheck([], 0, [f"the owner's decisions: {error.message}"])
    if not (text := check_text(found)):
        return reply
    parts = [f"The owner's decisions, which stand:\n{text}", reply.text]
    data = msgspec.structs.replace(reply.data, decisions=found.touched)
    return replace(reply, data=data, text="\n".join(parts if found.breaches else reversed(parts)))


def _diff_decisions(call: Call, diff: Callable[[], Diff], only: list[str] | None = None) -> DecisionCheck:
    part = call.memory
    with part.store.read() as db:
        decisions = part.code.all_checked(guarded(records.owner_decisions(db)))
    return check_diff(part.code, diff(), decisions, only) if decisions else DecisionCheck([], 0)


def _said(call: Call, text: str, argument: str) -> str:
    if not text.strip():
        raise bad_argument(f"{call.operation.name}: `{argument}` is empty.")
    return call.scrubber.text(text)


def _from_agent(call: Call, memory: Memory, **more: str) -> Memory:
    more["client"] = call.scrubber.text(call.origin.client.name)
    if not call.session:
        return msgspec.structs.replace(memory, **more)
    with call.memory.store.read() as db:
        turn = turn_of_next_call(db, call.session, time.time())
    return msgspec.structs.replace(memory, session=call.session, turn=turn, **more)
