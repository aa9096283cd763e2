"""Renames by search and replace, which also hit what other packages have of the old name."""

import re
from collections.abc import Iterator, Sequence

from ctxdeck.engine.graph.changes.comparing import SymbolChange
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.versions import FileChange
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.meanings import Meaning
from ctxdeck.engine.syntax.facts import MODULE, Call, Link
from ctxdeck.engine.syntax.languages import LANGUAGES

_PASS_KEYWORDS_ON = ("dict", "partial", "replace", "update", "format")


def check_replacements(findings: Findings, changes: Sequence[SymbolChange]) -> None:
    by_new_name = {one.successor.definition.key[-1]: one for one in changes if one.successor}
    for name, change in by_new_name.items():
        if name != change.definition.key[-1] and not findings.is_late():
            _check_rename(findings, change, name)


def _check_rename(findings: Findings, renamed: SymbolChange, name: str) -> None:
    old_name = renamed.definition.key[-1]
    cause = f"`{old_name}` became `{name}` where it seems to be another package's"
    for file in findings.files:
        old_lines = {line.replace(old_name, name) for line in file.old.lines if old_name in line}
        lines = findings.view.index.lines(file.path)
        for line in _foreign_lines(findings, file, name, old_name) if old_lines else ():
            if "".join(lines[line - 1 : line]) in old_lines:
                findings.add([(file.path, line)], cause, renamed.source)


def _foreign_lines(findings: Findings, file: FileChange, name: str, old_name: str) -> Iterator[int]:
    """Those that have the name in a use, in the path of an import, or as a keyword."""
    now, path, word = findings.meanings, file.path, re.escape(name)
    for line, meanings in now.by_line(path, name).items():
        if any(_is_foreign(findings, file, one, old_name) for one in meanings):
            yield line
    for link in now.links(path):
        is_in_path = link.value[0][0] == MODULE and re.search(
            rf"\b{word}\b", " ".join(link.value[:-1] or link.value)
        )
        if is_in_path and not _is_our_module(findings, path, link):
            yield link.line
    if not file.new.outline or not LANGUAGES[file.new.outline.language].named_arguments:
        return
    for call in file.new.uses:
        if isinstance(call, Call) and f'"{name}=' in call.arguments and call.name not in _PASS_KEYWORDS_ON:
            meanings = now.by_line(path, call.name).get(call.line, [])
            if any(one.status == "outside" for one in meanings):
                later = enumerate(findings.view.index.lines(path)[call.line - 1 :], call.line)
                yield next((line for line, text in later if f"{name}=" in text), 0)


def _is_our_module(findings: Findings, path: str, link: Link) -> bool:
    module = Link("", link.value[:1], link.scope, link.line)
    return findings.meanings.of_link(path, module).status == "resolved"


def _is_foreign(findings: Findings, file: FileChange, meaning: Meaning, old_name: str) -> bool:
    """Whether another package is likely to have given the old name its meaning."""
    now, path = findings.meanings, file.path
    rules = rules_of(findings.view.index.files[path].language)
    if meaning.status == "unknown" and not meaning.nodes and isinstance(meaning.use, Call):
        return old_name in rules.common_methods | rules.library_methods
    if meaning.status != "outside":
        return False
    if isinstance(meaning.use, Link):
        return len(meaning.use.value) == 1 or not _is_our_module(findings, path, meaning.use)
    receiver = now.receiver(path, meaning)
    if receiver.state == "outside_result":
        # A generic function hands back what it was given.
        function = findings.view.around(path, meaning.line)[-2:][0]
        made = rf"\breturn {{[^}}]*\b{re.escape(meaning.expr[-1])}\b"
        return not re.search(made, findings.view.source_of(function))
    known = receiver.outside_type
    if not known:
        # A type that is written in place was renamed with its uses.
        return (
            receiver.state != "outside"
            or not LANGUAGES[findings.view.index.files[path].language].checks_types
        )
    # An `Error` may be one of ours, and then has more members than the language gives it.
    owners = findings.view.by_id(one.parent_id or 0 for one in findings.namesakes(meaning.expr[-1])).values()
    return not any(known in now.bases(one) for one in owners) or rules.base_may_use(known.name, old_name)
