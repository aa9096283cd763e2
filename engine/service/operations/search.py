"""Searching the text."""

from msgspec.structs import replace

from ctxdeck.engine.api.search import (
    EnclosingDefinitions,
    EnclosingParams,
    ExpandParams,
    GrepParams,
    GrepResult,
    SearchParams,
    SearchResult,
    Sources,
)
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.runtime.graph import GraphPart, SearchPart
from ctxdeck.engine.search.enclosing import name_enclosing
from ctxdeck.engine.search.grep import grep
from ctxdeck.engine.search.grep_text import GrepText
from ctxdeck.engine.search.reading import Reading
from ctxdeck.engine.search.searcher import Surroundings
from ctxdeck.engine.service.held_code import code_keys, held_code
from ctxdeck.engine.service.registry import Call, Reply, operation
from ctxdeck.engine.tokens import estimate_tokens

# Enough for the graph to follow an edit. A search does not wait for a first build of it.
GRAPH_PATIENCE = 2.0


@operation(tool="core", reads="index", advanced=("language", "compression", "ranking", "rerank", "explain"))
def context_search(call: Call, params: SearchParams) -> Reply[SearchResult]:
    """Find code and read it in one call. Quotes the best definitions whole, with the helpers and constants that
    they use, and lists their callers and tests."""
    index, graph = call.engine.index, call.engine.part(GraphPart)
    if not index.indexer.jobs:
        graph.catch_up(GRAPH_PATIENCE)
    also, more = None, ""
    try:
        also = Reading(index, params.also) if params.also.strip() else None
    except EngineError as error:
        more = f"[{error.message}]"
    with graph.reading() as (connection, version):
        surroundings = Surroundings(
            None if version is None else connection, held_code(call), also.code_matches() if also else ()
        )
        result, text = call.engine.part(SearchPart).searcher.search(params, call.settings, surroundings)
    served = tuple(span for part in result.parts if part.form != "held" for span in part.quoted)
    cited = {*(hit.path for hit in result.hits), *(part.path for part in result.parts)}
    if also:
        sources, more, spans = also.write(served, cited)
        served, cited = (*served, *spans), cited | {match.path for match in sources.matches}
    if more:
        text = f"{text}\n\n{more}"
        result = replace(result, tokens=estimate_tokens(text))
    return Reply(result, text, served, tuple(cited), code_keys(index, served))


@operation(tool="core", reads="index")
def expand_chunk(call: Call, params: ExpandParams) -> Reply[Sources]:
    """Get all that is still missing in one call: ranges, definitions by name, and the lines that match regexes."""
    sources, text, served = Reading(call.engine.index, params.id).write()
    cited = tuple({match.path for match in sources.matches})
    return Reply(sources, text, tuple(served), cited, code_keys(call.engine.index, served))


@operation(reads="index", timeline=False)
def enclosing_definitions(call: Call, params: EnclosingParams) -> Reply[EnclosingDefinitions]:
    """Name the definitions that hold these lines, with their ranges, in at most 150 tokens."""
    result, text = name_enclosing(call.engine.index, params.matches)
    return Reply(result, text, cited=tuple({one.path for one in result.definitions}))


@operation(
    tool="core",
    reads="index",
    advanced=("path_filter", "mode", "max_symbol_lines", "full_output", "include_metadata", "project"),
)
def search_code(call: Call, params: GrepParams) -> Reply[GrepResult]:
    """Find every line with a literal or regex, with its enclosing definition and a true total. Omits ignored files."""
    result = grep(call.engine.index, params)
    writer = GrepText(call.engine.index, params)
    text = writer.render(result)
    return Reply(result, text, tuple(writer.served), tuple({match.path for match in result.matches}))
