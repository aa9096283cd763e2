"""Cycles, layers and communities of a small graph. Results depend only on the order of the input.

networkx is imported on first use: it costs 20 MB, and an overview needs none of this.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)


def cyclic_groups(
    edges: Iterable[tuple[K, K]], order: Callable[[K], Any] = str
) -> list[tuple[list[K], list[K]]]:
    """Each strongly connected component in order, with a shortest cycle through its first member. Largest first."""
    import networkx as nx

    graph, found = nx.DiGraph(list(edges)), []
    for component in nx.strongly_connected_components(graph):
        if len(component) > 1:
            members = sorted(component, key=order)
            ways = (nx.shortest_path(graph, one, members[0]) for one in graph[members[0]] if one in component)
            found.append((members, [members[0], *min(ways, key=len)]))
    return sorted(found, key=lambda group: (-len(group[0]), order(group[0][0])))


def levels(edges: Iterable[tuple[K, K]]) -> dict[K, int]:
    """0 for what depends on nothing, else one above its highest dependency.

    Give the weightiest edges first: one that would close a cycle is ignored.
    """
    import networkx as nx

    users = nx.DiGraph()
    for source, target in edges:
        users.add_nodes_from((source, target))
        if not nx.has_path(users, source, target):
            users.add_edge(target, source)
    return {node: level for level, nodes in enumerate(nx.topological_generations(users)) for node in nodes}


def communities(weights: Mapping[tuple[K, K], float]) -> list[set[K]]:
    """By Louvain's method. The weights of a pair's two directions add up."""
    import networkx as nx

    graph = nx.MultiGraph([(*pair, {"weight": weight}) for pair, weight in weights.items()])
    return list(nx.community.louvain_communities(graph, seed=0))
