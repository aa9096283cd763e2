"""The working tree against a commit: files, symbols, and their impact."""

import contextlib
import functools
import time
from collections.abc import Iterator

from msgspec.structs import asdict, replace

from ctxdeck.engine.api.changes import ChangedFile, ChangedSymbol, Changes, ChangesParams, RelatedTest
from ctxdeck.engine.api.graph import Step
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.graph.changes.comparing import Definition, compare, definitions
from ctxdeck.engine.graph.changes.impact import Impact
from ctxdeck.engine.graph.changes.text import Report
from ctxdeck.engine.graph.tools.abbreviating import abbreviated
from ctxdeck.engine.graph.tools.formatting import as_json, most_that_fit
from ctxdeck.engine.graph.tools.nodes import VALUES
from ctxdeck.engine.graph.tools.tracing import risk_at
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import Hop, as_steps
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of
from ctxdeck.engine.syntax.parse import parse_source
from ctxdeck.engine.workspace.decoding import decode
from ctxdeck.engine.workspace.history import Difference, History
from ctxdeck.engine.workspace.notebooks import NotANotebook, read_notebook
from ctxdeck.engine.workspace.reading import MAX_FILE_BYTES
from ctxdeck.engine.workspace.secrets import is_secret_file, redact_secrets

DEFAULT_LIMIT = 200
# Less than other answers, since it is asked for after every few edits.
TEXT_CHARS = 6000
PARSING_SECONDS = 8.0
MAX_SYMBOLS = 20_000
FILES_AT_ONCE = 100
REMEMBERED_FILES = 64


def detect(view: View, params: ChangesParams, *, doubt: str, redact: bool) -> tuple[Changes, str]:
    project = view.index.project
    if project.repository is None:
        raise EngineError(
            "not_git",
            project.git_refusal
            or f"{project.root} is not in a git repository, so there is nothing to compare with.",
        )
    history = History(project.root)
    base, against = _base(history, params)
    differences = history.differences(base)
    view.cited.update(one.path for one in differences)
    freshness = f"stale: {doubt}" if doubt else "fresh: the graph covers every saved edit"
    files = [ChangedFile(one.path, one.change, one.old_path) for one in differences]
    report = Report(Changes(base, freshness, files), params, against)
    if params.scope == "impact" and differences:
        symbols = _changed_symbols(view, history, differences, report, redact=redact)
        _add_impact(view, report, symbols)
    limit = params.limit or DEFAULT_LIMIT
    render = (lambda count: as_json(report.trimmed(count))) if params.format == "json" else report.text
    return report.trimmed(limit), abbreviated(
        view, render(params.limit or most_that_fit(limit, render, TEXT_CHARS))
    )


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


def _changed_symbols(
    view: View, history: History, differences: list[Difference], report: Report, *, redact: bool
) -> list[ChangedSymbol]:
    files = view.index.files
    code = [
        one
        for one in differences
        if language_of(one.path) in LANGUAGES
        and (files[one.path].indexed if one.path in files else one.change == "deleted")
        and not is_secret_file(one.old_path or one.path)
    ]
    symbols: list[ChangedSymbol] = []
    deadline = time.monotonic() + PARSING_SECONDS
    for done, (one, raw) in enumerate(_with_old_content(history, code)):
        if time.monotonic() > deadline or len(symbols) > MAX_SYMBOLS:
            report.unparsed = len(code) - done
            break
        encoded = dict(view.index.contents.store.facts([one.path])).get(one.path, b"")
        new = definitions(encoded, view.index.lines(one.path))
        symbols += compare(one.path, _old_definitions(one.old_path or one.path, raw, redact=redact), new)
    return symbols


def _with_old_content(history: History, differences: list[Difference]) -> Iterator[tuple[Difference, bytes]]:
    for start in range(0, len(differences), FILES_AT_ONCE):
        batch = differences[start : start + FILES_AT_ONCE]
        blobs = history.blobs([one.old_blob for one in batch if one.old_blob])
        yield from ((one, blobs.get(one.old_blob, b"")) for one in batch)


def _old_definitions(path: str, raw: bytes, *, redact: bool) -> list[Definition]:
    """Read as the index reads a working file, so that equal code compares equal."""
    text = decode(raw) or ""
    if path.lower().endswith(".ipynb"):
        with contextlib.suppress(NotANotebook):
            text, _, kernel = read_notebook(text)
            text = "" if kernel else text
    if not text or len(text) > MAX_FILE_BYTES:
        return []
    text = redact_secrets(text) if redact else text
    return definitions(_facts(path, text), text.removesuffix("\n").split("\n"))


@functools.lru_cache(REMEMBERED_FILES)
def _facts(path: str, text: str) -> bytes:
    """An agent asks again and again while it works, and the old side stays the same."""
    return parse_source(path, text).facts


def _add_impact(view: View, report: Report, symbols: list[ChangedSymbol]) -> None:
    impact = Impact(view, report.params, symbols)

    def steps(hops: list[Hop], *, inbound: bool = True) -> list[Step]:
        return [replace(step, risk=risk_at(step.depth)) for step in as_steps(view, hops, inbound=inbound)]

    edited = [
        Step(view.cite(node), 0, "", "CALLS", "resolved", node.file_path, [])
        for node in impact.changed_tests()
    ]
    report.changes = replace(
        report.changes,
        symbols=symbols,
        impacted=steps(impact.affected),
        dependencies=steps(impact.dependencies, inbound=False),
        tests=[
            RelatedTest(**asdict(step), found_by="call" if step.depth else "changed")
            for step in (*edited, *steps(impact.tests))
        ],
        test_helpers=steps(impact.helpers),
        truncated=not impact.exhausted or bool(report.unparsed),
    )
    modified = {(one.file_path, one.start_line) for one in symbols if one.change == "modified"}
    report.variables = [
        node.title
        for node in impact.changed
        if node.label in VALUES and (node.file_path, node.start_line) in modified
    ]
    report.stopped_early = not impact.exhausted
