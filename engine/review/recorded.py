"""The edits that were kept of a call, a turn or a session, and who made each. Only naming the file is proof."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ctxdeck.engine.api.changes import Change
from ctxdeck.engine.api.diffs import Block
from ctxdeck.engine.api.review import Author, ReviewParams
from ctxdeck.engine.memory.sessions.timeline import event_detail, find_session
from ctxdeck.engine.review.versions import MAX_COMPARED_CHARS, TOO_MUCH, Versions
from ctxdeck.engine.storage.sqlite import Connection

MAX_EDITS = 20_000
# A folder's time, which dates a new or deleted file, can move on a little before it is read.
LATE_SECONDS = 0.5
_OF_SESSION = """id IN (SELECT edit FROM turn_edits JOIN turns ON turns.id = turn
    WHERE session = ?1 OR session BETWEEN ?1 || '/' AND ?1 || '0')"""
_LATEST = """SELECT session FROM turns JOIN sessions ON sessions.id = session
    WHERE turns.id IN (SELECT turn FROM turn_edits) AND instr(session, parent || '/') != 1
    ORDER BY turns.last_seen DESC LIMIT 1"""


@dataclass(frozen=True)
class KeptEdit:
    worktree: str
    path: str
    at: float
    change: Literal["added", "modified", "deleted"]
    old: str
    """The digest of a kept version, or empty."""
    new: str
    withheld: str
    author: Author


@dataclass(frozen=True)
class _Call:
    turn: int
    event: int
    began: float
    ended: float
    paths: frozenset[str]
    is_command: bool
    title: str


def in_family(session: str, parent: str) -> bool:
    """Whether it is that session or one of its subagents."""
    return session == parent or session.startswith(f"{parent}/")


def load_edits(db: Connection, clause: str, *values: object, favouring: str = "") -> list[KeptEdit]:
    """Oldest first. Where the evidence is as good for several sessions, it goes to the one favoured."""
    rows = db.conn.execute(
        f"""SELECT worktree, path, at, change, old_digest, new_digest, withheld,
                   (SELECT json_group_array(turn) FROM turn_edits WHERE edit = edits.id)
            FROM edits WHERE {clause} ORDER BY id DESC LIMIT {MAX_EDITS}""",
        values,
    ).fetchall()
    links = [json.loads(row[-1]) for row in rows]
    listed = [json.dumps(sorted({turn for turns in links for turn in turns}))]
    turns = {
        turn: Author("none", session, client, number, prompt, 0)
        for turn, session, client, number, prompt in db.conn.execute(
            """SELECT turns.id, session, client, number, prompt FROM turns JOIN sessions ON sessions.id = session
               WHERE turns.id IN (SELECT value FROM json_each(?))""",
            listed,
        )
    }
    calls: dict[int, list[_Call]] = {}
    for turn, event, began, ended, paths, is_command, title in db.conn.execute(
        """SELECT writing_calls.turn, event, began, ended, paths, is_command, name || ' ' || summary
           FROM writing_calls JOIN events ON events.id = event
           WHERE writing_calls.turn IN (SELECT value FROM json_each(?))""",
        listed,
    ):
        call = _Call(turn, event, began, ended, frozenset(json.loads(paths)), is_command, title)
        calls.setdefault(turn, []).append(call)
    edits = []
    for (worktree, path, at, change, old, new, withheld, _), linked in zip(rows, links, strict=True):
        near = [call for turn in linked for call in calls.get(turn, ())]
        author = _author(path, at, {turn: turns[turn] for turn in linked}, near, favouring)
        edits.append(KeptEdit(worktree, path, at, change, old, new, withheld, author))
    return edits[::-1]


def _author(path: str, at: float, turns: dict[int, Author], calls: list[_Call], favouring: str) -> Author:
    def rank(call: _Call) -> tuple[object, ...]:
        named = path in call.paths
        stranger = not named and not in_family(turns[call.turn].session, favouring)
        return call.ended < at, not named, stranger, abs(call.ended - at)

    running = (call for call in calls if call.began <= at <= call.ended + LATE_SECONDS)
    call = min((call for call in running if call.is_command or path in call.paths), key=rank, default=None)
    turn = turns[call.turn if call else max(turns, key=lambda id: (turns[id].session == favouring, id))]
    # A subagent's turn has no prompt of its own.
    above = (other.prompt for other in turns.values() if in_family(turn.session, other.session))
    known = (turn.session, turn.client, turn.turn, turn.prompt or next(filter(None, above), ""), at)
    if call is None:
        return Author("none", *known)
    return Author("named" if path in call.paths else "running", *known, call.event, call.title.strip())


@dataclass(frozen=True)
class Blame:
    added: list[Author | None]
    """For each new line."""
    removed: dict[int, Author]
    """By the index of an old line."""

    def of(self, blocks: Sequence[Block]) -> list[Author]:
        """The latest first, and one for each kind of evidence in a turn."""
        found = [author for block in blocks for author in self.added[block.new_start : block.new_end]]
        found += [self.removed.get(old) for block in blocks for old in range(block.old_start, block.old_end)]
        return distinct([author for author in found if author])


def distinct(authors: Sequence[Author]) -> list[Author]:
    ordered = sorted(set(authors), key=lambda author: author.at)
    latest = {(author.session, author.turn, author.evidence): author for author in ordered}
    return sorted(latest.values(), key=lambda author: -author.at)


def blame(
    old: str, length: int, new: str, edits: Sequence[KeptEdit], compare: Callable[[str, str], list[Block]]
) -> Blame:
    """Follows each line from the version `old`, of `length` lines, through the edits to the version `new`."""
    start = max((at for at, edit in enumerate(edits) if edit.old == old != edit.new), default=0)
    steps = [step for edit in edits[start:] for step in ((edit.old, None), (edit.new, edit.author))]
    lines: list[int | Author | None] = [*range(length)]
    removed: dict[int, Author] = {}
    for version, author in [*steps, (new, None)]:
        for block in reversed(compare(old, version) if version != old else []):
            replaced = lines[block.old_start : block.old_end]
            removed.update({line: author for line in replaced if isinstance(line, int) and author})
            lines[block.old_start : block.old_end] = [author] * (block.new_end - block.new_start)
        old = version
    return Blame([line if isinstance(line, Author) else None for line in lines], removed)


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
