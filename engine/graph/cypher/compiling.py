"""Clauses to SQL. Each WITH ends a SELECT, which the next one reads from."""

from dataclasses import dataclass

from ctxdeck.engine.graph.cypher.calls import is_aggregate
from ctxdeck.engine.graph.cypher.expressions import MAX_INTEGER_DIGITS, Expressions
from ctxdeck.engine.graph.cypher.parsing import QueryError, Syntax, name_of, parse
from ctxdeck.engine.graph.cypher.patterns import Matcher
from ctxdeck.engine.graph.cypher.values import ANY, NODE, Rows, Statement, Type, Value, Variables

MAX_CLAUSES = 50


@dataclass(frozen=True)
class Select:
    sql: str
    columns: list[str]
    types: list[Type]


def compile_query(text: str, statement: Statement) -> Select:
    tree = parse(text)
    queries, unions = tree.children[::2], tree.children[1::2]
    clauses = [clause for query in queries for clause in query.children]
    if len(clauses) > MAX_CLAUSES:
        raise QueryError(clauses[MAX_CLAUSES], f"A query may have at most {MAX_CLAUSES} clauses.")
    first, *others = [_Query(text, statement).compile(query) for query in queries]
    sql, types = f"SELECT * FROM ({first.sql})" if others else first.sql, first.types
    for union, other in zip(unions, others, strict=True):
        if other.columns != first.columns:
            raise QueryError(
                union, "Both sides of a UNION must return the same columns. Name them alike with AS."
            )
        merge = Expressions(statement, {}).common_type
        types = [
            merge([Value("", one), Value("", two)], union)
            for one, two in zip(types, other.types, strict=True)
        ]
        sql += f" UNION {'ALL ' if union.children[0] else ''}SELECT * FROM ({other.sql})"
    return Select(sql, first.columns, types)


