"""The code graph, as a part of the engine."""

from ctxdeck.engine.graph.follower import GraphFollower
from ctxdeck.engine.service.engine import Engine, Part


class GraphPart(GraphFollower, Part):
    def __init__(self, engine: Engine) -> None:
        Part.__init__(self, engine)
        super().__init__(engine.index, engine.project.index_dir / "graph.db", engine.project.name)

    def settle(self) -> None:
        self.catch_up(patience=None)
