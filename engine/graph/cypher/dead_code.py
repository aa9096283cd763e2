"""Telling a query for unused code by its form, and finding the symbols in its rows."""

from typing import Any

from lark import Token

from ctxdeck.engine.graph.cypher.parsing import Syntax, name_of, parse
from ctxdeck.engine.graph.schema import EDGE_TYPES
from ctxdeck.engine.graph.tools.accounting import has_name
from ctxdeck.engine.graph.tools.nodes import USES, Node
from ctxdeck.engine.graph.tools.view import View

_NONE = (("=", "0"), ("<=", "0"), ("<", "1"))


def asks_for_unused(query: str) -> bool:
    """Whether it tests that an in-degree is 0, or that edges of use are absent."""
    tree = parse(query)
    words = {token.upper() for token in tree.scan_values(lambda value: isinstance(value, Token))}
    is_of_uses = bool(words.intersection(USES)) or ("<-" in words and not words.intersection(EDGE_TYPES))
    for part in tree.iter_subtrees():
        children: list[Any] = part.children or [None]
        first, *rest = children
        if part.data == "comparison" and (rest[0], *rest[1].children[:1]) in _NONE:
            if name_of(first.children[1]) == "in_degree" if first.data == "property" else is_of_uses:
                return True
        elif is_of_uses and _denies_a_match(part.data, first, rest):
            return True
    return False


def _denies_a_match(rule: str, first: Syntax, rest: list[Any]) -> bool:
    if rule == "null_test":
        return first.data == "variable" and not rest[0]
    return rule == "not_" and any(one.data in ("inline_pattern", "subquery") for one in first.iter_subtrees())


def symbols_in(view: View, rows: list[list[Any]]) -> list[Node]:
    """The first of each row, whether it is given as a node or by its name."""
    found: dict[int, Node] = {}
    for row in rows:
        texts = [cell for cell in row if isinstance(cell, str)]
        given = [cell["qualified_name"] for cell in row if isinstance(cell, dict) and "handle" in cell]
        for name in given or texts:
            nodes = list(filter(has_name, view.nodes("name = ?1 OR qualified_name = ?1", name)))
            nodes = [node for node in nodes if node.file_path in texts] or nodes
            # Of several of that name, those that nothing calls are meant.
            nodes = [node for node in nodes if len(nodes) == 1 or not view.sources(node, "CALLS")]
            found.update((node.id, node) for node in nodes)
            if nodes:
                break
    return list(found.values())
