"""What an agent is told up front, which is its tools and how to use them, and what its person is told."""

import json
import time

from ctxdeck.engine.api.agents import AgentTools, Guidance, IndexNotice, IndexNoticeParams, ToolSetParams
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.context.guidance import write_guidance
from ctxdeck.engine.runtime.status import StatusFeed
from ctxdeck.engine.service.registry import Call, Reply, operation, tools_of
from ctxdeck.engine.tokens import estimate_tokens

INDEX_POLL_SECONDS = 0.2
MAX_INDEX_WAIT_SECONDS = 3600


@operation()
def agent_tools(call: Call, params: ToolSetParams) -> Reply[AgentTools]:
    """List the tools that an agent sees, with their schemas."""
    tool_set = params.tools or call.settings.tools.set
    text = json.dumps(tools_of(tool_set), separators=(",", ":"))
    return Reply(AgentTools(tool_set, tools_of(tool_set), estimate_tokens(text)), text)


@operation()
def guidance(call: Call, params: ToolSetParams) -> Reply[Guidance]:
    """Give the section for an agent's system prompt. Empty when `guidance.enabled` is off."""
    names = {tool["name"] for tool in tools_of(params.tools or call.settings.tools.set)}
    text = write_guidance(names) if call.settings.guidance.enabled else ""
    return Reply(Guidance(text, estimate_tokens(text)), text)


@operation()
def index_notice(call: Call, params: IndexNoticeParams) -> Reply[IndexNotice]:
    """Say what a person who has just opened an agent should know about the index. Often nothing."""
    give_up = time.monotonic() + MAX_INDEX_WAIT_SECONDS
    while params.wait and call.engine.index.state == "indexing" and time.monotonic() < give_up:
        time.sleep(INDEX_POLL_SECONDS)
    status = call.engine.part(StatusFeed).status()
    if trouble := status.error or (
        status.pause and status.pause.cause != "switched_off" and status.pause.message
    ):
        return Reply(IndexNotice(pending=False, warning=True), f"ctxdeck: {trouble}")
    if status.state == "indexing":
        first = not params.wait and not status.files and status.indexed_at is None
        return Reply(IndexNotice(pending=True), "ctxdeck is building the first index…" if first else "")
    if status.state == "ready" and not status.files:
        return Reply(IndexNotice(pending=False), "ctxdeck found no files to index.")
    changed = (status.indexed_at or 0) >= params.since
    text = f"ctxdeck updated its index, which holds {counted(status.files, 'file')}."
    return Reply(IndexNotice(pending=False), text if changed else "")
