"""The "where you left off" block that opens a session and follows each compaction."""

import heapq
import time
from dataclasses import dataclass

from ctxdeck.engine.api.memory import Bootstrap, Memory
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.labels import memory_line, plain, quote
from ctxdeck.engine.memory.privacy import one_line
from ctxdeck.engine.memory.recall import DAY, strength
from ctxdeck.engine.memory.sessions.timeline import most_touched
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.tokens import estimate_tokens

OPENING = "<ctxdeck-memory>\nWhere you left off."
CLOSING = "</ctxdeck-memory>"
LEGEND = "Decisions (the owner's are settled; an agent's are leads to check):"
MAX_DECISIONS = 60
MAX_AGENT_DECISIONS = 8
MAX_FACTS = 4
FILES = 5
OWNER_CHARS = 400
OTHER_CHARS = 180
# The owner's decisions come first, but may not leave nothing for the files and the last turn.
OWNER_SHARE = 0.7


class _Block:
    """Lines are offered in order of importance, and shown in order of section."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.used = estimate_tokens(f"{OPENING}\n{CLOSING}\n")
        self._sections: dict[str, list[str]] = {"decisions": [], "work": [], "facts": [], "index": []}

    def offer(self, section: str, line: str, share: float = 1.0) -> bool:
        if section == "decisions" and not self._sections[section]:
            line = f"{LEGEND}\n{line}"
        cost = estimate_tokens(f"{line}\n")
        if self.used + cost > self.budget * share:
            return False
        self.used += cost
        self._sections[section].append(line)
        return True

    def text(self) -> str:
        lines = [line for section in self._sections.values() for line in section]
        return "\n".join([OPENING, *lines, CLOSING]) if lines else ""


@dataclass(frozen=True)
class Bootstrapper:
    db: Connection
    profile: Connection | None
    code: WorktreeCode
    session: str
    half_life_days: float

    def build(self, budget: int, notes: list[str]) -> Bootstrap:
        """`notes` are lines about the index and the store."""
        active = "kind = 'decision' AND state = 'active'"
        total = self.db.conn.execute(f"SELECT count(*) FROM memories WHERE {active}").fetchone()[0]
        owned = records.select(
            self.db, f"{active} AND author = 'owner' ORDER BY confirmed DESC LIMIT ?", MAX_DECISIONS
        )
        room_for_rest = estimate_tokens(f"{LEGEND}\n{_rest(total)}\n") if total else 0
        block = _Block(budget - room_for_rest)
        shown = self._offer(block, owned, OWNER_CHARS, OWNER_SHARE)
        for section, line in [
            *(("index", note) for note in notes),
            *(("work", line) for line in self._work()),
        ]:
            block.offer(section, line)
        shown += self._offer(block, [each for each in owned if each.id not in _ids(shown)], OWNER_CHARS)
        leads = self._strongest(self.db, f"{active} AND author = 'agent'", MAX_AGENT_DECISIONS)
        shown += self._offer(block, records.load(self.db, leads), OTHER_CHARS)
        for fact in self._facts():
            block.offer("facts", memory_line(fact, OTHER_CHARS))
        if omitted := total - len(shown):
            block.budget = budget
            block.offer("decisions", _rest(omitted))
        text = block.text()
        return Bootstrap(text, estimate_tokens(text), _ids(shown), omitted)

    def _offer(self, block: _Block, decisions: list[Memory], chars: int, share: float = 1.0) -> list[Memory]:
        checked = map(self.code.checked, decisions)
        return [each for each in checked if block.offer("decisions", memory_line(each, chars), share)]

    def _strongest(self, db: Connection, clause: str, limit: int) -> list[int]:
        now = time.time()
        rows = db.conn.execute(f"SELECT id, reinforced, uses FROM memories WHERE {clause}")
        ranked = (
            (strength((now - at) / DAY, uses, self.half_life_days), number) for number, at, uses in rows
        )
        return [number for _, number in heapq.nlargest(limit, ranked)]

    def _facts(self) -> list[Memory]:
        """Plain statements are the least certain kind of capture, so they are left to recall."""
        clause = "kind = 'fact' AND state = 'active' AND key != 'fact'"
        facts = records.load(self.db, self._strongest(self.db, clause, MAX_FACTS))
        if self.profile:
            facts += records.load(self.profile, self._strongest(self.profile, clause, MAX_FACTS), "profile")
        return facts

    def _work(self) -> list[str]:
        """After a compaction, this session's own work. Otherwise the last one's, in this worktree if any."""
        found = self.db.conn.execute(
            """SELECT id, last_seen FROM sessions
               WHERE EXISTS (SELECT 1 FROM turns WHERE session = sessions.id AND (calls OR summary != ''))
               ORDER BY id != ?, parent != '', worktree != ?, last_seen DESC LIMIT 1""",
            [self.session, str(self.code.project.root)],
        ).fetchone()
        if found is None:
            return []
        session, last_seen = found
        day = time.strftime("%Y-%m-%d", time.localtime(last_seen))
        whose = "This session" if session == self.session else f"The last session ({day})"
        lines = []
        if files := most_touched(self.db, session, FILES):
            names = (f"{plain(file.path)}{' (edited)' if file.edits else ''}" for file in files)
            lines.append(f"{whose} worked on: {', '.join(names)}")
        last = self.db.conn.execute(
            "SELECT summary FROM turns WHERE session = ? AND summary != '' ORDER BY number DESC LIMIT 1",
            [session],
        )
        return lines + [f"Its last turn: {quote(one_line(summary, OWNER_CHARS))}" for (summary,) in last]


def _rest(count: int) -> str:
    return f"[{counted(count, 'more decision')}: session_recall finds them by topic]"


def _ids(memories: list[Memory]) -> list[int]:
    return [memory.id for memory in memories]
