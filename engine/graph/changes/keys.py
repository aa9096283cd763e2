"""Fields that are named by strings, as the keys of a typed mapping are."""

import re
from collections.abc import Sequence

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.users import files_within_reach, first_uses, values_of
from ctxdeck.engine.graph.changes.versions import Source
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.accounting import Line
from ctxdeck.engine.graph.tools.nodes import CALLABLES, Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import with_sources, with_targets


def _is_mapping(view: View, owner: Node) -> bool:
    marker = rules_of(owner.language or "").mapping_marker
    lineage = with_targets(view, owner, "INHERITS") if marker else []
    return any(re.search(marker, one.signature or "") for one in lineage)


def is_required_key(view: View, owner: Node, field: Node) -> bool:
    is_total = "total=False" not in (owner.signature or "")
    marked = re.search(r"\b(Not)?Required\[", field.signature or "")
    return (not marked[1] if marked else is_total) and _is_mapping(view, owner)


def check_key(
    findings: Findings, owner: Node, name: str, lines: Sequence[Line], cause: str, source: Source
) -> None:
    """`lines` hold the name of a field that went, in a string."""
    view, quoted = findings.view, rf"""["']{re.escape(name)}["']"""
    if _is_mapping(view, owner):
        as_key = re.compile(rf"(?:\[|\.(?:get|pop|setdefault)\(){quoted}|{quoted}(?::| (?:not )?in )")
    elif rules_of(owner.language or "").has_objects:
        # Also in a list of keys, as `Pick` takes one.
        as_key = re.compile(rf"[\w)\]]\[{quoted}\]|{quoted} ?[|>]|\| ?{quoted}|^{quoted}$")
    else:
        return
    lines = [one for one in lines if as_key.search(view.source_line(*one))]
    types = with_sources(view, owner, "INHERITS") if lines else []
    reached = {path for one in types for path in (one.file_path, *files_within_reach(view, one))}
    reached.update(path for path, _ in (first_uses(view, values_of(view, types)) if types else ()))
    declared = re.compile(
        rf"""(\w+): ["']?(?:\w+\.)?(?:{"|".join(re.escape(one.name) for one in types)})\b(?!\[)"""
    )
    for path, line in (one for one in lines if one[0] in reached):
        functions = [node for node in view.around(path, line) if node.label in CALLABLES]
        typed = declared.findall(view.source_of(functions[0])) if functions else []
        read = re.findall(rf"(?<![\w.])(\w+)\[{quoted}\]", view.source_line(path, line))
        findings.add([(path, line)], cause, source, certain=not set(typed).isdisjoint(read))
    findings.skip_unknown_receivers(name, source.title, [one for one in lines if one[0] not in reached])
