"""Codex."""

from ctxdeck.engine.agents.clients.base import AgentClient
from ctxdeck.engine.agents.transcript_rows import Json, Row, TranscriptEvent, count_at, object_at, text_at
from ctxdeck.engine.api.sessions import Usage


def _mcp_session(meta: Json) -> str:
    session, thread = text_at(meta, "sessionId"), text_at(meta, "threadId")
    return f"{session}/{thread}" if session and thread not in ("", session) else session


def _read_row(row: Json) -> Row:
    """Only what its hooks leave out: token usage, and which session a fork came from."""
    payload = object_at(row, "payload")
    if text_at(row, "type") == "session_meta":
        return Row(forked_from=text_at(payload, "forked_from_id"))
    info = object_at(payload, "info")
    if not (counts := object_at(info, "last_token_usage")):
        return Row()
    cached = count_at(counts, "cached_input_tokens")
    usage = Usage(
        max(0, count_at(counts, "input_tokens") - cached), count_at(counts, "output_tokens"), cached
    )
    # A response has no id, but the running total tells it from the others.
    return Row([TranscriptEvent("usage", id=str(info.get("total_token_usage")), usage=usage)])


CLIENT = AgentClient(
    "codex",
    "codex",
    tools={
        **dict.fromkeys(("bash", "shell", "exec_command", "shell_command"), "shell"),
        "apply_patch": "edit",
    },
    mcp_name="codex-mcp-client",
    mcp_session=_mcp_session,
    waits_for_tools=False,
    reports_context=True,
    # An override takes the place of the plain file, which the agent is then not meant to see.
    loaded_at_start=lambda launch_dir: (folder / "AGENTS.md" for folder in (launch_dir, *launch_dir.parents)),
    read_row=_read_row,
    compaction_mark=b'"type":"compacted"',
)
