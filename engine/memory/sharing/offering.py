"""Putting what a file says before the owner. Nothing here changes a decision of theirs."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Memory, State, visible
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.proposals import ask_to_retract, awaits_owner
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.records import Step
from ctxdeck.engine.memory.store.database import note_change
from ctxdeck.engine.storage.sqlite import Connection

Version = tuple[str, ...]
Versions = dict[str, Version]
RETIRED: Version = ()


@dataclass(frozen=True)
class SharedDecision:
    uid: str
    text: str
    reason: str = ""
    anchors: tuple[str, ...] = ()
    forbid: str = ""
    state: State = "active"
    successor: str = ""
    replaces: tuple[str, ...] = ()
    undecided: bool = False
    """Its own authors have not accepted it yet."""
    origin: str = ""
    """The file that it is in."""
    line: int = 0

    def as_proposal(self, code: WorktreeCode, scrub: Scrubber) -> Memory:
        places = (name.partition(":") for name in map(scrub.text, self.anchors))
        anchors = (
            code.anchor(f"{path.rstrip('/')}/") or code.anchor_named(path, symbol)
            for path, _, symbol in places
        )
        text, reason = scrub.text(self.text), scrub.text(self.reason)
        return Memory(
            *(0, "decision", text, "agent", reason, scrub.text(self.origin), "import", self.state),
            inbox="" if self.state != "active" else "deferred" if self.undecided else "waiting",
            anchors=list({anchor.name: anchor for anchor in anchors}.values()),
            uid=self.uid,
            forbid=self.forbid,
            rejection=reason if self.state == "rejected" else "",
            variant=records.variant_of(self.text, text),
        )


def version_of(memory: Memory) -> Version:
    """Equal for two decisions that a file would state alike."""
    if memory.state != "active":
        return RETIRED
    return wording_of(memory)


def wording_of(memory: Memory) -> Version:
    names = sorted(on_one_line(anchor.name) for anchor in memory.anchors)
    return (on_one_line(memory.text), on_one_line(memory.reason), memory.forbid, *names)


def on_one_line(text: str) -> str:
    return visible(" ".join(text.split()))


@dataclass(frozen=True)
class Past:
    """What the file said earlier on this branch. It tells a deletion or a revert from a branch that is behind."""

    _db: Connection
    _name: str
    _now: Versions
    _last_read: Versions
    _history: Callable[[], list[tuple[float, Versions]]]

    def has_dropped(self, memory: Memory) -> bool:
        if awaits_owner(memory) and memory.uid in self._last_read:
            return True
        history = self._history()
        return any(memory.uid in versions for _, versions in history) if history else memory.key == self._name

    def has_replaced(self, memory: Memory) -> bool:
        if memory.kind == "withdrawal":
            return memory.key == self._name and self._last_read.get(memory.uid, RETIRED) == RETIRED
        if self._last_read.get(memory.uid) == version_of(memory) or not self._history():
            return True
        return any(versions.get(memory.uid) == version_of(memory) for _, versions in self._history())

    def has_reverted(self, memory: Memory) -> bool:
        """It held the owner's version, and went back to an older one after the owner last spoke."""
        changed_at = 0.0
        for place, (at, versions) in enumerate(self._history()):
            if versions.get(memory.uid) != self._now.get(memory.uid):
                held = any(each.get(memory.uid) == version_of(memory) for _, each in self._history()[place:])
                spoke = max((step.at for step in records.history_of(self._db, memory)), default=0)
                return held and changed_at >= int(spoke)
            changed_at = at
        return False


@dataclass
class Offered:
    new: int = 0
    changed: int = 0
    retired: int = 0
    """Requests to retire a decision of the owner's."""
    undecided: int = 0
    history: int = 0
    """Already retired or rejected where they came from, and kept as such."""
    unchanged: int = 0


class LocalVersions:
    """What memory holds under each id."""

    def __init__(self, db: Connection, code: WorktreeCode) -> None:
        self._db = db
        self.rows: defaultdict[str, list[Memory]] = defaultdict(list)
        ruled = "(author = 'owner' OR source = 'import' OR rejected NOT NULL)"
        for row in records.select(db, f"kind IN ('decision', 'withdrawal') AND {ruled} ORDER BY id"):
            self.rows[row.uid].append(row)
        owned = [row for rows in self.rows.values() for row in rows if row.by == "owner"]
        owned.sort(key=lambda row: (row.state == "active", row.id))
        self.owned = {row.uid: row for row in owned}
        """The owner's latest word under each id, with anchors where their code now is."""
        self.owned |= {
            row.uid: row for row in code.all_checked(row for row in owned if row.state == "active")
        }
        self._by_text = {
            records.fingerprint(row.text): row for row in self.owned.values() if row.state == "active"
        }

    def owners(self, entry: Memory) -> Memory | None:
        same_text = self._by_text.get(records.fingerprint(entry.text)) if entry.state == "active" else None
        return self.owned.get(entry.uid) or (
            same_text if same_text and same_text.variant == entry.variant else None
        )

    def pending(self, uid: str) -> list[Memory]:
        return [row for row in self.rows[uid] if awaits_owner(row)]

    def is_current(self, entry: Memory, owners: Memory) -> bool:
        stored = (row for row in self.rows[owners.uid] if row.id == owners.id)
        return version_of(entry) in map(version_of, (owners, *stored))

    def was_answered(self, entry: Memory) -> bool:
        """Whether the owner has held this version, or turned it down."""
        versions: set[Version] = set()
        for row in self.rows[entry.uid]:
            if row.kind == "withdrawal":
                versions |= {RETIRED} if row.rejected else set()
            elif row.by == "owner" or row.rejected:
                earlier = records.earlier_versions(self._db, row.id)
                versions |= {*map(wording_of, (row, *earlier))}
                retired = any(each.by == "owner" and each.state != "active" for each in (row, *earlier))
                if retired and not any(other.id == row.replaced_by for other in self.rows[entry.uid]):
                    versions.add(RETIRED)
        return version_of(entry) in versions


