"""The graph and the searcher, which follow the index, as parts of the engine."""

from ctxdeck.engine.graph.follower import GraphFollower
from ctxdeck.engine.runtime.engine import Engine, Part
from ctxdeck.engine.search.searcher import Searcher


class GraphPart(GraphFollower, Part):
    def __init__(self, engine: Engine) -> None:
        Part.__init__(self, engine)
        super().__init__(engine.index, engine.project.index_dir / "graph.db", engine.project.name)


class SearchPart(Part):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.searcher = Searcher(engine.index)
        engine.index.on_discard.append(self.searcher.discard)
