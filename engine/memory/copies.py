"""Erasing what other sessions hold of one that is being forgotten."""

import json
import re
from collections.abc import Iterable
from typing import Any, cast

from ahocorasick_rs import AhoCorasick, MatchKind

from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.labels import plain, quote
from ctxdeck.engine.storage.sqlite import Connection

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
