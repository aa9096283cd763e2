"""Samples of what a reader fetches next: each neighbour in the graph of a task's code, and whether it was wanted."""

from contextlib import closing
from dataclasses import dataclass

from benchmarks.retrieval.indexes import open_index
from benchmarks.retrieval.samples import no_vector
from ctxdeck.engine.api.search import SearchParams
from ctxdeck.engine.graph.follower import GraphFollower
from ctxdeck.engine.index.definitions import MAX_WHOLE_LINES
from ctxdeck.engine.search.definitions import definition_at
from ctxdeck.engine.search.filters import allowed_files
from ctxdeck.engine.search.measuring import gather_evidence
from ctxdeck.engine.search.neighbour_signals import caller_signals, use_signals
from ctxdeck.engine.search.neighbours import Neighbours, distinct
from ctxdeck.engine.search.phrases import word_shares
from ctxdeck.engine.search.searcher import Searcher
from ctxdeck.engine.storage.sqlite import connect
from ctxdeck.engine.workspace.settings import LiveSettings

# An answer has so many hits anyway, so they say nothing of what the graph should add.
QUOTED_HITS = 3
# Of a very long function, the labeller saw so many lines on each side of the change.
SEEN_LINES = 30


@dataclass(frozen=True)
class FollowUp:
    repository: str
    signals: dict[str, float]
    is_wanted: bool


def collect_follow_ups(repositories):
    found = []
    for repository in repositories:
        if questions := [one for one in repository.questions if one.reads is not None]:
            with closing(open_index(repository.root)) as index:
                path, settings = index.project.index_dir / "graph.db", LiveSettings(repository.root).refresh()
                with closing(GraphFollower(index, path, index.project.name)) as follower:
                    follower.catch_up(None)
                with closing(connect(path).conn) as connection:
                    graph = Neighbours(connection, index.contents)
                    found += [
                        FollowUp(repository.name, *pair)
                        for question in questions
                        for pair in _neighbours(index, graph, question, settings.settings)
                    ]
    return found


def _neighbours(index, graph, question, settings):
    evidence = gather_evidence(index, question.query, allowed_files(index, "", "", question.kind), no_vector)
    words = word_shares(evidence.query, evidence.lexical)
    hits = Searcher(index).spans(SearchParams(question.query, QUOTED_HITS, kind=question.kind), settings)
    for target in question.targets:
        own = definition_at(index.contents, target.path, (target.start_line + target.end_line) // 2)
        first, last = own.start, own.end
        if own.lines > MAX_WHOLE_LINES:
            first, last = max(first, target.start_line - SEEN_LINES), min(last, target.end_line + SEEN_LINES)
        uses = use_signals(
            graph, own, index.lines(own.path), distinct(graph.used_by(own, first, last)), words
        )
        for use, signals in (*uses, *caller_signals(own, graph.users_of(own), words)):
            if not any(_overlaps(hit, use.symbol) for hit in hits):
                yield signals, any(_gives(use.symbol, one) for one in question.reads + question.targets)


def _gives(symbol, wanted):
    """One field does not stand in for its whole class."""
    return (
        _overlaps(wanted, symbol)
        and 2 * (symbol.end - symbol.start + 1) > wanted.end_line - wanted.start_line
    )


def _overlaps(span, symbol):
    return span.path == symbol.path and span.start_line <= symbol.end and symbol.start <= span.end_line
