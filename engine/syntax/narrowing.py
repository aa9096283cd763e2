"""The tests that tell more of a local variable's type, and the code in which each is known to have passed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ctxdeck.engine.syntax.scan import Occurrence, Scan
from ctxdeck.engine.syntax.scopes import Scope

Range = tuple[int, int]

_MAX_CONDITIONS = 8
_TESTED = re.compile(rb"\(([A-Za-z_]\w*), \(?([\w.]+(?:, [\w.]+)*)\)?\)")
_CHOICES = ("if_statement", "elif_clause", "ternary_expression", "while_statement")
_EXITS = ("return_statement", "raise_statement", "throw_statement", "continue_statement", "break_statement")
_BLOCKS = ("block", "statement_block")


class TypeTest(NamedTuple):
    name: str
    node: Node
    scope: Scope
    types: list[str]
    """The value has one of these, if the test names any."""
    text: str
    """What follows `facts.NARROWED`."""
    holds: bool = True
    """False if it is written the other way round, as with `!==`."""


def marked_tests(scan: Scan) -> Iterator[TypeTest]:
    for found in scan.narrowings:
        captures, types = found.captures, []
        name, holds = scan.text(captures["name"][0]), "negated" not in captures
        if "guard" in captures:
            text = scan.text(captures["guard"][0]) + "()"
        elif "key" in captures:
            tags = [scan.text(each)[1:-1] for each in (*captures["value"], *_falling_through(found.node))]
            text = "=".join((scan.text(captures["key"][0]), *tags))
            if found.node.type != "switch_case":
                yield TypeTest(name, found.node, found.scope, [], "!" + text, not holds)
        elif len(found.node.children_by_field_name("type")) > 1:
            continue
        else:
            types = [text := scan.text(captures["type"][0])]
        yield TypeTest(name, found.node, found.scope, types, text, holds)


def called_test(scan: Scan, call: Occurrence) -> TypeTest | None:
    """For a call such as `isinstance(value, (Circle, Square))`."""
    found = _TESTED.fullmatch(scan.source, call.captures["callee"][0].end_byte, call.node.end_byte)
    if found is None:
        return None
    types = found[2].decode().split(", ")
    return TypeTest(found[1].decode(), call.node, call.scope, types, " | ".join(types))


def ranges_of(test: TypeTest) -> Iterator[Range]:
    """`holds` is what the condition so far must come to for the test to have passed."""
    node, holds = test.node, test.holds
    if node.type.endswith("_case"):
        yield node.byte_range
        return
    for _ in range(_MAX_CONDITIONS):
        parent = node.parent
        if parent is None:
            return
        operator = parent.child_by_field_name("operator")
        mark = operator.type if operator else parent.type
        if mark in ("!", "not_operator"):
            holds = not holds
        elif mark in (("&&", "and") if holds else ("||", "or")):
            yield node.end_byte, parent.end_byte
        elif mark != "parenthesized_expression":
            yield from _chosen(parent, node, holds)
            return
        node = parent


def _chosen(statement: Node, condition: Node, holds: bool) -> Iterator[Range]:
    """The code that runs only if the condition comes to `holds`."""
    if statement.type == "assert_statement" and holds:
        yield _rest_of_block(statement)
    elif statement.type == "conditional_expression" and statement.named_child(1) == condition:
        yield (
            (statement.start_byte, condition.start_byte)
            if holds
            else (condition.end_byte, statement.end_byte)
        )
    elif statement.type in _CHOICES and statement.child_by_field_name("condition") == condition:
        branch = statement.child_by_field_name("consequence") or statement.child_by_field_name("body")
        if branch and holds:
            yield branch.byte_range
        elif branch:
            last = branch.named_children[-1:] if branch.type in _BLOCKS else [branch]
            leaves = statement.type == "if_statement" and any(each.type in _EXITS for each in last)
            yield branch.end_byte, _rest_of_block(statement)[1] if leaves else statement.end_byte


def _rest_of_block(statement: Node) -> Range:
    return statement.end_byte, (statement.parent or statement).end_byte


def _falling_through(case: Node) -> Iterator[Node]:
    """The values of the empty cases just above one."""
    above = case.prev_named_sibling if case.type == "switch_case" else None
    while above and not above.child_by_field_name("body"):
        if value := above.child_by_field_name("value"):
            yield value
        above = above.prev_named_sibling
