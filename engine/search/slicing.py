"""The slice of the program around the best hits: what a reader would fetch next, and how likely they are to."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ctxdeck.engine.api.search import PartRole
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.definitions import MAX_WHOLE_LINES
from ctxdeck.engine.search.definitions import MAX_HIT_LINES, Definition, definition_at
from ctxdeck.engine.search.mentions import Mentions
from ctxdeck.engine.search.neighbours import Neighbours, Symbol, Use

SEEDS = 3
MIN_SEED_NEED, MIN_NEED = 0.1, 0.004
WRAPPER_LINES = 7
WRAPPER_CALLS = 3
WRAPPER_DEPTH = 2
SMALL_HIT_LINES = 8
# The share of a definition's need that passes to what it uses in the same file. What it uses from other files is
# mostly general, such as a logger, and counts only as far as the query's words are in its name.
SHARES = {"function": 0.16, "variable": 0.12, "type": 0.07}
NAME_SHARE, FAR_SHARE = 0.5, 0.005
# So many uses share that in full. A definition that uses more needs each of them less.
FULL_SHARES = 4
WRAPPED_SHARE = 0.7
CALLER_SHARE = 0.14
FOLLOWING_SHARE = 0.05
NAMED_NEED, ON_PATH_NEED = 0.5, 0.2
MAX_PATH_ENDS = 4


@dataclass(eq=False)
class Wanted:
    """A definition on its way into an answer."""

    definition: Definition
    role: PartRole
    need: float
    """About the chance that the reader needs its code."""
    pieces: Mapping[tuple[int, int], float] = field(default_factory=dict)
    """By the range of each of its chunks, that chunk's share of the need."""
    label: str = ""
    """Why it is there; or, for the pointer to a long hit, where it matches."""
    anchor: "Wanted | None" = None
    """What it was reached from."""
    may_quote: bool = True
    calls: set[int] = field(default_factory=set)
    """Its lines that use a hit, which a cut keeps."""
    uses: list[Use] = field(default_factory=list)
    users: list[Use] = field(default_factory=list)


