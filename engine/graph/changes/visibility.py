"""Uses of what is out of their reach. The resolver finds a private member as readily as a public one."""

from ctxdeck.engine.graph.changes.comparing import SymbolChange, nodes_of
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.resolution.units import Unit
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.walking import Walk


def check_lost_visibility(findings: Findings, change: SymbolChange) -> None:
    if not change.old or not change.new or change.old.detail.visibility == change.new.detail.visibility:
        return
    nodes, project = nodes_of(findings.view, change), findings.meanings.project
    # A constructor has the edges of its class, which may still be named.
    types = ("CALLS", *("CALL_REFERENCE", "REFERENCES") * (not any(one.is_constructor for one in nodes)))
    for hop in Walk(findings.view, True, types).run_once(nodes):
        home, user = project.unit(change.file.path), project.unit(hop.path)
        if home and user and (limit := limit_of(hop.origin, home, user)):
            cause = f"{change.title} is now {limit}"
            findings.add(hop.sites, cause, change.source, certain=hop.confidence == "resolved")


def limit_of(node: Node, home: Unit, user: Unit) -> str:
    """What keeps it from the user's file, if anything does."""
    if node.visibility == "private" and "private" in (node.signature or "").split():
        return "private" * (user is not home)
    is_lower_case = node.visibility == "private" and home.language.visibility == "capital"
    is_limited = (is_lower_case or node.visibility == "package") and user.package != home.package
    return "private to its package" * is_limited
