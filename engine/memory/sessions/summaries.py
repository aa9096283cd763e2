"""A turn in a line or two, made without a model."""

from itertools import islice

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.facts.prose import own_sentences
from ctxdeck.engine.memory.privacy import one_line
from ctxdeck.engine.storage.sqlite import Connection

MAX_ASKED_CHARS = 140
MAX_ANSWER_CHARS = 220
NAMED = 3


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
