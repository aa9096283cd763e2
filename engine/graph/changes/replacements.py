"""Renames by search and replace, which also hit what other packages have of the old name."""

import re
from collections.abc import Sequence

from ctxdeck.engine.graph.changes.comparing import SymbolChange
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.versions import FileChange
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.meanings import Meaning
from ctxdeck.engine.syntax.facts import Link


def check_replacements(findings: Findings, changes: Sequence[SymbolChange]) -> None:
    by_new_name = {one.successor.definition.key[-1]: one for one in changes if one.successor}
    for name, change in by_new_name.items():
        if name != change.definition.key[-1] and not findings.is_late():
            _check_rename(findings, change, name)


def _check_rename(findings: Findings, renamed: SymbolChange, name: str) -> None:
    old_name = renamed.definition.key[-1]
    for file in findings.files:
        old_lines = {line.replace(old_name, name) for line in file.old.lines if old_name in line}
        for line, meanings in findings.meanings.by_line(file.path, name).items() if old_lines else ():
            was_replaced = "".join(findings.view.index.lines(file.path)[line - 1 : line]) in old_lines
            if was_replaced and any(_is_foreign(findings, file, one, old_name) for one in meanings):
                cause = f"`{old_name}` became `{name}` where it seems to be another package's"
                findings.add([(file.path, line)], cause, renamed.source)


def _is_foreign(findings: Findings, file: FileChange, meaning: Meaning, old_name: str) -> bool:
    """Whether only another package can have given the old name its meaning."""
    now, path = findings.meanings, file.path
    if meaning.status != "outside":
        return False
    if isinstance(link := meaning.use, Link):
        module = Link("", link.value[:1], link.scope, link.line)
        return len(link.value) == 1 or now.of_link(path, module).status != "resolved"
    receiver, rules = now.receiver(path, meaning), rules_of(findings.view.index.files[path].language)
    if receiver.state == "outside_result":
        # A generic function hands back what it was given.
        function = findings.view.around(path, meaning.line)[-2:][0]
        made = rf"\breturn {{[^}}]*\b{re.escape(meaning.expr[-1])}\b"
        return not re.search(made, findings.view.source_of(function))
    # A type that is written in place was renamed with its uses.
    known = receiver.outside_type
    return rules.base_may_use(known.name, old_name) if known else receiver.state != "outside"
