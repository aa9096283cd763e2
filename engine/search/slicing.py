"""The slice of the program around the best hits: what a reader would fetch next, and how likely they are to."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ctxdeck.engine.api.search import Match, PartRole
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.definitions import MAX_WHOLE_LINES
from ctxdeck.engine.search.definitions import MAX_HIT_LINES, Definition, definition_at
from ctxdeck.engine.search.mentions import Mentions
from ctxdeck.engine.search.neighbour_signals import caller_signals, use_signals
from ctxdeck.engine.search.neighbours import Neighbours, Symbol, Use, distinct
from ctxdeck.engine.search.signals import probability
from ctxdeck.engine.search.traits import is_comment

SEEDS = 3
MIN_SEED_NEED, MIN_NEED = 0.1, 0.004
WRAPPER_LINES, WRAPPER_CALLS, WRAPPER_DEPTH = 7, 3, 2
SMALL_HIT_LINES = 8
# Shares of a definition's need that pass to others. Too few tasks show these cases to fit them.
WRAPPED_SHARE, FOLLOWING_SHARE = 0.7, 0.05
# A reader seldom fetches a constant or a field of the same file, but guesses at it. Together they get at least this.
VALUES_SHARE = 0.15
FEW_CALLERS = 4
# The need of the only definition that a grep finds, and how fast that falls as it finds more.
MATCHED_NEED, MATCHED_EXPONENT, MAX_MATCHED = 0.3, 0.7, 8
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
    """Its lines that use a hit or match a grep, which a cut keeps."""
    uses: list[Use] = field(default_factory=list)
    users: list[Use] = field(default_factory=list)
    overrides: list[Symbol] = field(default_factory=list)


class Slice:
    def __init__(self, contents: Contents, graph: Neighbours | None, allows: Callable[[str], bool]) -> None:
        self.wanted: dict[Definition, Wanted] = {}
        self.mentions: list[Mentions] = []
        self.paths: list[list[Symbol]] = []
        self._contents = contents
        self._graph = graph
        self._allows = allows
        self._words: Mapping[str, float] = {}
        self._weights: Mapping[str, float] = {}

    def add(self, wanted: Wanted) -> Wanted:
        """A definition that is wanted for two reasons keeps its first role, and is needed for either."""
        known = self.wanted.setdefault(wanted.definition, wanted)
        if known is not wanted:
            known.need += (1 - known.need) * wanted.need
            # A hit that is too weak for code of its own may still be the helper of a good one.
            known.may_quote |= wanted.may_quote and wanted.role != "caller"
        known.may_quote &= self._allows(wanted.definition.path)
        return known

    def add_matches(self, matches: list[Match]) -> None:
        """Whoever greps for something rare goes on to read the definitions around it."""
        lines = defaultdict(set)
        for match in matches:
            around = definition_at(self._contents, match.path, match.line)
            if (
                around is None
                or around.kind == "imports"
                or is_comment(self._contents, match.path, match.line)
            ):
                continue
            if around.kind != "type" or around.lines <= MAX_HIT_LINES:
                lines[around].add(match.line)
            if len(lines) > MAX_MATCHED:
                return
        for definition, own in lines.items():
            need = MATCHED_NEED / len(lines) ** MATCHED_EXPONENT
            self.add(Wanted(definition, "related", need)).calls.update(own)

    def widen(self, words: Mapping[str, float], weights: Mapping[str, float]) -> None:
        """`words` are the query's, each with its share of it. `weights` are for the neighbours' signals."""
        self._words, self._weights = words, weights
        seed: Wanted | None = next(iter(self.wanted.values()))
        done: list[Wanted] = []
        # A helper that turns out to be much needed is followed in its turn.
        while seed and len(done) < SEEDS:
            if not done:
                self._add_following(seed)
            done.append(seed)
            if self._graph and seed.may_quote and seed.definition.kind not in ("section", "text", "imports"):
                need = seed.need
                self._add_uses(self._graph, seed, need, WRAPPER_DEPTH)
                if seed.role != "helper":
                    self._add_users(self._graph, seed, need)
                    seed.overrides = self._graph.overrides(seed.definition)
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

    def _add_uses(self, graph: Neighbours, user: Wanted, need: float, depth: int) -> None:
        own = user.definition
        user.uses = distinct(use for lines in _shown_lines(user) for use in graph.used_by(own, *lines))
        calls = sum(use.symbol.kind == "function" for use in user.uses)
        values = sum(use.symbol.kind == "variable" and use.symbol.path == own.path for use in user.uses)
        wraps = own.kind == "function" and own.end - own.head < WRAPPER_LINES and calls <= WRAPPER_CALLS
        for use, signals in use_signals(graph, own, self._contents.lines(own.path), user.uses, self._words):
            # Values are listed without a label, so a guess could not be marked as one.
            if use.is_guess and use.symbol.kind == "variable":
                continue
            symbol, share = use.symbol, probability(self._weights, signals)
            if symbol.kind == "variable" and symbol.path == own.path:
                share = max(share, VALUES_SHARE / (values + 2))
            if is_wrapped := wraps and symbol.kind == "function":
                share = max(share, WRAPPED_SHARE / calls / (1 + use.is_guess))
            elif depth < WRAPPER_DEPTH:
                share /= 2
            if need * share >= MIN_NEED and (definition := graph.definition(symbol)):
                role: PartRole = "state" if symbol.kind == "variable" else "helper"
                label = f"({'perhaps ' * use.is_guess}used by {_name(own)})"
                helper = self.add(Wanted(definition, role, need * share, label=label, anchor=user))
                if is_wrapped and depth and not helper.uses:
                    self._add_uses(graph, helper, need * share, depth - 1)

    def _add_users(self, graph: Neighbours, used: Wanted, need: float) -> None:
        used.users = graph.users_of(used.definition)
        callers = caller_signals(used.definition, used.users, self._words)
        found = {(one.path, one.head) for one in self.wanted}
        for use, signals in callers:
            # One of many callers counts only if the search found it too.
            is_telling = len(callers) <= FEW_CALLERS or (use.symbol.path, use.symbol.line) in found
            if is_telling and (definition := graph.definition(use.symbol)):
                passed, label = need * probability(self._weights, signals), f"(uses {_name(used.definition)})"
                self.add(Wanted(definition, "caller", passed, label=label, anchor=used)).calls.add(use.line)


def _shown_lines(wanted: Wanted) -> list[tuple[int, int]]:
    """Of a long definition, only the pieces that are likely to be shown count."""
    own = wanted.definition
    if own.lines <= (MAX_HIT_LINES if own.kind == "type" else MAX_WHOLE_LINES):
        return [(own.start, own.end)]
    return [lines for lines, share in wanted.pieces.items() if share > 0.2]


def _name(definition: Definition) -> str:
    return definition.symbol.rpartition(".")[2][:40] or f"lines {definition.start}-{definition.end}"
