"""Suggestions for a misspelt name."""

from collections.abc import Iterable

MIN_SIMILARITY = 65


def close_names(name: str, known: Iterable[str], limit: int = 3) -> list[str]:
    from rapidfuzz import fuzz, process

    names = list(known)
    for scorer, cutoff in ((fuzz.ratio, MIN_SIMILARITY), (fuzz.partial_ratio, 100)):
        # One name inside another means something only if it is a fair part of it.
        names = [other for other in names if 3 * min(len(other), len(name)) >= max(len(other), len(name))]
        found = process.extract(
            name, names, scorer=scorer, processor=str.lower, score_cutoff=cutoff, limit=limit
        )
        if found:
            best = found[0][1]
            return [match for match, score, _ in found if score >= best - 10]
    return []


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, with its leading space; empty if nothing is close."""
    names = close_names(name, known)
    return f" Did you mean {' or '.join(f'`{match}`' for match in names)}?" if names else ""
