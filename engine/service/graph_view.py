"""Giving a graph tool its view, and turning what it returns into a reply."""

import functools
from collections.abc import Callable
from typing import TypeVar

from ctxdeck.engine.api.base import Params, Result, Span
from ctxdeck.engine.api.search import SearchParams
from ctxdeck.engine.graph.tools.searching import SymbolSearch
from ctxdeck.engine.graph.tools.view import Memo, TextTools, View
from ctxdeck.engine.graph.tools.word_index import WordIndex
from ctxdeck.engine.runtime.engine import Engine, Part
from ctxdeck.engine.runtime.graph import GraphPart, SearchPart
from ctxdeck.engine.search.filters import path_matcher
from ctxdeck.engine.search.quoting import quote
from ctxdeck.engine.service.held_code import code_keys
from ctxdeck.engine.service.registry import Call, Reply
from ctxdeck.engine.workspace.patterns import compile_pattern

R = TypeVar("R", bound=Result)


class GraphCaches(Part):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.words = WordIndex()
        self._memo_of = functools.lru_cache(1)(lambda version: Memo())

    def memo(self, version: int | None) -> Memo:
        return Memo() if version is None else self._memo_of(version)


def ask_graph(call: Call, params: Params, tool: Callable[[View], tuple[R, str]]) -> Reply[R]:
    """For an operation that is declared with `reads="graph"`."""
    engine = call.engine
    text_tools = TextTools(
        functools.partial(quote, engine.index),
        functools.partial(path_matcher, engine.project),
        compile_pattern,
    )
    with engine.part(GraphPart).reading() as (connection, version):
        memo, metadata = engine.part(GraphCaches).memo(version), getattr(params, "include_metadata", False)
        view = View(connection, engine.index, memo, text_tools, metadata)
        with view.cleanup:
            result, text = tool(view)
    cited = tuple(sorted(view.cited & engine.index.files.keys()))
    return Reply(result, text, tuple(view.served), cited, code_keys(engine.index, view.served))


def symbol_search(call: Call, view: View) -> SymbolSearch:
    def ranked_search(query: str, path: str, top_k: int) -> list[Span]:
        searcher = call.engine.part(SearchPart).searcher
        return searcher.spans(SearchParams(query, top_k, path=path), call.settings)

    return SymbolSearch(view, call.engine.part(GraphCaches).words, ranked_search)
