"""Forgetting for good: from the tables, the timeline, the free pages, the log and the backups."""

import json
import re
from collections.abc import Iterable
from typing import Any, cast

from ahocorasick_rs import AhoCorasick, MatchKind

from ctxdeck.engine.api.memory import Memory
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.memory_text import plain, quote
from ctxdeck.engine.memory.store.database import MemoryStore, note_change
from ctxdeck.engine.storage.sqlite import Connection

# A shorter text or reason, such as "speed", occurs in much that is not about the memory.
SHORTEST_TEXT = 8
SHORTEST_REASON = 20

_QUOTING = (
    ("sessions", "title"),
    ("turns", "prompt"),
    ("turns", "summary"),
    ("events", "summary"),
    ("events", "query"),
    ("payloads", "arguments"),
    ("payloads", "output"),
)
_EDITS_QUOTING = """WITH quoting AS (SELECT digest FROM versions WHERE instr(text, ?))
    DELETE FROM edits WHERE old_digest IN quoting OR new_digest IN quoting"""
MARK = "[forgotten]"
# Answers quote a long text only in part, so its opening is what gives a copy away.
OPENING_CHARS = 48
# A shorter prompt, such as "run the tests", occurs in much that is no copy of it.
SHORTEST_PROMPT = 24
SHORTEST_PIECE = 4

_AMONG = "IN (SELECT value FROM json_each(:sessions))"
_BOOTSTRAP = re.compile(r"<ctxdeck-memory>(?:(?!</?ctxdeck-memory>).)*+(?:</ctxdeck-memory>)?", re.DOTALL)
_FROM_MEMORY = """kind = 'service' OR name LIKE 'session!_%' ESCAPE '!'
    OR (kind = 'tool' AND arguments GLOB '*ctxdeck *')"""


def spellings(text: str) -> set[str]:
    """As it is, on one line, inside a JSON string, and as our answers quote it."""
    return {text, " ".join(text.split()), json.dumps(text, ensure_ascii=False)[1:-1], quote(text)[1:-1]}


class _Openings:
    def __init__(self, texts: Iterable[str], shortest: int) -> None:
        openings = {text[:OPENING_CHARS].rstrip("… ") for text in texts if text != MARK}
        pieces = {piece for opening in openings if len(opening) >= shortest for piece in spellings(opening)}
        self._search = AhoCorasick(sorted(pieces), MatchKind.LeftmostLongest)

    def occur_in(self, text: str) -> bool:
        return bool(self._search.find_matches_as_indexes(text))

    def cut_from(self, text: str) -> str:
        """From each opening to the end of its line."""
        pieces, done = [], 0
        for _, start, _ in self._search.find_matches_as_indexes(text):
            if start >= done:
                pieces += [text[done:start], MARK]
                done = end if (end := text.find("\n", start)) >= 0 else len(text)
        return "".join([*pieces, text[done:]])


class Copies:
    """Reads what the sessions said and did, so make it before they are deleted."""

    def __init__(self, db: Connection, sessions: list[str]) -> None:
        self._db = db
        self._values: dict[str, object] = {"sessions": json.dumps(sessions)}
        self._values["since"] = self._column(f"SELECT min(started) FROM sessions WHERE id {_AMONG}")[0]
        prompts = self._column(f"SELECT prompt FROM turns WHERE session {_AMONG}")
        its = f"turn IN (SELECT id FROM turns WHERE session {_AMONG})"
        shown = [
            *prompts,
            *self._column(f"SELECT summary FROM turns WHERE session {_AMONG}"),
            *self._column(f"SELECT 'event ' || id || ':' FROM events WHERE {its}"),
            *(f"worked on: {plain(path)}" for path in self._column(f"SELECT path FROM touches WHERE {its}")),
            *(f"{plain(session)} ·" for session in sessions),
        ]
        self._prompts = _Openings(prompts, SHORTEST_PROMPT)
        self._shown = _Openings(shown, SHORTEST_PIECE)

    def same_prompts(self) -> list[tuple[str, int, bool]]:
        """The session and number of other turns that open alike, and whether the session is a fork of ours."""
        rows = self._rows(
            f"""SELECT session, number, parent {_AMONG}, prompt FROM turns JOIN sessions ON sessions.id = session
                WHERE session NOT {_AMONG}"""
        )
        return [
            (session, number, bool(fork))
            for session, number, fork, text in rows
            if self._prompts.occur_in(text)
        ]

    def erase(self) -> None:
        """An answer from memory that shows any of it goes whole. From other texts its prompts are cut out.

        A turn whose own prompt is the same is left alone: someone typed that too.
        """
        own = {(session, number) for session, number, _ in self.same_prompts()}
        others = f"session NOT {_AMONG} AND turns.last_seen >= :since"
        for number, session, turn, answer, *texts in self._rows(
            f"""SELECT events.id, session, number, {_FROM_MEMORY}, events.summary, query,
                       arguments, payloads.output
                FROM events JOIN turns ON turns.id = turn LEFT JOIN payloads ON event = events.id WHERE {others}"""
        ):
            old = [text or "" for text in texts]
            new = [*old[:3], self._without_answers(old[3], whole=bool(answer))]
            new = new if (session, turn) in own else list(map(self._prompts.cut_from, new))
            if new != old:
                self._db.run("UPDATE events SET summary = ?, query = ? WHERE id = ?", *new[:2], number)
                self._db.run(
                    "UPDATE payloads SET arguments = ?, output = ? WHERE event = ?", *new[2:], number
                )
        for session, turn, old_summary in list(
            self._rows(f"SELECT session, number, summary FROM turns WHERE {others}")
        ):
            if (session, turn) not in own and (summary := self._prompts.cut_from(old_summary)) != old_summary:
                self._replace_summary(session, turn, summary)

    def _without_answers(self, output: str, *, whole: bool) -> str:
        if whole:
            return MARK if self._shown.occur_in(output) else output
        # A client may hand the bootstrap back inside a prompt.
        return _BOOTSTRAP.sub(lambda block: MARK if self._shown.occur_in(block[0]) else block[0], output)

    def _replace_summary(self, session: str, turn: int, summary: str) -> None:
        self._db.run("UPDATE turns SET summary = ? WHERE session = ? AND number = ?", summary, session, turn)
        for memory in records.summaries_of(self._db, session, turn):
            records.update(self._db, memory, text=summary)

    def _rows(self, query: str) -> Iterable[tuple[Any, ...]]:
        return cast(Iterable[tuple[Any, ...]], self._db.conn.execute(query, self._values))

    def _column(self, query: str) -> list[Any]:
        return [value for (value,) in self._rows(query)]