class _Query:
    def __init__(self, text: str, statement: Statement) -> None:
        self._text = text
        self._statement = statement
        self._stages: list[str] = []
        self._rows = Rows()
        self._variables: Variables = {}

    @property
    def _expressions(self) -> Expressions:
        return Expressions(self._statement, self._variables)

    def compile(self, query: Syntax) -> Select:
        *clauses, returned = query.children
        for clause in clauses:
            {"match": self._match, "unwind": self._unwind, "with_": self._with}[clause.data](clause)
        last = self._project(returned.children[0], final=True)
        stages = f"WITH {', '.join(self._stages)} " if self._stages else ""
        return Select(stages + last.sql, last.columns, last.types)

    def _match(self, clause: Syntax) -> None:
        optional, patterns, where = clause.children
        if not optional:
            Matcher(self._expressions, self._rows).match(patterns.children, where)
            return
        # SQLite has no lateral join, but a table function may look left. So the matches travel as JSON.
        inner, variables = Rows(), dict(self._variables)
        Matcher(self._expressions.within(variables), inner).match(patterns.children, where)
        added = {name: value for name, value in variables.items() if name not in self._variables}
        ids, alias = ", ".join(value.sql for value in added.values()), self._statement.fresh("j")
        self._rows.left_join(
            f"json_each((SELECT json_group_array(json_array({ids})){inner.sql})) {alias}", "1"
        )
        for position, (name, value) in enumerate(added.items()):
            self._bind(name, Value(f"({alias}.value ->> {position})", value.type))

    def _unwind(self, clause: Syntax) -> None:
        expression, name = clause.children
        if name_of(name) in self._variables:
            raise QueryError(name, f"`{name}` is already defined.")
        items, alias = self._expressions.compile(expression, "list"), self._statement.fresh("j")
        self._rows.join(f"json_each({items.sql}) {alias}")
        self._bind(name_of(name), Value(f"{alias}.value", items.type.item or ANY))

    def _with(self, clause: Syntax) -> None:
        projection, where = clause.children
        select, stage = self._project(projection, final=False), self._statement.fresh("s")
        self._stages.append(f"{stage} AS MATERIALIZED ({select.sql})")
        self._rows, self._variables = Rows([stage]), {}
        for position, (name, kind) in enumerate(zip(select.columns, select.types, strict=True)):
            self._bind(name, Value(f"{stage}.c{position}", kind))
        if where:
            self._rows.conditions.append(self._expressions.condition(where.children[0]))

    def _bind(self, name: str, value: Value) -> None:
        self._variables[name] = self._rows.attach(self._statement, value)

    def _project(self, projection: Syntax, *, final: bool) -> Select:
        distinct, listed, order, skip, limit = projection.children
        items = self._items(listed, final=final)
        keys = {name: tree for name, tree in items.items() if not _has_aggregate(tree)}
        aggregating = len(keys) < len(items)
        expressions = Expressions(self._statement, self._variables, aggregates=aggregating)
        values = {name: expressions.compile(tree) for name, tree in items.items()}
        for tree in items.values() if aggregating else ():
            self._check_grouped(tree, keys, ())
        columns = ", ".join(f"{value.sql} AS c{position}" for position, value in enumerate(values.values()))
        sql = f"SELECT {'DISTINCT ' if distinct else ''}{columns}{self._rows.sql}"
        if aggregating and keys:
            sql += f" GROUP BY {', '.join(str(list(items).index(key) + 1) for key in keys)}"
        sort_keys = []
        sorting = Expressions(self._statement, {**self._variables, **values}, aggregates=aggregating)
        for expression, way in (key.children for key in order.children) if order else ():
            if expression.data == "literal":
                raise QueryError(
                    expression, "ORDER BY takes a column's name or an expression, not a constant."
                )
            if aggregating or distinct:
                self._check_grouped(expression, keys, tuple(values))
            suffix = "DESC NULLS FIRST" if way and way.type == "DESCENDING" else "ASC NULLS LAST"
            sort_keys += [f"{sql} {suffix}" for sql in _sortable(sorting, sorting.compile(expression))]
        if order or (aggregating and keys):
            # Ties would otherwise fall by row id, which depends on the order of past edits.
            sort_keys += [sql for key in keys for sql in _sortable(sorting, values[key])]
            sql += f" ORDER BY {', '.join(sort_keys)}"
        if skip or limit:
            sql += f" LIMIT {_count(limit) if limit else -1} OFFSET {_count(skip) if skip else 0}"
        return Select(sql, list(values), [value.type for value in values.values()])

    def _items(self, listed: Syntax, *, final: bool) -> dict[str, Syntax]:
        items: dict[str, Syntax] = {}
        for item in listed.children:
            if item.data == "everything":
                if not self._variables:
                    raise QueryError(item, "There are no variables for `*` to stand for.")
                items = {name: Syntax("variable", [name]) for name in sorted(self._variables)}
                continue
            expression, alias = item.children
            if alias or expression.data == "variable":
                name = name_of(alias or expression.children[0])
            elif final:
                name = self._text[item.meta.start_pos : item.meta.end_pos]
            else:
                raise QueryError(item, "In WITH, an expression needs a name: add `AS name`.")
            if name in items:
                raise QueryError(item, f"Two columns are named `{name}`.")
            items[name] = expression
        return items

    def _check_grouped(self, tree: Syntax, keys: dict[str, Syntax], names: tuple[str, ...]) -> None:
        """SQLite would take a value from some row of the group, and say nothing."""
        if is_aggregate(tree) or tree in keys.values():
            return
        if tree.data in ("variable", "node", "inline_node") and tree.children[0]:
            name = name_of(tree.children[0])
            is_key = Syntax("variable", [name]) in keys.values()
            if name in self._variables and name not in names and not is_key:
                raise QueryError(
                    tree, f"`{name}` has no single value in a group. Make this a column of its own."
                )
        for child in tree.children:
            if isinstance(child, Syntax):
                self._check_grouped(child, keys, names)


def _has_aggregate(tree: Syntax) -> bool:
    return is_aggregate(tree) or any(_has_aggregate(one) for one in tree.children if isinstance(one, Syntax))


def _sortable(expressions: Expressions, value: Value) -> list[str]:
    if value.type != NODE:
        return [value.sql]
    return [expressions.on_row(value, f"{{0}}.{column}") for column in ("file_path", "start_line", "name")]


def _count(tree: Syntax) -> int:
    digits = tree.children[0] if tree.data == "literal" else ""
    if not digits.isdigit() or len(digits) > MAX_INTEGER_DIGITS:
        raise QueryError(tree, "SKIP and LIMIT take a whole number.")
    return int(digits)
