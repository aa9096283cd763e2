"""Which decisions a diff or an agent's turn touches, and which of its added lines break their checks."""

import functools
import posixpath
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Anchor, Breach, DecisionCheck, Memory, TouchedDecision
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.checks import SlowPattern, covers, matching_lines, shown_lines
from ctxdeck.engine.memory.decisions.code_reader import CodeReader, Source, essence_of
from ctxdeck.engine.memory.records import fingerprint
from ctxdeck.engine.workspace.diff import Diff, added_lines
from ctxdeck.engine.workspace.history import Difference, History
from ctxdeck.engine.workspace.reading import Skipped
from ctxdeck.engine.workspace.stamps import stamp_of

MAX_BREACHES = 200
PRELOADED_FILES = 200
SHARED_FILE_MARK = "<!-- ctxdeck decisions"
TOO_SLOW = "is too slow"
MAX_FILES_OUTSIDE_GIT = 5000
# File times lag the clock by up to a tick.
CLOCK_SLACK_SECONDS = 0.02


def check_diff(
    code: CodeReader, diff: Diff, decisions: Sequence[Memory], only: Collection[str] | None = None
) -> DecisionCheck:
    """`decisions` have been through `all_checked`. `only` narrows the diff to these paths."""
    files = [file for file in diff.files if only is None or file.path in only]
    paths: dict[int, list[str]] = {}
    breaches: dict[int, list[Breach]] = {}
    counts = dict.fromkeys(range(len(decisions)), 0)
    slow: set[str] = set()
    unchecked: list[str] = []
    if diff.history and len(files) <= PRELOADED_FILES:
        diff.preload(file for file in files if file.new_blob)
    for file in files:
        change = _FileChange(code, diff, file)
        for place, decision in enumerate(decisions):
            try:
                touched = change.touches(decision)
                numbers = change.forbidden_lines(decision) if decision.forbid not in ("", *slow) else []
            except Skipped as why:
                touched, numbers = any(covers(anchor, change.path) for anchor in decision.anchors), []
                unchecked += [f"{file.path}: {why}"] if decision.forbid else []
            except SlowPattern as error:
                numbers = []
                slow.add(decision.forbid)
                unchecked.append(
                    f"{file.path}:{error.line}: the check `{decision.forbid}` {TOO_SLOW} on this line"
                )
            if touched or numbers:
                paths.setdefault(place, []).append(file.path)
            if listed := numbers[: max(0, MAX_BREACHES - counts[place])]:
                lines = shown_lines(file.path, change.new, listed)
                breaches.setdefault(place, []).extend(
                    Breach(decision.id, decision.uid, file.path, *line) for line in lines
                )
            counts[place] += len(numbers)
    found = [
        TouchedDecision(decisions[place], paths[place], breaches.get(place, []), max(0, count - MAX_BREACHES))
        for place, count in counts.items()
        if place in paths
    ]
    found.sort(key=lambda each: not each.breaches)
    return DecisionCheck(found, sum(counts.values()), list(dict.fromkeys(unchecked)))


class _FileChange:
    """Reads and parses only as much as the decisions call for."""

    def __init__(self, code: CodeReader, diff: Diff, file: Difference) -> None:
        self._code = code
        self._diff = diff
        self._listed = file
        self.path = code.folder + file.path

    def touches(self, decision: Memory) -> bool:
        return any(self._touches(anchor) for anchor in decision.anchors)

    def forbidden_lines(self, decision: Memory) -> list[int]:
        anchors = [anchor for anchor in decision.anchors if self._holds(anchor)]
        if decision.anchors and not anchors:
            return []
        numbers = matching_lines(decision.forbid, self.new)
        # The shared file spells out every pattern and describes what each forbids.
        if not numbers or (self.path.lower().endswith(".md") and SHARED_FILE_MARK in self.new):
            return []
        if not anchors:
            return [number for number in numbers if number in self._added]
        return [number for number in numbers if any(self._is_new_under(anchor, number) for anchor in anchors)]

    @functools.cached_property
    def new(self) -> str:
        return self._diff.new_text(self._listed)

    @functools.cached_property
    def _file(self) -> Difference:
        return self._diff.with_source(self._listed)

    @functools.cached_property
    def _old_path(self) -> str:
        return self._code.folder + (self._file.old_path or self._file.path)

    @functools.cached_property
    def _old(self) -> str:
        return self._diff.old_text(self._file)

    @functools.cached_property
    def _added(self) -> set[int]:
        return added_lines(self._old, self.new)

    @functools.cached_property
    def _sources(self) -> tuple[Source, Source]:
        return Source.of(self._old_path, self._old), Source.of(self.path, self.new)

    def _holds(self, anchor: Anchor) -> bool:
        """The diff shows where code went, even if the anchor has not followed it."""
        return covers(anchor, self.path) or (anchor.status == "gone" and covers(anchor, self._old_path))

    def _held(self, anchor: Anchor) -> bool:
        """Whether the file was under the anchor before this change."""
        was = anchor.moved_from.partition(":")[0]
        return covers(anchor, self._old_path) or (bool(was) and covers(Anchor(was), self._old_path))

    def _touches(self, anchor: Anchor) -> bool:
        if not self._holds(anchor):
            moved_out = self._listed.old_path and covers(anchor, self._code.folder + self._listed.old_path)
            return bool(moved_out)
        if anchor.moved_from and anchor.status == "current" and not anchor.path.endswith("/"):
            return False
        if anchor.symbol:
            old, new = (essence_of(each.text(each.ranges(anchor.symbol))) for each in self._sources)
            return old != new
        if self._file.change in ("added", "deleted") or not self._held(anchor) or not self.new:
            return True
        return essence_of(self._old.split("\n")) != essence_of(self.new.split("\n"))

    def _is_new_under(self, anchor: Anchor, number: int) -> bool:
        if not anchor.symbol:
            # All lines of a file that moves into an anchored folder are new there.
            return number in self._added or not self._held(anchor)
        if anchor.moved_from and anchor.status == "current":
            return False
        ranges = self._sources[1].ranges(anchor.symbol)
        return number in self._added and any(start <= number <= end for start, end in ranges)


