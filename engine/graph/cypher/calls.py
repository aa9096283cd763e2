"""Function calls and aggregates to SQL."""

from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.cypher.functions import FUNCTIONS
from ctxdeck.engine.graph.cypher.parsing import QueryError, Syntax, name_of
from ctxdeck.engine.graph.cypher.scope import Scope
from ctxdeck.engine.graph.cypher.values import (
    ANY,
    BOOL,
    EDGE_PROPERTIES,
    MAP,
    NODE,
    NUMBER,
    STORED_PROPERTIES,
    TEXT,
    TEXTS,
    Kind,
    Type,
    Value,
)

AGGREGATES = ("count", "sum", "avg", "min", "max", "collect")
# Those whose SQL depends on the type of their argument.
_SPECIAL = (
    "labels",
    "type",
    "id",
    "keys",
    "properties",
    "size",
    "length",
    "head",
    "last",
    "coalesce",
    "exists",
)
_SCALARS: tuple[Kind, ...] = ("text", "number", "bool")
_BY_LOWER_CASE = {name.lower(): name for name in FUNCTIONS}


def is_aggregate(tree: Syntax) -> bool:
    return tree.data == "call" and name_of(tree.children[0]).lower() in AGGREGATES


class Calls:
    def __init__(self, scope: Scope, tree: Syntax) -> None:
        self._scope = scope
        self._tree = tree
        token, self._distinct, *self._arguments = tree.children
        self._spelt = name_of(token)
        self._name = self._spelt.lower()

    def compile(self) -> Value:
        if self._name in AGGREGATES:
            return self._aggregate()
        if self._distinct:
            raise QueryError(self._distinct, "Only an aggregate takes DISTINCT.")
        if self._name in _SPECIAL:
            value: Value = getattr(self, f"_{self._name}")()
            return value
        if self._name in _BY_LOWER_CASE:
            return self._scalar(_BY_LOWER_CASE[self._name])
        known = [*AGGREGATES, *_SPECIAL, *FUNCTIONS]
        advice = f"{did_you_mean(self._spelt, known)} Valid: {', '.join(known)}."
        raise QueryError(self._tree, f"There is no function `{self._spelt}`.{advice}")

    def _check_count(self, least: int, most: int) -> None:
        if not least <= len(self._arguments) <= most:
            wanted = f"{least} to " * (least < most) + counted(most, "argument")
            raise QueryError(self._tree, f"`{self._spelt}` takes {wanted}.")

    def _only(self, *kinds: Kind) -> Value:
        self._check_count(1, 1)
        return self._scope.compile(self._arguments[0], *kinds)

    def _aggregate(self) -> Value:
        if not self._scope.aggregates:
            raise QueryError(
                self._tree, "An aggregate belongs in WITH or RETURN. To filter on one, name it in a WITH."
            )
        self._scope = self._scope.within(self._scope.variables)
        distinct = "DISTINCT " if self._distinct else ""
        if self._name == "count":
            every_row = not distinct and [one.data for one in self._arguments] == ["everything"]
            return Value("count(*)" if every_row else f"count({distinct}{self._only().sql})", NUMBER)
        if self._name == "collect":
            item = self._only()
            # Over no rows, SQLite gives null without asking the aggregate.
            return Value(
                f"ifnull(cypher_collect({distinct}json_quote({item.as_item})), '[]')", Type("list", item.type)
            )
        if self._name in ("min", "max"):
            value = self._only(*_SCALARS)
            return Value(f"{self._name}({value.sql})", value.type)
        total = f"{self._name}({distinct}{self._only('number').sql})"
        return Value(f"ifnull({total}, 0)" if self._name == "sum" else total, NUMBER)

    def _scalar(self, name: str) -> Value:
        function = FUNCTIONS[name]
        self._check_count(len(function.takes) - function.optional, len(function.takes))
        also: tuple[Kind, ...] = ("list",) if name == "reverse" else ()
        values = [
            self._scope.compile(argument, *(_SCALARS if kind == ANY else (kind.kind,)), *also)
            for argument, kind in zip(self._arguments, function.takes, strict=False)
        ]
        if values[0].type.is_json:
            return Value(f"cypher_reverse_list({values[0].sql})", values[0].type)
        if name == "toString" and values[0].type == BOOL:
            return Value(f"(CASE {values[0].sql} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END)", TEXT)
        return Value(f"cypher_{name}({', '.join(value.sql for value in values)})", function.gives)

    def _labels(self) -> Value:
        label = self._scope.property_of(self._only("node"), "label", self._tree)
        return Value(f"nullif(json_array({label.sql}), '[null]')", TEXTS)

    def _type(self) -> Value:
        return self._scope.property_of(self._only("edge"), "type", self._tree)

    def _id(self) -> Value:
        return Value(f"(+{self._only('node', 'edge').sql})", NUMBER)

    def _properties(self) -> Value:
        owner = self._only("node", "edge")
        if not owner.type.is_entity:
            return Value("NULL", MAP)
        entries = []
        for name, (sql, kind) in (STORED_PROPERTIES if owner.type == NODE else EDGE_PROPERTIES).items():
            entries.append(
                f"'{name}', "
                + (f"json(iif({sql}, 'true', 'false'))" if kind == BOOL else Value(sql, kind).as_item)
            )
        # Patching an empty object drops the nulls.
        entry = (
            f"iif({{0}}.rowid NOTNULL, json_patch(json_object(), json_object({', '.join(entries)})), NULL)"
        )
        return Value(self._scope.on_row(owner, entry), MAP)

    def _keys(self) -> Value:
        return Value(f"cypher_keys({self._properties().sql})", TEXTS)

    def _size(self) -> Value:
        if [one.data for one in self._arguments] == ["inline_pattern"]:
            return self._scope.count_matches(self._arguments)
        value = self._only("text", "list")
        return Value(f"{'json_array_length' if value.type.is_json else 'length'}({value.sql})", NUMBER)

    _length = _size

    def _head(self) -> Value:
        items = self._only("list")
        return Value(f"cypher_item({items.sql}, {0 if self._name == 'head' else -1})", items.type.item or ANY)

    _last = _head

    def _coalesce(self) -> Value:
        self._check_count(1, 100)
        values = [self._scope.compile(argument) for argument in self._arguments]
        kind = self._scope.common_type(values, self._tree)
        return Value(f"coalesce({', '.join(value.sql for value in values)}, NULL)", kind)

    def _exists(self) -> Value:
        value = self._only()
        return (
            value
            if self._arguments[0].data == "inline_pattern"
            else Value(f"({value.sql} IS NOT NULL)", BOOL)
        )
