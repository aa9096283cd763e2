"""Who made each kept edit, and each line of a diff. Only a call that names the file is proof."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ctxdeck.engine.api.diffs import Block
from ctxdeck.engine.api.review import Author
from ctxdeck.engine.storage.sqlite import Connection

MAX_EDITS = 20_000
# A folder's time, which dates a new or deleted file, can move on a little before it is read.
LATE_SECONDS = 0.5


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
