"""Finding the files that a query names: a path, a file name, or the frames of a stack trace."""

import functools
from dataclasses import dataclass, field

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.search.query import Query

# Each outer frame of a trace counts this much of the one inside it.
FRAME_DECAY = 0.7
# Among so many other words, `package.json` or `AGENTS.md` is usually what the wanted code deals with.
MIN_WORDS_AROUND, PASSING_SHARE = 4, 0.12
_OUTSIDE = ("site-packages/", "node_modules/", "/usr/lib/")


@dataclass
class Named:
    files: dict[int, float] = field(default_factory=dict)
    """How surely each file slot is meant."""
    lines: list[tuple[int, int, float]] = field(default_factory=list)
    """File slot, line and strength."""


def find_places(contents: Contents, query: Query) -> Named:
    named, strength = Named(), 1.0
    is_wordy = len(query.text.split(None, MIN_WORDS_AROUND)) > MIN_WORDS_AROUND and not query.report
    for place in query.places:
        paths, certainty = matching_paths(contents, place.path)
        for path in paths:
            slot = contents.corpus.slot_of[path]
            is_spelt_out = place.line or ("/" in place.path and path == place.path)
            in_passing = is_wordy and not is_spelt_out and contents.corpus.files["role"][slot] != Role.CODE
            share = strength * certainty * (PASSING_SHARE if in_passing else 1)
            named.files[slot] = max(named.files.get(slot, 0.0), share)
            if place.line:
                named.lines.append((slot, place.line, strength))
        if paths and place.line:
            strength *= FRAME_DECAY
    return named


def matching_paths(contents: Contents, spelt: str) -> tuple[list[str], float]:
    """The indexed paths that end most like this one, and how surely one of them is meant."""
    given = [part for part in spelt.rstrip(".").split("/") if part not in ("", ".", "..")]
    if not given:
        return [], 0.0
    depths = {
        path: _shared_ending(given, path) for path in _by_name(contents, contents.revision).get(given[-1], ())
    }
    # `res.send` is a method, although there may be a file `res.send.js`. Only with its folder can it be a path.
    depths = {path: depth for path, depth in depths.items() if depth > 1 or path.endswith(given[-1])}
    deepest = max(depths.values(), default=0)
    paths = [path for path, depth in depths.items() if depth == deepest]
    whole = deepest == len(given) or any(path.count("/") + 1 == deepest for path in paths)
    # A library's utils.py is not ours, although the names agree.
    if deepest == 1 and len(given) > 1 and (not whole or any(mark in spelt for mark in _OUTSIDE)):
        return ([] if any(mark in spelt for mark in _OUTSIDE) else paths), 0.25
    exact = [path for path in paths if path == "/".join(given)]
    return exact or paths, 1.0 if exact or len(paths) == 1 else 0.6


def _shared_ending(given: list[str], path: str) -> int:
    parts = [*path.split("/")[:-1], given[-1]]
    return next(
        (
            depth
            for depth, pair in enumerate(zip(given[::-1], parts[::-1], strict=False))
            if pair[0] != pair[1]
        ),
        min(len(given), len(parts)),
    )


@functools.lru_cache(1)
def _by_name(contents: Contents, revision: int) -> dict[str, list[str]]:
    """Under each file's name, and under that name without its ending."""
    paths: dict[str, list[str]] = {}
    for path in contents.corpus.slot_of:
        name = path.rpartition("/")[2]
        paths.setdefault(name, []).append(path)
        if bare := name.rpartition(".")[0]:
            paths.setdefault(bare, []).append(path)
    return paths
