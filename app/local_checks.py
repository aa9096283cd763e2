"""`ctxdeck check`, which needs no engine and may have no memory."""

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from ctxdeck.engine.api.memory import DecisionCheck, Memory
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.breaches import check_diff
from ctxdeck.engine.memory.sharing.shared_file import decisions_in_file, named_file
from ctxdeck.engine.runtime.stores import open_memory
from ctxdeck.engine.workspace.diff import Diff, diff_of
from ctxdeck.engine.workspace.project import Project, find_repository, storage_dir, written_id
from ctxdeck.engine.workspace.settings import load_settings


@dataclass(frozen=True)
class CheckReport:
    source: str
    """`memory`, or a file's name."""
    checks: int
    found: DecisionCheck
    removed: list[Memory] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def run_checks(root: Path, *, since: str, staged: bool, file: Path | None) -> CheckReport:
    """By `file` if given, else by the owner's decisions, else by the file that the project names."""
    settings, repository = load_settings(root).settings, find_repository(root)
    own_id = written_id(repository) if repository else ""
    project = Project(root, repository, storage_dir(settings) / own_id)
    diff = diff_of(project, since, staged, os.environ.get("GIT_INDEX_FILE", "") if staged else "")
    if file:
        return _by_file(project, diff, Path(os.path.realpath(file)), staged)
    owned: list[Memory] = []
    code = WorktreeCode(project)
    if own_id and (project.shared_dir / "memory.db").exists():
        with contextlib.closing(open_memory(project)) as store, store.read() as db:
            code = WorktreeCode(project, store)
            owned = code.all_checked(records.owner_decisions(db))
    named = named_file(project, settings.memory.decisions_file) if settings.memory.decisions_file else None
    if named and not (named.exists() or any(root / each.path == named for each in diff.files)):
        named = None
    if named and not owned:
        return _by_file(project, diff, named, staged)
    removed, notes = [], _idle_checks(owned)
    if named:
        stated = decisions_in_file(code, diff, named, staged=staged)
        removed, confirmed = stated.removed, {each.forbid for each in owned}
        if others := sum(each.forbid not in ("", *confirmed) for each in stated.decisions):
            way = f"`--file {stated.name}` applies all of its checks."
            notes.append(f"{stated.name} has {counted(others, 'check')} that you have not confirmed. {way}")
    return CheckReport("memory", _checks(owned), check_diff(code, diff, owned), removed, notes)


def _by_file(project: Project, diff: Diff, path: Path, staged: bool) -> CheckReport:
    code = WorktreeCode(project)
    stated = decisions_in_file(code, diff, path, staged=staged)
    found = check_diff(code, diff, stated.decisions)
    return CheckReport(
        stated.name, _checks(stated.decisions), found, stated.removed, _idle_checks(stated.decisions)
    )


def _checks(decisions: list[Memory]) -> int:
    return sum(bool(each.forbid) for each in decisions)


def _idle_checks(decisions: list[Memory]) -> list[str]:
    return [
        f"The check `{each.forbid}` is anchored to {anchor.name}, which is not in the work tree."
        for each in decisions
        for anchor in each.anchors
        if each.forbid and anchor.status == "gone"
    ]
