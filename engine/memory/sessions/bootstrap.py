"""The "where you left off" block that opens a session and follows each compaction."""

import heapq
import re
import time
from dataclasses import dataclass

from msgspec.structs import replace

from ctxdeck.engine.api.memory import MAX_TEXT_CHARS, Bootstrap, Memory
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.checks import covers
from ctxdeck.engine.memory.decisions.conflicts import with_conflicts_marked
from ctxdeck.engine.memory.decisions.relevance import scores
from ctxdeck.engine.memory.memory_text import memory_line, plain, quote
from ctxdeck.engine.memory.privacy import one_line
from ctxdeck.engine.memory.recall import strength
from ctxdeck.engine.memory.sessions.timeline import most_touched
from ctxdeck.engine.memory.store.expiry import DAY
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
TURNS = 5
# Of being anchored to the files in hand, of sharing words with the latest prompts or the branch, of having no
# anchor, of being a firm rule, and of being the newest.
WORTH = (3, 2, 1, 1, 0.5)
_RULE = re.compile(r"\b(?:never|always|must|only|no|not|don['’]t)\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Work:
    lines: list[str]
    paths: list[str]
    words: str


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

    def build(self, budget: int, notes: list[str]) -> tuple[Bootstrap, list[Memory]]:
        """`notes` are lines about the index and the store. Also gives the decisions that the block shows."""
        active = "kind = 'decision' AND state = 'active'"
        total = self.db.value(f"SELECT count(*) FROM memories WHERE {active}")
        work, owned = self._work(), records.owner_decisions(self.db)
        pinned = [each for each in owned if each.pinned]
        others = self._most_relevant([each for each in owned if not each.pinned], work)
        leads = records.load(
            self.db, self._strongest(self.db, f"{active} AND author = 'agent'", MAX_AGENT_DECISIONS)
        )
        checked = with_conflicts_marked(self.code.all_checked([*pinned, *others, *leads]))
        pinned, leads = checked[: len(pinned)], checked[len(pinned) + len(others) :]
        others = checked[len(pinned) : len(pinned) + len(others)]

        block = _Block(budget - _room_for_rest(total))
        shown = _offer(block, pinned, MAX_TEXT_CHARS)
        others = [*(each for each in pinned if each not in shown), *others]
        shown += _offer(block, others, OWNER_CHARS, OWNER_SHARE)
        for section, line in [*(("index", note) for note in notes), *(("work", line) for line in work.lines)]:
            block.offer(section, line)
        shown += _offer(block, [each for each in others if each not in shown], OWNER_CHARS)
        shown += _offer(block, leads, OTHER_CHARS)
        for fact in with_conflicts_marked(self._facts()):
            block.offer("facts", memory_line(fact, OTHER_CHARS))
        if omitted := total - len(shown):
            block.budget = budget
            block.offer("decisions", _rest(omitted))
        text = block.text()
        return Bootstrap(text, estimate_tokens(text), [each.id for each in shown], omitted), shown

    def _most_relevant(self, decisions: list[Memory], work: _Work) -> list[Memory]:
        """Those about the work in hand, then general rules: an anchored decision comes with its code anyway."""
        decisions = sorted(decisions, key=lambda each: each.confirmed or 0)
        about = scores(f"{self.code.project.branch()}\n{work.words}", decisions, None)
        paths = [self.code.folder + path for path in work.paths]

        def worth(place: int) -> float:
            each = decisions[place]
            at_hand = any(covers(anchor, path) for anchor in each.anchors for path in paths)
            signals = (at_hand, about[place], not each.anchors, bool(each.forbid or _RULE.search(each.text)))
            recency = (place + 1) / len(decisions)
            return sum(weight * signal for weight, signal in zip(WORTH, (*signals, recency), strict=True))

        return [decisions[place] for place in heapq.nlargest(MAX_DECISIONS, range(len(decisions)), key=worth)]

    def _strongest(self, db: Connection, clause: str, limit: int) -> list[int]:
        now = time.time()
        rows = db.run(f"SELECT id, reinforced, uses FROM memories WHERE {clause}")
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

    def _work(self) -> _Work:
        """After a compaction, this session's own work. Otherwise the last one's, in this worktree if any."""
        found = self.db.run(
            """SELECT id, last_seen FROM sessions
               WHERE EXISTS (SELECT 1 FROM turns WHERE session = sessions.id AND (calls OR summary != ''))
               ORDER BY id != ?, parent != '', worktree != ?, last_seen DESC LIMIT 1""",
            self.session,
            str(self.code.project.root),
        ).fetchone()
        if found is None:
            return _Work([], [], "")
        session, last_seen = found
        day = time.strftime("%Y-%m-%d", time.localtime(last_seen))
        whose = "This session" if session == self.session else f"The last session ({day})"
        lines = []
        if files := most_touched(self.db, session, FILES):
            names = (f"{plain(file.path)}{' (edited)' if file.edits else ''}" for file in files)
            lines.append(f"{whose} worked on: {', '.join(names)}")
        turns = self.db.run(
            "SELECT prompt, summary FROM turns WHERE session = ? ORDER BY number DESC LIMIT ?", session, TURNS
        ).fetchall()
        summaries = [summary for _, summary in turns if summary]
        lines += [f"Its last turn: {quote(one_line(summary, OWNER_CHARS))}" for summary in summaries[:1]]
        return _Work(lines, [file.path for file in files], "\n".join(prompt for prompt, _ in turns))


def pins_warning(db: Connection, budget: int, draft: Memory | None = None) -> str:
    """Empty if every pinned decision, and the `draft` of another, fits in the opening block whole."""
    pinned = records.select(
        db, "kind = 'decision' AND state = 'active' AND author = 'owner' AND pinned ORDER BY id"
    )
    if draft:
        replaced = (draft.id, draft.replaces)
        pinned = [each for each in pinned if each.id not in replaced and each.text != draft.text]
        pinned.append(replace(draft, by="owner", confirmed=time.time()))
    fitting = _offer(_Block(budget - _room_for_rest(len(pinned))), pinned, MAX_TEXT_CHARS)
    if len(fitting) == len(pinned):
        return ""
    held = f"The opening block holds only {len(fitting)} of your {counted(len(pinned), 'pinned decision')}."
    return f"{held} Unpin or shorten some, or raise `memory.bootstrap_tokens` from {budget}."


def _offer(block: _Block, decisions: list[Memory], chars: int, share: float = 1.0) -> list[Memory]:
    return [each for each in decisions if block.offer("decisions", memory_line(each, chars), share)]


def _room_for_rest(total: int) -> int:
    """The same for any number, so that the warning about pins is exact."""
    return estimate_tokens(f"{LEGEND}\n{_rest(1000)}\n") if total else 0


def _rest(count: int) -> str:
    return f"[{counted(count, 'more decision')}: session_recall finds them by topic]"
