"""Searching the text."""

from ctxdeck.engine.api.index import Source
from ctxdeck.engine.api.search import ExpandParams, GrepParams, GrepResult, SearchParams, SearchResult
from ctxdeck.engine.search.expanding import locate
from ctxdeck.engine.search.grep import grep
from ctxdeck.engine.search.grep_text import GrepText
from ctxdeck.engine.search.quoting import quote
from ctxdeck.engine.service.registry import Call, Reply, operation
from ctxdeck.engine.service.searching import SearchPart


@operation(tool="core", reads="index", advanced=("language", "compression", "ranking", "rerank", "explain"))
def context_search(call: Call, params: SearchParams) -> Reply[SearchResult]:
    """Find the code that answers a question. Gives the best hits with line numbers, and pointers to the rest."""
    found = call.engine.part(SearchPart).searcher.search(params, call.settings)
    return Reply(found.result, found.text, found.served, tuple(hit.path for hit in found.result.hits))


@operation(tool="core", reads="index")
def expand_chunk(call: Call, params: ExpandParams) -> Reply[Source]:
    """Give the whole source of a search hit."""
    span, symbol = locate(call.engine.index, params.id)
    source, text = quote(call.engine.index, span, symbol)
    return Reply(source, text, served=(span,))


@operation(
    tool="core",
    reads="index",
    advanced=("path_filter", "mode", "max_symbol_lines", "full_output", "include_metadata", "project"),
)
def search_code(call: Call, params: GrepParams) -> Reply[GrepResult]:
    """Find every line that holds a literal or matches a regex, with its enclosing symbol and a true total."""
    result = grep(call.engine.index, params)
    writer = GrepText(call.engine.index, params)
    text = writer.render(result)
    return Reply(result, text, tuple(writer.served), tuple({match.path for match in result.matches}))
