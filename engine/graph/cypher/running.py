"""Running a query against a deadline, and turning its rows back into Cypher's values."""

import functools
import time
from collections.abc import Callable
from typing import Any

import msgspec

from ctxdeck.engine.api.structure import CypherParams, Table
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.graph.cypher.compiling import Select, compile_query
from ctxdeck.engine.graph.cypher.dead_code import asks_for_unused, symbols_in
from ctxdeck.engine.graph.cypher.functions import FUNCTIONS, HELPERS, Collect, TooLarge
from ctxdeck.engine.graph.cypher.parsing import QueryError
from ctxdeck.engine.graph.cypher.values import NODE_PROPERTIES, TEXT, Statement, Type
from ctxdeck.engine.graph.tools.formatting import MAX_TEXT_CHARS, as_json
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.unused import doubt_lines, doubts_about
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.storage.sqlite import is_damage, sqlite3

DEADLINE_SECONDS = 10.0
DEFAULT_ROWS = 1000
MAX_RESULT_CHARS = 64_000_000
MAX_CELL_CHARS = 2000
STEPS_BETWEEN_CHECKS = 2000
_NODE_FIELDS = ("name", "label", "qualified_name", "file_path", "start_line", "end_line", "handle")
_TOO_LARGE = "A value or the result grew too large. Return less, or aggregate with count."


def run_query(view: View, params: CypherParams) -> tuple[Table, str]:
    missed = params.graph == "missed"
    statement = Statement({**NODE_PROPERTIES, "reason": ("{0}.reason", TEXT)} if missed else NODE_PROPERTIES)
    try:
        select = compile_query(params.query, statement)
    except QueryError as error:
        raise error.located(params.query) from None
    run = _Run(view, statement, _missed_files(view, statement) if missed else "")
    limit = params.max_rows or DEFAULT_ROWS
    rows = run.fetch(select, limit + 1)
    cells = [list(map(run.decoded, row, select.types)) for row in rows[:limit]]
    table = Table(select.columns, cells, len(rows) > limit)
    lines = _render(view, table, whole=params.max_rows is not None)
    if not missed and asks_for_unused(params.query):
        nodes = symbols_in(view, table.rows[: len(lines) - 2])
        doubts = doubts_about(view, nodes)
        table = msgspec.structs.replace(
            table, doubts={one.handle: doubts[one.id] for one in nodes if doubts.get(one.id)}
        )
        notes = doubt_lines(view, nodes, doubts) or [
            "Uses without an edge are not seen. Return the symbols to have them checked."
        ] * bool(rows)
        lines += notes
    return table, "\n".join(lines)


def _missed_files(view: View, statement: Statement) -> str:
    """Tables that stand in for the graph's own, with a File for each one that was skipped or not parsed."""
    files = sorted((record.path, record.reason) for record in view.index.files.values() if record.reason)
    given = {"id": "key + 1", "label": "'File'", "name": "value ->> 2"}
    given |= dict.fromkeys(("qualified_name", "file_path"), "value ->> 0")
    columns = ", ".join(f"{given.get(name, 'NULL')} AS {name}" for name in Node._fields)
    listing = statement.constant(as_json([(path, reason, path.rpartition("/")[2]) for path, reason in files]))
    return (
        f"WITH nodes AS MATERIALIZED (SELECT key + 1 AS rowid, value ->> 1 AS reason, {columns}"
        f" FROM json_each({listing})),"
        " edges AS (SELECT rowid, * FROM main.edges WHERE 0) "
    )


