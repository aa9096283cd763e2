"""The changes of a call, a turn or a session, from the edits that were kept."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ctxdeck.engine.api.changes import Change
from ctxdeck.engine.api.review import ReviewParams
from ctxdeck.engine.memory.sessions.timeline import event_detail, find_session
from ctxdeck.engine.review.authors import KeptEdit, in_family, load_edits
from ctxdeck.engine.review.versions import MAX_COMPARED_CHARS, TOO_MUCH, Versions
from ctxdeck.engine.storage.sqlite import Connection

_OF_SESSION = """id IN (SELECT edit FROM turn_edits JOIN turns ON turns.id = turn
    WHERE session = ?1 OR session BETWEEN ?1 || '/' AND ?1 || '0')"""
_LATEST = """SELECT session FROM turns JOIN sessions ON sessions.id = session
    WHERE turns.id IN (SELECT turn FROM turn_edits) AND instr(session, parent || '/') != 1
    ORDER BY turns.last_seen DESC LIMIT 1"""


@dataclass(frozen=True)
class Recorded:
    title: str
    edits: list[KeptEdit] = field(default_factory=list)
    session: str = ""
    turn: int = 0
    turns: list[int] = field(default_factory=list)


def select(db: Connection, wanted: ReviewParams) -> Recorded:
    event = event_detail(db, wanted.event).event if wanted.scope == "call" else None
    name = event.session if event else wanted.session_id or db.value(_LATEST)
    if not name:
        return Recorded("No agent has changed anything")
    session = find_session(db, name)
    # What another agent is known to have done meanwhile is not this one's.
    edits = [
        edit
        for edit in load_edits(db, _OF_SESSION, session.id, favouring=session.id)
        if in_family(edit.author.session, session.id)
    ]
    if event:
        return Recorded(event.name, [edit for edit in edits if edit.author.event == event.id], session.id)
    started = db.run(
        "SELECT number, started FROM turns WHERE session = ? ORDER BY number", session.id
    ).fetchall()
    by_turn: dict[int, list[KeptEdit]] = {}
    for edit in edits:
        # A subagent's edit belongs to the turn in which its parent waited for it.
        during = (number for number, at in reversed(started) if at <= edit.at)
        by_turn.setdefault(
            edit.author.turn if edit.author.session == session.id else next(during, 1), []
        ).append(edit)
    client, turns = session.client or "agent", sorted(by_turn)
    if wanted.scope == "session":
        return Recorded(f"{client}: {session.title or session.id}", edits, session.id, 0, turns)
    turn = wanted.turn or max(turns, default=session.turns)
    prompt = db.value("SELECT prompt FROM turns WHERE session = ? AND number = ?", session.id, turn)
    title = f"{client}, turn {turn}" + (f": {prompt}" if prompt else "")
    return Recorded(title, by_turn.get(turn, []), session.id, turn, turns)


def by_file(edits: list[KeptEdit]) -> dict[str, list[KeptEdit]]:
    """Of a session that moved to another worktree, a file's edits are those in the last."""
    files: dict[str, list[KeptEdit]] = {}
    for edit in edits:
        if (earlier := files.setdefault(edit.path, [])) and earlier[0].worktree != edit.worktree:
            earlier.clear()
        earlier.append(edit)
    return files


def net_change(edits: list[KeptEdit]) -> Change | None:
    """None if they came to nothing, or if the file was only touched."""
    first, last = edits[0], edits[-1]
    existed, exists = first.change != "added", last.change != "deleted"
    if existed != exists:
        return "added" if exists else "deleted"
    # The kept texts are redacted, so a call that changed only a secret leaves them equal.
    unseen = any(
        edit.withheld or (edit.old == edit.new and edit.author.evidence == "named") for edit in edits
    )
    return "modified" if exists and (first.old != last.new or unseen) else None


def versions(files: dict[str, list[KeptEdit]], text: Callable[[str], str], root: str) -> list[Versions]:
    found, chars = [], 0
    for path, edits in files.items():
        first, last = edits[0], edits[-1]
        withheld = last.withheld or first.withheld or (TOO_MUCH if chars > MAX_COMPARED_CHARS else "")
        old, new = ("", "") if withheld else (text(first.old), text(last.new))
        chars += len(old) + len(new)
        real = [edit for edit in edits if edit.old != edit.new] or edits
        uncertain = any(edit.author.evidence != "named" for edit in real)
        elsewhere = last.worktree if last.worktree != root else ""
        change = net_change(edits) or "modified"
        found.append(Versions(path, change, old, new, withheld, "", last.at, uncertain, elsewhere))
    return found
