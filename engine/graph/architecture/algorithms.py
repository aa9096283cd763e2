"""Cycles, layers and communities of a small graph. Results depend only on the order of the input."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

K = TypeVar("K", bound=Hashable)

MAX_SWEEPS = 10


def successors(edges: Iterable[tuple[K, K]]) -> dict[K, list[K]]:
    following: dict[K, list[K]] = {}
    for source, target in edges:
        following.setdefault(source, []).append(target)
        following.setdefault(target, [])
    return following


def components(following: Mapping[K, list[K]]) -> list[list[K]]:
    """Strongly connected components, each before those that it leads to (Kosaraju, without recursion)."""
    finished: list[K] = []
    seen: set[K] = set()
    for start in following:
        stack = [] if start in seen else [(start, iter(following[start]))]
        seen.add(start)
        while stack:
            for other in stack[-1][1]:
                if other not in seen:
                    seen.add(other)
                    stack.append((other, iter(following[other])))
                    break
            else:
                finished.append(stack.pop()[0])
    leading = successors((target, source) for source, targets in following.items() for target in targets)
    found = []
    for start in reversed(finished):
        if start in seen:
            seen.remove(start)
            members = [start]
            for member in members:
                fresh = [other for other in dict.fromkeys(leading.get(member, ())) if other in seen]
                seen.difference_update(fresh)
                members += fresh
            found.append(members)
    return found


def shortest_cycle(start: K, following: Mapping[K, list[K]]) -> list[K]:
    """From `start` round to itself; empty if there is none."""
    came_from, queue = {start: start}, deque([start])
    while queue:
        here = queue.popleft()
        for other in following[here]:
            if other == start:
                way = [here]
                while way[-1] != start:
                    way.append(came_from[way[-1]])
                return [*reversed(way), start]
            if other not in came_from:
                came_from[other] = here
                queue.append(other)
    return []


def levels(edges: Iterable[tuple[K, K]]) -> dict[K, int]:
    """0 for what depends on nothing, else one above its highest dependency.

    Give the weightiest edges first: one that would close a cycle is ignored.
    """
    below: dict[K, set[K]] = {}
    for source, target in edges:
        below.setdefault(source, set())
        if source not in below.setdefault(target, set()):
            for node, reached in below.items():
                if node == source or source in reached:
                    reached |= {target, *below[target]}
    level: dict[K, int] = {}
    for node in sorted(below, key=lambda node: len(below[node])):
        level[node] = max((level[other] for other in below[node]), default=-1) + 1
    return level


def communities(weights: Mapping[tuple[K, K], float]) -> list[list[K]]:
    """Louvain's method: move nodes while modularity rises, merge each group into one node, and repeat."""
    groups = [[node] for node in dict.fromkeys(node for pair in weights for node in pair)]
    while True:
        position = {node: number for number, group in enumerate(groups) for node in group}
        links: list[dict[int, float]] = [defaultdict(float) for _ in groups]
        for (source, target), weight in weights.items():
            links[position[source]][position[target]] += weight
            links[position[target]][position[source]] += weight
        merged: dict[int, list[K]] = {}
        for group, home in zip(groups, _settle(links), strict=True):
            merged.setdefault(home, []).extend(group)
        if len(merged) == len(groups):
            return groups
        groups = list(merged.values())


def _settle(links: list[dict[int, float]]) -> list[int]:
    degrees = [sum(neighbours.values()) for neighbours in links]
    homes, totals, whole = list(range(len(links))), list(degrees), sum(degrees)
    for _ in range(MAX_SWEEPS):
        before = list(homes)
        for node, neighbours in enumerate(links):
            totals[homes[node]] -= degrees[node]
            pull: dict[int, float] = defaultdict(float, {homes[node]: 0})
            for other, weight in neighbours.items():
                pull[homes[other]] += weight if other != node else 0
            gains = {home: weight - totals[home] * degrees[node] / whole for home, weight in pull.items()}
            homes[node] = max(gains, key=gains.__getitem__)
            totals[homes[node]] += degrees[node]
        if homes == before:
            break
    return homes
