"""Expressions to SQL. No operand is written twice, so the SQL grows only as fast as the query."""

import re
from collections.abc import Callable

from ctxdeck.engine.graph.cypher.calls import Calls
from ctxdeck.engine.graph.cypher.parsing import QueryError, Syntax, name_of
from ctxdeck.engine.graph.cypher.patterns import Matcher, label_condition
from ctxdeck.engine.graph.cypher.scope import Scope
from ctxdeck.engine.graph.cypher.values import ANY, BOOL, NUMBER, TEXT, Kind, Rows, Type, Value

MAX_INTEGER_DIGITS = 18

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_TEXT_TESTS = {
    "CONTAINS": "(instr({}, {}) > 0)",
    "STARTS_WITH": "(instr({}, {}) = 1)",
    "ENDS_WITH": "cypher_ends_with({}, {})",
    "=~": "cypher_matches({}, {})",
}
_CONNECTIVES = {"conjunction": " AND ", "disjunction": " OR ", "exclusion": " <> "}
_QUANTIFIERS = {"any": "{} > 0", "none": "{} = 0", "single": "{} = 1", "all": "{} = 0"}


class Expressions(Scope):
    def _value_of(self, tree: Syntax) -> Value:
        handler: Callable[[Syntax], Value] = getattr(self, f"_{tree.data}")
        return handler(tree)

    def count_matches(
        self, patterns: list[Syntax], where: Syntax | None = None, *, exists: bool = False
    ) -> Value:
        rows = Rows()
        Matcher(self.within(dict(self.variables)), rows).match(patterns, where)
        if exists:
            return Value(f"EXISTS (SELECT 1{rows.sql})", BOOL)
        return Value(f"(SELECT count(*){rows.sql})", NUMBER)

    def _variable(self, tree: Syntax) -> Value:
        name = name_of(tree.children[0])
        if name in self.statement.walks and name not in self.variables:
            advice = "Filter its edges with a map, as in [:CALLS*1..3 {confidence: 'resolved'}]."
            raise QueryError(tree, f"A variable-length relationship has no value here. {advice}")
        if name not in self.variables:
            known = f" In scope: {', '.join(self.variables)}." if self.variables else ""
            raise QueryError(tree, f"`{name}` is not defined.{known}")
        return self.variables[name]

    def _literal(self, tree: Syntax) -> Value:
        token = tree.children[0]
        if token.type == "STRING":
            text = (
                _ESCAPE.sub(_unescape, token[1:-1])
                .encode("utf-16", "surrogatepass")
                .decode("utf-16", "replace")
            )
            return Value(self.statement.constant(text), TEXT)
        if token.type == "NUMBER":
            if token.isdigit() and len(token) > MAX_INTEGER_DIGITS:
                raise QueryError(token, "This number is too large.")
            return Value(self.statement.constant(int(token) if token.isdigit() else float(token)), NUMBER)
        if token.type == "NULL":
            return Value("NULL", ANY)
        return Value(self.statement.constant(token.lower() == "true"), BOOL)

    def _list_(self, tree: Syntax) -> Value:
        items = [self.compile(child) for child in tree.children]
        kind = self.common_type(items, tree)
        array = f"json_array({', '.join(item.as_item for item in items)})"
        return Value(f"cypher_bounded({array})", Type("list", kind))

    def _property(self, tree: Syntax) -> Value:
        owner, name = tree.children
        return self.property_of(self.compile(owner), name_of(name), name)

    def _subscript(self, tree: Syntax) -> Value:
        items, position = self.compile(tree.children[0], "list"), self.compile(tree.children[1], "number")
        return Value(f"cypher_item({items.sql}, {position.sql})", items.type.item or ANY)

    def _label_test(self, tree: Syntax) -> Value:
        node = self.compile(tree.children[0], "node")
        return Value(label_condition(self.property_of(node, "label", tree).sql, tree.children[1]), BOOL)

    def _conjunction(self, tree: Syntax) -> Value:
        return Value(f"({_CONNECTIVES[tree.data].join(map(self.condition, tree.children))})", BOOL)

    _disjunction = _exclusion = _conjunction

    def _not_(self, tree: Syntax) -> Value:
        return Value(f"(NOT {self.condition(tree.children[0])})", BOOL)

    def _negative(self, tree: Syntax) -> Value:
        return Value(f"(- {self.compile(tree.children[1], 'number').sql})", NUMBER)

    def _null_test(self, tree: Syntax) -> Value:
        operand, negated, _ = tree.children
        return Value(f"({self.compile(operand).sql} IS {'NOT ' if negated else ''}NULL)", BOOL)

    def _comparison(self, tree: Syntax) -> Value:
        first, operator, second = tree.children
        if template := _TEXT_TESTS.get(operator.type) or _TEXT_TESTS.get(operator):
            # A list is searched as its JSON, which suits `f.decorators CONTAINS 'route'`.
            left = (
                self.compile(first, "text", "list")
                if operator.type == "CONTAINS"
                else self.compile(first, "text")
            )
            return Value(template.format(left.sql, self.compile(second, "text").sql), BOOL)
        left, right = self.compile(first), self.compile(second)
        self.comparable(left.type, right.type, operator)
        return Value(f"({left.sql} {operator} {right.sql})", BOOL)

    def _membership(self, tree: Syntax) -> Value:
        item, items = self.compile(tree.children[0]), self.compile(tree.children[1], "list")
        self.comparable(item.type, items.type.item or ANY, tree.children[1])
        return Value(f"({item.sql} IN (SELECT value FROM json_each((SELECT {items.sql}))))", BOOL)

    def _arithmetic(self, tree: Syntax) -> Value:
        first, operator, second = tree.children
        kinds: tuple[Kind, ...] = ("number", "text", "list") if operator == "+" else ("number",)
        left, right = self.compile(first, *kinds), self.compile(second, *kinds)
        if operator != "+" or left.type == right.type == NUMBER:
            return Value(f"({left.sql} {operator} {right.sql})", NUMBER)
        if left.type.is_json or right.type.is_json:
            return Value(f"cypher_join_lists({left.sql}, {right.sql})", self.common_type([left, right], tree))
        return Value(f"cypher_add({left.sql}, {right.sql})", TEXT if TEXT in (left.type, right.type) else ANY)

    def _case(self, tree: Syntax) -> Value:
        subject, *branches, otherwise = tree.children
        tested = self.compile(subject) if subject else None
        parts, results = [tested.sql] if tested else [], []
        for when, then in (branch.children for branch in branches):
            test = self.compile(when)
            self.comparable(test.type, tested.type if tested else BOOL, when)
            results.append(self.compile(then))
            parts.append(f"WHEN {test.sql} THEN {results[-1].sql}")
        if otherwise:
            results.append(self.compile(otherwise))
            parts.append(f"ELSE {results[-1].sql}")
        return Value(f"(CASE {' '.join(parts)} END)", self.common_type(results, tree))

    def _quantified(self, tree: Syntax) -> Value:
        word, name, source, where = tree.children
        items, alias = self.within(self.variables).compile(source, "list"), self.statement.fresh("j")
        inner = self.within(
            {**self.variables, name_of(name): Value(f"{alias}.value", items.type.item or ANY)}
        )
        test = inner.condition(where.children[0]) + " IS NOT TRUE" * (word.lower() == "all")
        count = f"(SELECT count(*) FROM json_each({items.sql}) {alias} WHERE {test})"
        return Value(f"({_QUANTIFIERS[word.lower()].format(count)})", BOOL)

    def _subquery(self, tree: Syntax) -> Value:
        word, patterns, where = tree.children
        return self.count_matches(patterns.children, where, exists=word.lower() == "exists")

    def _inline_pattern(self, tree: Syntax) -> Value:
        return self.count_matches([tree], exists=True)

    def _call(self, tree: Syntax) -> Value:
        return Calls(self, tree).compile()

    def _everything(self, tree: Syntax) -> Value:
        raise QueryError(tree, "Only `count` takes `*`.")


def _unescape(found: re.Match[str]) -> str:
    """An unknown escape stays as it is, so that `'\\w+'` means in a regex what its writer meant."""
    return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _ESCAPED.get(found[1], found[0])
