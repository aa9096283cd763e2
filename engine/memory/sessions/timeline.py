"""Reading sessions, their turns and their events, and summing up a turn without a model."""

import time
from itertools import islice
from typing import Any

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.api.sessions import (
    Event,
    EventDetail,
    EventList,
    ListEventsParams,
    Session,
    SessionList,
    TouchedFile,
    Turn,
    Usage,
)
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.errors import EngineError, not_found
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.facts.prose import own_sentences
from ctxdeck.engine.memory.privacy import one_line
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.system.processes import is_running

# Clients often die without a word. One whose process is known counts as live for as long as that runs.
QUIET_SECONDS = 15 * 60
QUIET_SECONDS_WITH_PROCESS = 24 * 3600

# The year 2286. Later times are mistakes, and some cannot be printed as dates.
LAST_MOMENT = 10**10

_USAGE = ("input", "output", "cache_read", "cache_write")
_EVENTS = """
    SELECT events.id, session, number, at, kind, name, events.summary, query, tokens, duration_ms, failed
    FROM events JOIN turns ON turns.id = events.turn
"""
_MATCHES = """
    ?1 = '' OR instr(lower(id || ' ' || client || ' ' || model || ' ' || branch), ?1) OR id IN
    (SELECT session FROM turns WHERE instr(lower(prompt || ' ' || summary), ?1))
"""
MAX_ASKED_CHARS = 140
MAX_ANSWER_CHARS = 220
NAMED = 3


def list_sessions(db: Connection, text: str = "", limit: int = 100, offset: int = 0) -> SessionList:
    """The most recently active first."""
    wanted = text.strip().lower()
    rows = db.query(
        f"SELECT * FROM sessions WHERE {_MATCHES} ORDER BY last_seen DESC LIMIT ?2 OFFSET ?3",
        [wanted, limit, offset],
    )
    sessions = [_session(db, row) for row in rows]
    total = db.value(f"SELECT count(*) FROM sessions WHERE {_MATCHES}", wanted)
    return SessionList(sessions, total)


def live_sessions(db: Connection) -> list[Session]:
    rows = db.query(
        "SELECT * FROM sessions WHERE ended IS NULL AND last_seen > ? ORDER BY last_seen DESC",
        [time.time() - QUIET_SECONDS_WITH_PROCESS],
    )
    return [_session(db, row) for row in rows if _is_live(row)]


def get_session(db: Connection, session: str) -> Session | None:
    rows = list(db.query("SELECT * FROM sessions WHERE id = ?", [session]))
    return _session(db, rows[0]) if rows else None


def find_session(db: Connection, start: str) -> Session:
    """By its id, or by as much of it as an answer showed."""
    if exact := get_session(db, start):
        return exact
    rows = list(db.query("SELECT * FROM sessions WHERE instr(id, ?) = 1 LIMIT 5", [start]))
    if not rows:
        raise not_found(f"No session's id starts with `{start}`. `list_sessions` gives them all.")
    if len(rows) > 1:
        ids = ", ".join(row["id"] for row in rows)
        raise EngineError("ambiguous_session", f"Several sessions start with `{start}`: {ids}.")
    return _session(db, rows[0])


def list_turns(db: Connection, session: str, limit: int, offset: int = 0) -> list[Turn]:
    rows = db.query(
        "SELECT * FROM turns WHERE session = ? ORDER BY number LIMIT ? OFFSET ?", [session, limit, offset]
    )
    return [
        Turn(
            row["number"],
            row["started"],
            max(0.0, row["last_seen"] - row["started"]),
            row["ended"] is None,
            row["prompt"],
            row["summary"] or summarise_turn(db, row["id"], row["prompt"], ""),
            row["model"],
            row["calls"],
            Usage(*(row[column] for column in _USAGE)),
        )
        for row in rows
    ]


def most_touched(db: Connection, session: str, limit: int) -> list[TouchedFile]:
    """An edit counts for three reads."""
    rows = db.run(
        """SELECT path, sum(reads), sum(edits) FROM touches JOIN turns ON turns.id = turn WHERE session = ?
           GROUP BY path ORDER BY sum(reads) + 3 * sum(edits) DESC, path LIMIT ?""",
        session,
        limit,
    )
    return [TouchedFile(*row) for row in rows]


