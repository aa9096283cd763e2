"""All that a report needs from one repository's memory."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ctxdeck.engine.api.sessions import Usage
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.savings.rollup import Rollup, Sum, first_day, midnight


class About(NamedTuple):
    """A session. One that was forgotten keeps its entries, but none of this."""

    client: str = ""
    model: str = ""
    title: str = ""


@dataclass(frozen=True)
class Books:
    root: str
    sums: list[Sum] = field(default_factory=list)
    """Of all time."""
    sessions: dict[str, About] = field(default_factory=dict)
    usage: dict[str, Usage] = field(default_factory=dict)
    """Of the period, for the sessions that report any."""
    problem: str = ""


def read_books(store: MemoryStore, rollup: Rollup, days: int, root: str = "") -> Books:
    """Without a `root`, the books are named after the worktree that was last worked in."""
    sums = rollup.sums(store)
    with store.read() as db:
        rows = db.conn.execute(
            "SELECT id, client, model, title, worktree FROM sessions ORDER BY last_seen"
        ).fetchall()
        used = db.conn.execute(
            """SELECT session, sum(input), sum(output), sum(cache_read), sum(cache_write) FROM turns
               WHERE last_seen >= ? GROUP BY session""",
            [midnight(first_day(days))],
        ).fetchall()
    sessions = {row[0]: About(*row[1:4]) for row in rows}
    # Some clients name their model only after its first response.
    sums = [
        one._replace(model=sessions[one.session].model) if not one.model and one.session in sessions else one
        for one in sums
    ]
    root = root or (rows[-1][4] if rows else "") or str(store.path.parent)
    return Books(root, sums, sessions, {session: Usage(*counts) for session, *counts in used if any(counts)})
