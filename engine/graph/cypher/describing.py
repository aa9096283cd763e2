"""What the graph holds, for someone about to query it."""

from ctxdeck.engine.api.structure import EdgeCount, GraphSchema, LabelCount
from ctxdeck.engine.graph.cypher.values import EDGE_PROPERTIES, NODE_PROPERTIES
from ctxdeck.engine.graph.schema import EDGE_TYPES, LABELS
from ctxdeck.engine.graph.tools.view import View

_NOTES = (
    "confidence is 'resolved' or 'guessed'. method and path belong to Routes. Paths are relative to the root.",
    "Cypher, read-only: MATCH, OPTIONAL MATCH, WHERE, WITH, UNWIND, RETURN, DISTINCT, ORDER BY, SKIP, LIMIT, UNION, "
    "CASE, EXISTS {}, COUNT {}, aggregates, string functions. [*1..3] gives each pair of ends once, not each path.",
    "Example: MATCH (a)-[c:CALLS]->(b {name: 'save'}) WHERE NOT a.is_test RETURN a, c.line, c.confidence",
)


def describe_schema(view: View) -> tuple[GraphSchema, str]:
    nodes = dict(view.rows("SELECT label, count(*) FROM nodes GROUP BY label"))
    edges = view.memo.get(
        "edge counts", lambda: dict(view.rows("SELECT type, count(*) FROM edges GROUP BY type"))
    )
    schema = GraphSchema(
        [LabelCount(label, nodes.get(label, 0), about) for label, about in LABELS.items()],
        [EdgeCount(kind, edges.get(kind, 0), about) for kind, about in EDGE_TYPES.items()],
        list(NODE_PROPERTIES),
        list(EDGE_PROPERTIES),
    )
    lines = [
        "Labels:",
        *(f" {one.label} ({one.count:,}): {one.description}" for one in schema.node_labels),
        "Edges:",
        *(f" {one.type} ({one.count:,}): {one.description}" for one in schema.edge_types),
        f"Node properties: {', '.join(NODE_PROPERTIES)}",
        f"Edge properties: {', '.join(EDGE_PROPERTIES)}",
    ]
    return schema, "\n".join([*lines, *_NOTES])