@dataclass(frozen=True)
class Findings:
    """Each has a key that stays the same when lines above it come and go, so that it is told once."""

    check: DecisionCheck
    breaches: dict[str, Breach]
    touches: dict[str, tuple[int, str]]
    """A decision's id and a path."""
    unexamined: frozenset[str]
    """Files that differ from the commit, but were written at another time."""

    @property
    def keys(self) -> list[str]:
        return [*self.breaches, *self.touches]

    def mended(self, held: Collection[str]) -> list[str]:
        current = set(self.keys)
        return [key for key in held if key not in current and key.partition(" ")[2] not in self.unexamined]

    def only(self, keys: Collection[str]) -> list[TouchedDecision]:
        """A decision with a check speaks only when it is broken."""
        found = []
        for each in self.check.touched:
            number = each.decision.id
            breaches = [one for key, one in self.breaches.items() if one.decision == number and key in keys]
            paths = [path for key, (its, path) in self.touches.items() if its == number and key in keys]
            if breaches or paths:
                found.append(replace(each, breaches=breaches, paths=paths or each.paths))
        return found


def guarded(decisions: list[Memory]) -> list[Memory]:
    return [each for each in decisions if each.forbid or each.anchors]


def find_edits(
    code: WorktreeCode,
    decisions: list[Memory],
    began: float,
    written: tuple[float, float],
    named: Collection[str] = (),
) -> Findings:
    """For a turn that `began` then, in the files that were last `written` between two times, and those `named`."""
    diff, (first, last) = _diff(code, began), written
    paths = {
        file.path
        for file in diff.files
        if file.path in named or first - CLOCK_SLACK_SECONDS <= _written_at(code, file.path) <= last
    }
    checked = code.all_checked(decisions, [code.folder + path for path in paths]) if paths else []
    check = check_diff(code, diff, checked, paths)
    breaches, touches = {}, {}
    for each in check.touched:
        seen: Counter[tuple[str, str]] = Counter()
        for breach in each.breaches:
            seen[breach.path, breach.text] += 1
            key = fingerprint(f"{breach.decision} {seen[breach.path, breach.text]} {breach.text}")
            breaches[f"{key} {breach.path}"] = breach
        for path in () if each.decision.forbid else each.paths:
            symbols = [one.symbol for one in each.decision.anchors if one.path == code.folder + path]
            now = (code.anchor(code.folder + path, symbol) for symbol in symbols or [""])
            key = fingerprint(f"{each.decision.id} {[one and one.digest for one in now]}")
            touches[f"{key} {path}"] = each.decision.id, path
    return Findings(check, breaches, touches, frozenset({file.path for file in diff.files} - paths))


def _diff(code: WorktreeCode, since: float) -> Diff:
    root = code.project.root
    if code.project.repository is None:
        files = code.files()
        newest = sorted(files, key=lambda path: -files[path][2])[:MAX_FILES_OUTSIDE_GIT]
        return Diff(root, None, [Difference(path, "added") for path in sorted(newest)])
    history = History(root)
    # What the agent commits is still its work. What it pulls or checks out is not.
    head_moved = stamp_of(code.project.repository.git_dir / "logs" / "HEAD")[2] / 1e9
    base = history.commit("HEAD") if 0 < head_moved < since else history.before_commits(since)
    return Diff(root, history, history.differences(base))


def _written_at(code: WorktreeCode, path: str) -> float:
    """For a deleted file, its folder's time."""
    path = code.folder + path
    while not (at := code.changed_at(path)) and path:
        path = posixpath.dirname(path)
    return at
