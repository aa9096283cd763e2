"""What a list of callers or callees leaves out, so that an empty one is not taken for proof."""

from collections.abc import Sequence

from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.tools.formatting import some
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.uses import Uses
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.graph.tools.walking import Hop

MAX_EXAMPLES = 3
MAX_NAMES = 8

# An edge type, whether the symbol is its source, and what that says of the symbol.
_OTHER_USES = (
    ("HANDLES", True, "Handles"),
    ("OVERRIDE", True, "Overrides"),
    ("OVERRIDE", False, "Overridden by"),
    ("IMPLEMENTS", False, "Implemented by"),
    ("IMPORTS", False, "Imported by"),
)


def unresolved_calls(view: View, node: Node) -> int:
    """Calls of the same name that have no edge and are not known to be another package's."""
    name = node.parent_class if node.is_constructor and node.parent_class else node.name
    return int(view.rows("SELECT total(count) FROM unresolved WHERE name = ? AND NOT external", name)[0][0])


def beyond_callers(view: View, node: Node, callers: Sequence[Hop]) -> str:
    """For an answer that lists only the direct callers."""
    known = {(hop.path, line) for hop in callers for line in hop.lines}
    uses = Uses(view, [node], known, with_tests=True, is_excluded=lambda path: False, limit=None)
    counts = ((len(uses.references), "other use"), (len(uses.account.likely), "possible use"))
    if words := ", ".join(counted(count, noun) for count, noun in counts if count):
        return f"{words} (trace_path lists them)"
    return uses.account.summary().removesuffix(".") if uses.account.name and not callers else ""


def other_uses(view: View, node: Node) -> list[str]:
    lines = []
    for kind, is_source, words in _OTHER_USES:
        near, far = ("source", "target") if is_source else ("target", "source")
        ends = f"SELECT DISTINCT {far} FROM edges WHERE {near} = ? AND type = ?"
        ends += f" AND NOT (SELECT assigned FROM nodes WHERE id = {far})"
        total = len(view.rows(ends, node.id, kind))
        if total and not (kind == "OVERRIDE" and node.is_constructor):
            first = (
                f"SELECT id FROM nodes WHERE id IN ({ends}) ORDER BY is_test, file_path, start_line LIMIT ?"
            )
            others = view.nodes(f"id IN ({first})", node.id, kind, MAX_EXAMPLES)
            names = ", ".join(
                other.name if kind == "HANDLES" else view.cite(other).handle for other in others
            )
            rest = f' and {total - len(others):,} more (edge_types=["{kind}"])' * (total > len(others))
            lines.append(f"{words} {names}{rest}.")
    return lines


def calls_without_edges(view: View, nodes: Sequence[Node]) -> str:
    rows = view.rows(
        f"SELECT name FROM unresolved WHERE source IN {EACH} AND NOT external GROUP BY name ORDER BY min(line), name",
        listed(node.id for node in nodes),
    )
    return f"Also calls, target unknown: {some([name for (name,) in rows], MAX_NAMES)}." if rows else ""


def inner_calls(view: View, node: Node) -> str:
    """A decorator or a factory does its work in an inner function, whose calls are not its own."""
    if node.label not in ("Function", "Method"):
        return ""
    inner = [one.id for one in view.targets(node, "DEFINES")]
    called = view.nodes(
        f"id IN (SELECT target FROM edges WHERE source IN {EACH} AND type = 'CALLS')", listed(inner)
    )
    return f"Its inner functions call {some([one.title for one in called], MAX_NAMES)}." if called else ""
