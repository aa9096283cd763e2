"""What the edits of an agent's turn do to the owner's decisions, whichever tool or command made them."""

import posixpath
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Breach, DecisionCheck, Memory, TouchedDecision
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.breaches import check_diff
from ctxdeck.engine.memory.records import fingerprint
from ctxdeck.engine.workspace.diff import Diff
from ctxdeck.engine.workspace.history import Difference, History
from ctxdeck.engine.workspace.stamps import stamp_of

MAX_FILES_OUTSIDE_GIT = 5000
# File times lag the clock by up to a tick.
CLOCK_SLACK_SECONDS = 0.02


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
