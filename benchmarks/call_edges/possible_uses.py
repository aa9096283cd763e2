"""What `trace_path` lists besides its edges, asked of a real engine."""

import functools
import random
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.call_edges.scoring import Symbol, by_line, kind_of
from benchmarks.harness import scratch_home
from ctxdeck.engine.client import Client

SAMPLE = 1000


def score_listed(
    root: Path, symbols: list[Symbol], edges: dict, sites: list[dict], missed: list[dict], verbose: bool
) -> Counter:
    """How many missed sites are listed; and of what is listed for a sample of symbols, how much is real.

    The uses that a trace states without an edge are judged too, so that none escapes by being called sure.
    """
    counts, lines, named = Counter(), by_line(sites), defaultdict(list)
    asked, used = {site["path"] for site in sites}, {site["name"] for site in sites}
    for symbol in symbols:
        named[symbol.name].append(symbol)

    @functools.cache
    def listed(symbol: Symbol) -> set[tuple[str, int]]:
        options = {"direction": "inbound", "depth": 1, "include_tests": True, "limit": 100_000}
        data = client.call(
            "trace_path", function_name=symbol.qualified_name, file_path=symbol.path, **options
        ).data
        assert not data["stale"], data["stale"]
        shown.update((symbol, use["path"], use["line"]) for use in data["uses"])
        stated[symbol] = {
            (use["path"], use["line"])
            for use in data["uses"]
            if use["path"] in asked
            and all(
                edge.target.qualified_name != symbol.qualified_name
                for edge in edges.get((use["path"], use["line"]), ())
            )
        }
        shown.update((symbol, step["path"], line) for step in data["callers"] for line in step["lines"])
        return {(use["path"], use["line"]) for use in data["possible_uses"]}

    def judge(symbol: Symbol, place: tuple[str, int]) -> str:
        here = [site for site in lines.get(place, ()) if site["name"] == symbol.name]
        if any(symbol.is_among(site["targets"]) for site in here):
            return "real"
        return "text" if not here else "unknown" if any(site["targets"] is None for site in here) else "false"

    shown, stated = set(), {}
    with scratch_home():
        client = Client(root)
        try:
            client.call("reindex")
            for site in missed:
                place = site["path"], site["line"]
                meant = [
                    one for target in site["targets"] for one in named[target[2]] if one.is_among([target])
                ]
                is_listed = any(place in listed(one) or (one, *place) in shown for one in meant)
                counts[kind_of(site)] += is_listed
                if verbose and not is_listed:
                    print("unlisted" if meant else "no symbol", "{}:{}".format(*place), site["targets"][0])
            candidates = [one for one in symbols if one.name in used]
            for symbol in random.Random(0).sample(candidates, min(SAMPLE, len(candidates))):
                found = [("listed", place) for place in listed(symbol) if place[0] in asked]
                for how, place in found + [("stated", place) for place in stated[symbol]]:
                    verdict = judge(symbol, place)
                    counts[how, verdict] += 1
                    if verbose and verdict in ("false", "text"):
                        print(how, verdict, "{}:{}".format(*place), symbol[:3])
        finally:
            client.stop()
    return counts
