"""Telling the person at an agent about the index."""

import time

from ctxdeck.engine.api.agents import IndexNotice, IndexNoticeParams
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.service.registry import Call, Reply, operation
from ctxdeck.engine.service.status import StatusFeed

INDEX_POLL_SECONDS = 0.2
MAX_INDEX_WAIT_SECONDS = 3600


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
