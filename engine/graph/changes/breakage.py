"""What a diff has broken in the working tree: all the checks, in the order of their claim on a line."""

from collections.abc import Sequence

from ctxdeck.engine.graph.changes.arguments import callee_of, check_calls
from ctxdeck.engine.graph.changes.bases import check_uses_as_base, lost_bases
from ctxdeck.engine.graph.changes.comparing import SymbolChange, new_names, nodes_of
from ctxdeck.engine.graph.changes.contracts import check_contracts
from ctxdeck.engine.graph.changes.definitions import check_definition
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.imports import check_imports
from ctxdeck.engine.graph.changes.new_code.checking import check_new_code
from ctxdeck.engine.graph.changes.records import check_records
from ctxdeck.engine.graph.changes.removals import Removals
from ctxdeck.engine.graph.changes.replacements import check_replacements
from ctxdeck.engine.graph.changes.restoring import RestoredProject
from ctxdeck.engine.graph.changes.users import check_broken_types
from ctxdeck.engine.graph.changes.versions import FileChange, Source, current_version
from ctxdeck.engine.graph.changes.visibility import check_lost_visibility
from ctxdeck.engine.graph.tools.meanings import Meanings
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.roles import role_of
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of


def find_breakage(findings: Findings, changes: Sequence[SymbolChange]) -> None:
    view, files = findings.view, findings.files
    project = RestoredProject(view, [file.old for file in files])
    before = Meanings(view, project)
    check_imports(findings, project, before, files)
    lost = list(lost_bases(findings, before, changes))
    Removals(findings, project, before).check(files, changes, lost)
    check_replacements(findings, changes)
    check_broken_types(findings)
    predecessors = {id(one.successor): one for one in changes if one.successor}
    checked, renames = set(), new_names(changes)
    for change in changes:
        if findings.is_late():
            break
        check_contracts(findings, change, predecessors.get(id(change)))
        if change.old and change.new and change.old.has_header_of(change.new):
            continue
        file, key = change.file, change.definition.key
        if change.old and (file.path, key) not in checked:
            checked.add((file.path, key))
            old, new = file.old.by_key[change.old.key], current_version(view, file.path).by_key.get(key, [])
            if callee := callee_of(file, old, new, nodes_of(view, change), renames):
                check_calls(findings, callee)
    check_records(findings, changes)
    for one in lost:
        check_uses_as_base(findings, one)
    for change in changes:
        if not findings.is_late():
            check_lost_visibility(findings, change)
            check_definition(findings, change, renames)
    _check_parsing(findings, files)
    check_new_code(findings)


def _check_parsing(findings: Findings, files: Sequence[FileChange]) -> None:
    for file in files:
        old, new, language = file.old, file.new, language_of(file.path)
        line = current_version(findings.view, file.path).error_line if new.error_line else 0
        if line and not old.error_line:
            cause = f"{file.path} has a syntax error, or syntax new to us"
            findings.add([(file.path, line)], cause, Source(file.path))
        packages = {one.outline.package for one in (old, new) if one.outline}
        if len(packages) > 1 and file.change == "modified":
            findings.skip(f"{file.path} is in another package now, and its users were not checked.")
        is_code = LANGUAGES[language].content == "code" and role_of(file.path, language) != Role.DOCS
        has_no_outline = old.failure or new.failure or not (old.outline or LANGUAGES[language].grammar)
        if is_code and has_no_outline and (old.failure or not set(old.lines) <= set(new.lines)):
            findings.skip("Not parsed, so what they lost is not known", file.path)
