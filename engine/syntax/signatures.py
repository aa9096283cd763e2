"""What each function of a file accepts, read only when two versions of the file are compared."""

import re

from tree_sitter import Node

from ctxdeck.engine.syntax.grammar import Captures
from ctxdeck.engine.syntax.model import Parameter, Signature
from ctxdeck.engine.syntax.scan import Scan
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, Definition

_LAYOUT = re.compile(r" \B|\B ")
_MAX_ERROR_NODES = 500


def read_signatures(scan: Scan) -> list[Signature]:
    return [_signature(scan, one) for one in scan.definitions if one.kind in CALLABLE_KINDS]


def first_error_line(root: Node) -> int:
    """0 if the grammar accepts the whole file."""
    if not root.has_error:
        return 0
    node = root
    while not node.is_error and (inner := next((one for one in node.children if one.has_error), None)):
        node = inner
    return node.start_point[0] + 1


def error_spans(root: Node) -> list[tuple[int, int]]:
    spans, nodes = [], [root] * root.has_error
    for node in nodes:
        inner = [one for one in node.children if one.has_error]
        if node.is_error or not inner or len(nodes) > _MAX_ERROR_NODES:
            spans.append((node.start_point[0] + 1, node.end_point[0] + 1))
        else:
            nodes += inner
    return spans


def _signature(scan: Scan, function: Definition) -> Signature:
    parameters: list[Parameter] = []
    for name, node, captures in function.parameters:
        # In `a => b => c` both functions end together, and share a scope.
        if 0 <= function.body_start <= node.start_byte:
            break
        is_after_rest = any(one.collects for one in parameters)
        parameters.append(_parameter(scan, name, node, captures, is_after_rest=is_after_rest))
    first = function.parameters[0][1].start_byte if function.parameters else function.body_start
    words = scan.source[function.start : max(first, function.name_start)].replace(b"(", b" ").split()
    returns, is_declaration = _type(scan, function.captures), "signature" in function.captures
    return Signature(function.name, function.line, parameters, returns, b"async" in words, is_declaration)


def _parameter(scan: Scan, name: str, node: Node, captures: Captures, *, is_after_rest: bool) -> Parameter:
    text, siblings = scan.text(node), node.parent.children if node.parent else []
    before = {one.type for one in siblings if one.start_byte < node.start_byte}
    after = {one.type for one in siblings if one.start_byte > node.start_byte}
    is_block = node.type == "block_parameter"
    has_default = any(child.type in ("=", "?", "equals_value_clause") for child in node.children)
    is_starred = text.startswith("*") and ("name" in captures or "type" not in captures)
    is_rest = "rest" in captures or is_starred or text.startswith("...") or text.endswith("...")
    # The type of a rest is not that of one argument, so the queries leave it out.
    declared = node.child_by_field_name("type") if is_rest and "type" not in captures else None
    return Parameter(
        name.lstrip("$"),
        _type(scan, {"type": [declared]} if declared else captures),
        optional=is_block or has_default or "optional" in captures or bool(node.child_by_field_name("value")),
        collects="named" if is_starred and text.startswith("**") else "positional" if is_rest else "",
        by_position=not (
            is_block or is_after_rest or node.type == "keyword_parameter" or "keyword_separator" in before
        ),
        by_name="positional_separator" not in after,
    )


def _type(scan: Scan, captures: Captures) -> str:
    """Without its layout, which a formatter may change."""
    written = _LAYOUT.sub("", " ".join(scan.text(captures["type"][0]).split())) if "type" in captures else ""
    return written.removeprefix(":").replace("'", '"')
