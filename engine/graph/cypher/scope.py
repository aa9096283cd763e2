"""The variables in scope and the type checks, which expressions, calls and patterns all compile against."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

from lark import Token

from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.graph.cypher.parsing import QueryError, Syntax
from ctxdeck.engine.graph.cypher.values import (
    ANY,
    EDGE_PROPERTIES,
    NODE,
    Kind,
    Statement,
    Type,
    Value,
    Variables,
    table_of,
)

_NOUNS: dict[Kind, str] = {"text": "text", "bool": "true or false", "edge": "a relationship"}


@dataclass(frozen=True)
class Scope(ABC):
    statement: Statement
    variables: Variables
    aggregates: bool = False
    """Whether an aggregate may stand here."""

    @abstractmethod
    def _value_of(self, tree: Syntax) -> Value: ...

    @abstractmethod
    def count_matches(self, patterns: list[Syntax]) -> Value: ...

    def compile(self, tree: Syntax, *kinds: Kind) -> Value:
        """With `kinds`, the value must be one of them: a query that could only give nothing is an error."""
        value = self._value_of(tree)
        if kinds and value.type.kind not in (*kinds, "any"):
            wanted = " or ".join(map(_noun, kinds))
            raise QueryError(tree, f"This is {_noun(value.type.kind)}, where {wanted} is needed.")
        return value

    def condition(self, tree: Syntax) -> str:
        return self.compile(tree, "bool").sql

    def within(self, variables: Variables) -> Self:
        return replace(self, variables=variables, aggregates=False)

    def property_of(self, owner: Value, name: Token | str, at: Syntax | Token) -> Value:
        if not owner.type.is_entity:
            raise QueryError(at, "Only a node or a relationship has properties.")
        known = self.statement.node_properties if owner.type == NODE else EDGE_PROPERTIES
        if name not in known:
            raise QueryError(
                at, f"There is no property `{name}`.{did_you_mean(name, known)} Valid: {', '.join(known)}."
            )
        template, kind = known[name]
        return Value(self.on_row(owner, template), kind)

    def on_row(self, owner: Value, template: str) -> str:
        if owner.table:
            return template.format(owner.table)
        alias = self.statement.fresh("n")
        row = f"{table_of(owner.type)} {alias} WHERE {alias}.rowid = {owner.sql}"
        return f"(SELECT {template.format(alias)} FROM {row})"

    def comparable(self, left: Type, right: Type, at: Syntax | Token) -> None:
        kinds = {left.kind, right.kind}
        if len(kinds) > 1 and "any" not in kinds and kinds != {"bool", "number"}:
            raise QueryError(at, f"This compares {_noun(left.kind)} with {_noun(right.kind)}.")

    def common_type(self, values: list[Value], at: Syntax) -> Type:
        types = {value.type for value in values if value.type != ANY}
        if len(types) > 1 and any(kind.is_entity or kind.is_json for kind in types):
            raise QueryError(
                at, "Nodes, relationships and lists cannot be mixed with values of another type."
            )
        return types.pop() if len(types) == 1 else ANY


def _noun(kind: Kind) -> str:
    return _NOUNS.get(kind, f"a {kind}")