class Offer:
    """`entries` are a file's decisions as proposals, and `successors` gives what replaced each, by id."""

    def __init__(
        self,
        db: Connection,
        code: WorktreeCode,
        entries: Sequence[Memory],
        successors: Mapping[str, str],
        past: Past | None = None,
    ) -> None:
        self._step = Step(db, "import")
        self._local = LocalVersions(db, code)
        self._entries = {entry.uid: entry for entry in entries}
        self._successors = successors
        self._past = past
        self._proposed: dict[str, Memory] = {}
        self._counts = Offered()

    def run(self, origin: str = "") -> Offered:
        """With an `origin`, what that file no longer holds counts as retired."""
        for entry in sorted(self._entries.values(), key=lambda entry: entry.state != "active"):
            if records.was_forgotten(self._step.db, entry.text):
                self._counts.unchanged += 1
            else:
                self._drop_outdated(entry)
                (self._offer if entry.state == "active" else self._retire)(entry)
        if self._past and origin:
            self._notice_deletions(self._past, origin)
        return self._counts

    def _offer(self, entry: Memory) -> None:
        owners = self._local.owners(entry)
        for pending in self._local.pending(entry.uid):
            if pending.kind == "decision" and version_of(pending) == version_of(entry):
                accepted_since = (pending.inbox, entry.inbox) == ("deferred", "waiting")
                if accepted_since and all(
                    step.actor != "owner" for step in records.history_of(self._step.db, pending)
                ):
                    pending = self._step.change(pending, "accepted", inbox="waiting")
                self._proposed[entry.uid] = pending
                self._counts.unchanged += 1
                return
        if (owners and self._local.is_current(entry, owners)) or not self._is_news(entry, owners):
            self._counts.unchanged += 1
            return
        replaces = owners.id if owners and owners.state == "active" else None
        stored = self._proposed[entry.uid] = self._step.create(replace(entry, replaces=replaces), "imported")
        note_change(self._step.db, "proposal", stored.id)
        for twin in records.same_text(self._step.db, entry):
            if (twin.by, twin.state) == ("agent", "active") and not awaits_owner(twin):
                self._step.supersede(twin, stored)
        if entry.inbox == "deferred":
            self._counts.undecided += 1
        elif owners:
            self._counts.changed += 1
        else:
            self._counts.new += 1

    def _retire(self, entry: Memory) -> None:
        owners, successor = self._local.owners(entry), self._last_successor(entry.uid)
        if owners and owners.state == "active" and self._is_news(entry, owners):
            if successor and successor.replaces is None:
                self._proposed[successor.uid] = records.update(self._step.db, successor, replaces=owners.id)
                self._counts.retired += 1
            elif not successor or successor.replaces != owners.id:
                self._counts.retired += ask_to_retract(
                    self._step, owners, f"It is {entry.state} in {entry.key}.", entry.key
                )
            return
        kept = [
            row for row in self._local.rows[entry.uid] if row.kind == "decision" and not awaits_owner(row)
        ]
        if kept:
            self._counts.unchanged += 1
        else:
            successor = successor or self._local.owned.get(self._successors.get(entry.uid, ""))
            self._step.create(replace(entry, replaced_by=successor.id if successor else None), "imported")
            self._counts.history += 1

    def _is_news(self, entry: Memory, owners: Memory | None) -> bool:
        if not self._local.was_answered(entry):
            return True
        turned_down = owners and any(
            row.rejected and row.replaces == owners.id and version_of(entry) in (RETIRED, wording_of(row))
            for row in self._local.rows[entry.uid]
        )
        return bool(owners and not turned_down and self._past and self._past.has_reverted(owners))

    def _last_successor(self, uid: str) -> Memory | None:
        seen = {uid}
        while (uid := self._successors.get(uid, "")) and uid not in seen and uid not in self._proposed:
            seen.add(uid)
        return self._proposed.get(uid)

    def _drop_outdated(self, entry: Memory) -> None:
        """A proposal that nobody has answered only mirrors its file."""
        for pending in self._local.pending(entry.uid):
            version = RETIRED if pending.kind == "withdrawal" else version_of(pending)
            if version != version_of(entry) and (self._past is None or self._past.has_replaced(pending)):
                self._delete(pending)

    def _notice_deletions(self, past: Past, origin: str) -> None:
        stated = {owners.uid for entry in self._entries.values() if (owners := self._local.owners(entry))}
        for uid in set(self._local.rows) - set(self._entries) - stated:
            for pending in self._local.pending(uid):
                if pending.kind == "decision" and pending.key == origin and past.has_dropped(pending):
                    self._delete(pending)
            owners = self._local.owned.get(uid)
            if owners and owners.state == "active" and past.has_dropped(owners):
                self._counts.retired += ask_to_retract(
                    self._step, owners, f"It was deleted from {origin}.", origin
                )

    def _delete(self, pending: Memory) -> None:
        self._step.db.run("DELETE FROM memories WHERE id = ?", pending.id)
        self._local.rows[pending.uid].remove(pending)
        note_change(self._step.db, "memory", pending.id)