class _Run:
    def __init__(self, view: View, statement: Statement, prelude: str) -> None:
        self._view = view
        self._arguments = statement.arguments
        self._deadline = time.monotonic() + DEADLINE_SECONDS
        self._prelude = prelude
        self._failure: Exception | None = None
        self._compiled = functools.lru_cache(64)(view.text.compile_pattern)
        self._node = functools.cache(self._load_node)

    def fetch(self, select: Select, limit: int) -> list[Any]:
        db = self._view.db
        functions = {name: one.run for name, one in FUNCTIONS.items()} | HELPERS | {"matches": self._matches}
        for name, function in functions.items():
            db.create_function(f"cypher_{name}", -1, self._guarded(name, function), deterministic=True)
        db.create_aggregate("cypher_collect", 1, Collect)  # type: ignore[arg-type]
        db.set_progress_handler(self._is_late, STEPS_BETWEEN_CHECKS)
        cursor, rows, size = db.cursor(), list[Any](), 0
        try:
            sql = f"{self._prelude}SELECT * FROM ({select.sql})" if self._prelude else select.sql
            cursor.execute(sql, self._arguments)
            while len(rows) < limit and (row := cursor.fetchone()) is not None:
                rows.append(row)
                size += sum(len(cell) for cell in row if isinstance(cell, str))
                if size > MAX_RESULT_CHARS:
                    raise EngineError("bad_query", _TOO_LARGE)
            return rows
        except (sqlite3.DatabaseError, OverflowError) as error:
            if is_damage(error) and "JSON" not in str(error):
                raise
            raise self._explained(error) from None
        finally:
            cursor.close()
            db.set_progress_handler(None, 0)

    def decoded(self, cell: Any, kind: Type) -> Any:
        if cell is None:
            return None
        if kind.is_json:
            content = msgspec.json.decode(cell) if isinstance(cell, str) else cell
            return [self.decoded(item, kind.item) for item in content] if kind.item else content
        if kind.kind == "node":
            return self._node(cell)
        if kind.kind == "edge":
            ((name, line, confidence),) = self._view.rows(
                "SELECT type, line, confidence FROM edges WHERE rowid = ?", cell
            )
            return {"type": name, "line": line, "confidence": confidence}
        return bool(cell) if kind.kind == "bool" else cell

    def _load_node(self, row_id: int) -> dict[str, Any]:
        query = f"{self._prelude}SELECT {', '.join(Node._fields)} FROM nodes WHERE id = :id"
        node = Node._make(self._view.db.execute(query, {**self._arguments, "id": row_id}).fetchone())
        self._view.cited.add(node.file_path)
        return {name: getattr(node, name) for name in _NODE_FIELDS}

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _matches(self, text: str, pattern: str) -> bool:
        timeout = max(0, self._deadline - time.monotonic())
        return self._compiled(pattern).fullmatch(text, timeout=timeout, concurrent=True) is not None

    def _guarded(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """SQLite reports only that a function failed, so the cause is kept here."""

        def call(*arguments: Any) -> Any:
            try:
                if self._is_late():
                    raise TimeoutError
                return None if None in arguments else function(*arguments)
            except (EngineError, TooLarge, TimeoutError) as error:
                self._failure = error
                raise
            except (TypeError, ValueError, AttributeError, ArithmeticError):
                self._failure = EngineError(
                    "bad_query", f"`{name}` cannot take {str(list(arguments))[:200]}."
                )
                raise

        return call

    def _explained(self, error: Exception) -> EngineError:
        if isinstance(self._failure, EngineError):
            return EngineError("bad_query", self._failure.message)
        if isinstance(self._failure, TooLarge) or "'step' method" in str(error):
            return EngineError("bad_query", _TOO_LARGE)
        if self._is_late() or self._failure:
            advice = "Start from a named node, bound path lengths, connect the patterns, or simplify a regex."
            return EngineError(
                "query_timeout", f"The query was stopped after {DEADLINE_SECONDS:g} s. {advice}", 408
            )
        return EngineError("bad_query", f"The query is too complex, or mixes types: {error}.")


def _render(view: View, table: Table, *, whole: bool) -> list[str]:
    lines = [" | ".join(table.columns)]
    size = len(lines[0])
    for row in table.rows:
        cells = [_written(cell) for cell in row]
        line = " | ".join(cells if whole else map(_cut, cells))
        size += len(line) + 1
        if size > MAX_TEXT_CHARS and not whole and len(lines) > 1:
            break
        lines.append(line)
        view.cited.update(cell for cell in cells if cell in view.index.files)
    shown, total = len(lines) - 1, len(table.rows)
    if shown == total and not table.truncated:
        return [*lines, f"({counted(total, 'row')})"]
    of = f"{'over ' * table.truncated}{total:,}"
    return [*lines, f"[truncated: {shown:,} of {of} rows. Page with SKIP, aggregate, or raise max_rows]"]


def _cut(cell: str) -> str:
    rest = len(cell) - MAX_CELL_CHARS
    return f"{cell[:MAX_CELL_CHARS]}… [{rest:,} more characters: pass max_rows]" if rest > 0 else cell


def _written(cell: Any) -> str:
    if isinstance(cell, list):
        return f"[{', '.join(map(_written, cell))}]"
    if isinstance(cell, dict) and "handle" in cell:
        return str(cell["handle"])
    return cell.replace("\n", "\\n") if isinstance(cell, str) else as_json(cell)
