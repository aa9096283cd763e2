"""The searcher, as a part of the engine."""

from ctxdeck.engine.search.searcher import Searcher
from ctxdeck.engine.service.engine import Engine, Part


class SearchPart(Part):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.searcher = Searcher(engine.index)
        engine.index.on_discard.append(self.searcher.discard)
