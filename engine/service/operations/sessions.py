"""What an adapter can report one fact at a time. `agent_event` does the same, and more, for whole events."""

from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.api.base import NoParams, Result
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.api.sessions import (
    CompactionParams,
    PromptParams,
    Reported,
    SessionStartParams,
    ToolCallParams,
    TurnEndParams,
    UsageParams,
)
from ctxdeck.engine.service import booking, recording
from ctxdeck.engine.service.registry import Call, Reply, operation

RECORDED = "Recorded."


@operation(timeline=False)
def report_session_start(call: Call, params: SessionStartParams) -> Reply[Reported]:
    """Open or resume the session, and say whose it is."""
    return Reply(recording.session_start(call, params), RECORDED)


@operation(timeline=False)
def report_prompt(call: Call, params: PromptParams) -> Reply[Reported]:
    """Start a turn with the user's message, and capture the facts in it."""
    return Reply(recording.prompt(call, params.prompt, typed=params.typed), RECORDED)


@operation(timeline=False)
def report_tool_call(call: Call, params: ToolCallParams) -> Reply[Reported]:
    """Add a finished tool call to the timeline, unless the engine answered it and so has it already."""
    root = call.engine.project.root
    use = ToolUse(params.call_id, params.tool, params.arguments, params.output, params.failed)
    effect = ToolCall(use, str(root / params.cwd)).effect(root)
    return Reply(recording.tool_call(call, use, effect, params.duration_ms), RECORDED)


@operation(timeline=False)
def report_usage(call: Call, params: UsageParams) -> Reply[Reported]:
    """Add the tokens of a model response to the current turn."""
    return Reply(recording.usage(call, params.usage, params.model), RECORDED)


@operation(timeline=False)
def report_turn_end(call: Call, params: TurnEndParams) -> Reply[Reported]:
    """End the turn: summarise it, and capture the decisions in the agent's closing message."""
    recording.usage(call, params.usage, params.model)
    return Reply(recording.turn_end(call, params.reply), RECORDED)


@operation(timeline=False)
def report_compaction(call: Call, params: CompactionParams) -> Reply[Reported]:
    """Note that the agent's context was compacted, so that what it was sent can be sent again."""
    return Reply(recording.compaction(call, params.summary, params.trigger), RECORDED)


@operation(timeline=False)
def report_cancelled(call: Call, params: NoParams) -> Reply[Result]:
    """Say that the call with this `origin.request_id` was cancelled. What its answer carried is due again."""
    booking.book_cancelled(call)
    call.deliveries.take_back()
    return Reply(Result(), RECORDED)


@operation(timeline=False)
def report_session_end(call: Call, params: NoParams) -> Reply[Reported]:
    """Close the session. Any later call opens it again."""
    return Reply(recording.session_end(call), RECORDED)