def list_events(db: Connection, wanted: ListEventsParams) -> EventList:
    given = {"session": wanted.session_id, "number": wanted.turn, "name": wanted.name}
    given = {column: value for column, value in given.items() if value}
    where = "".join(f" AND {column} = ?" for column in given)
    rows = db.run(
        f"{_EVENTS} WHERE +events.id < ? {where} ORDER BY events.id DESC LIMIT ?",
        wanted.before,
        *given.values(),
        wanted.limit + 1,
    ).fetchall()
    return EventList([_event(row) for row in reversed(rows[: wanted.limit])], len(rows) > wanted.limit)


def first_events(db: Connection, session: str, turn: int, limit: int) -> list[Event]:
    query = f"{_EVENTS} WHERE session = ? AND number = ? ORDER BY events.id LIMIT ?"
    return [_event(row) for row in db.run(query, session, turn, limit)]


def events_with_arguments(db: Connection, session: str) -> list[tuple[Event, str]]:
    rows = db.run(
        f"""SELECT listed.*, coalesce(arguments, '') FROM ({_EVENTS} WHERE session = ?) AS listed
            LEFT JOIN payloads ON event = listed.id ORDER BY listed.id""",
        session,
    )
    return [(_event(row[:-1]), row[-1]) for row in rows]


def event_detail(db: Connection, event: int) -> EventDetail:
    row = db.run(f"{_EVENTS} WHERE events.id = ?", event).fetchone()
    if row is None:
        raise not_found(f"There is no event {event}. `session_timeline` lists a session's events.")
    payload = db.run("SELECT arguments, output FROM payloads WHERE event = ?", event).fetchone()
    arguments, output = payload or ("", "")
    return EventDetail(_event(row), payload is not None, arguments, output)


def _event(row: Any) -> Event:
    values: list[Any] = [*row[:-1], bool(row[-1])]
    return Event(*values)


def _session(db: Connection, row: dict[str, Any]) -> Session:
    sums = ", ".join(f"coalesce(sum({column}), 0)" for column in ("calls", *_USAGE))
    turns, calls, *counts = db.run(
        f"SELECT count(*), {sums} FROM turns WHERE session = ?", row["id"]
    ).fetchone()
    plain = ("id", "client", "model", "parent", "title", "worktree", "branch", "started", "last_seen")
    return Session(
        **{column: row[column] for column in plain},
        live=_is_live(row),
        imported=bool(row["imported"]),
        turns=turns,
        calls=calls,
        usage=Usage(*counts),
    )


def _is_live(row: dict[str, Any]) -> bool:
    quiet: float = time.time() - row["last_seen"]
    if row["ended"] is not None:
        return False
    if not row["pid"]:
        return quiet < QUIET_SECONDS
    return quiet < QUIET_SECONDS_WITH_PROCESS and is_running(row["pid"])


def summarise_turn(db: Connection, turn: int, prompt: str, reply: str) -> str:
    """What was asked, what was done, and how the answer began."""
    touches = db.run(
        "SELECT path, edits FROM touches WHERE turn = ? ORDER BY edits DESC, reads DESC, path", turn
    ).fetchall()
    calls = db.run(
        "SELECT name, query, failed FROM events WHERE turn = ? AND kind = 'tool' ORDER BY id", turn
    ).fetchall()
    done = [
        _listed("edited", [path for path, edits in touches if edits]),
        _listed("read", [path for path, edits in touches if not edits]),
        _listed("searched", [f"“{one_line(query, 50)}”" for _, query, _ in calls if query]),
    ]
    if not any(done):
        done = [_listed("used", [name for name, _, _ in calls])]
    if failures := sum(failed for _, _, failed in calls):
        done.append(f"{counted(failures, 'call')} failed")
    answer = one_line(" ".join(islice(own_sentences(reply), 2)), MAX_ANSWER_CHARS)
    return " → ".join(
        filter(None, (one_line(prompt, MAX_ASKED_CHARS), "; ".join(filter(None, done)), answer))
    )


def remember_turn(db: Connection, session: str, number: int, summary: str, at: float) -> None:
    """Make a summary recallable, in place of any earlier one of the same turn."""
    for earlier in records.summaries_of(db, session, number):
        records.update(db, earlier, text=summary)
        return
    if not records.was_forgotten(db, summary):
        when = {"created": at, "reinforced": at, "session": session, "turn": number}
        records.insert(db, replace(Memory(0, "turn", summary, "agent", source="auto"), **when))


def _listed(verb: str, items: list[str]) -> str:
    items = list(dict.fromkeys(items))
    rest = f" and {len(items) - NAMED} more" if len(items) > NAMED else ""
    return f"{verb} {', '.join(items[:NAMED])}{rest}" if items else ""
