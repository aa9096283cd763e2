"""The two ways in: the working tree against a commit, and any old texts against new ones."""

import time
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from ctxdeck.engine.api.changes import (
    ChangedFile,
    ChangedSymbol,
    Changes,
    ChangesParams,
    CompareParams,
    DiffImpact,
    FileTexts,
    SymbolImpact,
)
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.graph.changes.breakage import find_breakage
from ctxdeck.engine.graph.changes.comparing import SymbolChange, compare, nodes_of, with_moves
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.impact import Impact
from ctxdeck.engine.graph.changes.related_tests import TestFinder, is_test_case
from ctxdeck.engine.graph.changes.text import Report, breakage_lines
from ctxdeck.engine.graph.changes.versions import (
    TOP_LEVEL,
    FileChange,
    Version,
    current_version,
    stored_version,
)
from ctxdeck.engine.graph.tools.abbreviating import abbreviated
from ctxdeck.engine.graph.tools.accounting import Accountant, as_use, has_name
from ctxdeck.engine.graph.tools.formatting import as_json, grouped, most_that_fit, some
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.workspace.history import Difference, History
from ctxdeck.engine.workspace.secrets import is_secret_file

DEFAULT_LIMIT = 200
# Less than other answers, since it is asked for after every few edits.
TEXT_CHARS = 6000
PARSING_SECONDS = 8.0
MAX_DEFINITIONS = 100_000
FILES_AT_ONCE = 100
# For each symbol of `compare_texts`, and for all of them together.
ENOUGH_FOR_A_SYMBOL = 300
SYMBOLS_SECONDS = 3.0


def detect(view: View, params: ChangesParams, *, doubt: str, redact: bool) -> tuple[Changes, str]:
    project = view.index.project
    if project.repository is None:
        message = f"{project.root} is not in a git repository, so there is nothing to compare with."
        raise EngineError("not_git", project.git_refusal or message)
    history = History(project.root)
    base, against = _base(history, params)
    differences = history.differences(base)
    view.cited.update(one.path for one in differences)
    freshness = f"stale: {doubt}" if doubt else "fresh: the graph covers every saved edit"
    listed = [ChangedFile(one.path, one.change, one.old_path) for one in differences]
    report = Report(Changes(base, freshness, listed), params, against)
    if params.scope == "impact":
        files = _in_time(_against_git(view, history, differences, redact=redact))
        findings, changes = _examine(view, files, len(differences), doubt)
        if history.unread:
            findings.skip(f"Git lacks the old content of the submodule {some(history.unread, 3)}.")
        _fill_in(view, report, findings, changes)
        if len(files) < len(differences):
            report.changes = replace(report.changes, truncated=True)
    limit = params.limit or DEFAULT_LIMIT
    render = (lambda count: as_json(report.trimmed(count))) if params.format == "json" else report.text
    return report.trimmed(limit), abbreviated(
        view, render(params.limit or most_that_fit(limit, render, TEXT_CHARS))
    )


def compare_texts(
    view: View, params: CompareParams, *, doubt: str = "", redact: bool
) -> tuple[DiffImpact, str]:
    """The symbols are those of the given texts. What they break and reach is looked for in the working tree."""
    files = _in_time(_from_texts(view, one, redact=redact) for one in params.files)
    findings, changes = _examine(view, files, len(params.files), doubt)
    by_cause = grouped(findings.broken, lambda one: (one.changed_path, one.changed_title))
    finder, deadline = TestFinder(view), time.monotonic() + SYMBOLS_SECONDS
    impacts, truncated = [], len(files) < len(params.files)
    for change in changes:
        broken = by_cause.pop((change.file.path, change.title), [])
        if time.monotonic() > deadline:
            impacts.append(SymbolImpact(change.as_result(), broken, [], []))
            truncated = True
            continue
        nodes = nodes_of(view, change) if change.new else []
        impact = Impact(view, nodes, [] if change.new else broken, 1, ENOUGH_FOR_A_SYMBOL)
        found = finder.find([change], [change.file.path], impact.tests()[0])
        callers, tests = impact.callers(), [test for file in found for test in file.tests.values()]
        truncated |= not impact.exhausted or max(len(callers), len(tests)) > DEFAULT_LIMIT
        impacts.append(
            SymbolImpact(change.as_result(), broken, callers[:DEFAULT_LIMIT], tests[:DEFAULT_LIMIT])
        )
    for (path, title), broken in by_cause.items():
        whole = ChangedSymbol(TOP_LEVEL, title, path, 1, 1, "modified", old_start_line=1, old_end_line=1)
        impacts.append(SymbolImpact(whole, broken, [], []))
    lines = breakage_lines(findings.verdict, findings.broken, findings.unchecked, DEFAULT_LIMIT)
    text = "\n".join([*lines, f"{counted(len(changes), 'symbol')} changed."])
    return DiffImpact(findings.verdict, impacts, findings.unchecked, truncated), text


def _base(history: History, params: ChangesParams) -> tuple[str, str]:
    """The commit, and what to call it."""
    if params.since and params.base_branch:
        raise bad_argument("Give `since` or `base_branch`, not both.")
    ref = (params.since or params.base_branch).strip()
    commit = history.commit(ref or "HEAD")
    if not ref:
        return commit, f"HEAD ({commit[:8]})" if commit else "an empty repository"
    if not commit:
        advice = did_you_mean(ref, history.branches()) + history.shallow_note()
        raise bad_argument(f"`{ref[:200]}` is not a commit, branch or tag here.{advice}")
    if params.since:
        return commit, f"{ref} ({commit[:8]})"
    commit = history.fork_point(commit)
    return commit, f"the fork from {ref} ({commit[:8]})"


