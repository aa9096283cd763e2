"""Browsing memory: its status, the lists of the Memory pane, and one entry in full."""

import contextlib
import json
import re
import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from ctxdeck.engine.api.memory import ListMemoriesParams, Memory, MemoryDetail, MemoryList, Only, View
from ctxdeck.engine.api.sessions import MemoryStatus
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.anchors import owner_anchors
from ctxdeck.engine.memory.decisions.checks import SURVEY_SECONDS, matches_today
from ctxdeck.engine.memory.decisions.conflicts import possible_conflicts
from ctxdeck.engine.memory.embeddings import Embedding
from ctxdeck.engine.memory.sessions.timeline import live_sessions
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection, connect, sqlite3

MAX_FILTER_WORDS = 8

IMPORTED = "inbox != '' AND inbox != 'deferred' AND source = 'import'"
_FLAGGED = "id IN (SELECT value FROM json_each(:flagged))"
_VIEWS: dict[View, str] = {
    "inbox": "id IN (SELECT id FROM memories WHERE inbox != '' UNION SELECT value FROM json_each(:flagged))",
    "decisions": "kind = 'decision'",
    "areas": "kind = 'area'",
    "facts": "kind = 'fact' AND state = 'active'",
    "profile": "kind = 'fact' AND state = 'active'",
}
_ONLY: dict[Only, str] = {
    "all": "1",
    "active": "state = 'active'",
    "owner": "state = 'active' AND author = 'owner'",
    "agent": "state = 'active' AND author = 'agent'",
    "auto": "state = 'active' AND source = 'auto'",
    "review": _FLAGGED,
    "retired": "state != 'active'",
}
_ORDERS: dict[View, str] = {
    "inbox": "CASE inbox WHEN 'asked' THEN 0 WHEN 'waiting' THEN 1 WHEN '' THEN 2 ELSE 3 END, id DESC",
    "decisions": "state != 'active', author != 'owner', NOT pinned, id DESC",
    "areas": "key",
    "facts": "id DESC",
    "profile": "key DESC, id DESC",
}
_SEARCHED = """lower(key || ' ' || text || ' ' || reason || ' ' || rejection || ' ' || forbid || ' '
    || client || ' ' || coalesce(
    (SELECT group_concat(path || ':' || symbol, ' ') FROM anchors WHERE memory = memories.id), ''))"""
NOTICE_SECONDS = 24 * 3600


def needing_review(db: Connection, code: WorktreeCode) -> list[int]:
    doubtful = {number for number, anchor in owner_anchors(db) if code.in_place(anchor).drifted}
    return [each.id for each in code.all_checked(records.load(db, sorted(doubtful))) if each.review]


def list_memories(
    project: Connection,
    profile: Connection | None,
    code: WorktreeCode,
    wanted: ListMemoriesParams,
    related: Callable[[], list[Memory]],
) -> MemoryList:
    """When no entry has all the filter's words, those that are `related` to it are listed."""
    flagged = [*needing_review(project, code), *project.column("SELECT memory FROM secret_decisions")]
    values: dict[str, object] = {"flagged": json.dumps(flagged)}
    sources = {view: profile if view == "profile" else project for view in _VIEWS}
    counts = {view: len(_ids(db, _VIEWS[view], values)) if db else 0 for view, db in sources.items()}
    if (db := sources[wanted.view]) is None:
        return MemoryList([], 0, counts)
    among = f"{_VIEWS[wanted.view]} AND {_ONLY[wanted.only]}"
    ids = _ids(db, f"{among} AND {_filter(wanted.filter, values)} ORDER BY {_ORDERS[wanted.view]}", values)
    loose = wanted.loose and not ids and wanted.filter.strip()[:1] not in ("", "#")
    if loose:
        allowed = set(_ids(db, among, values))
        personal = wanted.view == "profile"
        ids = [hit.id for hit in related() if hit.id in allowed and (hit.scope == "profile") == personal]
    page = ids[wanted.offset : wanted.offset + wanted.limit]
    memories = records.load(db, page, "profile" if wanted.view == "profile" else "project")
    imported = len(_ids(project, IMPORTED, {}))
    return MemoryList(code.all_checked(memories), len(ids), counts, loose and bool(ids), imported=imported)


