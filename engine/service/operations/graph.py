"""Following the graph's edges, and looking at it as a whole. The larger tools are imported on first use."""

import re

from ctxdeck.engine.api.changes import Changes, ChangesParams, CompareParams, DiffImpact
from ctxdeck.engine.api.graph import GraphParams
from ctxdeck.engine.api.structure import (
    Architecture,
    ArchitectureParams,
    CodeMap,
    CodeMapParams,
    CypherParams,
    GraphSchema,
    Table,
)
from ctxdeck.engine.api.traces import RelatedCode, RelatedParams, Trace, TraceParams
from ctxdeck.engine.graph.cypher.describing import describe_schema
from ctxdeck.engine.graph.tools.outlining import outline
from ctxdeck.engine.graph.tools.relating import related
from ctxdeck.engine.graph.tools.tracing import trace
from ctxdeck.engine.index.records import CHUNK_ID_BYTES
from ctxdeck.engine.runtime.graph import GraphPart
from ctxdeck.engine.search.filters import path_matcher
from ctxdeck.engine.search.handles import locate
from ctxdeck.engine.service.graph_view import ask_graph
from ctxdeck.engine.service.operations.decisions import with_touched_decisions
from ctxdeck.engine.service.registry import Call, Reply, operation

_HIT_ID = re.compile(rf"(?:id=)?[0-9a-f]{{{2 * CHUNK_ID_BYTES}}}")


@operation(tool="core", reads="graph", advanced=("include_metadata", "project"))
def code_map(call: Call, params: CodeMapParams) -> Reply[CodeMap]:
    """Outline a file or folder: its symbols with their lines, the most used first if not all fit."""
    return ask_graph(call, params, lambda view: outline(view, params))


@operation(
    tool="core",
    reads="graph",
    advanced=(
        "parent_class",
        "mode",
        "parameter_name",
        "edge_types",
        "risk_labels",
        "include_evidence",
        "limit",
        "format",
        "include_metadata",
        "project",
    ),
)
def trace_path(call: Call, params: TraceParams) -> Reply[Trace]:
    """Give the tree of a symbol's callers (inbound) and callees (outbound). @N is the line of a call."""
    return ask_graph(call, params, lambda view: trace(view, params))


@operation(
    tool="core", reads="graph", advanced=("scope", "direction", "format", "include_metadata", "project")
)
def detect_changes(call: Call, params: ChangesParams) -> Reply[Changes]:
    """Say what the git diff has broken, then its changed symbols, their callers and the tests to run."""
    from ctxdeck.engine.graph.changes.detecting import detect

    doubt, redact = _why_behind(call), call.settings.indexer.redact_secrets
    reply = ask_graph(call, params, lambda view: detect(view, params, doubt=doubt, redact=redact))
    return with_touched_decisions(call, reply) if reply.data.files else reply


@operation(reads="graph")
def compare_texts(call: Call, params: CompareParams) -> Reply[DiffImpact]:
    """For each symbol that differs between old and new texts: what is broken now, its callers and its tests."""
    from ctxdeck.engine.graph.changes import detecting

    doubt, redact = _why_behind(call), call.settings.indexer.redact_secrets
    return ask_graph(
        call, params, lambda view: detecting.compare_texts(view, params, doubt=doubt, redact=redact)
    )


def _why_behind(call: Call) -> str:
    if (state := call.engine.index.state) != "ready":
        return f"the index is {state}"
    return "" if call.engine.part(GraphPart).in_step else "the graph is catching up"


@operation(tool="extra", reads="graph")
def related_context(call: Call, params: RelatedParams) -> Reply[RelatedCode]:
    """List the code tied to a hit, symbol or file by calls, imports, types and definitions, hubs first."""
    name = params.id
    if _HIT_ID.fullmatch(name.strip()):
        span = locate(call.engine.index, name)[0].span
        name = f"{span.path}:{span.start_line}-{span.end_line}"
    return ask_graph(call, params, lambda view: related(view, params, name))


@operation(tool="extra", reads="graph")
def get_architecture(call: Call, params: ArchitectureParams) -> Reply[Architecture]:
    """Get oriented in a project: languages, packages, entry points, routes, hotspots, layers, cycles and more."""
    from ctxdeck.engine.graph.architecture.report import architecture
    from ctxdeck.engine.graph.architecture.selection import Selection, select_files

    index = call.engine.index
    scope, files = select_files(index, params.path, path_matcher(index.project, params.path))
    # This takes seconds on a large project, and needs only a snapshot of the graph. Edits go on meanwhile.
    with index.contents.lock.released():
        return ask_graph(call, params, lambda view: architecture(Selection(view, scope, files), params))


@operation(tool="extra", reads="graph")
def get_graph_schema(call: Call, params: GraphParams) -> Reply[GraphSchema]:
    """List the graph's labels, edge types and properties, for writing Cypher."""
    return ask_graph(call, params, describe_schema)


@operation(tool="extra", reads="graph")
def query_graph(call: Call, params: CypherParams) -> Reply[Table]:
    """Run read-only Cypher on the code graph. get_graph_schema says what is in it."""
    from ctxdeck.engine.graph.cypher.running import run_query

    return ask_graph(call, params, lambda view: run_query(view, params))