class Slice:
    def __init__(self, contents: Contents, graph: Neighbours | None, allows: Callable[[str], bool]) -> None:
        self.wanted: dict[Definition, Wanted] = {}
        self.mentions: list[Mentions] = []
        self.paths: list[list[Symbol]] = []
        self._contents = contents
        self._graph = graph
        self._allows = allows

    def add(self, wanted: Wanted) -> Wanted:
        """A definition that is wanted for two reasons keeps its first role, and is needed for either."""
        known = self.wanted.setdefault(wanted.definition, wanted)
        if known is not wanted:
            known.need += (1 - known.need) * wanted.need
        known.may_quote &= self._allows(wanted.definition.path)
        return known

    def widen(self, words: Mapping[str, float]) -> None:
        """`words` are the query's, each with its share of it."""
        seed: Wanted | None = next(iter(self.wanted.values()))
        done: list[Wanted] = []
        # A helper that turns out to be much needed is followed in its turn.
        while seed and len(done) < SEEDS:
            if not done:
                self._add_following(seed)
            done.append(seed)
            if self._graph and seed.may_quote and seed.definition.kind not in ("section", "text", "imports"):
                need = seed.need
                self._add_uses(self._graph, seed, need, words, WRAPPER_DEPTH)
                if seed.role != "helper":
                    self._add_users(self._graph, seed, need)
            waiting = (
                one
                for one in self.wanted.values()
                if one.need >= MIN_SEED_NEED and one not in done and not one.uses
            )
            seed = max(waiting, key=lambda one: one.need, default=None)

    def connect(self, ends: list[Definition]) -> None:
        """Adds the call paths between these, each of which is then wanted with all that lies on it."""
        reached: set[Definition] = set()
        for pair in itertools.combinations(ends[:MAX_PATH_ENDS], 2):
            if self._graph is None or reached.issuperset(pair):
                continue
            if path := self._graph.call_path(*pair) or self._graph.call_path(*pair[::-1]):
                self.paths.append(path)
                for definition in filter(None, map(self._graph.definition, path)):
                    reached.add(definition)
                    self.add(Wanted(definition, "path", ON_PATH_NEED, label="(on the call path)"))

    def _add_following(self, hit: Wanted) -> None:
        """A few lines with no name of their own are often the start of something."""
        own = hit.definition
        following = definition_at(self._contents, own.path, own.end + 1)
        if own.lines <= SMALL_HIT_LINES and following and following.start > own.end:
            self.add(Wanted(following, "related", FOLLOWING_SHARE * hit.need, label="(follows)", anchor=hit))

    def _add_uses(
        self, graph: Neighbours, user: Wanted, need: float, words: Mapping[str, float], depth: int
    ) -> None:
        own, lines = user.definition, self._contents.lines(user.definition.path)
        uses = [use for first, last in _shown_lines(user) for use in graph.used_by(own, first, last)]
        user.uses = list({use.symbol: use for use in reversed(uses)}.values())[::-1]
        calls = sum(use.symbol.kind == "function" for use in user.uses)
        wraps = own.kind == "function" and own.end - own.head < WRAPPER_LINES and calls <= WRAPPER_CALLS
        peers = Counter(use.symbol.kind for use in user.uses if use.symbol.path == own.path)
        for use in user.uses:
            symbol, is_far = use.symbol, use.symbol.path != own.path
            is_own = not is_far and (symbol.label != "Field" or f"{symbol.owner}." in own.symbol)
            share = (
                SHARES[symbol.kind] * FULL_SHARES / max(peers[symbol.kind], FULL_SHARES) if is_own else 0.0
            )
            share *= 1 + 3 * _overlap(words, lines[use.line - 1])
            share += NAME_SHARE * _overlap(words, symbol.name) ** 2 + FAR_SHARE
            if is_wrapped := wraps and symbol.kind == "function":
                share = max(share, WRAPPED_SHARE / calls)
            if depth < WRAPPER_DEPTH and not is_wrapped:
                share /= 2
            if need * share >= MIN_NEED and (definition := graph.definition(symbol)):
                role: PartRole = "state" if symbol.kind == "variable" else "helper"
                passed, label = (
                    need * share / (1 + use.is_guess),
                    f"({'perhaps ' * use.is_guess}used by {_name(own)})",
                )
                helper = self.add(Wanted(definition, role, passed, label=label, anchor=user))
                if is_wrapped and depth and not helper.uses:
                    self._add_uses(graph, helper, passed, words, depth - 1)

    def _add_users(self, graph: Neighbours, used: Wanted, need: float) -> None:
        used.users = graph.users_of(used.definition)
        callers = {use.symbol: use.line for use in used.users if not use.symbol.is_test and not use.is_guess}
        found = {(one.path, one.head) for one in self.wanted}
        for symbol, line in callers.items():
            # One of many callers counts only if the search found it too.
            is_telling = len(callers) <= FULL_SHARES or (symbol.path, symbol.line) in found
            if is_telling and symbol.label != "Module" and (definition := graph.definition(symbol)):
                share = CALLER_SHARE / min(len(callers), FULL_SHARES)
                label = f"(uses {_name(used.definition)})"
                self.add(Wanted(definition, "caller", need * share, label=label, anchor=used)).calls.add(line)


def _overlap(words: Mapping[str, float], text: str) -> float:
    lowered = text.lower()
    return sum(share for word, share in words.items() if word in lowered)


def _shown_lines(wanted: Wanted) -> list[tuple[int, int]]:
    """Of a long definition, only the pieces that are likely to be shown count."""
    own = wanted.definition
    if own.lines <= (MAX_HIT_LINES if own.kind == "type" else MAX_WHOLE_LINES):
        return [(own.start, own.end)]
    return [lines for lines, share in wanted.pieces.items() if share > 0.2]


def _name(definition: Definition) -> str:
    return definition.symbol.rpartition(".")[2][:40] or f"lines {definition.start}-{definition.end}"
