"""Patterns to joins, starting from the node that the query says most about."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from lark import Token

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.graph.cypher.parsing import QueryError, Syntax, name_of
from ctxdeck.engine.graph.cypher.scope import Scope
from ctxdeck.engine.graph.cypher.values import EDGE, NODE, Rows, Value
from ctxdeck.engine.graph.tools.nodes import known_edge_type, known_label, sql_list

MAX_HOPS = 30
INDEXED = ("name", "qualified_name", "file_path")
# How good a start a node makes.
BOUND, LOOKED_UP, FILTERED, RARE_LABEL, LABELLED, UNKNOWN = range(5, -1, -1)
_COMMON_LABELS = ("Function", "Method", "Field", "Variable")


@dataclass
class _Link:
    left: Value
    right: Value
    direction: int
    """1 from left to right, -1 from right to left, 0 either way."""
    table: str
    types: list[str]
    hops: tuple[int, int | None] | None
    properties: Syntax | None


def label_condition(label_sql: str, labels: Syntax) -> str:
    choices = [set(_checked(choice, known_label)) for choice in labels.children]
    if not (common := set.intersection(*choices)):
        raise QueryError(labels, "A node has one label. For either of two, write `:A|B`.")
    return f"({label_sql} IN {sql_list(sorted(common))})"


def _checked(choice: Syntax, check: Callable[[str], str]) -> list[str]:
    names = []
    for token in choice.children:
        try:
            names.append(check(name_of(token)))
        except EngineError as error:
            raise QueryError(token, error.message) from None
    return names


class Matcher:
    """Adds one MATCH to some rows, and its new variables to the scope."""

    def __init__(self, scope: Scope, rows: Rows) -> None:
        self._scope = scope
        self._variables = scope.variables
        self._fresh = scope.statement.fresh
        self._rows = rows
        self._selectivity: dict[Value, int] = {}
        self._labels: list[tuple[Value, Syntax]] = []
        self._properties: list[tuple[Value, Syntax]] = []
        self._links: list[_Link] = []

    def match(self, patterns: list[Syntax], where: Syntax | None) -> None:
        for pattern in patterns:
            nodes = [self._node(node) for node in pattern.children[::2]]
            self._links += map(self._link, pattern.children[1::2], nodes, nodes[1:])
        if where:
            self._weigh(where.children[0])
        scanned = self._join_all()
        conditions = self._rows.conditions
        for node, labels in self._labels:
            label = self._scope.property_of(node, "label", labels).sql
            # The plus keeps SQLite off the label's index, which it takes to be as good as any other.
            conditions.append(label_condition(label if node in scanned else f"+{label}", labels))
        for owner, properties in self._properties:
            conditions += self._equalities(owner, properties)
        single = [link for link in self._links if link.hops is None]
        conditions += [
            f"{one.table}.rowid <> {other.table}.rowid"
            for position, one in enumerate(single)
            for other in single[:position]
            if not one.types or not other.types or set(one.types) & set(other.types)
        ]
        if where:
            conditions.append(self._scope.condition(where.children[0]))

    def _node(self, tree: Syntax) -> Value:
        name, labels, properties = tree.children
        node = self._variables.get(name_of(name)) if name else None
        if node is None:
            alias = self._fresh("n")
            node = Value(f"{alias}.id", NODE, alias)
            self._selectivity[node] = UNKNOWN
            if name:
                self._variables[name_of(name)] = node
        elif node.type != NODE:
            raise QueryError(name, f"`{name}` is not a node.")
        elif node not in self._selectivity:
            self._selectivity[node] = BOUND
            self._rows.conditions.append(f"{node.sql} IS NOT NULL")
        if labels:
            self._labels.append((node, labels))
            common = any(token.title() in _COMMON_LABELS for token in labels.children[0].children)
            self._raise_selectivity(node, LABELLED if common else RARE_LABEL)
        if properties:
            self._properties.append((node, properties))
            indexed = any(name_of(entry.children[0]) in INDEXED for entry in properties.children)
            self._raise_selectivity(node, LOOKED_UP if indexed else FILTERED)
        return node

    def _link(self, tree: Syntax, left: Value, right: Value) -> _Link:
        start, detail, end = tree.children
        name, types, hops, properties = detail.children if detail else (None, None, None, None)
        direction = (end == "->") - (start == "<-")
        names = _checked(types, known_edge_type) if types else []
        link = _Link(left, right, direction, self._fresh("e"), names, hops and _bounds(hops), properties)
        if name and name_of(name) in self._variables:
            raise QueryError(name, f"`{name}` is already defined.")
        if name and hops:
            self._scope.statement.walks.add(name_of(name))
        elif name:
            self._variables[name_of(name)] = Value(f"{link.table}.rowid", EDGE, link.table)
        return link

    def _raise_selectivity(self, node: Value, selectivity: int) -> None:
        if node in self._selectivity:
            self._selectivity[node] = max(self._selectivity[node], selectivity)

    def _weigh(self, condition: Syntax) -> None:
        """A condition on one node alone makes it a better start."""
        if condition.data == "conjunction":
            for part in condition.children:
                self._weigh(part)
            return
        names = {str(one.children[0]).strip("`") for one in condition.find_data("variable")}
        if len(names) == 1 and (node := self._variables.get(names.pop())):
            first = condition.children[0]
            is_equality = condition.data == "membership" or condition.children[1:2] == ["="]
            indexed = is_equality and first.data == "property" and name_of(first.children[1]) in INDEXED
            self._raise_selectivity(node, LOOKED_UP if indexed else FILTERED)

    def _join_all(self) -> set[Value]:
        """Returns the starts that have nothing better than a label to be found by."""
        placed = {node for node, selectivity in self._selectivity.items() if selectivity == BOUND}
        waiting, scanned = list(self._links), set()
        while waiting or len(placed) < len(self._selectivity):
            if reachable := [link for link in waiting if {link.left, link.right} & placed]:
                link = max(reachable, key=lambda link: {link.left, link.right} <= placed)
                waiting.remove(link)
                self._follow(link, placed)
                continue
            start = max(
                (node for node in self._selectivity if node not in placed), key=self._selectivity.__getitem__
            )
            self._rows.join(f"nodes {start.table}")
            placed.add(start)
            if self._selectivity[start] < LOOKED_UP:
                scanned.add(start)
        return scanned

    def _follow(self, link: _Link, placed: set[Value]) -> None:
        forward = link.left in placed
        near, far = (link.left, link.right) if forward else (link.right, link.left)
        direction = link.direction if forward else -link.direction
        if link.hops is None:
            self._rows.join(f"edges {link.table}")
            conditions, reached = self._step(link, near.sql, direction)
            self._rows.conditions += conditions
        else:
            alias = self._fresh("j")
            self._rows.join(f"json_each({self._reachable(link, link.hops, near.sql, direction)}) {alias}")
            reached = f"{alias}.value"
        if far not in placed:
            self._rows.join(f"nodes {far.table}")
            placed.add(far)
        self._rows.conditions.append(f"{far.sql} = {reached}")

    def _step(self, link: _Link, near: str, direction: int) -> tuple[list[str], str]:
        """The conditions on an edge that leaves a node, and the id at its other end."""
        edge = link.table
        if direction:
            this, other = ("source", "target") if direction > 0 else ("target", "source")
            conditions, reached = [f"{edge}.{this} = {near}"], f"{edge}.{other}"
        else:
            conditions = [f"({edge}.source = {near} OR {edge}.target = {near})"]
            reached = f"iif({edge}.source = {near}, {edge}.target, {edge}.source)"
        if link.types:
            conditions.append(f"{edge}.type IN {sql_list(link.types)}")
        if link.properties:
            conditions += self._equalities(Value(f"{edge}.rowid", EDGE, edge), link.properties)
        return conditions, reached

    def _reachable(self, link: _Link, hops: tuple[int, int | None], near: str, direction: int) -> str:
        """Each node at the end of some walk, once. Paths are never listed, so cycles cost nothing."""
        least, most = hops
        walk = self._fresh("w")
        conditions, reached = self._step(link, f"{walk}.node", direction)
        # Without an upper bound the count stops at the lower one, so that each node is met only a few times.
        deeper = f"min({walk}.depth + 1, {least})" if most is None else f"{walk}.depth + 1"
        conditions += [f"{walk}.depth < {most}"] * (most is not None)
        # Walking an edge there and back is not a path.
        elsewhere = f" AND node <> {near}" if least and not direction else ""
        return (
            f"(WITH RECURSIVE {walk}(node, depth) AS (SELECT {near}, 0 UNION SELECT {reached}, {deeper}"
            f" FROM {walk} CROSS JOIN edges {link.table} WHERE {' AND '.join(conditions)})"
            f" SELECT json_group_array(DISTINCT node) FROM {walk} WHERE depth >= {least}{elsewhere})"
        )

    def _equalities(self, owner: Value, properties: Syntax) -> list[str]:
        conditions = []
        for name, expression in (entry.children for entry in properties.children):
            held = self._scope.property_of(owner, name_of(name), name)
            wanted = self._scope.compile(expression)
            self._scope.comparable(held.type, wanted.type, expression)
            conditions.append(f"{held.sql} = {wanted.sql}")
        return conditions


def _bounds(hops: Token) -> tuple[int, int | None]:
    low, dots, high = re.sub(r"[*\s]", "", hops).partition("..")
    if max(len(low), len(high)) > len(str(MAX_HOPS)) or max(int(low or 0), int(high or 0)) > MAX_HOPS:
        raise QueryError(hops, f"A bound may be at most {MAX_HOPS}. Leave the upper one out for any length.")
    least = int(low or 1)
    most = int(high) if high else least if low and not dots else None
    if most is not None and most < least:
        raise QueryError(hops, "The upper bound lies below the lower one.")
    return least, most