def _against_git(
    view: View, history: History, differences: list[Difference], *, redact: bool
) -> Iterator[FileChange]:
    def is_readable(one: Difference) -> bool:
        record = view.index.files.get(one.path)
        is_indexed = record.indexed and not record.reason if record else one.change == "deleted"
        return is_indexed and not is_secret_file(one.old_path or one.path)

    # What was there before can break its users, and what is new cannot.
    differences = sorted(differences, key=lambda one: one.change == "added")
    for start in range(0, len(differences), FILES_AT_ONCE):
        batch = differences[start : start + FILES_AT_ONCE]
        blobs = history.blobs([one.old_blob for one in batch if one.old_blob and is_readable(one)])
        for one in batch:
            old_path = one.old_path or one.path
            if is_readable(one) and (one.old_blob in blobs or not one.old_blob):
                old = stored_version(old_path, blobs.get(one.old_blob, b""), redact=redact)
                yield FileChange(one.change, old, current_version(view, one.path))
            else:
                is_left_out = one.path not in view.index.files and one.change != "deleted"
                failure = "" if is_left_out or one.change == "added" else "not read"
                yield FileChange(one.change, Version(old_path, [], failure=failure), Version(one.path, []))


def _from_texts(view: View, given: FileTexts, *, redact: bool) -> FileChange:
    path, old_path = (
        view.index.project.relative(one, follow_last_link=False)
        for one in (given.path, given.old_path or given.path)
    )
    if not path or not old_path or given.old is given.new is None:
        raise bad_argument(f"`{given.path[:200]}` needs a file's path, and its `old` or `new` text.")
    record = view.index.files.get(path)
    is_unread = is_secret_file(path) or is_secret_file(old_path) or bool(record and record.reason)
    old, new = (
        Version(name, [], failure="not read")
        if is_unread
        else stored_version(name, (text or "").encode(errors="replace"), redact=redact)
        for name, text in ((old_path, given.old), (path, given.new))
    )
    if given.old is None or given.new is None:
        return FileChange("added" if given.old is None else "deleted", old, new)
    return FileChange("modified" if path == old_path else "renamed", old, new)


def _in_time(files: Iterable[FileChange]) -> list[FileChange]:
    parsed, definitions, deadline = [], 0, time.monotonic() + PARSING_SECONDS
    for file in files:
        parsed.append(file)
        definitions += len(file.old.definitions) + len(file.new.definitions)
        if time.monotonic() > deadline or definitions > MAX_DEFINITIONS:
            break
    return parsed


def _examine(
    view: View, files: list[FileChange], total: int, doubt: str
) -> tuple[Findings, list[SymbolChange]]:
    findings = Findings(view, sorted(with_moves(files), key=lambda file: file.path))
    changes = compare(findings.files)
    if len(files) < total:
        findings.skip(
            f"Too large a diff: {counted(total - len(files), 'file')} were not compared. Use a nearer ref."
        )
    if doubt:
        findings.skip(f"Some edits may be missing, since {doubt}.")
    if files:
        find_breakage(findings, changes)
    return findings, changes


def _fill_in(view: View, report: Report, findings: Findings, changes: Sequence[SymbolChange]) -> None:
    params = report.params
    nodes = [(change, nodes_of(view, change)) for change in changes if change.new]
    deleted = {(one.file.path, one.title) for one in changes if not one.new}
    remaining = [one for one in findings.broken if (one.changed_path, one.changed_title) in deleted]
    changed = sorted({node for _, found in nodes for node in found}, key=lambda node: node.place)
    impact = Impact(view, changed, remaining, params.depth)
    reaching, helpers = impact.tests()
    report.test_files = TestFinder(view).find(changes, [file.path for file in findings.files], reaching)
    report.accounts, report.unjudged = findings.accounts, sorted(findings.unjudged)
    known = {site for hop in impact.reached if hop.depth == 1 for site in hop.sites}
    known.update((one.path, one.line) for one in findings.broken)
    possible, accountant = [], Accountant(view)
    for change, found in nodes if params.direction != "outbound" else ():
        is_used_by_name = found and has_name(found[0]) and found[0].name != "main"
        if change.old and is_used_by_name and not is_test_case(found[0], called=True):
            account = accountant.account(found, known)
            report.modified_accounts.append(account)
            possible += [as_use(view, *site) for site in account.without_edges[:DEFAULT_LIMIT]]
    moved = {file.old.path: file for file in findings.files if file.change == "renamed"}
    moved |= {file.path: file for file in moved.values()}
    files = [
        ChangedFile(file.path, "renamed", file.old.path) if (file := moved.get(one.path)) else one
        for one in report.changes.files
    ]
    report.changes = replace(
        report.changes,
        files=list(dict.fromkeys(files)),
        verdict=findings.verdict,
        broken=findings.broken,
        unchecked=findings.unchecked,
        symbols=[one.as_result() for one in changes],
        impacted=impact.callers() if params.direction != "outbound" else [],
        possible_uses=possible,
        dependencies=impact.callees() if params.direction != "inbound" else [],
        tests=[test for file in report.test_files for test in file.tests.values()],
        test_helpers=helpers,
        truncated=not impact.exhausted,
    )
    report.stopped_early = not impact.exhausted