def detail_of(
    db: Connection,
    code: WorktreeCode,
    memory: Memory,
    embedding: Embedding | None,
    seconds: float = SURVEY_SECONDS,
) -> MemoryDetail:
    # Once it is confirmed, what it replaced is history and no longer part of the question.
    pending = memory.replaces if memory.by != "owner" and memory.state == "active" else None
    origin = db.run(
        """SELECT client, coalesce(prompt, '') FROM sessions
           LEFT JOIN turns ON session = sessions.id AND number = ? WHERE sessions.id = ?""",
        memory.turn,
        memory.session,
    ).fetchone()
    client, prompt = origin or ("", "")
    checked = code.checked(memory)
    return MemoryDetail(
        checked,
        code.excerpts(memory, checked),
        records.find(db, pending),
        possible_conflicts(db, memory, embedding) if memory.kind == "decision" else [],
        records.history_of(db, memory),
        memory.client or client,
        prompt,
        matches=matches_today(code, checked, seconds) if memory.forbid else None,
    )


def draft_of(
    db: Connection, code: WorktreeCode, draft: Memory, embedding: Embedding | None, warnings: list[str]
) -> MemoryDetail:
    """`draft` has the id of what it rewords, if anything, so that it does not conflict with that."""
    detail = detail_of(db, code, draft, embedding)
    unsaved = replace(detail.memory, id=0, created=time.time())
    same = records.fingerprint(draft.text)
    conflicts = [
        each
        for each in detail.conflicts
        if each.state != "active" or records.fingerprint(each.text) != same or each.variant != draft.variant
    ]
    return replace(detail, memory=unsaved, conflicts=conflicts, history=[], warnings=warnings)


def _ids(db: Connection, clause: str, values: dict[str, object]) -> list[int]:
    return [number for (number,) in db.conn.execute(f"SELECT id FROM memories WHERE {clause}", values)]


def _filter(text: str, values: dict[str, object]) -> str:
    if number := re.fullmatch(r"#([0-9]{1,15})", text.strip()):
        return f"id = {number[1]}"
    words = {f"word{place}": word for place, word in enumerate(text.split()[:MAX_FILTER_WORDS])}
    values.update(words)
    return " AND ".join(f"instr({_SEARCHED}, lower(:{name}))" for name in words) or "1"


def memory_status(store: MemoryStore) -> MemoryStatus:
    with store.read() as db:
        counts = dict(db.run("SELECT inbox, count(*) FROM memories WHERE inbox != '' GROUP BY inbox"))
        asked = counts.get("asked", 0)
        return MemoryStatus(live_sessions(db), counts.get("waiting", 0) + asked, asked, recent_notices(db))


def recent_notices(db: Connection) -> list[str]:
    """What happened to the file itself, such as a restore."""
    return db.column("SELECT text FROM notices WHERE at > ?", time.time() - NOTICE_SECONDS)


def activity_of(memory_file: Path, worktree: Path) -> tuple[list[str], int]:
    """The live agents' clients, and the count of proposals. Nothing, if its memory cannot be read."""
    if not memory_file.exists():
        return [], 0
    try:
        with contextlib.closing(connect(str(memory_file))) as db:
            db.run("PRAGMA query_only = ON")
            live = {session.id: session for session in live_sessions(db) if session.worktree == str(worktree)}
            waiting = db.value("SELECT count(*) FROM memories WHERE inbox IN ('waiting', 'asked')")
            return [one.client or "agent" for one in live.values() if one.parent not in live], waiting
    except sqlite3.Error:
        return [], 0
