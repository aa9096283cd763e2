"""Classes whose constructor is made from their fields, as a dataclass's is."""

import re
from collections.abc import Callable, Iterator, Sequence

from ctxdeck.engine.graph.changes.arguments import Callee, check_calls
from ctxdeck.engine.graph.changes.comparing import SymbolChange
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.versions import Source, Version, current_version
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import with_sources, with_targets
from ctxdeck.engine.syntax.model import Parameter, Signature

_FIELD = re.compile(r"\w+\s*:(?P<type>(?:\[.*?\](?=\s*=|\s*\Z)|[^=])*)(?:=\s*(?P<value>.*))?", re.DOTALL)
_OPTIONS = re.compile(r"(?:\w+\.)*(?:[fF]ield|ib|attrib)\(\s*")
_DEFAULT_OPTION = re.compile(r"\b(?:default|default_factory|factory)\s*=(?!\s*\.\.\.)")
_NO_DEFAULT_FIRST = re.compile(r"\)|\.\.\.|\w+\s*=")
_COMMENT = re.compile(r"\s#.*")


def check_records(findings: Findings, changes: Sequence[SymbolChange]) -> None:
    view, old = findings.view, {file.path: file.old for file in findings.files}
    # Fields that only changed places are no changed symbols, so every class of a changed file is looked at.
    renamed = {(one.successor.file.path, one.successor.title) for one in changes if one.successor}
    checked = set[int]()
    for file in findings.files:
        marker = rules_of(file.old.outline.language).record_marker if file.old.outline else ""
        for node in view.nodes("file_path = ? AND +label = 'Class'", file.path) if marker else ():
            if (
                _own_fields(node, file.old) == _own_fields(node, file.new)
                or (file.path, node.title) in renamed
            ):
                continue
            for each in with_sources(view, node, "INHERITS"):
                if each.id in checked or findings.is_late():
                    continue
                checked.add(each.id)
                before = _constructor(
                    view, each, marker, lambda path: old.get(path) or current_version(view, path)
                )
                after = _constructor(view, each, marker, lambda path: current_version(view, path))
                if before and after:
                    callee = Callee([each], Source(file.path, each.title), _header(after), [before], [after])
                    check_calls(findings, callee)


def record_constructor(view: View, node: Node) -> tuple[list[Signature], str]:
    """Its signature and how to show that, if the class is a record."""
    marker = rules_of(node.language or "").record_marker
    made = _constructor(view, node, marker, lambda path: current_version(view, path)) if marker else None
    return ([made], _header(made)) if made else ([], "")


def _header(made: Signature) -> str:
    return f"{made.name}({', '.join(one.name + '=…' * one.optional for one in made.parameters)})"


def _constructor(
    view: View, node: Node, marker: str, version_of: Callable[[str], Version]
) -> Signature | None:
    """None if it is no record, or has a constructor of its own."""
    fields: dict[str, Parameter] = {}
    is_record = is_inherited = False
    for one in reversed(with_targets(view, node, "INHERITS")):
        own = _own_fields(one, version_of(one.file_path))
        if own is None:
            return None
        # A base makes records of all its subclasses, and a decorator of one class.
        is_inherited |= bool(re.search(marker, (one.signature or "").partition("(")[2]))
        if any(member.is_constructor for member in view.targets(one, "DEFINES_METHOD")):
            is_record = is_inherited = False
        elif is_inherited or re.search(marker, one.decorators or ""):
            is_record = True
            fields.update((field.name, field) for field in own)
    return Signature(node.name, node.line, list(fields.values()), "", False) if is_record else None


def _own_fields(node: Node, version: Version) -> list[Parameter] | None:
    """None if this version lacks the class."""
    found = [one for one in version.definitions if one.key[-1] == node.name and one.symbol.kind == "class"]
    if not found:
        return None
    holder = min(found, key=lambda one: abs(one.detail.start - node.start_line))
    texts = [
        (one.key[-1], "\n".join(version.lines[one.detail.start - 1 : one.detail.end]).strip())
        for one in version.definitions
        if one.key[:-1] == holder.key and one.symbol.kind == "field"
    ]
    by_name_only = "kw_only=True" in holder.detail.decorators + holder.detail.signature
    return list(_parameters(texts, by_name_only=by_name_only))


def _parameters(texts: list[tuple[str, str]], *, by_name_only: bool) -> Iterator[Parameter]:
    for name, text in texts:
        field = _FIELD.fullmatch(_COMMENT.sub("", text))
        if not field or "ClassVar" in field["type"]:
            continue
        value = field["value"] or ""
        options = value[call.end() :] if (call := _OPTIONS.match(value)) else ""
        if "KW_ONLY" in field["type"]:
            by_name_only = True
        elif "init=False" not in options:
            has_default = _DEFAULT_OPTION.search(options) or not _NO_DEFAULT_FIRST.match(options)
            by_position = not by_name_only and "kw_only=True" not in options
            yield Parameter(name, "", bool(value and has_default), "", by_position, True)
