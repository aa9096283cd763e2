"""Finding and reading symbols."""

from ctxdeck.engine.api.graph import (
    InspectParams,
    MatchesRead,
    ReadSymbolParams,
    ReadSymbolsParams,
    Resolution,
    ResolveParams,
    SearchAndReadParams,
    SearchGraphParams,
    SnippetParams,
    SnippetsParams,
    SymbolMatches,
    SymbolQuery,
    SymbolSource,
    SymbolSources,
)
from ctxdeck.engine.graph.tools.lookup import resolve
from ctxdeck.engine.graph.tools.reading import Reader
from ctxdeck.engine.service.graph_view import ask_graph, symbol_search
from ctxdeck.engine.service.registry import Call, Reply, operation


@operation(
    tool="core",
    reads="graph",
    advanced=(
        "label",
        "qualified_name",
        "route_path",
        "route_method",
        "neighbor_limit",
        "max_symbol_lines",
        "include_metadata",
        "project",
    ),
)
def read_symbol(call: Call, params: ReadSymbolParams) -> Reply[SymbolSource]:
    """Give the source of one function, class or variable. If the name is ambiguous, lists the candidates."""
    options = (params.max_symbol_lines, params.full_output, params.neighbors, params.neighbor_limit)
    return ask_graph(call, params, lambda view: Reader(view, *options).read(params))


@operation(tool="extra", reads="graph")
def read_symbols(call: Call, params: ReadSymbolsParams) -> Reply[SymbolSources]:
    """Give the source of several symbols. Each is found or refused on its own, as by read_symbol."""
    options = (params.max_symbol_lines, params.full_output, params.neighbors, params.neighbor_limit)
    queries = [SymbolQuery(one) if isinstance(one, str) else one for one in params.symbols]
    return ask_graph(call, params, lambda view: Reader(view, *options).read_all(queries))


@operation(tool="extra", reads="graph")
def get_code_snippet(call: Call, params: SnippetParams) -> Reply[SymbolSource]:
    """Give the source of the symbol with this qualified name."""
    options = (params.max_symbol_lines, params.full_output, params.neighbors)
    return ask_graph(
        call, params, lambda view: Reader(view, *options).read(SymbolQuery(params.qualified_name))
    )


@operation(tool="extra", reads="graph")
def get_code_snippets(call: Call, params: SnippetsParams) -> Reply[SymbolSources]:
    """Give the source of several symbols by qualified name."""
    options = (params.max_symbol_lines, params.full_output, params.neighbors)
    queries = [SymbolQuery(name) for name in params.qualified_names]
    return ask_graph(call, params, lambda view: Reader(view, *options).read_all(queries))


@operation(tool="extra", reads="graph")
def inspect(call: Call, params: InspectParams) -> Reply[SymbolSource]:
    """Give one symbol from code_map's outline: its body, or only its signature."""
    query = SymbolQuery(params.name, params.file_path, params.parent_class)
    options = (params.max_symbol_lines, params.full_output)
    return ask_graph(
        call, params, lambda view: Reader(view, *options, signature_only=params.signature_only).read(query)
    )


@operation(tool="extra", reads="graph")
def resolve_symbol(call: Call, params: ResolveParams) -> Reply[Resolution]:
    """List the symbols that a name or route can mean, with their qualified names and no source."""
    return ask_graph(call, params, lambda view: resolve(view, params))


@operation(tool="extra", reads="graph")
def search_graph(call: Call, params: SearchGraphParams) -> Reply[SymbolMatches]:
    """Find symbols and routes by words, meaning, name pattern, label or degree. Gives locations and signatures."""
    return ask_graph(call, params, lambda view: symbol_search(call, view).search(params))


@operation(tool="extra", reads="graph")
def search_and_read_symbols(call: Call, params: SearchAndReadParams) -> Reply[MatchesRead]:
    """Search as search_graph does, and give the source of the best matches."""
    return ask_graph(call, params, lambda view: symbol_search(call, view).search_and_read(params))
