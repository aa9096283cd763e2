"""The socket's error codes and limits, read from the code that enforces them."""

import ast
from collections.abc import Iterator
from pathlib import Path

from ctxdeck import engine
from ctxdeck.engine.api import base, graph, search, traces
from ctxdeck.engine.api.settings import MAX_TOP_K
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.graph.cypher import compiling, parsing, patterns, running
from ctxdeck.engine.search import grep
from ctxdeck.engine.service import routes, server
from scripts.references.markdown import table


def errors() -> str:
    by_status: dict[int, set[str]] = {}
    for error in _raised():
        by_status.setdefault(error.status, set()).add(f"`{error.code}`")
    rows = [(str(status), ", ".join(sorted(codes))) for status, codes in sorted(by_status.items())]
    return table(("Status", "Codes"), rows)


def limits() -> str:
    cypher = f"{patterns.MAX_HOPS} hops, {compiling.MAX_CLAUSES} clauses, nested {parsing.MAX_NESTING} deep"
    rows = [
        ("A request's body", f"{base.MAX_REQUEST_BYTES >> 20} MiB"),
        ("A query of `context_search`", f"{search.MAX_REPORT_CHARS:,} characters"),
        ("Any other query, or a pattern", f"{base.MAX_QUERY_CHARS:,} characters"),
        ("A path", f"{base.MAX_PATH_CHARS:,} characters"),
        ("Hits of one search", f"{MAX_TOP_K}"),
        ("Symbols in one batch", f"{graph.MAX_BATCH}"),
        ("Depth of a trace", f"{traces.MAX_TRACE_DEPTH}"),
        ("`search_code`", f"{grep.DEADLINE_SECONDS:g} s; the answer then says that it is incomplete"),
        ("A Cypher query", f"{cypher}, {graph.MAX_ROWS:,} rows, {running.DEADLINE_SECONDS:g} s"),
        ("Connections at once", f"{server.MAX_CONNECTIONS}; further ones wait"),
        ("A connection that neither sends nor reads", f"{routes.STALL_SECONDS} s; it is then closed"),
        ("Events that a listener has not read", f"{routes.MAX_UNREAD_EVENTS:,}; it is then disconnected"),
    ]
    return table(("What", "At most"), rows)


def _raised() -> Iterator[EngineError]:
    """One for each `EngineError("code", message, status)` in the engine's source, and for each subclass."""
    for file in Path(engine.__file__).parent.rglob("*.py"):
        source = file.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)) if "EngineError" in source else ():
            match node:
                case ast.Call(
                    ast.Name("EngineError") | ast.Attribute(attr="__init__"),
                    [ast.Constant(code), _, ast.Constant(status)],
                ):
                    yield EngineError(code, "", status)
                case ast.Call(ast.Name("EngineError"), [ast.Constant(code), _]):
                    yield EngineError(code, "")