def erase_memory(db: Connection, memory: Memory) -> None:
    """Only a hash stays, so that capture and import do not bring it back."""
    versions = [memory, *records.earlier_versions(db, memory.id)]
    texts = {version.text for version in versions}
    db.run("DELETE FROM memories WHERE id = ?", memory.id)
    if memory.kind == "turn":
        _erase_turn(db, memory.session, memory.turn or 0)
    for text in texts:
        _remember_forgetting(db, text)
    reasons = {version.reason for version in versions}
    erase_traces(db, texts | {reason for reason in reasons if len(reason) >= SHORTEST_REASON})
    note_change(db, "memory", memory.id)


def erase_traces(db: Connection, texts: set[str]) -> None:
    """Wherever the timeline quotes these texts. A short one is cut out, and a long one takes its field along."""
    for text in map(str.strip, texts):
        for piece in spellings(text[:OPENING_CHARS]) if len(text) >= SHORTEST_TEXT else ():
            whole = len(text) <= OPENING_CHARS
            for table, column in _QUOTING:
                cleaned = f"replace({column}, ?1, ?2)" if whole else "?2"
                db.run(f"UPDATE {table} SET {column} = {cleaned} WHERE instr({column}, ?1)", piece, MARK)
            db.run(_EDITS_QUOTING, piece)
            for summary in records.select(db, "kind = 'turn' AND instr(text, ?)", piece):
                if whole:
                    records.update(db, summary, text=summary.text.replace(piece, MARK))
                else:
                    db.run("DELETE FROM memories WHERE id = ?", summary.id)
    note_change(db, "session")


def erase_session(db: Connection, session: str) -> list[str]:
    """Its turns, events, edits and summaries, its subagents', and the copies that other sessions hold.

    The decisions and facts that came of it stay. Returns the other sessions in which one of its prompts was typed.
    """
    sessions = [session, *db.column("SELECT id FROM sessions WHERE instr(id, ?) = 1", f"{session}/")]
    copies = Copies(db, sessions)
    same = copies.same_prompts()
    for fork, turn, _ in (each for each in same if each[2]):
        _erase_turn(db, fork, turn)
    copies.erase()
    for name in sessions:
        db.run("DELETE FROM memories WHERE session = ? AND +kind = 'turn'", name)
        db.run("DELETE FROM delivered WHERE session = ?", name)
        db.run("DELETE FROM notes WHERE session = ? AND delivered NOT NULL", name)
        db.run("DELETE FROM sessions WHERE id = ?", name)
        _remember_forgetting(db, session_mark(name))
        note_change(db, "session", name)
    note_change(db, "review")
    return sorted({other for other, _, is_fork in same if not is_fork})


def session_mark(session: str) -> str:
    return f"\0session {session}"


def sweep(store: MemoryStore, done: str = "Forgotten for good.") -> str:
    """After erasing: rid the log and the backups of it too. Returns what to tell the user."""
    with store.connection() as db:
        busy = db.value("PRAGMA wal_checkpoint(TRUNCATE)")
    store.back_up(replace_all=True)
    notes = [done]
    if busy:
        notes.append(
            f"Another process is reading {store.path.name}, so its log keeps a copy until that ends."
        )
    if damaged := store.backups.set_aside():
        notes.append(f"A damaged file that was set aside may still hold it: {', '.join(map(str, damaged))}.")
    return " ".join(notes)


def _remember_forgetting(db: Connection, text: str) -> None:
    db.run("INSERT OR IGNORE INTO forgotten VALUES (?)", records.fingerprint(text))


def _erase_turn(db: Connection, session: str, number: int) -> None:
    turn = "session = ?1 AND number = ?2"
    which = [session, number]
    db.conn.execute("DELETE FROM memories WHERE session = ? AND turn = ? AND +kind = 'turn'", which)
    for table in ("events", "turn_edits"):
        db.conn.execute(f"DELETE FROM {table} WHERE turn IN (SELECT id FROM turns WHERE {turn})", which)
    db.run(f"UPDATE turns SET prompt = ?3, summary = ?3 WHERE {turn}", *which, MARK)
    db.run("UPDATE sessions SET title = ?3 WHERE id = ?1 AND ?2 = 1", *which, MARK)
